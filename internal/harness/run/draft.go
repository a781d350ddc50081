package run

import (
	"errors"
	"slices"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/progress"
	"toolfit/internal/support/usererror"
)

// A Draft is a run whose trials will run on other machines. It needs no key, no sandbox and none of the arms' programs.
type Draft struct{ session *session }

// NewDraft finds all mistakes in the options, but for --jobs. It starts and writes nothing.
func NewDraft(o Options) (*Draft, error) {
	s, err := resolve(o)
	if err != nil {
		return nil, err
	}
	return &Draft{session: s}, s.checkRun()
}

// Experiment returns the one that the options name.
func (d *Draft) Experiment() *experiment.Experiment { return d.session.experiment }

// Progress returns where the run's progress is printed.
func (d *Draft) Progress() *progress.Progress { return d.session.progress }

// Request returns what the other machines must be told.
func (d *Draft) Request() (Request, error) { return d.session.request() }

// MostTrials returns a number that the run's trials cannot pass.
func (d *Draft) MostTrials() (trials int) {
	s := d.session
	for _, driver := range s.drivers {
		trials += driver.trials() * len(s.tasks) * len(s.arms)
	}
	return trials
}

// Plan goes on from what another machine has found, as a local run does from what it finds itself. It holds
// the run against a folder that the caller has claimed, gets the user's approval, and writes the manifests.
func (d *Draft) Plan(dir string, survey *Survey) (*Plan, error) {
	s := d.session
	s.Out = dir
	if err := s.adopt(survey); err != nil {
		return nil, err
	}

	budget, _, err := openBudget(dir, s.limit())
	if err != nil {
		return nil, err
	}
	folder, err := readFolder(dir)
	if err != nil {
		return nil, err
	}
	return s.begin(folder, survey.Found, budget)
}

// adopt takes a survey's facts in place of those of this machine.
func (s *session) adopt(survey *Survey) error {
	lacksArm := func(found finding) bool { return len(found.Arms) != len(s.arms) }
	if len(survey.Models) != len(s.drivers) || len(survey.Found) != len(s.drivers) || slices.ContainsFunc(survey.Found, lacksArm) {
		return usererror.Errorf("the worker found other agents, models or arms in the experiment; " +
			"it gets only the experiment's folder, and must have the same release of toolfit")
	}

	for i, d := range s.drivers {
		d.model = survey.Models[i]
		for j, arm := range survey.Found[i].Arms {
			arm.Settings = s.arms[j]
		}
	}
	s.judges = survey.Judges
	s.warnings = survey.Warnings
	s.liveWorld = survey.LiveWorld
	if survey.NoSandbox != "" {
		s.noSandbox = errors.New(survey.NoSandbox)
	}
	return nil
}
