package profile

import (
	"slices"

	"toolfit/internal/profile/logs"
)

// retypedEvidence describes the largest of a tool's retyped arguments, and the copies that went wrong.
type retypedEvidence struct {
	bytes       int32
	sourceKind  logs.Kind
	sourceTool  string
	sourcePlace int

	wrongCopies    int
	lastWrongPlace int
	lastDifference *difference
}

// findRetyped finds the tools that were given, as an argument, text that was already in the context.
func findRetyped(log *parsedLog) []*finding {
	retyped := map[*item]bool{}
	for _, t := range log.threads {
		for i, it := range t.items {
			if it.kind == logs.Call && it.copy != nil && !it.repeated && t.paidToWrite(i) && t.heldSources(it) && !revisesPrompt(it) {
				retyped[it] = true
			}
		}
	}
	if len(retyped) == 0 {
		return nil
	}
	isCopy := func(it *item) bool { return retyped[it] }

	// A result that was copied more than once is counted with its first copy.
	firstCopy := map[*item]*item{}
	for it := range log.items() {
		if !isCopy(it) {
			continue
		}
		for _, source := range it.copy.sources {
			if source.kind == logs.Result && firstCopy[source] == nil {
				firstCopy[source] = it
			}
		}
	}

	var found []*finding
	for _, calls := range groupByTool(log, isCopy) {
		f := &finding{kind: kindRetyped, tool: calls[0].tool, evidence: describeCopies(calls)}
		for _, call := range calls {
			f.include(call, 1)
			for _, source := range call.copy.sources {
				if firstCopy[source] == call {
					source.covered = 1
					f.cost = f.cost.plus(source.cost)
				}
			}
		}
		f.saving = f.cost
		found = append(found, f)
	}
	return found
}

// revisesPrompt reports whether a call writes a changed form of what the user gave, such as a plan. No copy could do that.
func revisesPrompt(call *item) bool {
	return call.copy.sources[0].kind == logs.Prompt && call.copy.difference != nil && !isMCPTool(call.tool)
}

// paidToWrite reports whether the counts bear out that the model wrote the call at an index. An agent's
// program may add text to a call in its log, as Claude Code adds the plan to ExitPlanMode.
func (t *thread) paidToWrite(index int) bool {
	call := t.items[index]
	needed := call.estimate() / 2
	output := call.request.Usage.Output
	switch {
	case call.tool == "ExitPlanMode":
		return false
	case float64(output) >= needed:
		return true
	case call.request.Settled && output >= placeholderTokens || call.turn == 0 || int(call.turn) == len(t.requests):
		return false
	}

	// The output count is a placeholder. So the next request must have grown by the call, and by all else that came with it.
	for _, it := range t.items {
		if it.turn == call.turn && it != call && it.kind != logs.Asked {
			needed += it.estimate() / 2
		}
	}
	return float64(t.requests[call.turn].request.Usage.Context()-t.requests[call.turn-1].request.Usage.Context()) >= needed
}

// heldSources reports whether all that a call copies was in this context when the model wrote it.
func (t *thread) heldSources(call *item) bool {
	return !slices.ContainsFunc(call.copy.sources, func(source *item) bool {
		return !slices.Contains(t.items, source) || source.turn+source.carried < call.turn && len(t.requests) > 0
	})
}

func describeCopies(calls []*item) retypedEvidence {
	var seen retypedEvidence
	largest := calls[0]
	for _, call := range calls {
		if call.bytes > largest.bytes {
			largest = call
		}
		isBrief := roleOf(call.tool) == roleSteer && !isMCPTool(call.tool) // it quotes, and need not match
		if call.copy.difference != nil && !isBrief {
			seen.wrongCopies++
			seen.lastWrongPlace = int(call.place)
			seen.lastDifference = call.copy.difference
		}
	}

	source := largest.copy.sources[0]
	seen.bytes = largest.bytes
	seen.sourceKind = source.kind
	seen.sourceTool = source.tool
	seen.sourcePlace = int(source.place)
	return seen
}
