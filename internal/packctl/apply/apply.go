// Package apply carries out a plan: in order, in batches, and so that a run
// which stops at any point leaves a target from which a new plan can go on.
//
//	take the lease → note in the ledger what is to come → write → read back → complete the ledger → give up the lease
//
// A plan's steps become tasks, which are ordered into rounds. When its round
// comes, a task is prepared into a write, and writes are sent in batches.
package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/shelf"
	"toolfit/internal/packctl/target"
)

// Progress hears how many of a plan's steps are done.
type Progress func(done, total int, kind string)

// Means are what a run works with.
type Means struct {
	Client   *target.Client
	Shelf    *shelf.Shelf // as it was read for the plan
	Locks    shelf.Locks
	Journal  *Journal
	Progress Progress // may be nil

	// Before is called once the lease is ours, and before anything else is written. It may be nil.
	Before func(context.Context) error
}

// A Result says how far a run got.
type Result struct {
	Done     map[*plan.Step]bool
	Failed   map[*plan.Step]bool // in a request that failed; the server may have done a part of it
	Requests int
	After    *target.Snapshot // the target as it read back; nil if it was not read
}

// A run is a plan being carried out, or rehearsed.
type run struct {
	Means
	plan  *plan.Plan
	lease *shelf.Lease // nil where the platform has nothing to hold one in
	total int          // the steps that write
	watch *watch

	mu      sync.Mutex // guards what follows while a round's batches are in flight
	ledger  *ledger
	ids     map[platform.Name]any  // that the server has chosen, by the objects' keys in the pack
	created map[platform.Name]bool // the objects on the target that are known to be this run's
	written map[*plan.Step]state
	short   map[*platform.Kind]bool // the kinds whose fields have no room for a stamp with every digest
	inDoubt bool                    // a write may still land
	Result
}

func newRun(p *plan.Plan, means Means) *run {
	r := &run{
		Means:   means,
		plan:    p,
		watch:   newWatch(p),
		ledger:  newLedger(p),
		ids:     map[platform.Name]any{},
		created: map[platform.Name]bool{},
		written: map[*plan.Step]state{},
		short:   map[*platform.Kind]bool{},
		Result:  Result{Done: map[*plan.Step]bool{}, Failed: map[*plan.Step]bool{}},
	}
	for _, s := range p.Steps {
		if s.Writes() {
			r.total++
		}
	}
	return r
}

// Run carries out a plan that has no blocks and no open questions. It stops at the first write that fails.
// If the error is a *shelf.Held or shelf.ErrOvertaken, the target is as it was.
func Run(ctx context.Context, p *plan.Plan, means Means) (result Result, err error) {
	r := newRun(p, means)
	if !p.HasWork() && !r.Shelf.HasDeadLeases(r.Locks) {
		return r.Result, nil
	}

	if err := r.Journal.checkRoom(); err != nil {
		return r.Result, err
	}
	if r.Shelf.Exists() {
		r.lease, err = r.Shelf.Acquire(ctx, r.Locks, purposeOf(p))
	}
	if err == nil {
		err = r.runRounds(ctx)
		err = firstOf(err, r.windUp(ctx, err))
		if !r.inDoubt {
			r.Journal.settle()
		}
	}

	r.Requests += r.Shelf.Writes()
	return r.Result, err
}

func purposeOf(p *plan.Plan) string {
	if p.Uninstall {
		return "uninstall " + p.Pack.Name
	}
	if p.Back != nil {
		return "roll back " + p.Pack.Name
	}
	return strings.TrimSpace("deploy " + p.Pack.Name + " " + p.Pack.Version)
}

func firstOf(first, second error) error {
	if first != nil {
		return first
	}
	return second
}

// windUp reads back, brings the ledger up to date and gives up the lease. Even after a failure, the ledger must list what was done.
func (r *run) windUp(ctx context.Context, stop error) error {
	const patience = 20 * time.Second // of someone who has pressed Ctrl-C

	var readErr error
	if ctx.Err() == nil {
		readErr = r.readBack(ctx)
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
	}

	if r.lease == nil {
		return readErr
	}

	ledgerErr := r.completeLedger(ctx, stop == nil)
	if r.inDoubt {
		r.lease.Abandon()
		return errors.Join(readErr, ledgerErr)
	}
	return errors.Join(readErr, ledgerErr, r.lease.Release(ctx))
}

func (r *run) checkLease() error {
	if r.lease == nil {
		return nil
	}
	return r.lease.Check()
}

func (r *run) runRounds(ctx context.Context) error {
	rounds, err := order(r.plan)
	if err != nil {
		return err
	}
	if r.Before != nil {
		if err := r.Before(ctx); err != nil {
			return err
		}
	}

	if r.plan.KeepsLedger() {
		foreseen, _ := newRun(r.plan, Means{Client: r.Client}).rehearseAll(rounds)
		r.ledger.foresee(foreseen)
	}

	for _, tasks := range rounds {
		if err := r.runRound(ctx, tasks); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) runRound(ctx context.Context, tasks round) error {
	var all, toSend []*write
	for _, t := range tasks {
		w, err := r.prepare(t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.step.Name(), err)
		}
		all = append(all, w)
	}
	if err := r.announce(ctx, all); err != nil {
		return err
	}

	for _, w := range all {
		if w.body == nil {
			r.finish(w)
		} else {
			toSend = append(toSend, w)
		}
	}
	return r.sendAll(ctx, tasks[0].step.Kind, toSend)
}

// sendAll sends one round's writes. Once a batch has failed, it starts no other.
func (r *run) sendAll(ctx context.Context, k *platform.Kind, writes []*write) error {
	batches := r.batches(writes)
	if len(batches) == 0 {
		return nil
	}

	parallel := max(1, k.Parallel)
	if request := batches[0].request; request.Ordered || request.LastAlone {
		parallel = 1
	}
	var group errgroup.Group
	group.SetLimit(parallel)

	r.watch.forget()
	var stopped atomic.Bool
	for _, b := range batches {
		group.Go(func() error {
			if stopped.Load() {
				return nil
			}
			err := r.perform(ctx, b)
			if err != nil {
				stopped.Store(true)
			}
			return err
		})
	}
	return group.Wait()
}

// finish records a write that the target has taken.
func (r *run) finish(w *write) {
	r.mu.Lock()
	defer r.mu.Unlock()

	for _, each := range w.withChildren() {
		each.late = w.late
		r.record(each)
	}
	if r.Progress != nil {
		r.Progress(len(r.Done), r.total, w.kind.Name)
	}
}

// record notes what the target now has for one object. The caller holds the lock.
func (r *run) record(w *write) {
	if w.verb == creating && w.shown != nil {
		r.created[w.shown.Name()] = true
	}
	if w.verb == creating && w.kind.IDs == platform.ByServer {
		id := idPath(w.kind).Get(w.shown.Body)
		r.ids[w.step.Name()] = id
		w.object = idPath(w.kind).Set(w.object, id)
	}

	if w.verb != deleting {
		r.written[w.step] = r.current(w.step).after(w)
	}
	r.ledger.record(w, r.written[w.step])
	if w.final {
		r.Done[w.step] = true
	}
}
