package run

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/semaphore"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/progress"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/trial"
	"toolfit/internal/harness/world/github"
	"toolfit/internal/model/price"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/usererror"
)

// A session is what run and check share: the options, resolved.
type session struct {
	Options
	progress *progress.Progress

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
	liveWorld  string       // that one's name
	warnings   []string     // of the experiment and its tasks
	noSandbox  error        // why there is none
}

// newSession finds all mistakes in the options. It starts and writes nothing.
func newSession(o Options) (*session, error) {
	if o.Jobs < 1 || o.Jobs > MaxJobs {
		return nil, usererror.Errorf("--jobs must be from 1 to %d", MaxJobs)
	}
	return newSessionHere(o, o.NoSandbox)
}

// newSessionHere is for a machine that will run trials. It fills in the variables of the headers, and finds the sandbox.
func newSessionHere(o Options, withoutSandbox bool) (s *session, err error) {
	if runtime.GOOS == "windows" {
		return nil, usererror.Errorf("trials need Linux or macOS; install WSL with \"wsl --install\", and use toolfit for Linux inside it")
	}
	if o.Header, err = envvar.ExpandHeader(o.Header); err != nil {
		return nil, err
	}
	if s, err = resolve(o); err != nil {
		return nil, err
	}

	if s.liveGitHub, err = s.chooseGitHub(s.experiment); err != nil {
		return nil, err
	}
	if s.liveGitHub != nil {
		s.liveWorld = s.liveGitHub.Name()
	}

	if withoutSandbox {
		s.noSandbox = errors.New("--no-sandbox was given")
	} else {
		s.noSandbox = sandbox.Available()
	}
	return s, nil
}

// resolve makes as much of a session as is the same on any machine.
func resolve(o Options) (*session, error) {
	only, err := o.narrow()
	if err != nil {
		return nil, err
	}

	s := &session{Options: o, only: only, progress: progress.New(o.Progress),
		library: new(trial.Library), turns: map[string]*semaphore.Weighted{}}
	if err := s.loadExperiment(); err != nil {
		return nil, err
	}

	if s.prices == nil {
		if s.prices, err = price.Load(o.Prices); err != nil {
			return nil, err
		}
	}
	if s.drivers, err = s.pairUp(); err != nil {
		return nil, err
	}
	return s, s.checkSolution()
}

// placeOf returns a driver's among the session's, or -1.
func (s *session) placeOf(id record.Driver) int {
	return slices.IndexFunc(s.drivers, func(d *driver) bool { return d.id() == id })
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
		Announce:   s.progress.Say,
		Endpoints:  endpoints,
		Account:    account,
		Judges:     s.judgeEndpoints(),
		LiveGitHub: s.liveGitHub,
	}), stop, nil
}
