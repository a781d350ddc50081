package profile

import (
	"maps"
	"slices"

	"toolfit/internal/profile/logs"
)

// A result is bulk from bulkTokens, or from bulkFileTokens for a file that was read,
// if bulkRequests carry it. An outline of it would take outlineTokens.
const (
	bulkTokens     = 5000
	bulkFileTokens = 2 * bulkTokens
	bulkRequests   = 5
	outlineTokens  = 500
)

// bulkEvidence describes the costliest of a tool's large results.
type bulkEvidence struct {
	tokens   float64
	requests int // that carried it
}

// findBulkResults finds the tools whose large results stayed in the context.
func findBulkResults(log *parsedLog) []*finding {
	var found []*finding
	for _, results := range groupByTool(log, isBulkResult) {
		costliest := results[0]
		f := &finding{kind: kindBulkResult, tool: costliest.tool}
		for _, it := range results {
			f.include(it)
			f.saving = f.saving.plus(it.cost.times(1 - outlineTokens/it.tokens))
			if it.cost.tokens > costliest.cost.tokens {
				costliest = it
			}
		}

		f.evidence = bulkEvidence{tokens: costliest.tokens, requests: int(costliest.carried)}
		found = append(found, f)
	}
	return found
}

func isBulkResult(it *item) bool {
	if it.kind != logs.Result || it.carried < bulkRequests || it.cost.tokens == 0 {
		return false
	}
	if it.copy != nil { // it is part of a finding on retyping
		return false
	}

	floor := float64(bulkTokens)
	if roleOf(it.tool) == roleRead {
		floor = bulkFileTokens
	}
	// Its share of the measured tokens must be borne out by its own text.
	return it.tokens >= floor && it.estimate() >= floor/2
}

// A result counts as fetched again from rereadBytes, and such results are reported from rereadTotal bytes in all.
const (
	rereadBytes = 2000
	rereadTotal = 8000
)

type rereadEvidence struct {
	tools           []string
	bytes           int32
	afterCompaction int // how many came after a compaction had dropped the earlier result
}

// findRereads finds results that a thread has had before.
func findRereads(t *thread) []*finding {
	f := &finding{kind: kindReread}
	var seen rereadEvidence
	tools := map[string]bool{}

	compactions := 0
	compactionsBefore := map[uint64]int{} // the last time that each content came
	for _, it := range t.items {
		if it.kind == logs.Compaction {
			compactions++
		}
		isContent := it.kind == logs.Result && it.bytes >= rereadBytes && !it.failed
		if !isContent || roleOf(it.tool) == roleSteer {
			continue
		}

		before, again := compactionsBefore[it.content]
		compactionsBefore[it.content] = compactions
		if !again || it.repeated {
			continue
		}

		f.include(it)
		tools[it.tool] = true
		seen.bytes += it.bytes
		if before < compactions {
			seen.afterCompaction++
		}
	}
	if seen.bytes < rereadTotal {
		return nil
	}

	seen.tools = slices.Sorted(maps.Keys(tools))
	f.saving = f.cost
	f.evidence = seen
	return []*finding{f}
}
