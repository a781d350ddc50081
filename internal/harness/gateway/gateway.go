// Package gateway stands between one trial's agent and its model. It holds the
// real key, passes traffic on or plays a script in the model's place, and writes
// down what crossed it. Counts taken here are exact for any agent, subagents and
// compactions included, however the agent ends.
package gateway

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/window"
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/loopback"
	"toolfit/internal/support/redact"
)

// Config sets up a Gateway. One of Upstream and Script is set.
type Config struct {
	Protocol wire.Protocol
	Upstream *Upstream
	Script   Script
	Caps     Caps

	// Admit sees the first request that offers tools, before it costs anything.
	// An error stops the trial.
	Admit func(*wire.Request) error
	// Guard returns why a call must not run, or "". It is nil unless the arm is enforced.
	Guard func(offered transcript.Agent, call transcript.Call) string
	// Triggered, if set, is asked before each request whether the trial has shown what it was for.
	Triggered func(*transcript.Transcript) bool
	// Afford, if set, is asked before each request, and may wait with the clock paused. An error stops the trial.
	Afford func(ctx context.Context, pause func() (resume func())) error
	// Spent, if set, hears of each reply.
	Spent func(Charge)
	// Stop is called, perhaps more than once, when the trial cannot go on.
	Stop func(cause error)
	// Redact, if set, strikes credentials out of what a provider says of an error.
	Redact redact.Func

	// Clock, if set, is the trial's.
	Clock Clock
	// StallAfter is how long a reply must be silent for that to count as the provider's stall.
	StallAfter time.Duration
}

// A Charge is what the provider bills for one reply.
type Charge struct {
	price.Charge
	// Uncounted is set for a whole reply that came without its counts.
	Uncounted bool
}

// A Gateway serves one trial.
type Gateway struct {
	URL  string
	Port int
	Key  string // what the agent sends; it opens this gateway and nothing else

	config   Config
	server   *http.Server
	script   *scriptedModel // nil for a real model
	meter    *window.Meter  // nil for a script
	outage   outage
	inFlight sync.WaitGroup

	roots []string     // the ways of reading the provider's base URL
	root  atomic.Int32 // the one in use

	// agentAlive ends when the agent is gone. Replies that are on their way are
	// still read after that, until listening ends.
	agentAlive    context.Context
	agentGone     context.CancelFunc
	listening     context.Context
	stopListening context.CancelFunc

	mu       sync.Mutex
	log      recorder
	admitted bool
	traffic  Traffic
	// lastAnswered is the number of the latest request with tools that the provider has answered.
	lastAnswered int
	// requested and answering are the models of the first such request and of its reply.
	requested, answering string
}

// Traffic is all that crossed a gateway.
type Traffic struct {
	Transcript *transcript.Transcript
	Images     map[string][]byte // by the names that the transcript has for them
	Requests   int               // that reached the gateway, answered or not

	// Fault is a failure of the provider's that no later request has made good. The trial then says nothing about its arm.
	Fault *cause.Fault
	// Stopped is why the gateway stopped the trial. The agent may have ended before it was
	// told. A *cause.Stop counts against the arm, and any other error makes the trial an error.
	Stopped error
	// ScriptErr is what the script returned, if it got to its end.
	ScriptErr error
	// Last is what was odd about the model's last answer.
	Last cause.Ending
	// StopReason is the provider's own word for why that answer ended.
	StopReason string

	// Abandoned is set if the provider may still be at work on a request.
	Abandoned bool
	// Uncounted is set if the model wrote something for which the provider gave no counts.
	Uncounted bool
}

// Start serves a gateway on a loopback port.
func Start(config Config) (*Gateway, error) {
	listener, err := loopback.Listen()
	if err != nil {
		return nil, err
	}

	if config.Clock == nil {
		config.Clock = noClock{}
	}
	if config.Redact == nil {
		config.Redact = redact.Secrets()
	}

	url := "http://" + listener.Addr().String()
	g := &Gateway{URL: url, Port: loopback.Port(url), Key: "toolfit-" + rand.Text(), config: config, log: newRecorder()}
	g.outage.clock = config.Clock
	g.agentAlive, g.agentGone = context.WithCancel(context.Background())
	g.listening, g.stopListening = context.WithCancel(context.Background())
	if config.Script != nil {
		g.script = startScript(config.Script)
	} else {
		g.meter = window.NewMeter(config.Upstream.Window, config.Upstream.Server.WhenFull())
		g.roots = config.Upstream.roots(config.Protocol.Provider())
	}

	g.server = &http.Server{Handler: http.HandlerFunc(g.serve)}
	go g.server.Serve(listener) //nolint:errcheck // it ends when Close closes it
	return g, nil
}

// Close ends the gateway once the agent is gone. Replies still on their way
// are paid for, so it waits up to drain for their usage.
func (g *Gateway) Close(drain time.Duration) Traffic {
	g.mu.Lock()
	g.agentGone()
	g.mu.Unlock()
	g.server.Close()

	timer := time.AfterFunc(drain, g.stopListening)
	var scriptErr error
	if g.script != nil {
		scriptErr = g.script.stop()
	}
	g.inFlight.Wait()
	timer.Stop()
	g.stopListening()

	traffic := g.traffic
	traffic.Transcript = g.log.finish()
	traffic.Images = g.log.images.files
	traffic.Requests = g.log.requests
	traffic.ScriptErr = scriptErr
	return traffic
}

// note changes what is known of the traffic.
func (g *Gateway) note(change func(*Traffic)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.traffic)
}

func (g *Gateway) hasReplies() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.log.replies > 0
}

func (g *Gateway) record(reply *wire.Reply, began time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()

	g.log.reply(reply, began)
	if g.config.Spent != nil {
		billed := price.Charge{Model: reply.Model, Time: began, Usage: reply.Usage, Terms: reply.Terms}
		g.config.Spent(Charge{Charge: billed, Uncounted: reply.Complete && reply.Usage.Total() == 0})
	}
}
