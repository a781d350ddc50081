package run

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/semaphore"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/gateway"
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
	arms       []*experiment.Arm
	tasks      []*task.Task
	only       []record.Key // the trials that are named, if any are
	drivers    []*driver
	leftOut    []record.LeftOut
	judges     map[string]model               // those that will be asked, by name
	turns      map[string]*semaphore.Weighted // of the models that limit their requests, by label

	liveGitHub *github.Live // nil unless a real GitHub was asked for
	warnings   []string     // of the experiment and its tasks
	noSandbox  error        // why there is none
}

// newSession finds all mistakes in the options. It starts and writes nothing.
func newSession(o Options) (*session, error) {
	if o.Jobs < 1 || o.Jobs > maxJobs {
		return nil, usererror.Errorf("--jobs must be from 1 to %d", maxJobs)
	}
	only, err := o.narrow()
	if err != nil {
		return nil, err
	}

	s := &session{Options: o, only: only, progress: newProgress(o.Progress),
		library: new(trial.Library), turns: map[string]*semaphore.Weighted{}}
	if err := s.loadExperiment(); err != nil {
		return nil, err
	}

	if s.drivers, err = s.pairUp(); err != nil {
		return nil, err
	}
	if err := s.checkSolution(); err != nil {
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
	s.arms, err = s.pickArms(s.experiment, s.tasks)
	return err
}

func (s *session) isolated() bool { return s.noSandbox == nil }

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

	endpoints := map[record.Driver]gateway.Endpoint{}
	for _, d := range s.drivers {
		endpoints[d.id()] = d.model.endpoint
	}
	return trial.NewExecutor(trial.Host{
		Library:    s.library,
		Sandbox:    box,
		Scratch:    scratch,
		Hidden:     hidden,
		Announce:   s.progress.say,
		Endpoints:  endpoints,
		Account:    account,
		Judges:     s.judgeEndpoints(),
		LiveGitHub: s.liveGitHub,
	}), stop, nil
}
