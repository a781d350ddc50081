package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"toolfit/internal/harness/cluster/flow"
	"toolfit/internal/harness/record"
)

// pollInterval is how often a run that is followed is asked for its progress.
const pollInterval = time.Second

// A follower shows the progress of a folder's latest start, and downloads each trial as it ends.
type follower struct {
	*folder
	heard    flow.Cursor
	done     int
	expected int
	notes    int  // how many have been said
	troubled bool // the last look failed, and the user has been told
}

// follow returns once the start has ended and the folder has all of it, or ctx ends.
func (f *folder) follow(ctx context.Context) error {
	w := &follower{folder: f}
	if f.link.Concluded {
		return nil
	}
	if err := w.watch(ctx); err != nil {
		return err
	}

	if f.ending != nil {
		w.say(f.ending.Notes)
	}
	return nil
}

func (w *follower) watch(ctx context.Context) error {
	endProgress := w.progress.Begin(len(w.plan.Parts) > 1)
	defer endProgress()
	defer w.progress.Running(nil)
	w.skipEarlier()

	// This wait only cuts the last pause short. What goes wrong with it shows in the next look.
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	ended := make(chan bool, 1)
	go func() {
		_ = w.temporal.GetWorkflow(waiting, w.start.Run, "").Get(waiting, nil)
		ended <- true
	}()

	for {
		isOver, err := w.look(ctx)
		if isOver {
			return w.finish(ctx, w.tell)
		}
		if err != nil && !w.troubled && ctx.Err() == nil {
			w.progress.Say("No news of the run, since Temporal, the workers or the store do not answer. Still trying: " + err.Error())
		}
		w.troubled = err != nil

		select {
		case <-time.After(pollInterval):
		case <-ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// skipEarlier counts the trials that the folder had before anyone watched.
func (w *follower) skipEarlier() {
	done := 0
	for _, part := range w.plan.Parts {
		for _, key := range part.Todo {
			if w.taken[key] {
				done++
			}
		}
	}
	w.progress.Skip(done)

	planned := 0
	for _, q := range w.plan.Schedule.Queues {
		planned += len(q.Todo)
	}
	w.done = done
	w.expect(max(planned, done))
	w.progress.Money(w.plan.Budget.Spent, w.plan.Budget.Limit)
}

// look brings the folder and the progress up to date, and reports whether the workflow has ended.
func (w *follower) look(ctx context.Context) (isOver bool, err error) {
	described, err := describe(ctx, w.temporal, w.start.Run)
	if err != nil {
		return false, err
	}
	if !isRunning(described) {
		w.progress.Running(nil)
		return true, nil
	}

	var running []record.Key
	for _, trial := range runningTrials(described) {
		running = append(running, trial.Key)
	}
	w.progress.Running(running)

	if err := stuck(described); err != nil {
		return false, err
	}

	p, err := askProgress(ctx, w.temporal, w.start.Run, w.heard)
	if err != nil {
		return false, err
	}
	w.expect(int(p.Cursor) + p.Left)
	w.progress.Money(p.Spent, p.Limit)

	if p.Gap {
		err = w.takeAll(ctx, w.tell)
	} else {
		err = w.take(ctx, p.Finished, w.tell)
	}
	if err == nil {
		w.heard = p.Cursor
		w.say(p.Notes)
	}
	return false, err
}

// stuck returns why some bookkeeping fails again and again, which Temporal goes on trying without a word.
func stuck(described *workflowservice.DescribeWorkflowExecutionResponse) error {
	const patience = 8 // attempts, which take about half a minute

	for _, pending := range described.GetPendingActivities() {
		if pending.GetAttempt() > patience {
			return fmt.Errorf("on the worker %s: %s", pending.GetLastWorkerIdentity(), pending.GetLastFailure().GetMessage())
		}
	}
	return nil
}

// expect raises the number of trials that the start is known to have.
func (w *follower) expect(total int) {
	if total > w.expected {
		w.progress.Expect(total - w.expected)
		w.expected = total
	}
}

func (w *follower) tell(t *record.Trial) {
	w.done++
	w.expect(w.done)
	w.progress.Finish(t.Key, t)
}

// say takes all notes so far, and prints those that are new.
func (w *follower) say(notes []string) {
	for ; w.notes < len(notes); w.notes++ {
		w.progress.Say(notes[w.notes])
	}
}

// A RunningTrial is one that a worker has taken.
type RunningTrial struct {
	record.Key
	Worker  string `json:"worker"`
	Attempt int    `json:"attempt"`
}

func runningTrials(described *workflowservice.DescribeWorkflowExecutionResponse) []RunningTrial {
	running := []RunningTrial{}
	for _, pending := range described.GetPendingActivities() {
		key, isTrial := flow.KeyOf(pending.GetActivityId())
		if isTrial && pending.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			running = append(running, RunningTrial{Key: key, Worker: pending.GetLastWorkerIdentity(), Attempt: int(pending.GetAttempt())})
		}
	}
	slices.SortFunc(running, func(a, b RunningTrial) int { return cmp.Or(a.Number-b.Number, cmp.Compare(a.String(), b.String())) })
	return running
}
