package run

import (
	"context"
	"fmt"
	"slices"

	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/schedule"
	"toolfit/internal/harness/trial"
)

// A finding is what a machine has found out about one driver, by trying its agent and its arms.
type finding struct {
	AgentVersion string                `json:"agent_version"`
	Arms         []*preflight.Examined `json:"arms"`
}

// begin holds the run against what its folder has, gets the user's approval and writes the manifests.
// Found has a finding for each driver.
func (s *session) begin(folder *folder, found []finding, budget *schedule.Budget) (*Plan, error) {
	var all []*work
	for i, d := range s.drivers {
		earlier := folder.of(d.id())
		manifest := d.newManifest(found[i], earlier.manifest)
		all = append(all, &work{driver: d, examined: found[i].Arms, earlier: earlier, manifest: manifest})
	}
	if err := folder.checkResumable(all); err != nil {
		return nil, err
	}

	if !s.isolated() {
		s.progress.Say(fmt.Sprintf("Isolation is unproven: %v.", s.noSandbox))
	}
	for _, w := range all {
		w.announceArms(w.examined)
	}
	for _, warning := range s.warnings {
		s.progress.Say("Warning: " + warning)
	}

	for _, w := range all {
		w.plan()
	}
	if err := s.getApproval(all, budget); err != nil {
		return nil, err
	}
	if err := folder.writeStart(all); err != nil {
		return nil, err
	}
	return s.newPlan(all, budget)
}

// A probing says whose arms are searched for secrets that a trial could read.
type probing int

const (
	probeForRealModels probing = iota
	probeForAll
)

// examine returns a finding for each driver.
func (s *session) examine(ctx context.Context, executor *trial.Executor, whose probing) (found []finding, err error) {
	isProbed := func(d *driver) bool { return whose == probeForAll || !d.model.Scripted }
	var planted *preflight.Planted
	if slices.ContainsFunc(s.drivers, isProbed) {
		planted = preflight.Plant(s.experiment.Dir)
		defer planted.Remove()
	}

	for _, d := range s.drivers {
		probeFor := planted
		if !isProbed(d) {
			probeFor = nil
		}
		arms, err := d.examineArms(ctx, executor, probeFor)
		if err != nil {
			return nil, d.named(err)
		}
		agent, err := executor.Agent(ctx, d.baseSpec())
		if err != nil {
			return nil, d.named(err)
		}
		found = append(found, finding{AgentVersion: agent.Version, Arms: arms})
	}
	return found, nil
}

// getApproval says what the real models will do, and asks before any money is spent.
func (s *session) getApproval(all []*work, budget *schedule.Budget) error {
	real := slices.DeleteFunc(slices.Clone(all), func(w *work) bool { return w.model.Scripted })
	if len(real) > 0 && slices.ContainsFunc(all, func(w *work) bool { return len(w.broken) > 0 }) {
		s.progress.Say("Nothing is spent while an arm cannot run. Mend it, or leave it out with --arm.")
		for _, w := range real {
			w.heldBack = true
		}
	}

	var paid []*work
	for _, w := range all {
		if w.heldBack || len(w.todo) == 0 {
			continue
		}
		if !w.model.Scripted {
			w.announceModel(w.manifest, w.examined)
		}
		if w.isPaid() {
			w.guesses = w.guessCosts(w.manifest, w.todo)
			for _, t := range w.earlier.trials {
				budget.Learn(t.Key, schedule.OutcomeOf(t, ""))
			}
			paid = append(paid, w)
		}
	}
	if len(paid) == 0 {
		return nil
	}
	return s.approve(paid, budget.Spent)
}
