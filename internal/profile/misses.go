package profile

import (
	"cmp"
	"time"

	"toolfit/internal/model/transcript"
	"toolfit/internal/profile/logs"
)

// A missCause is why a prefix was paid for again.
type missCause string

const (
	afterPause   missCause = "pause"
	afterModel   missCause = "model"
	afterTools   missCause = "tools"
	afterSkill   missCause = "skill"
	unknownCause missCause = "unknown"
)

const (
	// minMiss is the fewest tokens that a miss is reported for.
	minMiss = 5000
	// A provider keeps a prefix for at least so long, unless it was asked to keep it for an hour.
	cacheLife = 5 * time.Minute
)

type missEvidence struct {
	cause   missCause
	hourly  bool    // the cache was one that lasts an hour
	largest float64 // tokens
	place   int     // of that miss
	pause   time.Duration
}

// findCacheMisses returns a finding for each cause. Its cost is what the misses added to the bill.
func (a *aggregator) findCacheMisses(t *thread) (found []*finding) {
	byCause := map[missCause]*finding{}
	events := map[int32]missCause{} // that came before each turn's request
	for _, it := range t.items {
		switch {
		case it.kind == logs.NewTools:
			events[it.turn] = afterTools
		case it.kind == logs.Skill && events[it.turn] == "":
			events[it.turn] = afterSkill
		}
	}

	var isCached, hourly bool
	for i := 1; i < len(t.requests); i++ {
		before := t.requests[i-1].request
		now := t.requests[i]
		isCached = isCached || before.Usage.CacheRead+before.Usage.CacheWrite > 0
		if before.Usage.CacheWrite > 0 {
			hourly = before.Usage.CacheWriteHour > 0
		}

		// Where the context has shrunk, the agent has rewritten it, and no cache could have held it.
		lost := cachedAfter(before.Usage) - now.request.Usage.CacheRead
		if !isCached || lost < minMiss || now.repeated || now.dropped > float64(lost)/10 {
			continue
		}

		lost = min(lost, now.request.Usage.Context()-now.request.Usage.CacheRead)
		seen := missEvidence{hourly: hourly, largest: float64(lost), place: int(now.place)}
		seen.cause, seen.pause = causeOfMiss(before, now.request, hourly, events[now.turn])
		f := byCause[seen.cause]
		if f == nil {
			f = &finding{kind: kindCacheMiss, variant: string(seen.cause), evidence: seen}
			byCause[seen.cause] = f
			found = append(found, f)
		}
		if seen.largest > f.evidence.(missEvidence).largest {
			f.evidence = seen
		}

		f.count++
		f.reach(now)
		f.cost = f.cost.plus(a.costOfMiss(now.request, lost))
		if seen.cause != unknownCause {
			f.saving = f.cost
			f.saving.tokens = 0
		}
	}
	return found
}

// cachedAfter returns how much of a request the cache then holds. A provider that bills no writes caches all of it.
func cachedAfter(u transcript.Usage) int64 {
	if u.CacheWrite > 0 {
		return u.CacheRead + u.CacheWrite
	}
	return u.Context()
}

func causeOfMiss(before, now *logs.Request, hourly bool, event missCause) (cause missCause, pause time.Duration) {
	life := cacheLife
	if hourly {
		life = time.Hour
	}
	if !before.Time.IsZero() && !now.Time.IsZero() {
		pause = now.Time.Sub(before.Time)
	}

	switch {
	case pause > life:
		return afterPause, pause
	case before.Model != now.Model:
		return afterModel, pause
	}
	return cmp.Or(event, unknownCause), pause
}

// costOfMiss returns a request's cost, less what it would be had so many more tokens come from the cache.
func (a *aggregator) costOfMiss(r *logs.Request, lost int64) amount {
	hit := r.Usage
	fromWrites := min(lost, hit.CacheWrite)
	fromInput := min(lost-fromWrites, hit.Input)
	hit.CacheWrite -= fromWrites
	hit.CacheWriteHour = min(hit.CacheWriteHour, hit.CacheWrite)
	hit.Input -= fromInput
	hit.CacheRead += fromWrites + fromInput

	extra := a.cost(r, r.Usage).context.minus(a.cost(r, hit).context)
	extra.tokens = float64(fromWrites + fromInput)
	return extra
}
