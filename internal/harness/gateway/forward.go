package gateway

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"toolfit/internal/harness/cause"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/sse"
)

// forward passes a request on, streams the reply back as it comes, and notes how it
// ended. The provider's side outlives the agent's, so that a reply is counted in full.
func (g *Gateway) forward(w http.ResponseWriter, e *exchange) {
	release, err := g.takeTurn(e)
	if err != nil {
		g.refuse(w, http.StatusServiceUnavailable, "the trial has ended")
		return
	}
	defer release()

	began := time.Now()
	defer g.note(func(t *Traffic) { t.Abandoned = t.Abandoned || g.listening.Err() != nil })

	a, err := g.send(e)
	if err != nil {
		g.stopFor(e, cause.FaultOf(err))
		g.refuse(w, http.StatusBadGateway, err.Error())
		return
	}
	defer a.Body.Close()

	// The agent hears of a refusal only once it is noted, since it may then end or ask again at once.
	if a.failure != nil {
		g.failed(e, a, *a.failure)
		passOn(w, a.Response, nil).finish()
		return
	}

	// An agent may give up on a silent reply and ask again, while we go on listening.
	stopWatching := context.AfterFunc(e.http.Context(), a.wait.agentLeft)
	defer stopWatching()

	body := passOn(w, a.Response, a.wait.heard)
	defer body.finish()
	reply := g.config.Protocol.DecodeReply(body, sse.IsStream(a.Header))
	reply.Model = cmp.Or(reply.Model, e.request.Model)
	if reply.Started {
		g.record(reply, began)
	}
	g.conclude(e, a, reply)
}

// takeTurn waits, off the trial's clock, until the model may be sent one more request. It gives up if the agent does.
func (g *Gateway) takeTurn(e *exchange) (release func(), err error) {
	turns := g.config.Upstream.Turns
	if turns == nil {
		return func() {}, nil
	}

	if !turns.TryAcquire(1) {
		defer g.config.Clock.Pause()()
		if err := turns.Acquire(e.http.Context(), 1); err != nil {
			return nil, err
		}
	}
	return func() { turns.Release(1) }, nil
}

// conclude takes a reply that has been read as far as it went.
func (g *Gateway) conclude(e *exchange, a *answer, reply *wire.Reply) {
	switch {
	case reply.Failure != nil:
		a.wait.wasted()
		g.failed(e, a, *reply.Failure)
	case reply.Complete:
		g.answered(e, reply)
		a.wait.answered(reply.Usage)
	case g.listening.Err() != nil:
		g.abandoned(e, a, reply)
	case strings.HasPrefix(a.Header.Get("Content-Type"), "text/html"):
		a.wait.wasted()
		g.failed(e, a, wire.Failure{Kind: wire.NotFound, Message: "it is a web page"})
	default:
		a.wait.wasted()
		fault := cause.Faultf(cause.ProviderBrokeOff,
			"the reply of the provider at %s ended early, or was not in the expected protocol", a.address)
		g.brokeOff(e, fault, wire.Failure{})
	}
}

// failed takes an error of the provider's, in place of a reply or inside one.
func (g *Gateway) failed(e *exchange, a *answer, failure wire.Failure) {
	if ending, ok := g.ownDoing(failure); ok {
		g.note(func(t *Traffic) {
			t.Fault = nil
			t.Last = ending
			t.Uncounted = t.Uncounted || failure.Kind == wire.MalformedCall
		})
		return
	}

	fault := g.providersFault(a, failure)
	switch {
	case failure.Kind == wire.BadRequest: // an agent may try again without a feature
		g.setFault(e, fault)
	case a.StatusCode == http.StatusOK && !fault.Lasting:
		g.brokeOff(e, fault, failure)
	default:
		g.stopFor(e, fault)
	}
}

// brokeOff takes a reply that failed after it had begun. The agent has seen its start,
// so only the agent can ask again. It is made to wait for that, off the clock.
func (g *Gateway) brokeOff(e *exchange, fault *cause.Fault, failure wire.Failure) {
	if g.outage.extend(failure) {
		g.setFault(e, fault)
	} else {
		g.stopFor(e, fault)
	}
}

// abandoned takes a reply that had not ended when the trial was over. If the model
// was still writing, the trial has merely run out of time.
func (g *Gateway) abandoned(e *exchange, a *answer, reply *wire.Reply) {
	silence := a.wait.silence()
	if reply.Started && silence < g.config.StallAfter {
		g.clearFault(e)
		return
	}
	g.setFault(e, cause.Faultf(cause.ProviderStalled, "the provider at %s stalled: its reply had been silent for %v when the trial ended",
		a.address, silence.Round(time.Second)))
}

// answered takes a whole reply. It stops the trial if that is from another model, or from one that did not see all of the request.
func (g *Gateway) answered(e *exchange, reply *wire.Reply) {
	g.outage.end()
	g.clearFault(e)

	g.mu.Lock()
	defer g.mu.Unlock()
	if len(e.request.Tools) > 0 { // and not an agent's side question
		g.traffic.Last = g.ending(reply)
		g.traffic.StopReason = strings.Clone(reply.StopReason)
	}

	err := g.checkAnsweringModel(e.request, reply)
	if err == nil {
		err = g.checkReplyCounts(e.measured, reply)
	}
	if err != nil && g.traffic.Stopped == nil {
		g.traffic.Stopped = err
		g.config.Stop(err)
	}
}

// setFault notes a fault, unless the agent has moved on and a later request has been answered.
func (g *Gateway) setFault(e *exchange, fault *cause.Fault) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if e.number > g.lastAnswered {
		g.traffic.Fault = fault
	}
}

// clearFault notes that the provider has made good its earlier faults. An answer to a side question does not show that.
func (g *Gateway) clearFault(e *exchange) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(e.request.Tools) > 0 && e.number > g.lastAnswered {
		g.lastAnswered = e.number
		g.traffic.Fault = nil
	}
}

// stopFor ends the trial for a fault of the provider's.
func (g *Gateway) stopFor(e *exchange, fault *cause.Fault) {
	g.setFault(e, fault)
	g.config.Stop(fault)
}
