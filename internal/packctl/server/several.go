package server

import (
	"context"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/fleet"
	"toolfit/internal/packctl/review"
)

// allTargets stands in place of a target's name.
const allTargets = "*"

func (s *server) targetNames() []string { return fleet.Fleet{Members: s.targets}.Names() }

// named returns the targets that a tool's argument stands for.
func (s *server) named(name string, tool jobTool) (members []fleet.Member) {
	for _, m := range s.targets {
		if m.Name == name || (name == allTargets && tool.takesAll()) {
			members = append(members, m)
		}
	}
	return members
}

func (s *server) runOnSeveral(ctx context.Context, tool jobTool, job packctl.Job, members []fleet.Member, hash string) (string, bool, error) {
	f := fleet.New(job, members)
	if tool == status {
		found, err := f.Status(ctx, "")
		if err != nil {
			return "", false, err
		}
		return found.Brief(), false, nil
	}

	var rollout *review.Rollout
	var err error
	if tool == discover {
		rollout, err = f.Discover(ctx)
	} else {
		rollout, err = s.deployToSeveral(ctx, f, hash, job.Progress)
	}
	if rollout == nil || (err != nil && !rollout.Ran) {
		return "", false, err
	}

	s.plans.Store(rollout.Plan, true)
	return rollout.Summary(nextStepOfRollout(rollout)), rollout.Ran && !rollout.Succeeded(), nil
}

func (s *server) deployToSeveral(ctx context.Context, f fleet.Fleet, hash string, notify func(int, int, string)) (*review.Rollout, error) {
	o := fleet.Options{AllowProduction: s.AllowProduction, AllowDowngrade: s.AllowDowngrade}
	if notify != nil {
		o.Progress = func(done, total int, part *review.Part) { notify(done, total, part.Target) }
	}

	s.writing.Lock()
	defer s.writing.Unlock()
	return f.Deploy(ctx, hash, o)
}

func nextStepOfRollout(r *review.Rollout) string {
	switch {
	case r.Ran && len(r.With((*review.Part).IsPending)) > 0:
		return "Once the cause is mended, the same call carries on. If a target has changed, plan again."
	case r.Total().Decisions > 0:
		return "Plan again with the person's choices in decide. The tool show has each target's details."
	}
	return ""
}
