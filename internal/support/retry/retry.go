// Package retry tries an operation again, after waits that double unless the
// other side names its own.
package retry

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A Policy says how often to try, and how long to wait.
type Policy struct {
	Tries   uint          // 0 leaves it to the operation to give up
	First   time.Duration // the first wait
	Longest time.Duration // beyond which waits do not double
	Jitter  float64       // the share by which a wait may be shorter or longer
	// Waiting, if set, is called before each wait, and what it returns after it.
	Waiting func() (done func())
}

// again is an error after which another try may succeed.
type again struct {
	error
	// adjust is given the wait that is due, and returns the one to take.
	adjust func(due time.Duration) time.Duration
}

// Later marks an error as worth another try, after the wait that is due.
func Later(err error) error { return AtLeast(0, err) }

// After marks an error as worth another try, after exactly this wait.
func After(wait time.Duration, err error) error {
	return &again{err, func(time.Duration) time.Duration { return wait }}
}

// AtLeast marks an error as worth another try, after this wait or the one that is due, whichever is longer.
func AtLeast(wait time.Duration, err error) error {
	return &again{err, func(due time.Duration) time.Duration { return max(wait, due) }}
}

// Do calls try until it succeeds, or returns an error that is not marked, or
// the tries are used up, or ctx ends. It returns what the last try returned,
// without the mark.
func Do[T any](ctx context.Context, p Policy, try func() (T, error)) (T, error) {
	waits := &waits{BackOff: &backoff.ExponentialBackOff{
		InitialInterval:     p.First,
		MaxInterval:         p.Longest,
		RandomizationFactor: p.Jitter,
		Multiplier:          2,
	}}

	var (
		result  T
		lastErr error
	)
	doneWaiting := func() {}
	operation := func() (struct{}, error) {
		doneWaiting()
		doneWaiting = func() {}

		result, lastErr = try()
		marked, ok := errors.AsType[*again](lastErr)
		if !ok {
			return struct{}{}, nil
		}
		lastErr = marked.error
		waits.adjust = marked.adjust
		return struct{}{}, lastErr
	}
	notify := func(error, time.Duration) {
		if p.Waiting != nil {
			doneWaiting = p.Waiting()
		}
	}

	_, _ = backoff.Retry(ctx, operation,
		backoff.WithBackOff(waits), backoff.WithMaxTries(p.Tries), backoff.WithMaxElapsedTime(0), backoff.WithNotify(notify))
	doneWaiting()
	return result, lastErr
}

// waits lets the latest error adjust each wait.
type waits struct {
	backoff.BackOff
	adjust func(time.Duration) time.Duration
}

func (w *waits) NextBackOff() time.Duration { return w.adjust(w.BackOff.NextBackOff()) }

// Asked returns the wait that a reply's Retry-After asks for, as seconds or as a date, or its Retry-After-Ms.
func Asked(header http.Header) (wait time.Duration, ok bool) {
	const maxSeconds = 1 << 31 // far from where a Duration overflows

	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && milliseconds >= 0 {
		return time.Duration(min(milliseconds, maxSeconds) * float64(time.Millisecond)), true
	}

	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, maxSeconds) * float64(time.Second)), true
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(time.Until(date), 0), true
	}
	return 0, false
}
