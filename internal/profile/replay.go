package profile

import (
	"math"

	"toolfit/internal/model/transcript"
	"toolfit/internal/profile/logs"
)

// This file plays a thread's requests again, with other things in the context, and prices that as the provider would.

// A scenario is one way in which a fix could turn out.
type scenario struct {
	fixed float64 // the tokens that every request gains; below 0 if it loses some
	// resize returns an item's tokens as they would be.
	resize func(it *item) float64
	// skipped are the turns whose requests would not be made.
	skipped map[int32]bool
	// extra returns the further requests that an item brings about.
	extra func(it *item) []detour
}

// A detour is a request that the log does not have.
type detour struct {
	adds float64 // the tokens that its call and result leave in the context
	// rewrites is set if it changes the start of the context, which the cache then no longer holds.
	rewrites bool
}

const (
	// detourOutput is the output of a request that makes one small call.
	detourOutput = 60
	// minCached is the shortest context that providers cache.
	minCached = 1024
)

// A player prices a sequence of requests, with a cache that holds the one before.
type player struct {
	*aggregator
	billsWrites bool // the provider bills what enters its cache
	isCached    bool
	hourly      bool

	cached float64 // the tokens that the next request can read
	total  amount
}

// request prices one like a measured one. Kept is how much of the cache lasted until it, from 0 to 1.
func (p *player) request(like *logs.Request, context, output, kept float64) {
	usage := transcript.Usage{Output: int64(output), Input: int64(context)}
	if p.isCached && context >= minCached {
		usage.CacheRead = int64(min(p.cached*kept, context))
		usage.Input -= usage.CacheRead
		p.cached = context
	}
	if p.billsWrites && context >= minCached {
		usage.CacheWrite = usage.Input
		usage.Input = 0
	}
	if p.hourly {
		usage.CacheWriteHour = usage.CacheWrite
	}

	if like.Terms != nil { // its fees are the same either way
		like = &logs.Request{Model: like.Model, Time: like.Time, Terms: &transcript.Terms{Tier: like.Terms.Tier, Region: like.Terms.Region}}
	}
	p.total = p.total.plus(p.cost(like, usage).total())
}

// play returns what a thread would cost in a scenario.
func (a *aggregator) play(t *thread, s scenario) amount {
	p := &player{aggregator: a}
	for _, request := range t.requests {
		usage := request.request.Usage
		p.isCached = p.isCached || usage.CacheRead+usage.CacheWrite > 0
		p.billsWrites = p.billsWrites || usage.CacheWrite > 0
		p.hourly = p.hourly || usage.CacheWriteHour > 0
	}

	var (
		change  float64 // to the history so far
		detours []detour
		before  transcript.Usage
	)
	for i, it := range t.items {
		switch {
		case it.kind == logs.Compaction:
			change = 0
		case it.kind != logs.Asked:
			change += s.sizeOf(it) - it.tokens
			if s.extra != nil {
				detours = append(detours, s.extra(it)...)
			}
		case it.request.Usage.Context() == 0 || s.skipped[it.turn]:
		default:
			usage := it.request.Usage
			if usage.Context() < before.Context() { // what the agent dropped may be what was changed
				change *= float64(usage.Context()) / float64(before.Context())
			}

			kept := keptOfCache(before, usage)
			if before.Context() == 0 && usage.CacheRead > 0 { // another session has filled it
				p.cached = max(float64(usage.CacheRead)+s.fixed, 0)
				kept = 1
			}
			context := func() float64 { return max(float64(usage.Context())+s.fixed+change, 1) }

			start := p.total
			for _, d := range detours {
				p.request(it.request, context(), detourOutput, kept)
				change += d.adds
				kept = 1
				if d.rewrites {
					p.cached = 0
				}
			}
			p.request(it.request, context(), s.outputOf(it, t.items[i+1:]), kept)
			if it.repeated {
				p.total = start
			}
			detours = nil
			before = usage
		}
	}
	return p.total
}

// keptOfCache returns the share of the last request that was still cached. Providers cache in blocks, so nearly all is all.
func keptOfCache(before, now transcript.Usage) float64 {
	share := float64(now.CacheRead) / math.Max(float64(cachedAfter(before)), 1)
	if share > 0.9 || before.CacheRead+before.CacheWrite == 0 {
		return 1
	}
	return share
}

func (s scenario) sizeOf(it *item) float64 {
	if s.resize == nil {
		return it.tokens
	}
	return s.resize(it)
}

// outputOf returns a request's output, less what it would no longer write. After are the items that follow it.
func (s scenario) outputOf(request *item, after []*item) float64 {
	output := float64(request.request.Usage.Output)
	for _, it := range after {
		if it.kind == logs.Asked {
			break
		}
		if it.request == request.request {
			output += min(s.sizeOf(it)-it.tokens, 0)
		}
	}
	return max(output, min(detourOutput, float64(request.request.Usage.Output)))
}
