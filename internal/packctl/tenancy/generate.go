package tenancy

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"toolfit/internal/packctl/value"
)

// A generator makes up the objects of a pack. Runs of the install experiment are compared with
// one another, so a seed must always give the same pack: the order of the random draws must not
// change. Within one literal, Go makes the calls in the order in which they are written.
type generator struct {
	recipe Recipe
	random *rand.Rand
	pack   Objects
}

// The words from which names and labels are made.
var (
	subjects = strings.Fields("Account Applicant Branch Collateral Contract Customer Exposure Facility " +
		"Invoice Loan Order Payment Product Region Supplier")
	measures = strings.Fields("age amount balance count discount grade limit margin " +
		"rate score status term tier total trend volume")
)

func generate(r Recipe, seed uint64) Objects {
	g := &generator{recipe: r, random: rand.New(rand.NewPCG(seed, 1)), pack: Objects{}}

	g.add("lookups", r.Lookups, g.lookup)
	g.add("fields", r.Fields, g.field)
	g.add("forms", r.Forms, g.form)
	g.add("workspaces", r.Workspaces, g.workspace)
	g.add("insights", r.Insights, g.insight)
	g.add("views", r.Views, g.view)
	g.add("dashboards", r.Dashboards, g.dashboard)
	g.add("flows", len(r.Flows), g.flow)
	g.add("scheduled_rules", r.Rules, g.scheduledRule)

	// Each workspace gets its first dashboard as its home, which closes a cycle of references.
	for i, workspace := range g.pack["workspaces"] {
		workspace["home"] = g.id("dashboards", i)
	}
	return g.pack
}

// add makes n objects of a kind. Their ids and names come from here, and all else from fields.
func (g *generator) add(kind string, n int, fields func(i int) value.Object) {
	const suffixes = 1 << 20 // as many as five hexadecimal digits hold

	for i := range n {
		object := fields(i)
		object["id"] = fmt.Sprintf("%s_%03d%05x", kind[:3], i, g.random.IntN(suffixes))
		object["name"] = fmt.Sprintf("%s %d", g.label(), i+1)
		g.pack[kind] = append(g.pack[kind], object)
	}
}

func (g *generator) pick(words ...string) string { return words[g.random.IntN(len(words))] }

func (g *generator) label() string { return g.pick(subjects...) + " " + g.pick(measures...) }

// id returns the id of the i'th object of a kind.
func (g *generator) id(kind string, i int) any { return g.pack[kind][i]["id"] }

// anyID returns the id of one of a kind's objects.
func (g *generator) anyID(kind string) any { return g.id(kind, g.random.IntN(len(g.pack[kind]))) }

// someIDs returns the ids of n different objects of a kind, or of all if there are fewer.
func (g *generator) someIDs(kind string, n int) []any {
	shuffled := g.random.Perm(len(g.pack[kind]))

	var ids []any
	for _, i := range shuffled[:min(n, len(shuffled))] {
		ids = append(ids, g.id(kind, i))
	}
	return ids
}

// workspaceFor deals a kind's objects out to the workspaces in turn.
func (g *generator) workspaceFor(i int) any { return g.id("workspaces", i%g.recipe.Workspaces) }

func (g *generator) lookup(int) value.Object {
	count := 3 + g.random.IntN(5) // 3 to 7

	var values []any
	for i := range count {
		values = append(values, value.Object{"code": string(rune('A' + i)), "label": g.label()})
	}
	return value.Object{"values": values}
}

func (g *generator) field(i int) value.Object {
	const (
		requiredOneIn = 4
		choiceEvery   = 7 // every seventh field refers to a lookup
	)

	field := value.Object{
		"type":     g.pick("text", "number", "money", "date"),
		"label":    g.label(),
		"required": g.random.IntN(requiredOneIn) == 0,
	}
	if (i+1)%choiceEvery == 0 {
		field["type"] = "choice"
		field["lookup"] = g.anyID("lookups")
	}
	return field
}

func (g *generator) form(int) value.Object {
	summary := value.Object{"title": "Summary", "fields": g.someIDs("fields", 4)}
	details := value.Object{"title": "Details", "fields": g.someIDs("fields", 6)}
	return value.Object{"sections": []any{summary, details}}
}

func (g *generator) workspace(int) value.Object {
	return value.Object{"forms": g.someIDs("forms", 3)}
}

func (g *generator) insight(i int) value.Object {
	return value.Object{
		"workspace": g.workspaceFor(i),
		"chart":     g.pick("bar", "line", "pie", "number"),
		"period":    g.pick("week", "month", "quarter"),
		"measure":   value.Object{"field": g.anyID("fields"), "aggregate": g.pick("sum", "mean", "count")},
		"group_by":  g.anyID("fields"),
	}
}

func (g *generator) view(i int) value.Object {
	pageSizes := []int{25, 50, 100}
	return value.Object{
		"workspace": g.workspaceFor(i),
		"columns":   g.someIDs("fields", 5),
		"page_size": pageSizes[g.random.IntN(len(pageSizes))],
	}
}

// dashboard lays out the i'th dashboard's share of the insights, which are dealt out in turn.
func (g *generator) dashboard(i int) value.Object {
	const (
		tilesInRow = 3
		tileWidth  = 4
		tileHeight = 3
	)

	var tiles []any
	for insight := i; insight < g.recipe.Insights; insight += g.recipe.Dashboards {
		column := len(tiles) % tilesInRow
		row := len(tiles) / tilesInRow
		tiles = append(tiles, value.Object{
			"insight": g.id("insights", insight),
			"x":       column * tileWidth,
			"y":       row * tileHeight,
		})
	}
	return value.Object{"workspace": g.workspaceFor(i), "tiles": tiles}
}

func (g *generator) flow(i int) value.Object {
	return value.Object{
		"trigger": g.pick("record.created", "record.updated", "schedule"),
		"nodes":   g.nodes(g.recipe.Flows[i]),
	}
}

// nodes returns a chain of nodes that gives a flow about so many bytes of JSON.
func (g *generator) nodes(flowBytes int) []any {
	const otherBytes = 200 // for the last node and the flow's other fields

	var nodes []any
	var last value.Object
	used := 0
	for used < flowBytes-otherBytes {
		last = g.node(len(nodes) + 1)
		nodes = append(nodes, last)
		used += len(value.Encode(last)) + len(",")
	}

	last["next"] = "end"
	team := strings.ToLower(g.pick(subjects...)) + "-team"
	return append(nodes, value.Object{"id": "end", "type": "notify", "to": team})
}

// node returns a flow's n'th node, counted from 1.
func (g *generator) node(n int) value.Object {
	const branchEvery = 3 // starting with the first

	node := value.Object{
		"id":    fmt.Sprint("n", n),
		"next":  fmt.Sprint("n", n+1),
		"field": g.anyID("fields"),
	}
	// A formula is drawn for a branch too, since the draws that follow depend on it.
	formula := fmt.Sprintf("round(%s * %d / 1000 + %d, 2)", g.pick(measures...), g.random.IntN(9000), g.random.IntN(500))

	if n%branchEvery == 1 {
		node["type"] = "branch"
		node["operator"] = g.pick(">", "<", ">=")
		node["value"] = g.random.IntN(100_000)
		node["else"] = "end"
	} else {
		node["type"] = "set"
		node["formula"] = formula
	}
	return node
}

func (g *generator) scheduledRule(int) value.Object {
	flow := g.anyID("flows")
	minute := g.random.IntN(60)
	hour := g.random.IntN(24)
	return value.Object{"flow": flow, "cron": fmt.Sprintf("%d %d * * *", minute, hour)}
}
