package profile

import (
	"maps"
	"slices"

	"toolfit/internal/profile/logs"
)

// unusedBytes of schemas are worth a finding.
const unusedBytes = 3000

// relayQueryTool is the tool that toolfit's relay adds to a server's.
const relayQueryTool = "relay_query"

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
	relayed     bool
}

// findUnusedTools leaves out Claude Code's and Codex's own tools, which are not the user's to choose.
func findUnusedTools(log *parsedLog, schemaByte amount) []*finding {
	called := map[string]bool{}
	firstRequest := 0
	for it := range log.items() {
		called[it.tool] = true
		if it.kind == logs.Asked && firstRequest == 0 {
			firstRequest = int(it.place)
		}
	}

	seen := compareOffered(log.Schemas, called)
	cost := schemaByte.times(float64(seen.bytes))
	if seen.bytes < unusedBytes || cost.tokens == 0 {
		return nil
	}
	return []*finding{{
		kind:     kindUnusedTools,
		first:    firstRequest,
		count:    len(seen.unused),
		cost:     cost,
		saving:   cost,
		evidence: seen,
	}}
}

func compareOffered(schemas []logs.Schema, called map[string]bool) unusedEvidence {
	var seen unusedEvidence
	servers := map[string]*serverUse{}
	for _, schema := range schemas {
		if !isMCPTool(schema.Name) {
			continue
		}
		seen.offered++

		name, tool := splitMCPTool(schema.Name)
		if servers[name] == nil {
			servers[name] = &serverUse{name: name}
		}
		server := servers[name]

		switch {
		case tool == relayQueryTool:
			server.relayed = true
		case called[schema.Name]:
			server.used = append(server.used, tool)
		default:
			seen.unused = append(seen.unused, schema.Name)
			seen.bytes += schema.Bytes
			server.unusedBytes += schema.Bytes
		}
	}

	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		isWorse := seen.worst == nil || server.unusedBytes > seen.worst.unusedBytes
		if len(server.used) > 0 && isWorse {
			seen.worst = server
		}
	}
	return seen
}
