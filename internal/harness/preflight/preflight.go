// Package preflight proves an experiment sound by trying it, with no model.
//
// Every run first examines its arms: their programs and servers start, and the
// agent offers their tools and no others. Before a real model is asked, it also
// probes for secrets that a trial could read. The command check adds a rehearsal of every task.
package preflight

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/trial"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/packages"
	"toolfit/internal/support/usererror"
)

// startTime is how long a server or an agent may take to start.
const startTime = 90 * time.Second

// A Subject is an arm to examine.
type Subject struct {
	Experiment *experiment.Experiment
	Recipe     *agent.Recipe
	Arm        *experiment.Arm
	Tasks      []*task.Task
	// Spec has what is the same in all trials of the run.
	Spec harness.Spec
	// AmongAgents skips an arm that this agent cannot run, since another may.
	AmongAgents bool
}

// An Examined arm is ready for trials, unless Found says why it is not.
// Its JSON has what a user is told of it, and cannot make a Spec.
type Examined struct {
	Settings *experiment.Arm `json:"-"`
	// Found is the arm's entry in the manifest.
	Found *record.Arm `json:"found"`
	// Offered are the tools in the agent's first request.
	Offered []transcript.Tool `json:"offered,omitempty"`
	// Warnings are what a probe has found that does not stop the arm from running.
	Warnings []string `json:"warnings,omitempty"`
	// AgentNotes say how the agent runs otherwise than its users have it.
	AgentNotes []string `json:"agent_notes,omitempty"`

	base      harness.Spec
	abilities task.Abilities // that it offers on any task
	// servers holds the names of each server's tools, for each set of a task's variables.
	servers map[string]map[string][]string
}

// Spec returns that of one of the arm's trials. It has no solution and no time limit yet.
func (e *Examined) Spec(t *task.Task, number int, seed uint64) harness.Spec {
	spec := e.base
	spec.Key.Task = t.Name
	spec.Key.Arm = e.Settings.Name
	spec.Key.Number = number
	spec.Seed = seed
	spec.Servers = e.servers[fingerprint.Of(t.Vars)]
	spec.Enforced = e.Found.Enforced
	return spec
}

// Examine installs and tries an arm, and probes it if there are planted secrets.
// What is wrong with the arm is in the result. The error is for the user's own
// mistakes, and for the end of ctx.
func Examine(ctx context.Context, executor *trial.Executor, s Subject, planted *Planted) (*Examined, error) {
	e := &Examined{Settings: s.Arm, base: s.Spec, servers: map[string]map[string][]string{}}
	if err := s.checkAgent(s.enforced(executor.Isolated())); err != nil && s.AmongAgents {
		e.Found = &record.Arm{Name: s.Arm.Name, Skipped: err.Error()}
		return e, nil
	}
	err := e.examine(ctx, executor, s, planted)

	_, missing := errors.AsType[*packages.Missing](err)
	switch {
	case err == nil:
	case usererror.Is(err) || ctx.Err() != nil:
		return nil, err
	case missing && s.Arm.Optional:
		e.Found = &record.Arm{Name: s.Arm.Name, Skipped: err.Error()}
	default:
		e.Found = &record.Arm{Name: s.Arm.Name, Problem: err.Error()}
	}
	return e, nil
}

func (e *Examined) examine(ctx context.Context, executor *trial.Executor, s Subject, planted *Planted) error {
	enforced := s.enforced(executor.Isolated())
	if err := s.checkAgent(enforced); err != nil {
		return err
	}

	spec := s.Spec
	spec.Key.Arm = s.Arm.Name
	installed, err := executor.Arm(ctx, spec)
	if err != nil {
		return err
	}
	if e.Found, err = describe(ctx, installed, enforced); err != nil {
		return err
	}

	e.Warnings = entryWarnings(installed)

	tasks := s.distinctTasks()
	for _, t := range tasks {
		try := func(started *trial.Trial) error {
			if err := e.inspect(ctx, started, t); err != nil {
				return err
			}
			return e.checkTasks(ctx, started, s.Tasks, t)
		}
		if err := executor.With(ctx, e.Spec(t, 0, 0), try); err != nil {
			return err
		}
	}
	if planted == nil {
		return nil
	}

	if err := e.probe(ctx, executor, tasks, planted); err != nil {
		return err
	}
	e.Warnings = append(e.Warnings, badExamplesOf(installed)...)
	return nil
}

// enforced is what the arm says. Where it says nothing, a real model without a sandbox is held to its surface if the agent can do that.
func (s Subject) enforced(isolated bool) bool {
	if s.Arm.Enforce != nil {
		return *s.Arm.Enforce
	}
	return !isolated && !s.Spec.Model.Scripted && s.Recipe.Guards
}

// checkAgent returns an error if the arm asks for what the agent cannot do.
func (s Subject) checkAgent(enforced bool) error {
	if enforced && !s.Recipe.Guards {
		return s.Experiment.At(s.Arm.Key("enforce"),
			"the agent %s cannot refuse a call before it runs; use builtin or claude-code, or remove enforce", s.Recipe.Name)
	}
	if shell, _ := s.Recipe.Dialect.Find(surface.KindShell); s.Arm.Shell != nil && shell == "" {
		return s.Experiment.At(s.Arm.Key("shell"), "the recipe of %s lists no tool of the kind shell", s.Recipe.Name)
	}
	return nil
}

// distinctTasks returns one of the arm's tasks for each set of variables. Only
// through those can a task change what the arm's programs and servers offer.
func (s Subject) distinctTasks() (tasks []*task.Task) {
	for _, t := range s.Tasks {
		if t.RunsOn(s.Arm.Name) && indexOfLike(tasks, t) < 0 {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// indexOfLike returns the place of the first task that has the same variables as t, or -1.
func indexOfLike(tasks []*task.Task, t *task.Task) int {
	return slices.IndexFunc(tasks, func(other *task.Task) bool { return maps.Equal(other.Vars, t.Vars) })
}
