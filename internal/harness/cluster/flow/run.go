package flow

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/schedule"
)

// Register adds the workflows to a worker, or to a replayer.
func Register(registry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}) {
	registry.RegisterWorkflowWithOptions(Run, workflow.RegisterOptions{Name: RunWorkflow})
	registry.RegisterWorkflowWithOptions(Survey, workflow.RegisterOptions{Name: SurveyWorkflow})
}

// Survey has some worker try a start's arms.
func Survey(ctx workflow.Context, start store.Start) (refusal Refusal, err error) {
	err = workflow.ExecuteActivity(forBookkeeping(ctx), SurveyActivity, start).Get(ctx, &refusal)
	return refusal, err
}

// longestActivity is far above any trial's or install's own limits. It is the heartbeat that finds a dead worker.
const longestActivity = 7 * 24 * time.Hour

// forBookkeeping is for the activities that cost nothing, and so are tried until they succeed.
func forBookkeeping(ctx workflow.Context) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestActivity,
		HeartbeatTimeout:    HeartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 10 * time.Second},
		// The worker that has the workflow would else get each first attempt.
		DisableEagerExecution: true,
	})
}

// State is all that one run of the workflow passes to the next. No trial is handed out at that moment.
type State struct {
	Start    store.Start        `json:"start"`
	Schedule *schedule.Schedule `json:"schedule"`
	Budget   *schedule.Budget   `json:"budget"`

	Tickets int `json:"tickets,omitempty"`
	// Lost counts the attempts of each unfinished trial that died under an earlier ticket.
	Lost  map[string]int `json:"lost,omitempty"`
	Notes []string       `json:"notes,omitempty"`
	// Misfits are the reasons that have been noted.
	Misfits []string `json:"misfits,omitempty"`
}

// A runner is one run of the workflow.
type runner struct {
	State
	ctx workflow.Context
	// calm is ctx without its cancellation, for what must be done even then.
	calm   workflow.Context
	events workflow.Selector

	flights  []*flight
	weighing []*schedule.Queue // whose next round is being decided
	finished schedule.Keys     // in this run of the workflow
}

// Run hands out the trials of a start until none is left, the budget is spent or it is cancelled.
func Run(ctx workflow.Context, state State) error {
	r := &runner{State: state, ctx: ctx, events: workflow.NewSelector(ctx)}
	r.calm, _ = workflow.NewDisconnectedContext(ctx)
	if err := r.listen(); err != nil {
		return err
	}

	for {
		full := r.historyIsFull()
		r.answerAsks()
		r.recall()
		if !full && !r.cancelled() {
			r.startRounds()
			r.startTrials()
		}

		// Activities do not outlive a run of the workflow, so it first waits for all of them.
		switch {
		case len(r.flights) > 0 || len(r.weighing) > 0:
			r.events.Select(r.calm)
		case full && !r.cancelled():
			return workflow.NewContinueAsNewError(ctx, RunWorkflow, r.State)
		default:
			return r.finish()
		}
	}
}

func (r *runner) cancelled() bool { return r.ctx.Err() != nil }

func (r *runner) listen() error {
	r.events.AddReceive(workflow.GetSignalChannel(r.ctx, AskSignal), func(asks workflow.ReceiveChannel, _ bool) {
		var ask Ask
		asks.Receive(r.calm, &ask)
		r.hear(ask)
	})

	// A closed channel would be selected again and again, and a future is so only once.
	cancellation, settle := workflow.NewFuture(r.calm)
	workflow.Go(r.calm, func(ctx workflow.Context) {
		r.ctx.Done().Receive(ctx, nil)
		settle.SetValue(nil)
	})
	r.events.AddFuture(cancellation, func(workflow.Future) {})

	if err := workflow.SetQueryHandler(r.ctx, GrantQuery, r.grant); err != nil {
		return err
	}
	return workflow.SetQueryHandler(r.ctx, ProgressQuery, r.progress)
}

// historyIsFull reports whether it is time to continue as new. Temporal warns at 10,240 events and 10 MB, and ends a
// workflow at 51,200 and 50 MB. Workers fall idle while the last trials end, so more jobs get a longer history.
func (r *runner) historyIsFull() bool {
	const (
		fewestEvents = 7500
		eventsForJob = 24
		mostEvents   = 24_000
		bytesOfEvent = 1000
	)

	events := min(max(eventsForJob*r.Schedule.Jobs, fewestEvents), mostEvents)
	info := workflow.GetInfo(r.ctx)
	return info.GetCurrentHistoryLength() >= events || info.GetCurrentHistorySize() >= events*bytesOfEvent
}

// startRounds has a worker weigh the stored trials of each queue that has finished a round.
func (r *runner) startRounds() {
	for i, q := range r.Schedule.Queues {
		if !r.Schedule.NeedsRound(q) || slices.Contains(r.weighing, q) {
			continue
		}

		r.weighing = append(r.weighing, q)
		next := workflow.ExecuteActivity(forBookkeeping(r.ctx), NextRoundActivity, Round{Start: r.Start, Part: i, Rounds: *q.Rounds})
		r.events.AddFuture(next, func(workflow.Future) {
			r.weighing = slices.DeleteFunc(r.weighing, func(other *schedule.Queue) bool { return other == q })

			var round Round
			if next.Get(r.calm, &round) == nil { // it fails only if the run is cancelled
				q.Rounds = &round.Rounds
				q.Todo = round.Due
				r.Notes = append(r.Notes, round.Notes...)
			}
		})
	}
}

// noteMisfit tells of each reason once, though a thousand workers may have it.
func (r *runner) noteMisfit(report Report) {
	const maxMisfits = 20

	if report.Misfit == "" || slices.Contains(r.Misfits, report.Misfit) || len(r.Misfits) == maxMisfits {
		return
	}
	r.Misfits = append(r.Misfits, report.Misfit)
	r.Notes = append(r.Notes, fmt.Sprintf("The worker %s hands trials back for others to run, since %s", report.Worker, report.Misfit))
}

func (r *runner) progress(heard Cursor) (Progress, error) {
	p := Progress{Left: r.Schedule.Running(), Spent: r.Budget.Spent, Limit: r.Budget.Limit, Notes: r.Notes}
	for _, q := range r.Schedule.Queues {
		p.Cursor += Cursor(q.Finished)
		p.Errors += q.Errors
		p.Left += len(q.Todo)
	}

	unheard := max(int(p.Cursor-heard), 0)
	p.Gap = unheard > len(r.finished)
	p.Finished = r.finished[max(len(r.finished)-unheard, 0):]
	return p, nil
}

// finish puts the ending into the store, which keeps it longer than Temporal keeps a history.
func (r *runner) finish() error {
	ending := store.Ending{Schedule: r.Schedule, Budget: r.Budget, Cancelled: r.cancelled(), Notes: r.Notes}
	err := workflow.ExecuteActivity(forBookkeeping(r.calm), FinishActivity, Finished{Start: r.Start, Ending: ending}).Get(r.calm, nil)
	if err == nil && ending.Cancelled {
		return r.ctx.Err()
	}
	return err
}
