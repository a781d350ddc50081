// Package run decides which trials a run needs, resumed from where and at what cost, and keeps
// the run's folder. Run does all of it in this process. A Draft and a Station are the two
// halves of that, for a run whose folder is on one machine and whose trials run on others.
package run

import (
	"context"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/price"
	"toolfit/internal/support/usererror"
)

// Run runs an experiment. It returns the run's folder if there is a run to report, which there may be even with an error.
func Run(ctx context.Context, o Options) (dir string, err error) {
	s, err := newSession(o)
	if err != nil {
		return "", err
	}
	if err := s.checkRun(); err != nil {
		return "", err
	}
	if err := s.connect(ctx); err != nil {
		return "", err
	}

	var release func()
	if s.Out, release, err = Claim(s.Out, s.experiment.Name); err != nil {
		return "", err
	}
	defer release()
	if err := checkNotOnCluster(s.Out); err != nil {
		return "", err
	}

	money, err := s.openAccount()
	if err != nil {
		return "", err
	}
	executor, stop, err := s.startExecutor(ctx, money, s.Out, RunsDir)
	if err != nil {
		return "", err
	}
	defer stop()

	folder, err := readFolder(s.Out)
	if err != nil {
		return "", err
	}
	found, err := s.examine(ctx, executor, probeForRealModels)
	if err != nil {
		return "", err
	}
	plan, err := s.begin(folder, found, money.budget.budget)
	if err != nil {
		return "", err
	}

	specOf := func(key record.Key) harness.Spec {
		i := s.placeOf(key.Driver())
		return s.drivers[i].spec(key, found[i].Arms, plan.Parts[i].Manifest)
	}
	carrier := &scheduler{plan: plan, dir: s.Out, specOf: specOf, executor: executor, budget: money.budget, progress: s.progress}
	ending := Ending{Err: carrier.run(ctx)}
	if ctx.Err() != nil {
		ending.Interruption = Interrupted
	}
	return s.Out, plan.Conclude(s.Out, ending, s.progress.Say)
}

// checkRun checks the options that only a run has.
func (s *session) checkRun() error {
	switch {
	case s.experiment.HasNoTask:
		return usererror.At(s.experiment.Drafts[0], 0,
			"there is no task yet; write one in this folder, or take the # from the start of this example's lines and fit it to your tools")
	case s.Trials < 0 || s.Trials > maxTrials:
		return usererror.Errorf("--trials must be from 1 to %d", maxTrials)
	case s.Rule.UntilDecided && s.Shard.Count > 0:
		return usererror.Errorf("--until-decided needs all results after each round, so it cannot run as a --shard")
	case s.Rule.UntilDecided && !slices.ContainsFunc(s.tasks, func(t *task.Task) bool { return t.Trigger == nil }):
		return usererror.Errorf("trigger sets have no verdict, so --until-decided would not end; use --trials")
	}

	for _, d := range s.drivers {
		if err := d.needSolutions(); err != nil {
			return err
		}
	}
	return nil
}

// connect finds each real model and judge, and asks its server what it can do.
func (s *session) connect(ctx context.Context) error {
	for _, d := range s.drivers {
		if err := d.connectModel(ctx); err != nil {
			return err
		}
	}
	return s.connectJudges(ctx)
}

func (d *driver) connectModel(ctx context.Context) (err error) {
	if d.model.Scripted {
		return nil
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

// needSolutions returns an error if the model is scripted, and has nothing to play in some trial.
func (d *driver) needSolutions() error {
	if !d.model.Scripted {
		return nil
	}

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

// limit returns the run's budget, or 0 if there is none or nothing is paid for.
func (s *session) limit() float64 {
	if slices.ContainsFunc(s.drivers, (*driver).isPaid) {
		return s.Budget
	}
	return 0
}

func (s *session) openAccount() (*account, error) {
	budget, file, err := openBudget(s.Out, s.limit())
	if err != nil {
		return nil, err
	}
	s.progress.Money(budget.Spent, budget.Limit)

	billings := map[record.Driver]price.Billing{}
	for _, d := range s.drivers {
		billings[d.id()] = d.model.Billing
	}
	return &account{budget: share(budget), ledger: file, billings: billings, progress: s.progress}, nil
}
