package run

import (
	"context"
	"errors"

	"toolfit/internal/harness"
	"toolfit/internal/harness/progress"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
)

// A scheduler carries a plan out in this process. It hands the trials to an executor, and stores their results.
type scheduler struct {
	plan     *Plan
	dir      string // the run's folder
	specOf   func(record.Key) harness.Spec
	executor harness.Executor
	budget   *sharedBudget
	progress *progress.Progress
}

// An ended trial has a result, or the error for which it was given up.
type ended struct {
	queue  *schedule.Queue
	key    record.Key
	result harness.Result
	err    error
}

// run starts trials until they are done, the budget is spent, a fault lasts or ctx ends.
// The error is that of a trial which was given up or could not be stored. It has ended all others.
func (s *scheduler) run(ctx context.Context) (err error) {
	order := s.plan.Schedule
	endProgress := s.progress.Begin(len(order.Queues) > 1)
	defer endProgress()
	for _, q := range order.Queues {
		s.progress.Expect(len(q.Todo))
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	endings := make(chan ended, order.Jobs)
	finished := map[*schedule.Queue][]*record.Trial{}
	for {
		if ctx.Err() == nil {
			s.refill(finished)
			s.startTrials(ctx, endings)
		}
		if order.Running() == 0 {
			return err
		}

		e := <-endings
		s.budget.release(e.key, e.result.Record)
		switch {
		case e.err == nil:
			order.Finish(e.queue, schedule.OutcomeOf(e.result.Record, e.result.Lasting))
			finished[e.queue] = append(finished[e.queue], e.result.Record)
		case errors.Is(e.err, harness.ErrBudget):
			order.GiveUp(e.queue)
		default:
			order.PutBack(e.queue, e.key)
			cancel(e.err)
			err = context.Cause(ctx)
		}
	}
}

// refill gives a new round to each queue that has finished one.
func (s *scheduler) refill(finished map[*schedule.Queue][]*record.Trial) {
	for i, q := range s.plan.Schedule.Queues {
		if !s.plan.Schedule.NeedsRound(q) {
			continue
		}

		var notes []string
		q.Todo, notes = s.plan.Parts[i].NextRound(q.Rounds, finished[q])
		for _, note := range notes {
			s.progress.Say(note)
		}
		s.progress.Expect(len(q.Todo))
	}
}

// startTrials starts all that can run now.
func (s *scheduler) startTrials(ctx context.Context, endings chan<- ended) {
	order := s.plan.Schedule
	wasDelayed := order.Delayed
	for {
		q, key, ok := order.Next(s.budget)
		if !ok {
			break
		}
		go func() {
			result, err := s.runOne(ctx, key)
			result.Files = nil // they are stored
			endings <- ended{queue: q, key: key, result: result, err: err}
		}()
	}

	if order.Delayed && !wasDelayed {
		s.progress.Say(order.DelayNote())
	}
}

func (s *scheduler) runOne(ctx context.Context, key record.Key) (harness.Result, error) {
	dir := s.plan.PartOf(key).In(s.dir)
	if err := record.Begin(dir, key); err != nil {
		return harness.Result{}, err
	}

	s.progress.Start(key)
	result, err := s.executor.Run(ctx, s.specOf(key))
	if err != nil {
		s.progress.Finish(key, nil)
		return result, err
	}
	s.progress.Finish(key, result.Record)
	return result, record.Finish(dir, result.Record, result.Files)
}
