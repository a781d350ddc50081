package profile

import (
	"cmp"
	"maps"
	"slices"

	"toolfit/internal/profile/logs"
)

const (
	// minLoop calls of one shape are a loop, and from fewDozen it is worth a script.
	minLoop  = 15
	fewDozen = 36
	// decisionTokens of text or thinking between two calls are taken for a decision.
	decisionTokens = 200
	// batchRequests is what a batch call or a script would still take.
	batchRequests = 3

	// mostPercent of a loop's calls must be distinct, as many must succeed,
	// and as many of the calls from its first to its last must be routine.
	mostPercent = 75
	// maxDilution is how many calls there may be, from a loop's first to its last, for each of its own.
	maxDilution = 3
)

type loopEvidence struct {
	mainToolCalls int // of the tool that is called most
	otherTools    int
	requests      int
}

// findLoops finds calls that differ only in their data. Stretches that repeat, and lie close together, are one loop.
func findLoops(t *thread) []*finding {
	var found []*finding
	var loop []*item
	callsSinceLoop := 0
	for _, stretch := range splitAtDecisions(t) {
		calls := loopCalls(stretch)
		if calls != nil {
			loop = append(loop, calls...)
			callsSinceLoop = 0
			continue
		}

		callsSinceLoop += len(stretch)
		if loop != nil && callsSinceLoop > minLoop {
			found = append(found, newLoopFinding(t, loop))
			loop = nil
		}
	}

	if loop != nil {
		found = append(found, newLoopFinding(t, loop))
	}
	return found
}

// splitAtDecisions returns a thread's calls in stretches. A decision ends
// one: a prompt, an edit, or more than a few words from the model.
func splitAtDecisions(t *thread) [][]*item {
	var stretches [][]*item
	var calls []*item
	start := 0
	endStretch := func() {
		if len(calls) > start {
			stretches = append(stretches, calls[start:])
			start = len(calls)
		}
	}

	var tokensSinceCall float64
	for _, it := range t.items {
		switch it.kind {
		case logs.Said, logs.Thought:
			tokensSinceCall += max(it.tokens, it.estimate())
		case logs.Prompt:
			endStretch()
		case logs.Call:
			if tokensSinceCall > decisionTokens || roleOf(it.tool) == roleEdit {
				endStretch()
			}
			tokensSinceCall = 0
			if !it.repeated {
				calls = append(calls, it)
			}
		}
	}
	endStretch()
	return stretches
}

// loopCalls returns the calls of a stretch that are a loop's, or nil.
func loopCalls(stretch []*item) []*item {
	if len(stretch) < minLoop {
		return nil
	}

	byShape := map[uint64][]*item{}
	for _, it := range stretch {
		if it.shape != noShape {
			byShape[it.shape] = append(byShape[it.shape], it)
		}
	}

	var calls []*item
	for _, alike := range byShape {
		if isLoop(alike) {
			calls = append(calls, alike...)
		}
	}
	slices.SortStableFunc(calls, func(a, b *item) int { return cmp.Compare(a.place, b.place) })

	if calls == nil || isScattered(calls, stretch, byShape) {
		return nil
	}
	return calls
}

// isLoop judges calls of one shape. The same call again is polling, and many failures are trial and error.
func isLoop(alike []*item) bool {
	enough := minLoop
	if roleOf(alike[0].tool) == roleWrite {
		enough = fewDozen
	}
	if len(alike) < enough {
		return false
	}

	distinct := map[uint64]bool{}
	succeeded := 0
	for _, it := range alike {
		distinct[it.content] = true
		if !it.failed {
			succeeded++
		}
	}
	return atLeastPercent(len(distinct), len(alike), mostPercent) && atLeastPercent(succeeded, len(alike), mostPercent)
}

// isScattered reports whether calls lie among other work. A loop may still read a file for each call that it makes.
func isScattered(calls, stretch []*item, byShape map[uint64][]*item) bool {
	byTool := countByTool(stretch)
	first := calls[0].place
	last := calls[len(calls)-1].place

	var within, routine int
	for _, it := range stretch {
		if it.place < first || it.place > last {
			continue
		}
		within++

		isRoutineRead := roleOf(it.tool) == roleRead && byTool[it.tool] >= minLoop
		if isRoutineRead || len(byShape[it.shape]) >= minLoop {
			routine++
		}
	}
	return !atLeastPercent(routine, within, mostPercent) || within > maxDilution*len(calls)
}

func countByTool(calls []*item) map[string]int {
	counts := map[string]int{}
	for _, it := range calls {
		counts[it.tool]++
	}
	return counts
}

func newLoopFinding(t *thread, calls []*item) *finding {
	byTool := countByTool(calls)
	mainTool := slices.MinFunc(slices.Collect(maps.Keys(byTool)), func(a, b string) int {
		return cmp.Or(cmp.Compare(byTool[b], byTool[a]), cmp.Compare(a, b))
	})

	cost, requests := loopCost(t, calls)
	f := &finding{
		kind:     kindLoop,
		first:    int(calls[0].place),
		last:     int(calls[len(calls)-1].place),
		tool:     mainTool,
		count:    len(calls),
		cost:     cost,
		saving:   cost.times(max(1-batchRequests/float64(requests), 0)),
		evidence: loopEvidence{mainToolCalls: byTool[mainTool], otherTools: len(byTool) - 1, requests: requests},
	}
	for _, call := range calls {
		f.notePlace(call)
		call.inLoop = true
	}
	return f
}

// loopCost adds up the requests that made a loop's calls, and those between them.
func loopCost(t *thread, calls []*item) (cost amount, requests int) {
	madeCall := map[*logs.Request]bool{}
	for _, it := range calls {
		madeCall[it.request] = true
	}

	for _, it := range t.items {
		isBetween := it.place >= calls[0].place && it.place <= calls[len(calls)-1].place
		if it.kind == logs.Asked && (isBetween || madeCall[it.request]) {
			it.covered = 1
			cost = cost.plus(it.cost)
			requests++
		}
	}
	return cost, requests
}
