package profile

import (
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
	afterWait    missCause = "wait"
	afterRestart missCause = "restart"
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
	between := eventsBefore(t)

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
		seen.cause, seen.pause = causeOfMiss(before, now.request, hourly, between[now.turn])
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

// events are what came between two requests.
type events struct{ prompt, result, restart, newTools, skill bool }

// eventsBefore returns them for each turn.
func eventsBefore(t *thread) []events {
	all := make([]events, len(t.requests)+1)
	for _, it := range t.items {
		e := &all[it.turn]
		e.prompt = e.prompt || it.kind == logs.Prompt
		e.result = e.result || it.kind == logs.Result
		e.restart = e.restart || it.intent == exits
		e.newTools = e.newTools || it.kind == logs.NewTools
		e.skill = e.skill || it.kind == logs.Skill || it.intent == runsCommand
	}
	return all
}

func causeOfMiss(before, now *logs.Request, hourly bool, between events) (cause missCause, pause time.Duration) {
	life := cacheLife
	if hourly {
		life = time.Hour
	}
	if !before.Time.IsZero() && !now.Time.IsZero() {
		pause = now.Time.Sub(before.Time)
	}

	switch {
	case pause > life && between.result && !between.prompt:
		return afterWait, pause
	case pause > life:
		return afterPause, pause
	case before.Model != now.Model:
		return afterModel, pause
	case between.restart:
		return afterRestart, pause
	case between.newTools:
		return afterTools, pause
	case between.skill:
		return afterSkill, pause
	}
	return unknownCause, pause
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
