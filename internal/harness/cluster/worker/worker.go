// Package worker runs the trials and the workflows of a cluster on this machine.
package worker

import (
	"context"
	"fmt"
	"io"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	temporalworker "go.temporal.io/sdk/worker"

	"toolfit/internal/harness/cluster/flow"
	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/progress"
	"toolfit/internal/harness/run"
	"toolfit/internal/support/phrase"
)

// Options say where a worker gets its work, and how much it takes on.
type Options struct {
	Temporal client.Client
	Store    *store.Store
	Queue    string

	// Name is what Temporal, records and messages call the worker.
	Name      string
	Jobs      int
	NoSandbox bool
	Log       io.Writer
}

// A worker has the activities as its methods.
type worker struct {
	Options
	log      *progress.Progress
	starts   *starts
	declines backoff
}

// Serve works until ctx ends. It then takes no further trial, and returns once those that it has are finished.
func Serve(ctx context.Context, o Options) error {
	machine := run.Machine{Jobs: o.Jobs, NoSandbox: o.NoSandbox, Log: o.Log}
	if o.Store.Dir != "" {
		machine.Hidden = []string{o.Store.Dir}
	}
	w := &worker{Options: o, log: progress.New(o.Log), starts: newStarts(o.Store, machine)}
	defer w.starts.close()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	keeper, runner := w.register(func(err error) { fail(fatal{err}) })

	// The workflows go on while the last trials end, since those may ask them for money.
	if err := keeper.Start(); err != nil {
		return err
	}
	defer keeper.Stop()
	if err := runner.Start(); err != nil {
		return err
	}
	defer runner.Stop()
	w.log.Say(fmt.Sprintf("The worker %s is ready, and takes %s at a time from the queue %s.", o.Name, phrase.Count(o.Jobs, "trial"), o.Queue))

	<-ctx.Done()
	if failure, failed := context.Cause(ctx).(fatal); failed {
		return fmt.Errorf("this worker can no longer take work from Temporal: %w", failure.error)
	}
	w.log.Say("Taking no further trial, and finishing those that have begun. A second signal ends them at once.")
	return nil
}

// A fatal error is one after which Temporal's SDK polls no more, such as a namespace that has gone.
type fatal struct{ error }

// register returns a Temporal worker for the workflows and their bookkeeping, and one for the trials.
func (w *worker) register(onFatal func(error)) (keeper, runner temporalworker.Worker) {
	const (
		// A heartbeat is sent this often, and tried for as long. So a trial outlives a restart of Temporal that is shorter.
		heartbeatInterval = flow.HeartbeatTimeout / 3
		// The SDK's one second is too little for a workflow on a machine that its trials keep busy.
		longestWorkflowStep = 15 * time.Second
		forever             = 365 * 24 * time.Hour
	)

	keeper = temporalworker.New(w.Temporal, w.Queue, temporalworker.Options{
		Identity:                     w.Name,
		MaxHeartbeatThrottleInterval: heartbeatInterval,
		DeadlockDetectionTimeout:     longestWorkflowStep,
		OnFatalError:                 onFatal,
	})
	flow.Register(keeper)
	keeper.RegisterActivityWithOptions(w.survey, activity.RegisterOptions{Name: flow.SurveyActivity})
	keeper.RegisterActivityWithOptions(w.nextRound, activity.RegisterOptions{Name: flow.NextRoundActivity})
	keeper.RegisterActivityWithOptions(w.abandon, activity.RegisterOptions{Name: flow.AbandonActivity})
	keeper.RegisterActivityWithOptions(w.finish, activity.RegisterOptions{Name: flow.FinishActivity})

	runner = temporalworker.New(w.Temporal, flow.TrialQueue(w.Queue), temporalworker.Options{
		Identity:                           w.Name,
		DisableWorkflowWorker:              true,
		MaxConcurrentActivityExecutionSize: w.Jobs,
		MaxHeartbeatThrottleInterval:       heartbeatInterval,
		WorkerStopTimeout:                  forever,
		OnFatalError:                       onFatal,
	})
	runner.RegisterActivityWithOptions(w.runTrial, activity.RegisterOptions{Name: flow.TrialActivity})
	return keeper, runner
}

// keepAlive tells Temporal that an activity lives, until stop is called. The SDK sends only some of these.
func keepAlive(ctx context.Context) (stop func()) {
	ticker := time.NewTicker(time.Second)
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				activity.RecordHeartbeat(ctx)
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(stopped)
	}
}
