package profile

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"toolfit/internal/model/transcript"
	"toolfit/internal/profile/logs"
)

// A Dimension is what the bill is grouped by.
type Dimension string

// The dimensions.
const (
	ByDay     Dimension = "day"
	ByProject Dimension = "project"
	ByModel   Dimension = "model"
	ByServer  Dimension = "server"
	ByTool    Dimension = "tool"
	ByFolder  Dimension = "folder"
)

// Dimensions lists them all.
var Dimensions = []string{string(ByDay), string(ByProject), string(ByModel), string(ByServer), string(ByTool), string(ByFolder)}

// isEstimated is true of those that rest on the split among causes, and so have no measured counts.
func (d Dimension) isEstimated() bool { return d == ByServer || d == ByTool }

// The names of the groups that keep the sum whole.
const (
	unnamedGroup = "(not in the log)"
	ownTools     = "(the agent's own tools)"
	noTool       = "(everything else)"
)

// A Group is one row of the bill. The groups of a dimension sum to the totals.
type Group struct {
	Name     string `json:"name"`
	Requests int    `json:"requests,omitempty"`
	Calls    int    `json:"tool_calls,omitempty"`
	// Usage is left out where the tokens are an estimated share.
	Usage  *transcript.Usage `json:"usage,omitempty"`
	Tokens int64             `json:"tokens"`
	Cost   *float64          `json:"cost_usd"`
	Priced float64           `json:"priced_cost_usd"`

	amount amount
}

type groups map[string]*Group

func (g groups) named(name string) *Group {
	name = cmp.Or(name, unnamedGroup)
	if g[name] == nil {
		g[name] = &Group{Name: name}
	}
	return g[name]
}

func (g *Group) add(cost amount) {
	g.amount = g.amount.plus(cost)
	g.Tokens = int64(math.Round(g.amount.tokens))
}

func (g *Group) addRequest(usage transcript.Usage, cost amount, requests int) {
	if g.Usage == nil {
		g.Usage = new(transcript.Usage)
	}
	g.Usage.Add(usage)
	g.Requests += requests
	g.add(cost)
}

func (g groups) byName() []*Group {
	all := []*Group{}
	for _, name := range slices.Sorted(maps.Keys(g)) {
		group := g[name]
		group.Cost = group.amount.cost()
		group.Priced = max(group.amount.dollars, 0)
		all = append(all, group)
	}
	return all
}

func (a *aggregator) addToGroups(file *File, r *logs.Request, usage transcript.Usage, cost requestCost, requests int) {
	day := ""
	if !r.Time.IsZero() {
		day = r.Time.Local().Format(time.DateOnly)
	}
	a.days.named(day).addRequest(usage, cost.total(), requests)

	switch a.By {
	case ByProject:
		a.groups.named(file.Project).addRequest(usage, cost.total(), requests)
	case ByModel:
		a.groups.named(r.Model).addRequest(usage, cost.total(), requests)
	case ByFolder:
		a.groups.named(file.folder).addRequest(usage, cost.total(), requests)
	}
}

// folderOf returns the path that a log was found by. If only one was given, it returns the folder under that which has the log.
func (o *Options) folderOf(s source) string {
	inside, _ := filepath.Rel(s.root, s.path)
	first, _, isDeeper := strings.Cut(filepath.ToSlash(inside), "/")
	if o.roots > 1 || !isDeeper {
		return filepath.Clean(s.root)
	}
	return first
}

// finishGroups returns the days in order, and any other groups the costliest first.
func (a *aggregator) finishGroups() []*Group {
	switch {
	case a.By == "":
		return nil
	case a.By == ByDay:
		return a.days.byName()
	case a.By.isEstimated():
		a.groupCauses()
	}

	all := a.groups.byName()
	slices.SortStableFunc(all, func(x, y *Group) int { return cmp.Compare(y.amount.rank(), x.amount.rank()) })

	left := a.totals.Tokens // what rounding has lost
	for _, group := range all {
		left -= group.Tokens
	}
	if len(all) > 0 {
		all[0].Tokens += left
	}
	return all
}

// groupCauses gives a tool its arguments and results, and a server those of its tools and their schemas.
func (a *aggregator) groupCauses() {
	groupOf := func(tool string) *Group {
		server, _ := splitMCPTool(tool)
		switch {
		case a.By == ByTool:
			return a.groups.named(tool)
		case isMCPTool(tool):
			return a.groups.named(server)
		}
		return a.groups.named(ownTools)
	}

	for _, part := range a.causes.parts(a.totals.Tokens) {
		server, isSchemas := strings.CutPrefix(part.Name, pieceServer)
		switch {
		case part.Kind == Results || part.Kind == Arguments:
			groupOf(part.Name).add(part.amount)
		case part.Kind == Fixed && isSchemas && a.By == ByServer:
			a.groups.named(server).add(part.amount)
		default:
			a.groups.named(noTool).add(part.amount)
		}
	}
	for tool, calls := range a.calls {
		groupOf(tool).Calls += calls
	}
}
