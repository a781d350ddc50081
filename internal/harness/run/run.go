// Package run decides which trials to run, in what order, resumed from where and
// within what budget. It hands each to a harness.Executor, and keeps the run's folder.
package run

import (
	"cmp"
	"context"
	"fmt"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/trial"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/usererror"
)

// Run runs an experiment. It returns the run's folder if there is a run to report, which there may be even with an error.
func Run(ctx context.Context, o Options) (dir string, err error) {
	s, err := newSession(o)
	if err != nil {
		return "", err
	}
	if s.experiment.HasNoTask {
		return "", usererror.At(s.experiment.Drafts[0], 0,
			"there is no task yet; take the # from the start of this one's lines, or write your own")
	}
	if err := s.prepareModel(ctx); err != nil {
		return "", err
	}
	if err := s.connectJudges(ctx); err != nil {
		return "", err
	}

	if s.Out == "" {
		if s.Out, err = newFolder(s.experiment.Name); err != nil {
			return "", err
		}
	}
	release, err := claim(s.Out)
	if err != nil {
		return "", err
	}
	defer release()

	limit := s.Budget
	if !s.modelIsPaid() && len(s.paidJudges()) == 0 {
		limit = 0
	}
	money, err := openAccount(s.Out, limit, s.model.Billing, s.progress)
	if err != nil {
		return "", err
	}
	executor, stop, err := s.startExecutor(ctx, money, s.Out, runsDir)
	if err != nil {
		return "", err
	}
	defer stop()

	work, err := s.begin(ctx, executor, money.budget)
	if err != nil {
		return "", err
	}

	schedule := scheduler{executor: executor, dir: s.Out, jobs: s.jobs(), budget: money.budget, guesses: work.guesses, progress: s.progress}
	return s.Out, s.conclude(ctx, work, schedule.run(ctx, work.todo), money.budget)
}

// prepareModel checks the options that only a run has, and asks a real model's server what it can do.
func (s *session) prepareModel(ctx context.Context) (err error) {
	if s.Trials < 0 || s.Trials > maxTrials {
		return usererror.Errorf("--trials must be from 1 to %d", maxTrials)
	}
	if s.model.Scripted {
		s.Trials = cmp.Or(s.Trials, 1) // a script does the same each time
		return s.needSolutions()
	}
	s.Trials = cmp.Or(s.Trials, defaultTrials)

	if !s.isolated() && !s.NoSandbox {
		return usererror.Errorf("%v, so a real model would run its commands with your rights and could read your files; "+
			"mend that, or pass --no-sandbox to accept it", s.noSandbox)
	}
	if s.model, err = s.connect(ctx, s.model); err != nil {
		return err
	}
	if s.Budget > 0 && s.model.price() == nil && !s.model.Billing.Free() {
		return usererror.Errorf("the model %s has no price, so --budget cannot be kept; "+
			"give it one with --prices FILE, or pass --yes for no limit", s.Model)
	}
	return nil
}

func (s *session) needSolutions() error {
	for _, t := range s.tasks {
		for _, arm := range s.arms {
			if t.RunsOn(arm.Name) && !arm.Bare() && s.experiment.Solution(t, arm, s.Solution) == "" {
				return t.Errorf("solutions", "the reference model has no solution to play on the arm %s; "+
					"%s, or name a real model with --model", arm.Name, t.HowToSolve(arm.Name))
			}
		}
	}
	return nil
}

func (s *session) modelIsPaid() bool { return !s.model.Scripted && !s.model.Billing.Free() }

// jobs is --jobs, unless the model's server works on fewer requests at once.
func (s *session) jobs() int {
	if s.model.slots > 0 {
		return min(s.Jobs, s.model.slots)
	}
	return s.Jobs
}

// work is the trials that have no result yet.
type work struct {
	todo    []harness.Spec
	broken  []harness.Spec     // their arm cannot run
	unfit   []string           // the arms that cannot run, though they may have no trial left
	guesses map[string]float64 // a rough cost of one trial, by arm
}

// begin examines the arms, holds the run against what its folder has, gets the
// user's approval and writes the manifest. It returns the trials that are left.
func (s *session) begin(ctx context.Context, executor *trial.Executor, money *budget) (work, error) {
	arms, err := s.examineForRun(ctx, executor)
	if err != nil {
		return work{}, err
	}
	agent, err := executor.Agent(ctx, s.baseSpec())
	if err != nil {
		return work{}, err
	}
	earlier, err := readStored(s.Out)
	if err != nil {
		return work{}, err
	}

	manifest := s.newManifest(agent.Version, arms, earlier.manifest)
	if err := earlier.checkResumable(s.Out, manifest); err != nil {
		return work{}, err
	}
	s.announceArms(arms)
	for _, warning := range s.warnings {
		s.progress.say("Warning: " + warning)
	}

	var w work
	w, manifest.Planned = s.workLeft(arms, earlier)
	if !s.model.Scripted && len(w.broken) > 0 {
		s.progress.say("Nothing is spent while an arm cannot run. Mend it, or leave it out with --arm.")
		w.todo = nil
	}
	if !s.model.Scripted && len(w.todo) > 0 {
		s.announceModel(manifest, arms)
	}
	if paid := s.modelIsPaid() || len(s.paidJudges()) > 0; paid && len(w.todo) > 0 {
		w.guesses = s.guessCosts(manifest, w.todo)
		money.learn(earlier.trials)
		spent, _ := money.state()
		if err := s.approve(manifest, w, spent); err != nil {
			return work{}, err
		}
	}
	return w, s.writeStart(manifest, earlier.manifest, w.broken)
}

