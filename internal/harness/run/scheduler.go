package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/record"
)

// A scheduler hands trials to an executor, so many at a time, and stores their results in a run's folder.
type scheduler struct {
	executor harness.Executor
	dir      string
	jobs     int
	budget   *budget
	guesses  map[string]float64 // a rough cost of one trial, by arm
	progress *progress
}

// An outcome is how a scheduler's work ended.
type outcome struct {
	finished []*record.Trial

	// Each of these keeps further trials from starting.
	outOfMoney bool
	lasting    *harness.Result // the first whose error every further trial would meet
	err        error           // a trial was given up, or could not be stored
}

// errors counts the finished trials that ended in one.
func (o *outcome) errors() (count int) {
	for _, t := range o.finished {
		if t.Error != "" {
			count++
		}
	}
	return count
}

// run starts trials in order until they are done, the budget is spent, a fault lasts or ctx ends.
func (s scheduler) run(ctx context.Context, specs []harness.Spec) outcome {
	endProgress := s.progress.begin(len(specs))
	defer endProgress()

	sayDelay := sync.OnceFunc(func() {
		s.progress.say(fmt.Sprintf("Fewer than %d trials run at once while the budget might not cover them all.", s.jobs))
	})

	var count tally
	group, ctx := errgroup.WithContext(ctx)
	freeJobs := semaphore.NewWeighted(int64(s.jobs))
	for _, spec := range specs {
		if freeJobs.Acquire(ctx, 1) != nil || count.stopped() {
			break
		}
		if err := s.budget.reserve(ctx, spec.Key, s.guesses[spec.Key.Arm], sayDelay); err != nil {
			_ = count.end(harness.Result{}, err)
			break
		}
		if count.stopped() { // while it waited for money
			s.budget.release(spec.Key, nil)
			break
		}

		group.Go(func() error {
			defer freeJobs.Release(1)
			result, err := s.runOne(ctx, spec)
			defer s.budget.release(spec.Key, result.Record)
			return count.end(result, err)
		})
	}
	_ = group.Wait() // the tally has its error

	if count.err == nil && count.lasting != nil && count.lasting.Lasting == harness.LastingToolsUnseen {
		count.err = withdraw(count.finished, count.lasting.Record.Error)
	}
	return count.outcome
}

func (s scheduler) runOne(ctx context.Context, spec harness.Spec) (harness.Result, error) {
	if err := record.Begin(s.dir, spec.Key); err != nil {
		return harness.Result{}, err
	}

	s.progress.start(spec.Key)
	result, err := s.executor.Run(ctx, spec)
	if err != nil {
		s.progress.finish(spec.Key, nil)
		return result, err
	}
	s.progress.finish(spec.Key, result.Record)
	return result, record.Finish(s.dir, result.Record, result.Files)
}

// A tally builds an outcome while trials run side by side.
type tally struct {
	mu sync.Mutex
	outcome
}

// stopped reports whether no further trial may start.
func (t *tally) stopped() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.outOfMoney || t.lasting != nil || t.err != nil
}

// end takes what a trial came to. It returns an error that must end the trials which are running.
func (t *tally) end(result harness.Result, err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()

	if errors.Is(err, harness.ErrBudget) {
		t.outOfMoney = true
		return nil
	}
	if err != nil {
		t.err = cmp.Or(t.err, err)
		return err
	}

	t.finished = append(t.finished, result.Record)
	if result.Lasting != "" && t.lasting == nil {
		result.Files = nil // they are stored
		t.lasting = &result
	}
	return nil
}

// withdraw makes errors of the trials in which the model made no call, once
// the server is known to drop tools. A few small tools leave no trace in the counts.
func withdraw(trials []*record.Trial, fault string) error {
	for _, t := range trials {
		if t.Error != "" || t.ToolCalls > 0 {
			continue
		}

		t.SetError(cause.InputDropped, "withdrawn, since in a later trial "+fault)
		if err := t.Write(); err != nil {
			return err
		}
	}
	return nil
}
