package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/activity"
	"golang.org/x/sync/errgroup"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cluster/flow"
	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/record"
	"toolfit/internal/support/usererror"
)

// This file has the activities that cost nothing. Temporal tries one again, on any worker, if it returns an error.

// surveyAttempts is how often a survey is offered to the workers, in the hope of one that can run every arm.
const surveyAttempts = 6

func (w *worker) survey(ctx context.Context, id store.Start) (flow.Refusal, error) {
	defer keepAlive(ctx)()

	isLastTry := activity.GetInfo(ctx).Attempt >= surveyAttempts
	err := w.storeSurvey(ctx, id, isLastTry)
	if err == nil || ctx.Err() != nil || !isLastTry {
		return flow.Refusal{}, err
	}
	return flow.Refusal{Reason: fmt.Sprintf("on the worker %s: %v", w.Name, err), BadInput: usererror.Is(err)}, nil
}

func (w *worker) storeSurvey(ctx context.Context, id store.Start, isLastTry bool) error {
	s, done := w.starts.use(id)
	defer done()

	station, err := s.station(ctx)
	if err != nil {
		return err
	}
	request, err := w.Store.Request(ctx, id)
	if err != nil {
		return err
	}
	if !isLastTry && !station.Suits(request.Earlier) {
		return errors.New("another worker may suit the run better")
	}

	if err := w.Store.PutSurvey(ctx, id, station.Survey()); err != nil {
		return fmt.Errorf("it cannot write to the store: %w", err)
	}
	return nil
}

func (w *worker) nextRound(ctx context.Context, round flow.Round) (flow.Round, error) {
	defer keepAlive(ctx)()
	s, done := w.starts.use(round.Start)
	defer done()

	plan, err := s.loadPlan(ctx)
	if err != nil {
		return round, err
	}
	part := plan.Parts[round.Part]
	keys, err := w.Store.Finished(ctx, round.Start)
	if err != nil {
		return round, err
	}
	keys = slices.DeleteFunc(keys, func(key record.Key) bool { return key.Driver() != part.Manifest.Driver() })

	finished := make([]*record.Trial, len(keys))
	readers, reading := errgroup.WithContext(ctx)
	readers.SetLimit(store.Readers)
	for i, key := range keys {
		readers.Go(func() (err error) {
			finished[i], err = s.record(reading, key)
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return round, err
	}

	round.Due, round.Notes = part.NextRound(&round.Rounds, finished)
	return round, nil
}

// abandon stores an error for a trial, unless one of its attempts has stored a result after all.
func (w *worker) abandon(ctx context.Context, a flow.Abandoned) (flow.Report, error) {
	defer keepAlive(ctx)()
	s, done := w.starts.use(a.Order.Start)
	defer done()

	part, err := s.part(ctx, a.Order.Key)
	if err != nil {
		return flow.Report{}, err
	}
	failed := harness.Result{Record: part.ErrorRecord(a.Order.Key, a.Why)}
	result, err := w.Store.PutResult(ctx, a.Order.Attempt(0), failed)
	if err != nil {
		return flow.Report{}, err
	}

	dollars, err := w.spentBy(ctx, a.Order, flow.MaxAttempts)
	return storedReport(result, flow.Tally{Dollars: dollars}), err
}

func (w *worker) finish(ctx context.Context, f flow.Finished) error {
	defer keepAlive(ctx)()
	s, done := w.starts.use(f.Start)
	defer done()

	if _, err := s.loadPlan(ctx); err != nil { // the ending must not go into another store
		return err
	}
	return w.Store.PutEnding(ctx, f.Start, &f.Ending)
}
