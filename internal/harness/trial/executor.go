package trial

import (
	"context"
	"errors"
	"fmt"

	"toolfit/internal/harness"
	"toolfit/internal/harness/arm"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/world/github"
	"toolfit/internal/model/price"
	"toolfit/internal/model/protocols"
)

// Host is what this machine brings to every trial.
type Host struct {
	Library *Library
	Sandbox sandbox.Sandbox
	Scratch *sandbox.Scratch
	// Hidden are folders that no trial may see, besides the user's and the experiment's.
	Hidden []string
	// Announce is told of each package before it is fetched.
	Announce func(string)

	// Endpoints and Account are needed only for real models.
	Endpoints map[record.Driver]gateway.Endpoint
	Account   Account
	// Judges has where each is, by the name that its Billing has.
	Judges map[string]gateway.Endpoint
	// LiveGitHub is set if the world "github" is to be a real one.
	LiveGitHub *github.Live
}

// An Account follows what a real model costs.
type Account interface {
	// Afford is asked before each request. It returns harness.ErrBudget once the
	// money is spent. It may wait for money, and pauses the trial's clock if it does.
	Afford(ctx context.Context, key record.Key, pause func() (resume func())) error
	// Spend hears of each reply.
	Spend(key record.Key, charge gateway.Charge)
	// SpendOnJudge hears of each reply of a judge, which has prices of its own.
	SpendOnJudge(key record.Key, billing price.Billing, charge gateway.Charge)
}

// An Executor runs trials on this machine. It installs an agent or an arm when a trial first needs it.
type Executor struct {
	host Host
	*installs
}

type installs struct {
	installers once[installKey, *arm.Installer]
	agents     once[installKey, *arm.Agent]
	arms       once[installKey, *arm.Arm]
}

// An installKey names something that is installed once. What it does not depend on is left empty.
type installKey struct{ experiment, recipe, arm string }

// NewExecutor returns an Executor that has installed nothing yet.
func NewExecutor(host Host) *Executor { return &Executor{host: host, installs: new(installs)} }

// WithAccount returns an Executor that shares all that this one installs, and has an account of its own.
func (x *Executor) WithAccount(account Account) *Executor {
	other := *x
	other.host.Account = account
	return &other
}

// Isolated reports whether trials are kept from the rest of the machine.
func (x *Executor) Isolated() bool { return x.host.Sandbox.Isolated() }

func (x *Executor) installer(spec harness.Spec) (*arm.Installer, error) {
	return x.installers.get(installKey{experiment: spec.Experiment}, func() (*arm.Installer, error) {
		e, err := x.host.Library.Experiment(spec.Experiment)
		if err != nil {
			return nil, err
		}
		return arm.NewInstaller(e, x.host.Sandbox, x.host.Scratch, x.host.Hidden, x.host.Announce)
	})
}

// Agent returns the agent that a spec names, installed.
func (x *Executor) Agent(ctx context.Context, spec harness.Spec) (*arm.Agent, error) {
	installer, err := x.installer(spec)
	if err != nil {
		return nil, err
	}
	recipe, err := x.host.Library.Recipe(spec.Recipe)
	if err != nil {
		return nil, err
	}

	key := installKey{experiment: spec.Experiment, recipe: spec.Recipe}
	return x.agents.get(key, func() (*arm.Agent, error) { return installer.Agent(ctx, recipe) })
}

// Arm returns the arm that a spec names, installed.
func (x *Executor) Arm(ctx context.Context, spec harness.Spec) (*arm.Arm, error) {
	installer, err := x.installer(spec)
	if err != nil {
		return nil, err
	}
	agent, err := x.Agent(ctx, spec)
	if err != nil {
		return nil, err
	}

	key := installKey{experiment: spec.Experiment, recipe: spec.Recipe, arm: spec.Key.Arm}
	return x.arms.get(key, func() (*arm.Arm, error) { return installer.Arm(ctx, spec.Key.Arm, agent) })
}

// find returns the installed arm and the task of a spec.
func (x *Executor) find(ctx context.Context, spec harness.Spec) (*arm.Arm, *task.Task, error) {
	a, err := x.Arm(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	of := a.Experiment().Task(spec.Key.Task)
	if of == nil {
		return nil, nil, fmt.Errorf("the experiment has no task %s", spec.Key.Task)
	}
	if protocols.Find(spec.Model.Protocol) == nil {
		return nil, nil, fmt.Errorf("there is no protocol %s", spec.Model.Protocol)
	}
	return a, of, nil
}

// With sets a trial up, lets use try something on it, and takes it down again. It scores nothing.
func (x *Executor) With(ctx context.Context, spec harness.Spec, use func(*Trial) error) error {
	a, of, err := x.find(ctx, spec)
	if err != nil {
		return err
	}

	t, err := x.start(ctx, spec, a, of)
	if err == nil {
		err = use(t)
	}
	closeErr := t.close(ctx)
	if err != nil {
		return t.redactError(err)
	}
	return closeErr
}

// Run implements harness.Executor.
func (x *Executor) Run(ctx context.Context, spec harness.Spec) (harness.Result, error) {
	result := harness.Result{Record: spec.NewRecord(record.IsolationOf(x.Isolated()))}
	a, of, err := x.find(ctx, spec)
	if err != nil {
		result.Record.SetError(cause.Harness, err.Error())
		return result, context.Cause(ctx)
	}

	if trigger := of.Trigger; trigger != nil {
		result.Record.Trigger = &record.Trigger{Skill: trigger.Skill, Query: trigger.Query, Wanted: trigger.Wanted}
	}

	t, err := x.start(ctx, spec, a, of)
	if err == nil {
		err = t.perform(ctx, &result)
	}
	if closeErr := t.close(ctx); closeErr != nil {
		result.Record.Notes = append(result.Record.Notes, "the world was not cleaned up: "+closeErr.Error())
	}

	switch {
	case ctx.Err() != nil:
		return harness.Result{}, context.Cause(ctx)
	case errors.Is(err, harness.ErrBudget):
		return harness.Result{}, err
	case err != nil:
		result.Record.SetError(cause.FaultOf(err).Kind, t.safeText(err.Error()))
		result.Lasting = lasting(err)
	}
	return result, nil
}

func lasting(err error) harness.Lasting {
	if !cause.FaultOf(err).Lasting {
		return ""
	}
	if errors.Is(err, gateway.ErrToolsUnseen) {
		return harness.LastingToolsUnseen
	}
	return harness.LastingFault
}
