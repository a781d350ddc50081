package target

import (
	"context"
	"errors"
	"fmt"
	"time"

	"toolfit/internal/support/retry"
)

// Patience is how long one request may be put off by 429 and 503.
const Patience = 5 * time.Minute

const (
	// maxRetries is how often a request is tried again after other failures than 429 and 503.
	maxRetries = 4

	// The pause between tries starts at firstPause, and doubles maxDoublings times, up to 16 seconds.
	firstPause   = 250 * time.Millisecond
	maxDoublings = 6
)

// ErrInterrupted says that the context ended before another try.
var ErrInterrupted = errors.New("interrupted")

// Retry calls try, with growing pauses, for as long as it returns a failure.
// It returns nil once try does, and otherwise the reason for giving up.
func (c *Client) Retry(ctx context.Context, try func() (again *Failure)) error {
	policy := retry.Policy{First: min(firstPause, c.Target.Times.Settle), Longest: firstPause << maxDoublings}
	var limits retryLimits

	_, err := retry.Do(ctx, policy, func() (none struct{}, err error) {
		failure := try()
		if failure == nil {
			return none, nil
		}
		if err := limits.count(failure); err != nil {
			return none, err
		}
		// The policy has no limit of tries, so Do returns this error only if ctx ends.
		return none, retry.AtLeast(failure.Wait, ErrInterrupted)
	})
	return err
}

// retryLimits counts what the tries of one request have used up.
type retryLimits struct {
	pauses int
	faults int           // failures other than 429 and 503
	waited time.Duration // including the pause to come, so that one which is too long is never begun
}

// count adds a failure and the pause that would follow it. It returns an error if there is to be no other try.
func (l *retryLimits) count(f *Failure) error {
	due := firstPause << min(l.pauses, maxDoublings)
	l.waited += max(f.Wait, due)
	l.pauses++
	if !f.overloaded() {
		l.faults++
	}

	if l.faults > maxRetries {
		return f
	}
	if l.waited > Patience {
		return fmt.Errorf("%w (the target would have us wait more than the limit of %v; try later)", f, Patience)
	}
	return nil
}

// retryRead repeats something that changes nothing on the target, after any failure that may pass.
func (c *Client) retryRead(ctx context.Context, read func() error) error {
	var err error
	gaveUp := c.Retry(ctx, func() *Failure {
		err = read()
		f, ok := errors.AsType[*Failure](err)
		if ok && (f.serverError() || f.Outcome == Busy || f.Outcome == Lost) {
			return f
		}
		return nil
	})
	if gaveUp != nil {
		return gaveUp
	}
	return err
}

// Await asks again and again whether a write has shown, until it has or the target's time to settle is over.
func (c *Client) Await(ctx context.Context, shown func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(c.Target.Times.Settle)
	for pause := firstPause; ; pause *= 2 {
		done, err := shown()
		left := time.Until(deadline)
		if done || err != nil || left <= 0 {
			return done, err
		}
		if err := Sleep(ctx, min(pause, left)); err != nil {
			return false, err
		}
	}
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ErrInterrupted
	}
}
