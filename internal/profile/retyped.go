package profile

import "toolfit/internal/profile/logs"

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
	isCopy := func(it *item) bool { return it.kind == logs.Call && it.copy != nil && !it.repeated }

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
			f.include(call)
			for _, source := range call.copy.sources {
				if firstCopy[source] == call {
					f.cost = f.cost.plus(source.cost)
				}
			}
		}
		f.saving = f.cost
		found = append(found, f)
	}
	return found
}

func describeCopies(calls []*item) retypedEvidence {
	var seen retypedEvidence
	largest := calls[0]
	for _, call := range calls {
		if call.bytes > largest.bytes {
			largest = call
		}
		if call.copy.difference != nil {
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
