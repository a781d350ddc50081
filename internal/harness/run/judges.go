package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/modelserver"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/usererror"
)

// NoJudge is what --judge takes to leave all that a judge would grade unchecked.
const NoJudge = "none"

// judgeName returns the model that stands for a name in a task, which may be "".
func (s *session) judgeName(inTask string) string { return cmp.Or(s.Judge, inTask, s.experiment.Judge) }

// connectJudges finds each judge that the tasks need.
func (s *session) connectJudges(ctx context.Context) error {
	s.judges = map[string]model{}
	for _, t := range s.tasks {
		for _, inTask := range t.Judges {
			name := s.judgeName(inTask)
			_, connected := s.judges[name]

			switch {
			case name == NoJudge && t.OnlyJudged:
				return t.Errorf("expect", "only a judge can tell whether this task is done, so it cannot run with --judge none")
			case name == "" || strings.HasPrefix(name, Reference):
				return t.Errorf("expect", "this needs a model as its judge; pass --judge MODEL, or add to experiment.yaml: judge: MODEL")
			case name == NoJudge || connected:
				continue
			}

			judge, err := s.connectJudge(ctx, name)
			if err != nil {
				return fmt.Errorf("the judge: %w", err)
			}
			s.judges[name] = judge
		}
	}
	return nil
}

// connectNamedJudge is for the commands that spend nothing, unless --judge names a model.
func (s *session) connectNamedJudge(ctx context.Context) error {
	if s.Judge == "" || s.Judge == NoJudge {
		return nil
	}
	return s.connectJudges(ctx)
}

// connectJudge reaches a judge as --model would, with none of the sampling that is set for the agent.
func (s *session) connectJudge(ctx context.Context, name string) (model, error) {
	c := s.choose(name)
	own := s.experiment.ModelNamed(name)
	drives := slices.ContainsFunc(s.drivers, func(d *driver) bool { return d.choice.Label() == name })
	if !drives && strings.HasPrefix(c.asked(), modelserver.OllamaPrefix) {
		c.BaseURL = own.BaseURL
		c.header = nil
	}
	if !drives && c.BaseURL == own.BaseURL { // --protocol goes with --base-url, or else with --model
		c.Protocol = own.Protocol
	}
	c.Temperature = nil
	c.Effort = ""
	c.Window = own.Window

	speaksAll, err := s.library.Recipe(agent.Builtin)
	if err != nil {
		return model{}, err
	}
	judge, err := c.drivenBy(speaksAll)
	if err != nil {
		return model{}, err
	}
	if judge, err = c.connect(ctx, judge); err != nil {
		return model{}, err
	}

	if judge.Server.IsLocal() { // hosted models may refuse a temperature
		judge.Sampling.Temperature = new(0.0)
	}
	if s.Budget > 0 && judge.price() == nil && !judge.Billing.Free() {
		return model{}, usererror.Errorf("the model %s has no price, so --budget cannot be kept; "+
			"give it one with --prices FILE, or pass --yes for no limit", name)
	}
	return judge, nil
}

// judgesOf returns those of a task that will be asked, by the names that it has for them.
func (s *session) judgesOf(t *task.Task) map[string]harness.Model {
	judges := map[string]harness.Model{}
	for _, inTask := range t.Judges {
		if judge, isAsked := s.judges[s.judgeName(inTask)]; isAsked {
			judges[inTask] = judge.Model
		}
	}
	return judges
}

func (s *session) judgeNames(t *task.Task) (names []string) {
	for _, inTask := range t.Judges {
		names = append(names, s.judgeName(inTask))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *session) judgeEndpoints() map[string]gateway.Endpoint {
	endpoints := map[string]gateway.Endpoint{}
	for _, judge := range s.judges {
		endpoints[judge.Billing.Model] = judge.endpoint
	}
	return endpoints
}

// paidJudges returns the names of those that cost money.
func (s *session) paidJudges() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.judges)), func(name string) bool { return s.judges[name].Billing.Free() })
}

// guessJudging returns a rough cost of judging one trial.
func (s *session) guessJudging(t *task.Task) (dollars float64) {
	const guessInput = 2000

	for _, judge := range s.judgesOf(t) {
		charge := price.Charge{Model: judge.Billing.Model, Time: time.Now(), Usage: transcript.Usage{Input: guessInput, Output: guessOutput}}
		dollars = max(dollars, float64(t.Statements)*judge.Billing.Cost(charge).Dollars)
	}
	return dollars
}
