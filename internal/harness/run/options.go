package run

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/price"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

const (
	defaultTrials = 5
	// defaultRounds is where a run ends that is still not decided.
	defaultRounds = 50
	maxTrials     = 10_000
	// MaxJobs is far more than a machine or a provider's rate limit will carry.
	MaxJobs = 256
)

// Options are the flags of run and check.
type Options struct {
	Experiment string
	// Agents and Models are empty for the experiment's. Reference may be followed by ":" and the model to pose as.
	Agents, Models []string
	Protocol       string
	BaseURL        string
	Arms           []string
	Tasks          []string
	Solution       string
	Judge          string // grades in place of the tasks' own judges; NoJudge for none
	Prices         string
	NoSandbox      bool
	Jobs           int
	Seed           uint64
	// GitHubOwner asks for a real GitHub, at GitHubHost.
	GitHubOwner string
	GitHubHost  string

	Trials int // 0 for the default
	Rule   record.Rule
	// Only names the trials to run, as TASK/ARM/N. It is empty for all.
	Only        []string
	Out         string
	Budget      float64 // 0 for none
	Shard       Shard
	Drain       time.Duration
	Timeout     time.Duration // 0 for the experiment's
	Temperature *float64      // nil for the model's own
	Effort      string        // "" for the agent's and the model's own
	Header      http.Header   // is added to every request, once its variables are filled in
	Window      int64         // 0 for what the server says
	// ReportArms are those that the report will ask for, so that a slip shows before anything is spent.
	ReportArms []string
	// Confirm asks whether to spend money without a budget. It is nil if nobody can be asked.
	Confirm func() bool

	Progress io.Writer

	// posing has solutions play every model, under its name.
	posing bool
	// prices is the table in the file Prices, once that has been read.
	prices *price.Table
}

// pickTasks returns the tasks that the options name, or else all that are not opt-in.
func (o *Options) pickTasks(e *experiment.Experiment) ([]*task.Task, error) {
	var picked []*task.Task
	var names []string
	for _, t := range e.Tasks {
		names = append(names, t.Name)
		if slices.Contains(o.Tasks, t.Name) || len(o.Tasks) == 0 && !t.OptIn {
			picked = append(picked, t)
		}
	}

	for _, name := range o.Tasks {
		if !slices.Contains(names, name) {
			return nil, usererror.Errorf("unknown task %q; %s", name, suggest.Clause(name, names))
		}
	}
	return picked, nil
}

// pickArms returns the arms that the options name, or else all, if one of the tasks runs on them.
func (o *Options) pickArms(e *experiment.Experiment, tasks []*task.Task) ([]*experiment.Arm, error) {
	for _, name := range slices.Concat(o.Arms, o.ReportArms) {
		if name != "" && e.Arms[name] == nil {
			return nil, usererror.Errorf("unknown arm %q; %s", name, suggest.Clause(name, e.ArmNames()))
		}
	}

	var picked []*experiment.Arm
	for _, arm := range e.Order {
		wanted := len(o.Arms) == 0 || slices.Contains(o.Arms, arm.Name)
		hasTask := slices.ContainsFunc(tasks, func(t *task.Task) bool { return t.RunsOn(arm.Name) })
		if wanted && hasTask {
			picked = append(picked, arm)
		}
	}

	if len(picked) == 0 {
		return nil, usererror.Errorf("none of those tasks runs on those arms; change --task or --arm")
	}
	return picked, nil
}

// checkSolution returns an error if --solution names none that a task has.
func (s *session) checkSolution() error {
	if s.Solution == "" {
		return nil
	}
	if !slices.ContainsFunc(s.drivers, func(d *driver) bool { return d.model.Scripted }) {
		return usererror.Errorf("--solution is for the reference model; leave it out with --model %s", s.drivers[0].choice.Label())
	}

	var names []string
	for _, t := range s.experiment.Tasks {
		for _, key := range t.Solutions() {
			if _, name, ok := strings.Cut(key, ":"); ok && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}

	if !slices.Contains(names, s.Solution) {
		return usererror.Errorf("no task has a solution named %q; %s", s.Solution, suggest.Clause(s.Solution, names))
	}
	return nil
}
