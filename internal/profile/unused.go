package profile

import (
	"cmp"
	"maps"
	"slices"

	"toolfit/internal/profile/logs"
)

// unusedBytes of schemas are worth a finding.
const unusedBytes = 3000

// relayQueryTool is the tool that toolfit's relay adds to a server's.
const relayQueryTool = "relay_query"

// An offering is what all logs say of one MCP tool. One that any of them called is in use.
type offering struct {
	called bool
	bytes  int // of its schema; 0 if no log shows that
	cost   amount
	// uncovered is the part of the cost that no other finding is about.
	uncovered amount

	logs       int
	costliest  *File
	place      int // of that log's first request
	costInThat amount
}

// offers has them by the tools' names. Claude Code's and Codex's own tools are not the user's to choose, and are left out.
type offers map[string]*offering

func (all offers) named(tool string) *offering {
	if all[tool] == nil {
		all[tool] = new(offering)
	}
	return all[tool]
}

func (all offers) add(file *File, log *parsedLog, split fixedSplit) {
	for it := range log.items() {
		if it.kind == logs.Call && isMCPTool(it.tool) {
			all.named(it.tool).called = true
		}
	}
	for _, tool := range log.AlsoCalled {
		all.named(tool).called = true
	}

	main := log.threads[0]
	for _, schema := range split.schemas {
		cost := split.perByte.times(float64(schema.Bytes))
		if !isMCPTool(schema.Name) || cost.tokens == 0 {
			continue
		}

		o := all.named(schema.Name)
		o.bytes = schema.Bytes
		o.cost = o.cost.plus(cost)
		o.logs++
		if !main.coversFixed {
			o.uncovered = o.uncovered.plus(cost)
		}
		if cost.rank() >= o.costInThat.rank() {
			o.costliest = file
			o.place = int(main.requests[0].place)
			o.costInThat = cost
		}
	}
}

type unusedEvidence struct {
	offered int
	unused  []string
	bytes   int
	// worst is the server that wastes most, of those that were used at all. It may be nil.
	worst *serverUse
}

// A serverUse says how much of an MCP server was used.
type serverUse struct {
	name        string
	used        []string
	unusedBytes int
	unusedCost  amount
	relayed     bool
}

// servers returns the use of each, in the order of their names.
func (all offers) servers() (servers []*serverUse) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		server, tool := splitMCPTool(name)
		if len(servers) == 0 || servers[len(servers)-1].name != server {
			servers = append(servers, &serverUse{name: server})
		}

		use := servers[len(servers)-1]
		switch {
		case tool == relayQueryTool:
			use.relayed = true
		case all[name].called:
			use.used = append(use.used, tool)
		default:
			use.unusedBytes += all[name].bytes
			use.unusedCost = use.unusedCost.plus(all[name].cost)
		}
	}
	return servers
}

// findUnused returns nil, or the one finding and as much of its cost as no other is about.
func (all offers) findUnused() (found *Finding, uncovered amount) {
	var seen unusedEvidence
	f := &finding{kind: kindUnusedTools}
	var most *offering
	for _, name := range slices.Sorted(maps.Keys(all)) {
		o := all[name]
		if o.bytes > 0 {
			seen.offered++
		}
		if _, tool := splitMCPTool(name); o.called || tool == relayQueryTool {
			continue
		}

		seen.unused = append(seen.unused, name)
		seen.bytes += o.bytes
		f.cost = f.cost.plus(o.cost)
		uncovered = uncovered.plus(o.uncovered)
		if most == nil || o.logs > most.logs {
			most = o
		}
	}
	if seen.bytes < unusedBytes {
		return nil, amount{}
	}

	for _, server := range all.servers() {
		if len(server.used) > 0 && (seen.worst == nil || server.unusedBytes > seen.worst.unusedBytes) {
			seen.worst = server
		}
	}
	f.file = most.costliest
	f.first = most.place
	f.count = len(seen.unused)
	f.saving = f.cost
	f.evidence = seen
	f.file.Top = cmp.Or(f.file.Top, f.kind)

	found = f.render()
	found.Logs = most.logs
	return found, uncovered
}
