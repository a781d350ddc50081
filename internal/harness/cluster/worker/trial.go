package worker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cluster/flow"
	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/ledger"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/run"
	"toolfit/internal/harness/schedule"
	"toolfit/internal/support/display"
	"toolfit/internal/support/retry"
)

const (
	// savingTime is how long a worker that is cut off tries to store what has been paid for.
	savingTime = 10 * time.Minute
	// maxText is the most of an error that goes into the history. The store has all of it.
	maxText = 1000
)

// untilItWorks is for the calls on which a trial depends. Only their context ends them.
var untilItWorks = retry.Policy{First: 200 * time.Millisecond, Longest: 5 * time.Second, Jitter: 0.2}

// runTrial is flow.TrialActivity. An error uses up one of the trial's attempts.
func (w *worker) runTrial(ctx context.Context, order flow.Order) (flow.Report, error) {
	defer keepAlive(ctx)()
	s, done := w.starts.use(order.Start)
	defer done()

	attempt := int(activity.GetInfo(ctx).Attempt)
	if _, err := s.loadPlan(ctx); err != nil && order.Paid && attempt > 1 {
		return flow.Report{}, err // handing it back would pass over what the earlier attempts have cost
	}
	lost, err := w.spentBy(ctx, order, attempt-1)
	if err != nil {
		return flow.Report{}, err
	}
	unspent := flow.Tally{Dollars: append(lost, 0)}

	// An earlier attempt may have stored its result, and died before it could say so.
	result, err := w.Store.Result(ctx, order.Start, order.Key)
	if err == nil {
		return storedReport(result, unspent), nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return w.decline(ctx, order, unspent, err), nil
	}

	station, part, err := s.readyFor(ctx, order.Key)
	if err != nil {
		return w.decline(ctx, order, unspent, err), nil
	}
	w.declines.reset()
	return w.perform(ctx, station, part, newMeter(ctx, w, order, part.Billing, lost))
}

// readyFor returns an error that says why this machine cannot run a trial as its manifest has it.
func (s *start) readyFor(ctx context.Context, key record.Key) (*run.Station, *run.Part, error) {
	part, err := s.part(ctx, key)
	if err != nil {
		return nil, nil, err
	}
	station, err := s.station(ctx)
	if err != nil {
		return nil, nil, err
	}

	if why := station.Misfit(part, key); why != "" {
		return nil, nil, errors.New(why)
	}
	return station, part, nil
}

func (w *worker) perform(ctx context.Context, station *run.Station, part *run.Part, m *meter) (flow.Report, error) {
	key := m.order.Key
	defer m.end(nil)

	var finished harness.Result
	err := m.begin()
	if err == nil {
		finished, err = station.Run(m.running, part, key, m)
	}

	// What has been paid for is stored even if Temporal has since taken us for dead.
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), savingTime)
	defer cancel()
	if err := m.save(saving); err != nil {
		return flow.Report{}, err
	}

	switch {
	case errors.Is(err, harness.ErrBudget):
		return flow.Report{End: flow.OutOfMoney, Tally: m.tally()}, nil
	case errors.Is(err, errNotWanted) || isCancelled(ctx, err):
		return flow.Report{End: flow.HandedBack, Tally: m.tally()}, nil
	case err != nil:
		return flow.Report{}, fmt.Errorf("the worker %s gave it up: %w", w.Name, err)
	}

	finished.Record.Worker = w.Name
	result, err := retry.Do(saving, untilItWorks, func() (*store.Result, error) {
		result, err := w.Store.PutResult(saving, m.attempt, finished)
		if err != nil {
			w.log.Say(fmt.Sprintf("%s %s: not stored yet, since %v", m.order.Start, key, err))
		}
		return result, orLater(err)
	})
	if err != nil {
		return flow.Report{}, fmt.Errorf("the worker %s could not store its result: %w", w.Name, err)
	}

	w.log.Say(fmt.Sprintf("%s %s: %s", m.order.Start, key, display.Clip(display.Line(result.Record.Outcome()), maxText)))
	return storedReport(result, m.tally()), nil
}

// isCancelled reports whether a trial has ended since the workflow wants that, and not for a lost heartbeat.
func isCancelled(ctx context.Context, err error) bool {
	return err != nil && temporal.IsCanceledError(context.Cause(ctx))
}

// orLater marks any error for another try.
func orLater(err error) error {
	if err == nil {
		return nil
	}
	return retry.Later(err)
}

func storedReport(result *store.Result, tally flow.Tally) flow.Report {
	outcome := schedule.OutcomeOf(result.Record, result.Lasting)
	outcome.Error = display.Clip(outcome.Error, maxText)
	if outcome.Lasting != "" { // its cause may be one machine's key
		outcome.Error += " (on the worker " + result.Record.Worker + ")"
	}
	return flow.Report{End: flow.Stored, Outcome: outcome, Tally: tally}
}

// spentBy returns the dollars of each of an order's first attempts.
func (w *worker) spentBy(ctx context.Context, order flow.Order, attempts int) ([]float64, error) {
	dollars := make([]float64, attempts)
	if !order.Paid {
		return dollars, nil
	}

	for i := range dollars {
		lines, err := w.Store.Spend(ctx, order.Attempt(i+1))
		if err != nil {
			return nil, err
		}
		for _, attempt := range ledger.Attempts(lines, order.Key.Driver()) {
			dollars[i] += attempt.Cost
		}
	}
	return dollars, nil
}

// decline hands back a trial that this worker cannot run. That costs the trial none of its attempts.
func (w *worker) decline(ctx context.Context, order flow.Order, tally flow.Tally, why error) flow.Report {
	report := flow.Report{End: flow.HandedBack, Tally: tally, Worker: w.Name}
	if ctx.Err() != nil {
		return report
	}

	report.Misfit = display.Clip(why.Error(), maxText)
	w.log.Say(fmt.Sprintf("%s %s: handed back, since %s", order.Start, order.Key, report.Misfit))
	select {
	case <-time.After(w.declines.next()):
	case <-activity.GetWorkerStopChannel(ctx):
	case <-ctx.Done():
	}
	return report
}

// A backoff keeps a worker that can run nothing from taking trial after trial. It is safe for concurrent use.
type backoff struct {
	mu   sync.Mutex
	wait time.Duration
}

func (b *backoff) next() time.Duration {
	const first, longest = 250 * time.Millisecond, 8 * time.Second

	b.mu.Lock()
	defer b.mu.Unlock()
	b.wait = min(max(2*b.wait, first), longest)
	return b.wait
}

func (b *backoff) reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.wait = 0
}
