package profile

import (
	"slices"

	"toolfit/internal/profile/logs"
)

// A context is stale from the prompt of a new task on if it has staleTokens of earlier work, on staleFiles or more files,
// and staleRequests then carry it that work on as many files, and on none of the earlier ones.
const (
	staleTokens   = 20_000
	staleFiles    = 3
	staleRequests = 15
)

type staleEvidence struct {
	tokens                  float64
	requests                int
	filesBefore, filesAfter int
}

// findStale looks at each stretch between compactions by itself.
func findStale(t *thread) (found []*finding) {
	for rest := t.items; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(it *item) bool { return it.kind == logs.Compaction })
		if end < 0 {
			end = len(rest)
		}
		if f := t.findStaleIn(rest[:end]); f != nil {
			found = append(found, f)
		}
		rest = rest[min(end+1, len(rest)):]
	}
	return found
}

// findStaleIn returns the first prompt after which no earlier file is touched again, or nil.
func (t *thread) findStaleIn(items []*item) *finding {
	lastUse := map[uint64]int{}
	for i, it := range items {
		if namesFile(it) {
			lastUse[it.file] = i
		}
	}

	before := map[uint64]bool{}
	inUseUntil := 0
	var earlierTokens float64
	for i, it := range items {
		filesAfter := len(lastUse) - len(before)
		isFreshStart := it.intent.startsTask() && i > inUseUntil && len(before) >= staleFiles && filesAfter >= staleFiles
		if isFreshStart && earlierTokens >= staleTokens && int(it.turn) < len(t.requests) {
			return t.newStaleFinding(items, i, staleEvidence{tokens: earlierTokens, filesBefore: len(before), filesAfter: filesAfter})
		}

		if namesFile(it) {
			before[it.file] = true
			inUseUntil = max(inUseUntil, lastUse[it.file])
		}
		if it.kind == logs.Asked {
			earlierTokens = max(earlierTokens-it.dropped, 0)
		} else if it.kind != logs.Reminder && it.kind != logs.Summary {
			earlierTokens += it.tokens
		}
	}
	return nil
}

func namesFile(it *item) bool {
	if it.kind != logs.Call || it.file <= skillFile {
		return false
	}
	role := roleOf(it.tool)
	return role == roleRead || role == roleEdit || role == roleWrite
}

// newStaleFinding prices what came before the prompt at an index, as the later requests paid for it.
func (t *thread) newStaleFinding(items []*item, prompt int, seen staleEvidence) *finding {
	f := &finding{kind: kindStale, count: 1}
	f.reach(items[prompt])

	first := items[prompt].turn
	for _, request := range t.requests[first:] {
		if request.turn > first && request.dropped > seen.tokens/4 || request.place > items[len(items)-1].place {
			break
		}
		seen.requests++
		f.last = int(request.place)
	}
	if seen.requests < staleRequests || items[prompt].repeated {
		return nil
	}

	for _, it := range items[:prompt] {
		if it.kind != logs.Asked && it.kind != logs.Reminder && it.kind != logs.Summary && it.carried > 0 {
			later := min(float64(it.turn+it.carried-first), float64(seen.requests))
			share := max(later, 0) / (float64(it.carried) + entryPremium)
			it.covered = max(it.covered, share)
			f.cost = f.cost.plus(it.cost.times(share))
		}
	}
	f.saving = f.cost
	f.evidence = seen
	return f
}

// entryPremium is about how many reads from the cache it costs more to write a token there.
const entryPremium = 11.5
