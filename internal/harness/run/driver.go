package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/harness"
	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/trial"
)

// A driver is one agent with one model in a session.
type driver struct {
	*session
	agent  string // as the user named it
	recipe *agent.Recipe
	choice choice
	model  model
}

func (d *driver) id() record.Driver {
	return record.Driver{Agent: d.recipe.Name, Model: d.choice.Label()}
}

// prefix starts a line about the driver. It is empty if there is no other.
func (d *driver) prefix() string {
	if len(d.drivers) == 1 {
		return ""
	}
	return d.id().String() + ": "
}

func (d *driver) say(text string) { d.progress.Say(d.prefix() + text) }

// named returns an error, which may be nil, as the driver's.
func (d *driver) named(err error) error {
	if err == nil || d.prefix() == "" {
		return err
	}
	return fmt.Errorf("%s%w", d.prefix(), err)
}

func (d *driver) modelIsPaid() bool { return !d.model.Scripted && !d.model.Billing.Free() }

// isPaid reports whether the driver's trials cost money, for the model or for a judge.
func (d *driver) isPaid() bool { return d.modelIsPaid() || len(d.paidJudges()) > 0 }

// baseSpec has what is the same in all trials.
func (d *driver) baseSpec() harness.Spec {
	return harness.Spec{
		Key:        record.Key{Agent: d.recipe.Name, Model: d.choice.Label()},
		Experiment: d.experiment.Dir,
		Recipe:     agent.Source(d.agent),
		Model:      d.model.Model,
		Drain:      d.Drain,
	}
}

// examineArms gets the arms ready, and tries them side by side. It probes them if there are planted secrets.
func (d *driver) examineArms(ctx context.Context, executor *trial.Executor, planted *preflight.Planted) ([]*preflight.Examined, error) {
	const minJobs = 2 // installing mostly waits for the network

	if _, err := executor.Agent(ctx, d.baseSpec()); err != nil { // without it no arm can run
		return nil, err
	}

	amongAgents := slices.ContainsFunc(d.drivers, func(other *driver) bool { return other.recipe != d.recipe })
	examined := make([]*preflight.Examined, len(d.arms))
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(max(d.Jobs, minJobs))
	for i, arm := range d.arms {
		group.Go(func() (err error) {
			subject := preflight.Subject{
				Experiment: d.experiment, Recipe: d.recipe, Arm: arm, Tasks: d.tasks, Spec: d.baseSpec(), AmongAgents: amongAgents,
			}
			examined[i], err = preflight.Examine(inner, executor, subject, planted)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}

	if !slices.ContainsFunc(examined, func(arm *preflight.Examined) bool { return arm.Found.Skipped == "" }) {
		return nil, fmt.Errorf("no arm is left to run: %s", examined[0].Found.Skipped)
	}
	return examined, d.checkWatched(examined)
}

// checkWatched only warns where an arm that was left out, or cannot run, may offer what a task asks about.
func (d *driver) checkWatched(arms []*preflight.Examined) error {
	unoffered := preflight.Unoffered(d.tasks, arms)
	allRan := !slices.ContainsFunc(arms, func(arm *preflight.Examined) bool { return !arm.Found.Ran() })
	if len(unoffered) > 0 && len(d.Arms) == 0 && allRan {
		return unoffered[0]
	}

	for _, err := range unoffered {
		if !slices.Contains(d.warnings, err.Error()) {
			d.warnings = append(d.warnings, err.Error())
		}
	}
	return nil
}

// timeLimit returns a task's. Where the user has named none, a resumed run keeps the one that it began with.
func (d *driver) timeLimit(t *task.Task, earlier *record.Manifest) time.Duration {
	var kept time.Duration
	if earlier != nil && earlier.Task(t.Name) != nil {
		kept = time.Duration(earlier.Task(t.Name).Seconds * float64(time.Second))
	}
	return cmp.Or(d.Timeout, d.experiment.TimeFor(t), kept, d.model.defaultTimeLimit())
}
