package packctl

import (
	"context"
	"slices"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/target"
	"toolfit/internal/support/cli"
)

// tenancyOf returns what tells one tenancy from another, by whatever transport it is reached.
func tenancyOf(t *target.Target, p *pack.Pack) any {
	where := []any{t.URL}
	if t.URL == "" {
		where = []any{t.Identity()}
	}
	for _, name := range p.Platform.Vars {
		where = append(where, p.Values[name])
	}
	return where
}

// turnBack has the session plan the way back from the last deploy.
func (s *session) turnBack() (err error) {
	s.kept, err = s.undo.Load()
	if err != nil {
		return err
	}
	if s.kept == nil {
		return cli.Refusal("there is no deploy of " + s.loaded.Name + " to " + s.client.Target.Name + " to roll back. " +
			"Only the last one is kept, in PACKCTL_STATE on the machine that ran it; to go further back, deploy the earlier version.")
	}

	s.input.Pack, s.input.Back = s.undo.WayBack(s.kept, s.loaded)
	return nil
}

// checkWayBack refuses a rollback if the deploy that it would undo is no longer the last.
func (s *session) checkWayBack(p *plan.Plan) error {
	if s.kept == nil || s.holder() != nil || s.kept.Fits(p.Installed(), p.Snapshot.Ledgers[p.Pack.Name]) {
		return nil
	}
	return cli.Refusal("the pack has been deployed or uninstalled from elsewhere since the last deploy from here, " +
		"so that one cannot be rolled back. Roll back from the other machine, or deploy the earlier version.")
}

// keepForRollback returns what a run must do before it writes.
func (s *session) keepForRollback(p *plan.Plan) func(context.Context) error {
	return func(ctx context.Context) error {
		if s.Uninstall || s.Rollback || !isWorthKeeping(p) {
			return s.undo.Ended(false, 0) // the ledger's serial is about to move on
		}
		return s.undo.Keep(ctx, p, s.client)
	}
}

// isWorthKeeping is false for a deploy that only tidies the ledger, which must not take the place of the last real one.
func isWorthKeeping(p *plan.Plan) bool {
	found, _ := p.Installation()
	return slices.ContainsFunc(p.Steps, (*plan.Step).Writes) || (found.Version != p.Pack.Version && !found.Unfinished)
}

// noteEnd brings what is kept for a rollback up to date with a run that has written.
func (s *session) noteEnd(p *plan.Plan, succeeded bool) error {
	if succeeded && (s.Uninstall || s.Rollback) {
		return s.undo.Remove()
	}

	serial := 0
	if ledger := s.shelf.Ledgers[p.Pack.Name]; ledger != nil && succeeded {
		serial = ledger.Serial
	}
	return s.undo.Ended(succeeded, serial)
}
