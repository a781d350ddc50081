// Package run decides which trials to run, in what order, resumed from where and
// within what budget. It hands each to a harness.Executor, and keeps the run's folder.
package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/price"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/usererror"
)

// Run runs an experiment. It returns the run's folder if there is a run to report, which there may be even with an error.
func Run(ctx context.Context, o Options) (dir string, err error) {
	s, err := newSession(o)
	if err != nil {
		return "", err
	}
	if err := s.prepare(ctx); err != nil {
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

	money, err := s.openAccount()
	if err != nil {
		return "", err
	}
	executor, stop, err := s.startExecutor(ctx, money, s.Out, runsDir)
	if err != nil {
		return "", err
	}
	defer stop()

	all, err := s.begin(ctx, executor, money.budget)
	if err != nil {
		return "", err
	}

	schedule := &scheduler{executor: executor, jobs: s.Jobs, budget: money.budget, progress: s.progress, tasks: map[string]int{}}
	for i, t := range s.tasks {
		schedule.tasks[t.Name] = i
	}
	return s.Out, s.conclude(ctx, all, schedule.run(ctx, enqueue(all)), money.budget)
}

// prepare checks the options that only a run has, and asks each real model's server what it can do.
func (s *session) prepare(ctx context.Context) error {
	switch {
	case s.experiment.HasNoTask:
		return usererror.At(s.experiment.Drafts[0], 0,
			"there is no task yet; take the # from the start of this one's lines, or write your own")
	case s.Trials < 0 || s.Trials > maxTrials:
		return usererror.Errorf("--trials must be from 1 to %d", maxTrials)
	case s.Rule.UntilDecided && s.Shard.Count > 0:
		return usererror.Errorf("--until-decided needs all results after each round, so it cannot run as a --shard")
	case s.Rule.UntilDecided && !slices.ContainsFunc(s.tasks, func(t *task.Task) bool { return t.Trigger == nil }):
		return usererror.Errorf("trigger sets have no verdict, so --until-decided would not end; use --trials")
	}

	for _, d := range s.drivers {
		if err := d.prepareModel(ctx); err != nil {
			return err
		}
	}
	return s.connectJudges(ctx)
}

func (d *driver) prepareModel(ctx context.Context) (err error) {
	if d.model.Scripted {
		return d.needSolutions()
	}

	if !d.isolated() && !d.NoSandbox {
		return usererror.Errorf("%v, so a real model would run its commands with your rights and could read your files; "+
			"mend that, or pass --no-sandbox to accept it", d.noSandbox)
	}
	if d.model, err = d.choice.connect(ctx, d.model); err != nil {
		return err
	}
	if d.Budget > 0 && d.model.price() == nil && !d.model.Billing.Free() {
		return usererror.Errorf("the model %s has no price, so --budget cannot be kept; "+
			"give it one with --prices FILE, or pass --yes for no limit", d.choice.asked())
	}
	return nil
}

func (d *driver) needSolutions() error {
	for _, t := range d.tasks {
		for _, arm := range d.arms {
			if t.RunsOn(arm.Name) && !arm.Bare() && d.experiment.Solution(t, arm, d.Solution) == "" {
				return t.Errorf("solutions", "the reference model has no solution to play on the arm %s; "+
					"%s, or name a real model with --model", arm.Name, t.HowToSolve(arm.Name))
			}
		}
	}
	return nil
}

func (s *session) openAccount() (*account, error) {
	var limit float64
	billings := map[record.Driver]price.Billing{}
	for _, d := range s.drivers {
		billings[d.id()] = d.model.Billing
		if d.isPaid() {
			limit = s.Budget
		}
	}
	return openAccount(s.Out, limit, billings, s.progress)
}

// conclude says how a run ended, and returns an error unless it needs nothing more than a higher budget.
func (s *session) conclude(ctx context.Context, all []*work, o outcome, money *budget) error {
	var (
		undone, errored int
		faults          []error
		unfit           []string
	)
	for _, w := range all {
		if err := w.closeRounds(); err != nil {
			return err
		}
		undone += w.undone()
		errored += w.queue.errors() + len(w.broken)
		faults = append(faults, w.named(w.fault()))
		unfit = append(unfit, slices.DeleteFunc(w.unfit, func(arm string) bool { return slices.Contains(unfit, arm) })...)
	}

	left := phrase.Count(undone, "trial")
	if s.Rule.UntilDecided {
		left = "at most " + left
	}
	spent, halted := money.state()
	fault := errors.Join(faults...)

	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted with %s to go; to resume, repeat the command with --out %s", left, s.Out)
	case halted != nil:
		return fmt.Errorf("stopped with %s to go, since %w\nOnce that is mended, repeat the command with --out %s", left, halted, s.Out)
	case o.err != nil:
		return o.err
	case fault != nil:
		return fmt.Errorf("stopped with %s to go, since %w\nOnce that is mended, repeat the command with --out %s", left, fault, s.Out)
	case o.outOfMoney:
		s.progress.say(fmt.Sprintf("Stopped with %s to go: the budget is spent, or too little is left for another trial (%s of %s). "+
			"To resume, repeat the command with --out %s and a higher --budget.", left, phrase.Dollars(spent), phrase.Dollars(s.Budget), s.Out))
	default:
		s.progress.say("The run is in " + s.Out)
	}

	if errored > 0 {
		return fmt.Errorf("%s ended in an error; to try again, repeat the command with --out %s", phrase.Count(errored, "trial"), s.Out)
	}
	if len(unfit) > 0 {
		return fmt.Errorf("%s can no longer run, so the results in %s are not those of today's tools", phrase.Series(unfit), s.Out)
	}
	return nil
}
