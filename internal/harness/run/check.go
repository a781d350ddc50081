package run

import (
	"context"
	"fmt"

	"toolfit/internal/harness"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/task"
	"toolfit/internal/support/phrase"
)

// Check tries an experiment with no model. A real one that the options name is only posed as.
func Check(ctx context.Context, o Options) (*preflight.Checkup, error) {
	o.posing = true
	s, err := newSession(o)
	if err != nil {
		return nil, err
	}
	d := s.drivers[0]
	if len(s.drivers) > 1 {
		s.progress.Say(fmt.Sprintf("Checking with %s. To check another pair, name it with --agent and --model.", d.id()))
	}
	if err := s.connectNamedJudge(ctx); err != nil {
		return nil, err
	}
	executor, stop, err := s.startExecutor(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer stop()

	planted := preflight.Plant(s.experiment.Dir)
	arms, err := d.examineArms(ctx, executor, planted)
	planted.Remove()
	if err != nil {
		return nil, err
	}
	d.announceAgent(arms)
	checkup := preflight.NewCheckup(arms, planted, s.noSandbox)
	checkup.AskedJudge = len(s.judges) > 0

	for _, warning := range s.warnings {
		checkup.Warn(warning)
	}
	if s.experiment.HasNoTask {
		checkup.Warn(fmt.Sprintf("there is no task yet; %s shows how to write one", s.experiment.Drafts[0]))
		return checkup, nil
	}

	var specs []harness.Spec
	for _, t := range s.tasks {
		rehearsals, unsolved := d.rehearsals(t, arms)
		specs = append(specs, rehearsals...)
		if unsolved != nil && t.Set == "" {
			checkup.NoteUnsolved(t.Name, unsolved)
		}
	}

	s.progress.Say(fmt.Sprintf("Rehearsing %s with no model.", phrase.Count(len(specs), "trial")))
	return checkup, checkup.Rehearse(ctx, executor, s.experiment, specs, s.Jobs)
}

// rehearsals returns a trial of a task in which the model does nothing, and one
// for each arm's solution. It also returns the arms that have tools and no solution.
func (d *driver) rehearsals(t *task.Task, arms []*preflight.Examined) (specs []harness.Spec, unsolved []string) {
	for _, arm := range arms {
		if !arm.Found.Ran() || !t.RunsOn(arm.Settings.Name) {
			continue
		}

		spec := arm.Spec(t, 1, seedFor(d.Seed, t, 1))
		spec.TimeLimit = d.timeLimit(t, nil)
		spec.Judges = d.judgesOf(t)

		// What is expected of an arm depends on what it offers. A query that should not trigger a skill is meant to pass so.
		mustFailIdle := t.Trigger == nil || t.Trigger.Wanted
		if mustFailIdle && (len(specs) == 0 || t.Watched != nil) {
			specs = append(specs, spec)
		}

		spec.Solution = d.experiment.Solution(t, arm.Settings, "")
		switch {
		case spec.Solution != "":
			specs = append(specs, spec)
		case !arm.Settings.Bare():
			unsolved = append(unsolved, arm.Settings.Name)
		}
	}
	return specs, unsolved
}
