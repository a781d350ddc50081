package shelf

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// A Held is the error that someone else is writing to the target.
type Held struct{ stamp.Lease }

func (h *Held) Error() string {
	const layout = "2006-01-02 15:04:05 MST"

	return fmt.Sprintf("%s has held the lease on this target since %s, to %s. If that run has died, its lease runs out at %s",
		h.Holder, h.Since.Format(layout), h.Purpose, h.Until.Format(time.TimeOnly))
}

// ErrOvertaken says that another run wrote to the target between the reading of the shelf and the taking of the lease.
var ErrOvertaken = errors.New("another run has written to the target in the meantime")

// Holder returns the lease of someone who was writing when the shelf was read, or nil.
func (s *Shelf) Holder(locks Locks) *Held {
	live, _ := s.leases(s.texts, locks)
	if len(live) == 0 {
		return nil
	}
	return s.held(live[0])
}

// HasDeadLeases reports whether a run has left its lease behind without ending it.
func (s *Shelf) HasDeadLeases(locks Locks) bool {
	_, dead := s.leases(s.texts, locks)
	return slices.ContainsFunc(dead, func(t *text) bool { return !s.held(t).Until.IsZero() })
}

// leases returns those among the texts, the oldest first. One that cannot be read counts as dead.
func (s *Shelf) leases(texts []*text, locks Locks) (live, dead []*text) {
	for _, t := range texts {
		switch {
		case !t.isLease():
		case s.client.Now().Before(s.held(t).Until) && !locks.abandoned(t.name):
			live = append(live, t)
		default:
			dead = append(dead, t)
		}
	}

	slices.SortFunc(live, func(a, b *text) int { return slices.Compare([]byte(a.name), []byte(b.name)) })
	return live, dead
}

func (s *Shelf) held(t *text) *Held {
	held := &Held{}
	_ = json.Unmarshal([]byte(t.text), &held.Lease)
	return held
}

// A Lease is the right to write to a target. It renews itself until it is released.
type Lease struct {
	shelf *Shelf
	text  *text
	lock  *lock

	stop    context.CancelFunc
	stopped chan struct{}

	mu    sync.Mutex
	terms stamp.Lease
}

// Acquire takes the lease, or returns a *Held or ErrOvertaken and leaves nothing behind.
//
// It needs no atomic write of the platform. Each contender adds a lease with a name of its
// own, and then lists them. Only one that finds itself alone goes on, and two cannot both.
func (s *Shelf) Acquire(ctx context.Context, locks Locks, purpose string) (*Lease, error) {
	now := s.client.Now()
	name := fmt.Sprintf("%s%d_%s", stamp.LeasePrefix, now.UnixMilli(), rand.Text()[:8])
	l := &Lease{shelf: s, terms: stamp.Lease{
		Format:  stamp.Format,
		Holder:  whoWeAre(),
		Purpose: purpose,
		Since:   now.Truncate(time.Second),
		Until:   now.Add(s.client.Target.Times.Lease),
	}}

	var err error
	l.lock, err = locks.take(name)
	if err != nil {
		return nil, err
	}
	l.text, err = s.create(ctx, s.places[0], name, string(value.Encode(l.terms)))
	if err != nil {
		l.lock.abandon()
		return nil, fmt.Errorf("could not take the lease: %w", err)
	}

	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	l.stopped = make(chan struct{})
	go l.keepRenewing(renewing)

	if err := l.contend(ctx, locks); err != nil {
		_ = l.Release(context.WithoutCancel(ctx)) // if it stays, it runs out
		return nil, err
	}
	return l, nil
}

// contend returns nil once this is the only live lease. It gives way to an older one at
// once, and waits a moment for a younger one, which gives way unless it was first to look.
func (l *Lease) contend(ctx context.Context, locks Locks) error {
	const (
		looks = 5
		pause = 300 * time.Millisecond
	)
	s := l.shelf

	for look := 1; ; look++ {
		texts, err := s.list(ctx, s.places...)
		if err != nil {
			return err
		}
		others := slices.DeleteFunc(texts, func(t *text) bool { return t.name == l.text.name })
		live, dead := s.leases(others, locks)

		overtaken := ledgersFingerprint(others) != ledgersFingerprint(s.texts)
		switch {
		case len(live) == 0 && overtaken:
			return ErrOvertaken
		case len(live) == 0:
			s.removeDead(ctx, dead, locks)
			return nil
		case live[0].name < l.text.name || overtaken || look == looks:
			return s.held(live[0])
		}

		if err := target.Sleep(ctx, min(pause, s.client.Target.Times.Settle)); err != nil {
			return err
		}
	}
}

// removeDead tidies up. A dead lease that stays is in nobody's way.
func (s *Shelf) removeDead(ctx context.Context, dead []*text, locks Locks) {
	for _, t := range dead {
		if s.remove(ctx, t) != nil {
			return
		}
		locks.forget(t.name)
	}
}

func (l *Lease) keepRenewing(ctx context.Context) {
	const renewals = 4 // in the lease's time, so that a few may fail
	defer close(l.stopped)

	client := l.shelf.client
	length := client.Target.Times.Lease
	for target.Sleep(ctx, length/renewals) == nil && l.Check() == nil {
		l.mu.Lock()
		terms := l.terms
		l.mu.Unlock()

		terms.Until = client.Now().Add(length)
		err := l.shelf.update(ctx, l.text, string(value.Encode(terms)))

		// A renewal that lands after the lease has run out is too late, since another run may have begun.
		if err == nil && l.Check() == nil {
			l.mu.Lock()
			l.terms = terms
			l.mu.Unlock()
		}
	}
}

// Check returns an error once the lease may have run out, after which nothing more may be written.
func (l *Lease) Check() error {
	const margin = 10 // a tenth of its time, for the request that is about to be sent and for the clocks

	l.mu.Lock()
	defer l.mu.Unlock()

	client := l.shelf.client
	if l.terms.Until.Sub(client.Now()) < client.Target.Times.Lease/margin {
		return errors.New("the lease on the target could not be renewed in time, so another run may be writing")
	}
	return nil
}

// Release gives the lease up. Where it cannot be deleted, as on an MCP server with deletes switched off, it is marked as ended.
func (l *Lease) Release(ctx context.Context) error {
	l.endRenewals()

	err := l.shelf.remove(ctx, l.text)
	if err != nil {
		l.terms.Until = time.Time{}
		err = l.shelf.update(ctx, l.text, string(value.Encode(l.terms)))
	}
	if err != nil {
		l.lock.abandon()
		return fmt.Errorf("could not give up the lease, which will run out by itself: %w", err)
	}

	l.lock.remove()
	return nil
}

// Abandon leaves the lease to run out, which keeps other machines from writing while a write may still land.
func (l *Lease) Abandon() {
	l.endRenewals()
	l.lock.abandon()
}

func (l *Lease) endRenewals() {
	l.stop()
	<-l.stopped
}