// examineForRun probes the arms too, if the model is real.
func (s *session) examineForRun(ctx context.Context, executor *trial.Executor) ([]*preflight.Examined, error) {
	if s.model.Scripted {
		return s.examineArms(ctx, executor, nil)
	}

	planted := preflight.Plant(s.experiment.Dir)
	defer planted.Remove()
	return s.examineArms(ctx, executor, planted)
}

// workLeft also returns how many trials the folder will hold once the work is done.
func (s *session) workLeft(examined []*preflight.Examined, earlier stored) (w work, total int) {
	var arms []*experiment.Arm
	byName := map[string]*preflight.Examined{}
	for _, arm := range examined {
		if arm.Found.Skipped == "" {
			arms = append(arms, arm.Settings)
			byName[arm.Settings.Name] = arm
		}
		if arm.Found.Problem != "" {
			w.unfit = append(w.unfit, arm.Settings.Name)
		}
	}

	slots := plan(s.tasks, arms, s.Trials, s.Seed, s.Shard)
	if s.model.Billing.Free() {
		slots = armByArm(slots, arms)
	}
	left, total := earlier.remaining(slots)
	if done := len(slots) - len(left); done > 0 {
		s.progress.say(fmt.Sprintf("Resuming: %d of %s done.", done, phrase.Count(len(slots), "trial")))
	}

	for _, slot := range left {
		arm := byName[slot.Arm]
		spec := arm.Spec(slot.task, slot.Number, slot.seed)
		spec.TimeLimit = s.timeLimit(slot.task, earlier.manifest)
		spec.Judges = s.judgesOf(slot.task)
		if s.model.Scripted {
			spec.Solution = s.experiment.Solution(slot.task, arm.Settings, s.Solution)
		}

		if arm.Found.Ran() {
			w.todo = append(w.todo, spec)
		} else {
			w.broken = append(w.broken, spec)
		}
	}
	return w, total
}

// writeStart writes the manifest, and an error for each trial of an arm that cannot run.
func (s *session) writeStart(manifest, earlier *record.Manifest, broken []harness.Spec) error {
	// The problems are taken first, since the earlier manifest may hold their arms in working order.
	var failed []*record.Trial
	for _, spec := range broken {
		t := spec.NewRecord(manifest.Isolation)
		t.SetError(cause.Harness, manifest.Arm(spec.Key.Arm).Problem)
		failed = append(failed, t)
	}

	if earlier != nil {
		manifest.Absorb(earlier)
	}
	if err := manifest.Write(s.Out); err != nil {
		return err
	}

	for _, t := range failed {
		if err := record.Begin(s.Out, t.Key); err != nil {
			return err
		}
		if err := record.Finish(s.Out, t, nil); err != nil {
			return err
		}
	}
	return nil
}

// conclude says how a run ended, and returns an error unless it needs nothing more than a higher budget.
func (s *session) conclude(ctx context.Context, w work, o outcome, money *budget) error {
	spent, halted := money.state()
	left := phrase.Count(len(w.todo)-len(o.finished), "trial")
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted with %s to go; to resume, repeat the command with --out %s", left, s.Out)
	case halted != nil:
		return fmt.Errorf("stopped with %s to go, since %w\nOnce that is mended, repeat the command with --out %s", left, halted, s.Out)
	case o.err != nil:
		return o.err
	case o.lasting != nil:
		return fmt.Errorf("stopped with %s to go, since %s\nOnce that is mended, repeat the command with --out %s",
			left, o.lasting.Record.Error, s.Out)
	case o.outOfMoney:
		s.progress.say(fmt.Sprintf("Stopped with %s to go: the budget is spent, or too little is left for another trial (%s of %s). "+
			"To resume, repeat the command with --out %s and a higher --budget.", left, phrase.Dollars(spent), phrase.Dollars(s.Budget), s.Out))
	default:
		s.progress.say("The run is in " + s.Out)
	}

	if errored := o.errors() + len(w.broken); errored > 0 {
		return fmt.Errorf("%s ended in an error; to try again, repeat the command with --out %s", phrase.Count(errored, "trial"), s.Out)
	}
	if len(w.unfit) > 0 {
		return fmt.Errorf("%s can no longer run, so the results in %s are not those of today's tools", phrase.Series(w.unfit), s.Out)
	}
	return nil
}
