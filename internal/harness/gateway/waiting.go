package gateway

import (
	"bytes"
	"context"
	"sync"
	"time"

	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/lazyregexp"
)

// This file keeps the time that a provider wastes off a trial's clock.

// A Clock measures a trial's time.
type Clock interface {
	// Pause stops the clock until resume is called.
	Pause() (resume func())
	// Await marks a wait for the provider, of which it is not yet known whether it counts. The
	// time limit is held off for a while, until settle says how much of the wait to give back.
	Await() (settle func(giveBack time.Duration))
}

// noClock is for a gateway whose time nobody measures.
type noClock struct{}

func (noClock) Pause() func()              { return func() {} }
func (noClock) Await() func(time.Duration) { return func(time.Duration) {} }

// A hosted model may be silent while it reads and thinks. These speeds, in tokens
// a second, are well under any hosted model's, so a longer silence is a stall.
const (
	slowestReading = 5000
	slowestWriting = 10
)

// A wait is the time from sending one attempt at a request to the end of its reply.
type wait struct {
	stallAfter time.Duration
	hosted     bool
	began      time.Time
	settleOnce sync.Once
	settle     func(giveBack time.Duration)

	mu             sync.Mutex
	lastHeard      time.Time
	longestSilence time.Duration
}

func (g *Gateway) startWait() *wait {
	now := time.Now()
	return &wait{
		stallAfter: g.config.StallAfter,
		hosted:     g.config.Upstream.Server == nil,
		began:      now,
		lastHeard:  now,
		settle:     g.config.Clock.Await(),
	}
}

// keepAlive matches the lines of a stream that say only that the connection is open.
var keepAlive = lazyregexp.New(`^(:|event:|data: ?\{"type": ?"(ping|keepalive)"|\s*$)`)

// heard takes a piece of the reply.
func (w *wait) heard(piece []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()

	for line := range bytes.Lines(piece) {
		if !keepAlive().Match(line) {
			w.longestSilence = max(w.longestSilence, time.Since(w.lastHeard))
			w.lastHeard = time.Now()
			return
		}
	}
}

// silence returns how long ago the provider last said anything.
func (w *wait) silence() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.lastHeard)
}

func (w *wait) giveBack(lost time.Duration) { w.settleOnce.Do(func() { w.settle(lost) }) }

// wasted ends a wait that brought no reply.
func (w *wait) wasted() { w.giveBack(time.Since(w.began)) }

// agentLeft takes the news that the agent no longer waits.
func (w *wait) agentLeft() {
	if w.silence() >= w.stallAfter {
		w.wasted()
	}
}

// answered ends a wait that brought a whole reply. It gives back the part of a long
// silence that the reply's size cannot explain. A model of the user's own may be as slow as it likes.
func (w *wait) answered(usage transcript.Usage) {
	atWork := time.Duration(usage.Context())*time.Second/slowestReading + time.Duration(usage.Output)*time.Second/slowestWriting
	w.mu.Lock()
	unexplained := w.longestSilence - atWork
	w.mu.Unlock()

	if w.hosted && unexplained >= w.stallAfter {
		w.giveBack(unexplained)
	} else {
		w.giveBack(0)
	}
}

// An outage is a row of replies that broke off. From each until the next request is sent
// on, the clock is paused: the agent's own wait before it asks again is the provider's doing too.
type outage struct {
	clock Clock

	mu        sync.Mutex
	breaks    int
	notBefore time.Time
	resume    func() // nil unless the clock is paused
}

// extend notes a break. It returns false once there have been too many.
func (o *outage) extend(failure wire.Failure) (mayTryAgain bool) {
	o.mu.Lock()
	defer o.mu.Unlock()

	wait, asked := failure.Wait()
	if !asked {
		wait = firstWait << o.breaks
	}
	wait = min(wait, maxWait)
	o.notBefore = time.Now().Add(wait)
	o.breaks++

	if o.resume == nil {
		o.resume = sync.OnceFunc(o.clock.Pause())
		time.AfterFunc(wait+maxWait, o.resume) // in case the agent never asks again
	}
	return o.breaks < Attempts
}

// waitOut returns when the next request may be sent.
func (o *outage) waitOut(ctx context.Context) {
	o.mu.Lock()
	resume := o.resume
	wait := time.Until(o.notBefore)
	o.resume = nil
	o.mu.Unlock()
	if resume == nil {
		return
	}

	defer resume()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

// end notes a whole reply.
func (o *outage) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.breaks = 0
}
