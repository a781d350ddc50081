// Package apply carries out a plan: in order, in batches, and so that a run
// which stops at any point leaves a target from which a new plan can go on.
//
// A plan's steps become tasks, which are ordered into rounds. When its round
// comes, a task is prepared into a write, and writes are sent in batches.
package apply

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
)

// Progress hears how many of a plan's steps are done.
type Progress func(done, total int, kind string)

// A Result says how far a run got.
type Result struct {
	Done     map[*plan.Step]bool
	Failed   map[*plan.Step]bool // in a request that failed; the server may have done a part of it
	Requests int
}

// A run is a plan being carried out, or rehearsed.
type run struct {
	plan     *plan.Plan
	client   *target.Client
	journal  *Journal // nil in a rehearsal
	progress Progress // may be nil
	total    int      // the steps that write

	mu      sync.Mutex // guards what follows while a round's batches are in flight
	ledger  *ledger
	ids     map[platform.Name]any  // that the server has chosen, by the objects' keys in the pack
	created map[platform.Name]bool // the objects on the target that are known to be this run's
	written map[*plan.Step]state
	Result
}

func newRun(p *plan.Plan, c *target.Client, journal *Journal, progress Progress) *run {
	return &run{
		plan:     p,
		client:   c,
		journal:  journal,
		progress: progress,
		total:    p.Count(plan.Create, plan.Update, plan.Delete, plan.Release),
		ledger:   newLedger(p),
		ids:      map[platform.Name]any{},
		created:  map[platform.Name]bool{},
		written:  map[*plan.Step]state{},
		Result:   Result{Done: map[*plan.Step]bool{}, Failed: map[*plan.Step]bool{}},
	}
}

// Run carries out a plan that has no blocks and no open questions. It stops at the first write that fails.
func Run(ctx context.Context, p *plan.Plan, c *target.Client, journal *Journal, progress Progress) (Result, error) {
	r := newRun(p, c, journal, progress)
	err := r.runRounds(ctx)

	// Even after a failure, the ledger must list what was done.
	if ctx.Err() == nil {
		ledgerErr := r.saveLedger(ctx)
		if err == nil {
			err = ledgerErr
		}
	}
	return r.Result, err
}

func (r *run) runRounds(ctx context.Context) error {
	rounds, err := order(r.plan)
	if err != nil {
		return err
	}
	for _, tasks := range rounds {
		if err := r.runRound(ctx, tasks); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) runRound(ctx context.Context, tasks round) error {
	var writes []*write
	for _, t := range tasks {
		w, err := r.prepare(t)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", t.step.Name(), err)
		case w.body == nil:
			r.finish(w)
		default:
			writes = append(writes, w)
		}
	}

	k := tasks[0].step.Kind
	if k.Stamp.Ledger && tasks[0].verb == creating {
		return r.createInLedger(ctx, k, writes)
	}
	return r.sendAll(ctx, k, writes)
}

// createInLedger creates objects that have no room for a stamp. Their entries
// are saved first, so that a run which stops leaves none of them without an owner.
func (r *run) createInLedger(ctx context.Context, k *platform.Kind, writes []*write) error {
	for _, w := range writes {
		r.ledger.entries[w.name] = r.plan.Pending(k, w.normal, w.stamp)
	}
	if err := r.saveLedger(ctx); err != nil {
		return err
	}

	err := r.sendAll(ctx, k, writes)

	// An entry for what was never sent must not claim what someone else makes later.
	for _, w := range writes {
		_, made := r.written[w.step]
		if !made && !r.Failed[w.step] {
			delete(r.ledger.entries, w.name)
		}
	}
	return err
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

	if w.ofLedger() {
		r.ledger.saved(w)
		return
	}

	for _, each := range w.withChildren() {
		r.record(each)
	}
	if r.progress != nil {
		r.progress(len(r.Done), r.total, w.kind.Name)
	}
}

// record notes what the target now has for one object. The caller holds the lock.
func (r *run) record(w *write) {
	if w.created != nil {
		r.created[w.created.Name()] = true
	}
	if w.created != nil && w.kind.IDs == platform.ByServer {
		id := idPath(w.kind).Get(w.created.Body)
		r.ids[w.step.Name()] = id
		w.object = idPath(w.kind).Set(w.object, id)
	}

	if w.verb != deleting {
		r.written[w.step] = state{object: w.object, stamp: w.stamp}
	}
	if w.kind.Stamp.Ledger {
		r.ledger.record(w)
	}
	if w.final {
		r.Done[w.step] = true
	}
}
