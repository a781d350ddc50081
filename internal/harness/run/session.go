package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/harness"
	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/trial"
	"toolfit/internal/harness/world/github"
	"toolfit/internal/support/usererror"
)

// A session is what run and check share: the options, resolved.
type session struct {
	Options
	progress *progress

	library    *trial.Library
	experiment *experiment.Experiment
	recipe     *agent.Recipe
	arms       []*experiment.Arm
	tasks      []*task.Task
	model      model
	judges     map[string]model // those that will be asked, by name

	liveGitHub *github.Live // nil unless a real GitHub was asked for
	warnings   []string     // of the experiment and its tasks
	noSandbox  error        // why there is none
}

// newSession finds all mistakes in the options. It starts and writes nothing.
func newSession(o Options) (*session, error) {
	if o.Jobs < 1 || o.Jobs > maxJobs {
		return nil, usererror.Errorf("--jobs must be from 1 to %d", maxJobs)
	}
	s := &session{Options: o, progress: newProgress(o.Progress), library: new(trial.Library)}
	if err := s.loadExperiment(); err != nil {
		return nil, err
	}

	var err error
	if s.recipe, err = s.library.Recipe(o.Agent); err != nil {
		return nil, err
	}
	if s.model, err = o.chooseModel(s.recipe); err != nil {
		return nil, err
	}
	if s.liveGitHub, err = o.chooseGitHub(s.experiment); err != nil {
		return nil, err
	}

	if o.NoSandbox {
		s.noSandbox = errors.New("--no-sandbox was given")
	} else {
		s.noSandbox = sandbox.Available()
	}
	return s, nil
}

func (s *session) loadExperiment() error {
	dir, err := locateExperiment(s.Experiment)
	if err != nil {
		return err
	}
	if s.experiment, err = s.library.Experiment(dir); err != nil {
		return err
	}

	s.warnings = slices.Clone(s.experiment.Warnings)
	if s.tasks, err = s.pickTasks(s.experiment); err != nil {
		return err
	}
	if s.arms, err = s.pickArms(s.experiment, s.tasks); err != nil {
		return err
	}
	return s.checkSolution(s.experiment)
}

func (s *session) isolated() bool { return s.noSandbox == nil }

// baseSpec has what is the same in all trials.
func (s *session) baseSpec() harness.Spec {
	return harness.Spec{
		Key:        record.Key{Agent: s.recipe.Name, Model: s.Model},
		Experiment: s.experiment.Dir,
		Recipe:     agent.Source(s.Agent),
		Model:      s.model.Model,
		Drain:      s.Drain,
	}
}

// startExecutor makes what this machine needs in order to run trials. Hidden are
// folders that they must not see. The caller calls stop when no trial is running any more.
func (s *session) startExecutor(ctx context.Context, account trial.Account, hidden ...string) (*trial.Executor, func(), error) {
	scratch, err := sandbox.NewScratch()
	if err != nil {
		return nil, nil, err
	}
	stop := func() {
		if s.liveGitHub != nil {
			s.liveGitHub.Close()
		}
		scratch.Remove()
	}

	var box sandbox.Sandbox = sandbox.Host{}
	if s.isolated() {
		box, err = sandbox.NewBubblewrap(scratch)
	}
	if err == nil && s.liveGitHub != nil {
		err = s.openGitHub(ctx)
	}
	if err != nil {
		stop()
		return nil, nil, err
	}

	return trial.NewExecutor(trial.Host{
		Library:    s.library,
		Sandbox:    box,
		Scratch:    scratch,
		Hidden:     hidden,
		Announce:   s.progress.say,
		Endpoint:   s.model.endpoint,
		Account:    account,
		Judges:     s.judgeEndpoints(),
		LiveGitHub: s.liveGitHub,
	}), stop, nil
}

// examineArms gets the arms ready, and tries them side by side. It probes them if there are planted secrets.
func (s *session) examineArms(ctx context.Context, executor *trial.Executor, planted *preflight.Planted) ([]*preflight.Examined, error) {
	const minJobs = 2 // installing mostly waits for the network

	if _, err := executor.Agent(ctx, s.baseSpec()); err != nil { // without it no arm can run
		return nil, err
	}

	examined := make([]*preflight.Examined, len(s.arms))
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(max(s.Jobs, minJobs))
	for i, arm := range s.arms {
		group.Go(func() (err error) {
			subject := preflight.Subject{Experiment: s.experiment, Recipe: s.recipe, Arm: arm, Tasks: s.tasks, Spec: s.baseSpec()}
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
	return examined, s.checkWatched(examined)
}

// checkWatched only warns where an arm that was left out, or cannot run, may offer what a task asks about.
func (s *session) checkWatched(arms []*preflight.Examined) error {
	unoffered := preflight.Unoffered(s.tasks, arms)
	allRan := !slices.ContainsFunc(arms, func(arm *preflight.Examined) bool { return !arm.Found.Ran() })
	if len(unoffered) > 0 && len(s.Arms) == 0 && allRan {
		return unoffered[0]
	}

	for _, err := range unoffered {
		s.warnings = append(s.warnings, err.Error())
	}
	return nil
}

// timeLimit returns a task's. Where the user has named none, a resumed run keeps the one that it began with.
func (s *session) timeLimit(t *task.Task, earlier *record.Manifest) time.Duration {
	var kept time.Duration
	if earlier != nil && earlier.Task(t.Name) != nil {
		kept = time.Duration(earlier.Task(t.Name).Seconds * float64(time.Second))
	}
	return cmp.Or(s.Timeout, s.experiment.TimeFor(t), kept, s.model.defaultTimeLimit())
}
