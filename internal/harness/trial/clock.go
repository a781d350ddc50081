package trial

import (
	"sync"
	"time"
)

// A clock measures a trial's time, less what the provider has wasted of it. It implements gateway.Clock.
//
// Whether a wait for the provider was wasted is known only when it ends. So while
// there is one, the clock lets the trial run past its limit, by at most its patience.
type clock struct {
	limit    time.Duration
	patience time.Duration
	expire   func()

	mu     sync.Mutex
	timer  *time.Timer
	used   time.Duration // up to since
	since  time.Time
	pauses int
	waits  int
}

// startClock calls expire once the time is used up.
func startClock(limit, patience time.Duration, expire func()) *clock {
	return &clock{limit: limit, patience: patience, expire: expire, timer: time.AfterFunc(limit, expire), since: time.Now()}
}

// Pause stops the clock until resume is called. Pauses may overlap.
func (c *clock) Pause() (resume func()) {
	c.change(func() { c.pauses++ })
	return func() { c.change(func() { c.pauses-- }) }
}

// Await marks a wait for the provider. Waits may overlap.
func (c *clock) Await() (settle func(giveBack time.Duration)) {
	c.change(func() { c.waits++ })
	return func(giveBack time.Duration) {
		c.change(func() {
			c.waits--
			c.used = max(c.used-giveBack, 0)
		})
	}
}

// change brings the measurement up to date, makes a change, and sets the timer anew.
func (c *clock) change(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.pauses == 0 {
		c.used += time.Since(c.since)
	}
	c.since = time.Now()
	change()

	left := c.limit - c.used
	if c.waits > 0 {
		left += c.patience
	}
	c.timer.Stop()
	switch {
	case c.pauses > 0:
	case left <= 0:
		c.expire() // at once, before the agent can act on a reply that came too late
	default:
		c.timer.Reset(left)
	}
}

// stop ends the measurement. It returns the time used up to the limit, and how much of the patience is left.
func (c *clock) stop() (used, patience time.Duration) {
	c.Pause()
	c.mu.Lock()
	defer c.mu.Unlock()

	overdue := max(c.used-c.limit, 0)
	return c.used - overdue, max(c.patience-overdue, 0)
}
