package fleet

import (
	"context"
	"slices"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/review"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// Discover plans for every target, and saves the rollout. A target that cannot be planned is left out of it, with the reason.
func (f Fleet) Discover(ctx context.Context) (*review.Rollout, error) {
	p, err := f.checkInputs()
	if err != nil {
		return nil, err
	}

	r := &review.Rollout{Format: review.RolloutFormat, Pack: p.Name, Version: p.Version, Targets: make([]*review.Part, len(f.Members))}
	f.each(func(i int, m Member, job packctl.Job) {
		report, err := job.Discover(ctx)
		if err != nil {
			r.Targets[i] = &review.Part{Target: m.Name, Error: err.Error()}
		} else {
			r.Targets[i] = report.Part()
		}
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	r.Seal()
	return r, f.Job.Store.SaveRollout(r)
}

// checkInputs finds the mistakes that are not one target's, before any target is asked.
func (f Fleet) checkInputs() (*pack.Pack, error) {
	p, err := f.Job.Packs.Load(f.Job.Pack, pack.Options{Vars: f.Job.Vars})
	if err != nil {
		return nil, err
	}
	decisions, err := f.Job.Decisions(p)
	if err != nil {
		return nil, err
	}

	// A file of decisions may be for a larger fleet than this one.
	names := f.Names()
	for _, d := range decisions {
		if d.Target != "" && !slices.Contains(names, d.Target) && f.Job.DecisionsFile == "" {
			hint := suggest.Clause(d.Target, names)
			return nil, usererror.Errorf("a decision is for the target %q, which is not among these; %s", d.Target, hint)
		}
	}
	return p, nil
}
