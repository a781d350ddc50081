package profile

import (
	"maps"
	"slices"

	"toolfit/internal/model/transcript"
	"toolfit/internal/profile/logs"
)

// A session may lie in several logs, and each one's own total covers them all.
type session struct {
	number       uint32
	steps        usageByModel // the sum of its requests
	finals       usageByModel // the totals that its logs give
	file         *File        // the one with the totals
	unseen       int          // requests that only the totals cover
	placeholders int          // requests whose output count is not the true one
}

type usageByModel map[string]transcript.Usage

func (u usageByModel) add(model string, usage transcript.Usage) {
	sum := u[model]
	sum.Add(usage)
	u[model] = sum
}

func (u usageByModel) sum() transcript.Usage {
	var sum transcript.Usage
	for _, usage := range u {
		sum.Add(usage)
	}
	return sum
}

// A countedRequest is small, since one is kept for every request of every log.
type countedRequest struct {
	session uint32
	output  uint32
}

func (a *aggregator) session(id string) *session {
	s := a.sessions[id]
	if s == nil {
		s = &session{number: uint32(len(a.sessions)), steps: usageByModel{}, finals: usageByModel{}}
		a.sessions[id] = s
	}
	return s
}

// addFinals notes the totals that a log itself gives, and returns their sum.
func (a *aggregator) addFinals(file *File, log *parsedLog) transcript.Usage {
	var sum transcript.Usage
	for id, finals := range log.Finals {
		s := a.session(id)
		s.file = file
		s.unseen = max(s.unseen, log.Unseen)
		for model, usage := range finals {
			s.finals[model] = logs.Larger(s.finals[model], usage)
			sum.Add(usage)
		}
	}
	return sum
}

// countThread adds a thread to the totals, and marks the items that an earlier log has counted.
func (a *aggregator) countThread(file *File, t *thread) {
	var activity Totals
	repeated := map[*logs.Request]bool{}
	var latest *logs.Request
	for _, it := range t.items {
		if it.kind == logs.Asked {
			latest = it.request
			repeated[latest] = a.countRequest(file, latest)
		}

		// Output goes with the request that made it, and input with the request before it.
		if it.request != nil {
			it.repeated = repeated[it.request]
		} else {
			it.repeated = repeated[latest]
		}
		if it.repeated {
			continue
		}

		switch it.kind {
		case logs.Asked:
			activity.Requests++
			activity.ModelSeconds += t.timings[it.request].model
			activity.ToolSeconds += t.timings[it.request].tools
		case logs.Call:
			activity.ToolCalls++
		case logs.Compaction:
			activity.Compactions++
		}
	}
	a.addActivity(file, activity)
}

// countRequest adds a request's usage, unless an earlier log has had the request.
func (a *aggregator) countRequest(file *File, r *logs.Request) (repeated bool) {
	s := a.session(r.Session)
	earlier, repeated := a.counted[r.ID]
	if !repeated {
		a.counted[r.ID] = countedRequest{session: s.number, output: uint32(r.Usage.Output)}
		a.addUsage(file, r.Model, r.Usage)
		s.steps.add(r.Model, r.Usage)
		return false
	}

	a.skipped.RepeatedRequests++
	isFork := earlier.session != s.number
	if isFork { // its own total covers the history that it took over
		s.steps.add(r.Model, r.Usage)
	}

	missing := transcript.Usage{Output: r.Usage.Output - int64(earlier.output)}
	if missing.Output > 0 { // the earlier log had a placeholder
		a.counted[r.ID] = countedRequest{session: earlier.session, output: uint32(r.Usage.Output)}
		a.causes.add(causeLaterOutput, a.addUsage(file, r.Model, missing))
		if !isFork {
			s.steps.add(r.Model, missing)
		}
	}
	return true
}

// An output count that is not known to be final is taken for a placeholder if it is
// under placeholderTokens, and the text is more than placeholderFactor times as large.
const (
	placeholderTokens = 30
	placeholderFactor = 4
)

func (a *aggregator) countPlaceholders(t *thread, streamed bool) {
	written := map[*logs.Request]float64{}
	for _, it := range t.items {
		if it.request != nil && !it.request.Settled && !it.repeated {
			written[it.request] += it.estimate()
		}
	}

	for request, estimate := range written {
		output := request.Usage.Output
		tooSmall := output < placeholderTokens && float64(output) < estimate/placeholderFactor
		if streamed || tooSmall {
			a.session(request.Session).placeholders++
		}
	}
}

// reconcile adds what a session's own total has beyond its steps. Models may
// be named differently in the two, so it is the sums that must agree.
func (a *aggregator) reconcile(s *session) {
	if len(s.finals) == 0 {
		a.caveats.uncoveredPlaceholders += s.placeholders
		return
	}
	a.caveats.coveredPlaceholders += s.placeholders

	left := logs.Beyond(s.finals.sum(), s.steps.sum())
	a.caveats.tokensOnlyInFinals += left.Total()
	if left.Context() > 0 {
		a.addActivity(s.file, Totals{Requests: s.unseen})
	}

	for _, model := range slices.Sorted(maps.Keys(s.finals)) {
		missing := logs.Beyond(s.finals[model], s.steps[model])
		excess := logs.Beyond(missing, left)
		missing = logs.Beyond(missing, excess)

		left = logs.Beyond(left, missing)
		a.causes.add(causeOnlyInFinal, a.addUsage(s.file, model, missing))
	}
}
