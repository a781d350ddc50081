package profile

import (
	"cmp"
	"slices"
	"strings"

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
	place    int
}

// findBulkResults finds the tools whose large results stayed in the context.
func findBulkResults(log *parsedLog) []*finding {
	held := map[*item]int{}
	for _, t := range log.threads {
		for _, it := range t.items {
			if isBulkResult(it) {
				held[it] = min(t.surelyHeld(it), int(it.carried))
			}
		}
	}

	var found []*finding
	for _, results := range groupByTool(log, func(it *item) bool { return held[it] >= bulkRequests }) {
		f := &finding{kind: kindBulkResult, tool: results[0].tool}
		var costliest bulkEvidence
		isOfDiffs := false
		for _, it := range results {
			share := float64(held[it]) / float64(it.carried)
			f.include(it, share)
			f.saving = f.saving.plus(it.cost.times(share * (1 - outlineTokens/it.tokens)))
			if it.tokens*float64(held[it]) > costliest.tokens*float64(costliest.requests) {
				costliest = bulkEvidence{tokens: it.tokens, requests: held[it], place: int(it.place)}
				isOfDiffs = it.isDiff && !isMCPTool(it.tool)
			}
		}

		if isOfDiffs {
			f.variant = variantDiff
		}
		f.evidence = costliest
		found = append(found, f)
	}
	return found
}

// variantDiff is for a diff, which an agent may have to read whole.
const variantDiff = "diff"

func isDiff(result logs.Raw) bool {
	const within = 40 // which leaves room for a line's number

	return strings.Contains(string(result[:min(len(result), within)]), "diff --git ")
}

func isBulkResult(it *item) bool {
	if it.kind != logs.Result || it.carried < bulkRequests || it.cost.tokens == 0 {
		return false
	}
	if it.covered > 0 { // it is part of a finding on retyping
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
	tools []string
	bytes int32
}

// findRereads finds results that came again while the first was still in the context.
func findRereads(t *thread) []*finding {
	f := &finding{kind: kindReread}
	var seen rereadEvidence
	var again []*item

	latest := map[uint64]*item{} // with each content
	for _, it := range t.items {
		isContent := it.kind == logs.Result && it.bytes >= rereadBytes && !it.failed && it.content != 0
		if !isContent || roleOf(it.tool) == roleSteer {
			continue
		}

		earlier := latest[it.content]
		latest[it.content] = it
		if earlier != nil && earlier.askedFor() == it.askedFor() && !it.repeated && it.carried > 0 && t.heldUntil(earlier, it.turn) {
			again = append(again, it)
			seen.bytes += it.bytes
		}
	}
	if seen.bytes < rereadTotal {
		return nil
	}

	for _, it := range again {
		f.include(it, 1)
		seen.tools = append(seen.tools, it.tool)
	}
	slices.Sort(seen.tools)
	seen.tools = slices.Compact(seen.tools)
	f.saving = f.cost
	f.evidence = seen
	return []*finding{f}
}

// askedFor returns a hash of the path in a result's call, or else of all its arguments.
func (it *item) askedFor() uint64 {
	if it.call == nil {
		return 0
	}
	return cmp.Or(it.call.file, it.call.content)
}

// heldUntil reports whether an item was surely in the context from its coming until a turn.
func (t *thread) heldUntil(it *item, turn int32) bool {
	return int(it.turn)+t.surelyHeld(it) > int(turn) && t.requests[it.turn].dropped < it.tokens/2
}
