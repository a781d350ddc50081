package profile

import (
	"maps"
	"slices"

	"toolfit/internal/profile/logs"
)

// This file says how each fix turns out at worst and at best.

func (s *serverInLog) relayTokens() float64 {
	return relayOwnTokens + relayToolTokens*float64(max(len(s.schemas), len(s.called)))
}

// isSaved reports whether the relay would keep a result on disk. One that is mostly an image passes.
func (s *serverInLog) isSaved(it *item, limit int32) bool {
	return it.kind == logs.Result && it.bytes > limit && s.owns(it) && it.tokens > outlineTokens
}

// relayAtWorst has the model try a query on each saved result, and then read all of it after all.
func (s *serverInLog) relayAtWorst(limit int32) scenario {
	return scenario{
		fixed: s.relayTokens() * (1 + sizeDoubt),
		resize: func(it *item) float64 {
			if s.isSaved(it, limit) {
				return outlineTokens
			}
			return it.tokens
		},
		extra: func(it *item) []detour {
			if s.isSaved(it, limit) {
				return []detour{{adds: smallCallTokens + 2*outlineTokens}, {adds: smallCallTokens + it.tokens}}
			}
			return nil
		},
	}
}

// minBatch calls of one tool in a row could be one call through the relay.
const minBatch = 5

// batched returns the calls that the relay could repeat from files: the server's, and the reading just before them.
// It returns none if the thread has no loop or batch of the server's.
func (s *serverInLog) batched(t *thread) map[*item]bool {
	calls := map[*item]bool{}
	hasBatch := false
	var next *item // of the calls, not counting reads
	inARow := 0
	for _, it := range slices.Backward(t.items) {
		switch {
		case it.kind == logs.Prompt:
			next = nil
		case it.kind != logs.Call:
		case roleOf(it.tool) == roleRead && !s.owns(it):
			calls[it] = calls[next]
		default:
			if next == nil || next.tool != it.tool {
				inARow = 0
			}
			inARow++
			next = it
			calls[it] = s.owns(it) && roleOf(it.tool) != roleSteer
			hasBatch = hasBatch || calls[it] && (it.inLoop || inARow >= minBatch)
		}
	}

	if !hasBatch {
		return nil
	}
	return calls
}

// relayAtBest has each outline suffice, and the model use all that the relay offers: an argument
// comes from its file, and each tool of a batch is called once, on files that the model has not read.
func (s *serverInLog) relayAtBest(t *thread, limit int32) scenario {
	sizes := map[*item]float64{}
	needed := map[int32]bool{} // the turns with a call that is still made, by their requests
	skipped := map[int32]bool{}
	calledOnce := map[string]bool{}

	batched := s.batched(t)
	for _, it := range t.items {
		switch {
		case it.kind == logs.Call && batched[it] && (calledOnce[it.tool] || !s.owns(it)):
			sizes[it] = 0
			skipped[it.turn-1] = true
		case it.kind == logs.Call:
			calledOnce[it.tool] = true
			needed[it.turn-1] = true
			if batched[it] || s.owns(it) && it.copy != nil {
				sizes[it] = min(it.tokens, leastCallTokens)
			}
		case it.kind != logs.Result:
		case batched[it.call]:
			sizes[it] = min(it.tokens, sizes[it.call])
		case s.isSaved(it, limit):
			sizes[it] = outlineTokens * (1 - sizeDoubt)
		}

		if it.kind == logs.Call && it.copy != nil && s.owns(it) {
			for _, source := range it.copy.sources {
				if source.kind == logs.Result && !batched[source.call] {
					sizes[source] = min(source.tokens, outlineTokens)
				}
			}
		}
	}
	maps.DeleteFunc(skipped, func(turn int32, _ bool) bool { return needed[turn] })

	return scenario{fixed: s.relayTokens() * (1 - sizeDoubt), skipped: skipped, resize: func(it *item) float64 {
		if size, changed := sizes[it]; changed {
			return size
		}
		return it.tokens
	}}
}

func (s *serverInLog) schemaTokens(include func(tool string) bool) (tokens float64) {
	for _, tool := range slices.Sorted(maps.Keys(s.schemas)) {
		if include(tool) {
			tokens += s.schemas[tool]
		}
	}
	return tokens
}

func (s *serverInLog) withoutSchemas(doubt float64) float64 {
	return searchTokens*(1-doubt) + toolNameTokens*float64(len(s.schemas)) - s.schemaTokens(func(string) bool { return true })*(1+doubt)
}

// onDemandAtBest has one request load all the schemas that are needed, and keep the cache.
func (s *serverInLog) onDemandAtBest(t *thread) scenario {
	first := slices.IndexFunc(t.items, func(it *item) bool { return it.kind == logs.Call && s.owns(it) })
	loaded := s.schemaTokens(func(tool string) bool { return s.called[tool] })

	return scenario{fixed: s.withoutSchemas(sizeDoubt), extra: func(it *item) []detour {
		if first >= 0 && it == t.items[first] {
			return []detour{{adds: loaded}}
		}
		return nil
	}}
}

// onDemandAtWorst has a request for each schema, which also ends the cache.
func (s *serverInLog) onDemandAtWorst(*thread) scenario {
	loaded := map[string]bool{}
	return scenario{fixed: s.withoutSchemas(-sizeDoubt), extra: func(it *item) []detour {
		if it.kind != logs.Call || !s.owns(it) || loaded[it.tool] {
			return nil
		}
		loaded[it.tool] = true
		return []detour{{adds: smallCallTokens + s.schemas[it.tool]*(1+sizeDoubt), rewrites: true}}
	}}
}
