package run

import (
	"context"
	"fmt"
	"slices"

	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/trial"
)

// begin examines the arms, holds the run against what its folder has, gets the
// user's approval and writes the manifests. It returns the trials that are left for each driver.
func (s *session) begin(ctx context.Context, executor *trial.Executor, money *budget) ([]*work, error) {
	folder, err := readFolder(s.Out)
	if err != nil {
		return nil, err
	}
	all, err := s.examine(ctx, executor, folder)
	if err != nil {
		return nil, err
	}
	if err := folder.checkResumable(all); err != nil {
		return nil, err
	}

	if !s.isolated() {
		s.progress.say(fmt.Sprintf("Isolation is unproven: %v.", s.noSandbox))
	}
	for _, w := range all {
		w.announceArms(w.examined)
	}
	for _, warning := range s.warnings {
		s.progress.say("Warning: " + warning)
	}

	for _, w := range all {
		w.plan()
	}
	if err := s.getApproval(all, money); err != nil {
		return nil, err
	}
	return all, folder.writeStart(all)
}

// examine probes the arms too, for a model that is real.
func (s *session) examine(ctx context.Context, executor *trial.Executor, f *folder) (all []*work, err error) {
	var planted *preflight.Planted
	if slices.ContainsFunc(s.drivers, func(d *driver) bool { return !d.model.Scripted }) {
		planted = preflight.Plant(s.experiment.Dir)
		defer planted.Remove()
	}

	for _, d := range s.drivers {
		probeFor := planted
		if d.model.Scripted {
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

		earlier := f.of(d.id())
		manifest := d.newManifest(agent.Version, arms, earlier.manifest)
		all = append(all, &work{driver: d, examined: arms, earlier: earlier, manifest: manifest})
	}
	return all, nil
}

// getApproval says what the real models will do, and asks before any money is spent.
func (s *session) getApproval(all []*work, money *budget) error {
	real := slices.DeleteFunc(slices.Clone(all), func(w *work) bool { return w.model.Scripted })
	if len(real) > 0 && slices.ContainsFunc(all, func(w *work) bool { return len(w.broken) > 0 }) {
		s.progress.say("Nothing is spent while an arm cannot run. Mend it, or leave it out with --arm.")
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
			money.learn(w.earlier.trials)
			paid = append(paid, w)
		}
	}
	if len(paid) == 0 {
		return nil
	}

	spent, _ := money.state()
	return s.approve(paid, spent)
}
