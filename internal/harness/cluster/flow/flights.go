package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
)

// A flight is a trial that has been handed out. It may still be waiting for a worker.
type flight struct {
	order    Order
	queue    *schedule.Queue
	cancel   workflow.CancelFunc
	recalled bool

	money
}

// ActivityID returns the name that Temporal shows for an order. KeyOf reads it back.
func ActivityID(o Order) string { return fmt.Sprintf("%d %s", o.Ticket, keyName(o.Key)) }

func keyName(key record.Key) string {
	name, _ := json.Marshal(key) // it holds only texts and a number
	return string(name)
}

// KeyOf returns the trial of an activity, or false if the activity is none.
func KeyOf(activityID string) (key record.Key, ok bool) {
	_, name, _ := strings.Cut(activityID, " ")
	err := json.Unmarshal([]byte(name), &key)
	return key, err == nil
}

// startTrials hands out all that may run now.
func (r *runner) startTrials() {
	for {
		wasDelayed := r.Schedule.Delayed
		q, key, ok := r.Schedule.Next(purse{r})
		if r.Schedule.Delayed && !wasDelayed {
			r.Notes = append(r.Notes, r.Schedule.DelayNote())
		}
		if !ok {
			return
		}

		r.Tickets++
		r.handOut(&flight{queue: q, order: Order{Start: r.Start, Key: key, Ticket: r.Tickets, Paid: q.Paid}})
	}
}

func (r *runner) handOut(f *flight) {
	ctx := workflow.WithActivityOptions(r.calm, workflow.ActivityOptions{
		ActivityID:          ActivityID(f.order),
		TaskQueue:           TrialQueue(workflow.GetInfo(r.ctx).TaskQueueName),
		StartToCloseTimeout: longestActivity,
		HeartbeatTimeout:    HeartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: int32(max(MaxAttempts-r.Lost[keyName(f.order.Key)], 1))},
		// A trial that is cancelled may yet store its result, and says what it has cost.
		WaitForCancellation: true,
	})
	ctx, f.cancel = workflow.WithCancel(ctx)
	r.flights = append(r.flights, f)

	ended := workflow.ExecuteActivity(ctx, TrialActivity, f.order)
	r.events.AddFuture(ended, func(workflow.Future) {
		var report Report
		err := ended.Get(r.calm, &report)
		switch {
		case err == nil:
			r.land(f, report)
		case f.recalled:
			r.land(f, Report{End: HandedBack})
		default:
			r.abandon(f, err)
		}
	})
}

// recall takes back the trials that should not go on. Temporal drops those that no worker has yet.
// A paid one that has begun is let finish unless the run is cancelled, since its cost would be lost.
func (r *runner) recall() {
	// A trial that waits for money keeps its worker, so those behind it might never start and free theirs.
	moneyIsShort := r.someWait()

	for _, f := range r.flights {
		unwanted := r.Schedule.Stopped(f.queue) || f.queue.Paid && (moneyIsShort || r.Budget.Halted != "")
		if !f.recalled && (r.cancelled() || unwanted && !f.hasBegun()) {
			f.recalled = true
			f.cancel()
		}
	}
}

// abandon has an error stored for a trial whose attempts have all died.
func (r *runner) abandon(f *flight, last error) {
	why := fmt.Sprintf("%d workers in turn died or were cut off while they had this trial", MaxAttempts)
	if failure, ok := errors.AsType[*temporal.ApplicationError](last); ok {
		why = fmt.Sprintf("%d attempts came to no result, the last since %s", MaxAttempts, failure.Message())
	}

	f.granted = Grant{Answer: HandBack}
	stored := workflow.ExecuteActivity(forBookkeeping(r.ctx), AbandonActivity, Abandoned{Order: f.order, Why: why})
	r.events.AddFuture(stored, func(workflow.Future) {
		report := Report{End: HandedBack}
		_ = stored.Get(r.calm, &report) // it fails only if the run is cancelled
		r.land(f, report)
	})
}

// land ends a flight.
func (r *runner) land(f *flight, report Report) {
	key := f.order.Key
	r.flights = slices.DeleteFunc(r.flights, func(other *flight) bool { return other == f })
	r.count(f, report.Tally)
	r.Budget.Release(key)

	switch report.End {
	case Stored:
		r.Budget.Learn(key, report.Outcome)
		r.Schedule.Finish(f.queue, report.Outcome)
		r.finished = append(r.finished, key)
		delete(r.Lost, keyName(key))
	case OutOfMoney:
		r.Schedule.GiveUp(f.queue)
	default:
		r.Schedule.PutBack(f.queue, key)
		r.noteMisfit(report)
		r.noteLost(key, report.Tally.attempt()-1)
	}
}

// noteLost keeps a trial's attempts bounded, though Temporal counts those of each ticket anew.
func (r *runner) noteLost(key record.Key, attempts int) {
	if attempts <= 0 {
		return
	}
	if r.Lost == nil {
		r.Lost = map[string]int{}
	}
	r.Lost[keyName(key)] += attempts
}
