package profile

import (
	"math"

	"toolfit/internal/model/transcript"
	"toolfit/internal/profile/logs"
)

// bytesPerToken lies between that of prose and that of JSON. It only shares out measured counts.
const bytesPerToken = 3.6

// estimate returns an item's tokens as its bytes suggest them.
func (it *item) estimate() float64 { return float64(it.bytes) / bytesPerToken }

// attribute splits a thread's usage among its items and their causes. The fixed context is left to the caller.
func (a *aggregator) attribute(t *thread) fixedContext {
	outputs := map[*logs.Request][]*item{}
	for _, it := range t.items {
		it.tokens = it.estimate()
		if it.request != nil && it.kind != logs.Asked {
			outputs[it.request] = append(outputs[it.request], it)
		}
	}

	window := newContextWindow()
	var expected float64 // the context of the last request
	var added []*item    // since the last request
	var notShown []*item // stand-ins for context that no event explains
	for _, it := range t.items {
		if it.kind == logs.Compaction {
			window.clear()
			added = nil
			expected = math.Inf(1)
			continue
		}
		it.turn = int32(len(t.requests))
		if it.kind != logs.Asked {
			added = append(added, it)
			continue
		}

		var cost requestCost // a repeated request still moves the window, at no cost
		measured := a.cost(it.request, it.request.Usage)
		if !it.repeated {
			cost = measured
		}

		if measured.context.tokens > 0 {
			it.dropped = max(expected+sumTokens(added)/estimateTolerance-measured.context.tokens, 0)
			expected = measured.context.tokens
			t.requests = append(t.requests, it)

			unexplained := window.fit(added, measured.context.tokens)
			if unexplained > 0 {
				standIn := &item{tokens: unexplained}
				notShown = append(notShown, standIn)
				added = append(added, standIn)
			}
			window.addRequest(added, cost)
			added = added[:0]
		}

		it.cost = cost.context.plus(cost.output)
		a.causes.add(causeText, splitOutput(outputs[it.request], cost.output))
	}
	window.clear()

	for _, it := range notShown {
		a.causes.add(causeNotShown, it.cost)
	}
	for _, it := range t.items {
		if it.kind != logs.Asked {
			a.causes.add(it.cause(), it.cost)
		}
	}
	return window.fixed
}

// surelyHeld counts the requests that carried an item before the context lost so much that the item may have gone.
func (t *thread) surelyHeld(it *item) (requests int) {
	for i, request := range t.requests[it.turn:] {
		if request.dropped >= it.tokens/2 && (i > 0 || math.IsInf(request.dropped, 1) && it.carried == 0) {
			break
		}
		requests++
	}
	return requests
}

// outputTolerance is the factor by which an output count may be below its text's estimate, and still give its size.
const outputTolerance = 3

// splitOutput splits a request's output among what it wrote, which is then that large.
// It returns the output if the log shows nothing that was written.
func splitOutput(written []*item, output amount) (rest amount) {
	var visible float64
	var thought *item
	for _, it := range written {
		it.tokens = it.estimate()
		visible += it.tokens
		if it.kind == logs.Thought {
			thought = it
		}
	}

	// Logs hold at most a summary of the thinking, so what the rest cannot explain is that.
	if thought != nil && output.tokens > visible {
		thought.tokens = thought.tokens + output.tokens - visible
		visible = output.tokens
	}
	if visible == 0 {
		return output
	}

	for _, it := range written {
		it.cost = it.cost.plus(output.times(it.tokens / visible))
		if output.tokens > visible/outputTolerance {
			it.tokens *= output.tokens / visible
		}
	}
	return amount{}
}

// An inferredRequest is a request without usage of its own, with the estimated tokens that it carried and wrote.
type inferredRequest struct {
	*logs.Request
	carried float64
	written float64
}

// spreadTotal shares a total out among requests that have no usage of their own, by
// what each would have carried and written, on top of a fixed context.
func spreadTotal(t *thread, total transcript.Usage) {
	var requests []inferredRequest
	var context, allCarried, allWritten float64
	for _, it := range t.items {
		if it.kind == logs.Asked {
			// A request writes at least one token, so that the output has somewhere to go.
			requests = append(requests, inferredRequest{Request: it.request, carried: context, written: 1})
			allCarried += context
			allWritten++
			continue
		}

		context += it.estimate()
		if it.request != nil {
			requests[len(requests)-1].written += it.estimate()
			allWritten += it.estimate()
		}
	}

	count := float64(len(requests))
	fixed := max(float64(total.Context())-allCarried, 1) / count

	// It is the running sums that are rounded, so that the requests add up to the total.
	var contextShare, outputShare float64
	var given transcript.Usage
	for _, request := range requests {
		contextShare += (fixed + request.carried) / (fixed*count + allCarried)
		outputShare += request.written / allWritten
		soFar := transcript.Usage{
			Input:      shareOf(total.Input, contextShare),
			CacheWrite: shareOf(total.CacheWrite, contextShare),
			CacheRead:  shareOf(total.CacheRead, contextShare),
			Output:     shareOf(total.Output, outputShare),
		}

		request.Usage = logs.Beyond(soFar, given)
		given.Add(request.Usage)
	}
}

func shareOf(tokens int64, share float64) int64 { return int64(math.Round(float64(tokens) * share)) }
