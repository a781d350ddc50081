package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"toolfit/internal/model/transcript"
	"toolfit/internal/profile/logs"
)

// A session may lie in several logs, and each one's own total covers them all.
type session struct {
	id           string
	number       uint32
	steps        usageByModel // the sum of its requests
	finals       usageByModel // the totals that its logs give
	file         *File        // the one with the totals
	unseen       int          // requests that only the totals cover
	latest       time.Time    // of its requests
	sides        [2]spend     // before and after the date that the options split at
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
		s = &session{id: id, number: uint32(len(a.sessions)), steps: usageByModel{}, finals: usageByModel{}}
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
	repeated := map[*logs.Request]bool{nil: a.startsOutside(t)}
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
			a.calls[it.tool]++
		case logs.Compaction:
			activity.Compactions++
		}
	}
	a.addActivity(file, activity)
}

// A markKind says in which log a request's mark was seen.
type markKind uint8

const (
	inOwnLog markKind = 1 << iota
	inFork
)

// isReplayed reports whether a request has been counted in the log of a parent or of a fork, which has it without its id.
func (a *aggregator) isReplayed(r *logs.Request) bool {
	if r.Mark == 0 {
		return false
	}

	replayed := a.marks[r.Mark]&inFork != 0 || r.MarkInParent != 0 && a.marks[r.MarkInParent]&inOwnLog != 0
	a.marks[r.Mark] |= inOwnLog
	if r.MarkInParent != 0 {
		a.marks[r.MarkInParent] |= inFork
	}
	return replayed
}

// countRequest adds a request's usage, unless an earlier log has had the request, or its date is not wanted.
func (a *aggregator) countRequest(file *File, r *logs.Request) (leftOut bool) {
	s := a.session(r.Session)
	if r.Time.After(s.latest) {
		s.latest = r.Time
	}

	replayed := a.isReplayed(r)
	earlier, repeated := a.counted[r.ID]
	if !repeated {
		a.counted[r.ID] = countedRequest{session: s.number, output: uint32(r.Usage.Output)}
		s.steps.add(r.Model, r.Usage)
	}

	switch {
	case !a.isInside(r.Time) && !repeated && r.Time.IsZero():
		a.caveats.undatedTokens += r.Usage.Total()
	case repeated:
		a.countAgain(file, r, earlier)
	case !a.isInside(r.Time):
	case replayed:
		a.skipped.RepeatedRequests++
	default:
		a.addUsage(file, r, r.Usage, 1)
		a.countNested(file, r)
		return false
	}
	return true
}

// countAgain takes what a later log knows better of a request.
func (a *aggregator) countAgain(file *File, r *logs.Request, earlier countedRequest) {
	a.skipped.RepeatedRequests++
	s := a.session(r.Session)
	isFork := earlier.session != s.number
	if isFork { // its own total covers the history that it took over
		s.steps.add(r.Model, r.Usage)
	}

	missing := transcript.Usage{Output: r.Usage.Output - int64(earlier.output)}
	if missing.Output <= 0 { // or else the earlier log had a placeholder
		return
	}
	a.counted[r.ID] = countedRequest{session: earlier.session, output: uint32(r.Usage.Output)}
	if !isFork {
		s.steps.add(r.Model, missing)
	}

	if a.isInside(r.Time) {
		more := *r
		if r.Terms != nil { // its fees have been paid
			more.Terms = &transcript.Terms{Tier: r.Terms.Tier, Region: r.Terms.Region}
		}
		a.causes.add(causeLaterOutput, a.addUsage(file, &more, missing, 0))
	}
}

// countNested adds what other models used inside a reply.
func (a *aggregator) countNested(file *File, r *logs.Request) {
	if r.Terms == nil {
		return
	}
	for _, nested := range r.Terms.Nested {
		inner := &logs.Request{Session: r.Session, Model: cmp.Or(nested.Model, r.Model), Time: r.Time}
		a.session(r.Session).steps.add(inner.Model, nested.Usage)
		a.causes.add(causeNested, a.addUsage(file, inner, nested.Usage, 0))
	}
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
	if !a.isInside(s.latest) {
		if s.latest.IsZero() {
			a.caveats.undatedTokens += left.Total()
		}
		return
	}
	a.caveats.tokensOnlyInFinals += left.Total()
	unseen := 0
	if left.Context() > 0 {
		unseen = s.unseen
		a.addActivity(s.file, Totals{Requests: unseen})
	}

	for _, model := range slices.Sorted(maps.Keys(s.finals)) {
		missing := logs.Beyond(s.finals[model], s.steps[model])
		excess := logs.Beyond(missing, left)
		missing = logs.Beyond(missing, excess)

		left = logs.Beyond(left, missing)
		if missing.Total() > 0 {
			rest := &logs.Request{Session: s.id, Model: model, Time: s.latest}
			a.causes.add(causeOnlyInFinal, a.addUsage(s.file, rest, missing, unseen))
			unseen = 0
		}
	}
}
