package packctl

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/packctl/apply"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/shelf"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/undo"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// A session is a job with its files loaded and a client for its target.
type session struct {
	Job
	client *target.Client
	undo   undo.Folder
	kept   *undo.File   // for a rollback
	loaded *pack.Pack   // as its folder has it
	shelf  *shelf.Shelf // nil until the target is observed
	input  plan.Input   // filled in as the target is observed
}

// open loads a job's files. It sends nothing yet.
func (j Job) open() (*session, error) {
	t, err := target.Load(j.Target)
	if err != nil {
		return nil, err
	}
	t.Network = j.Network

	p, err := j.loadPack(t)
	if err != nil {
		return nil, err
	}
	decisions, err := j.Decisions(p)
	if err != nil {
		return nil, err
	}

	client, err := target.NewClient(t, p.Platform, p.Values)
	if err != nil {
		return nil, err
	}
	client.Hide(p.Secrets...)

	input := plan.Input{
		Pack:      p,
		Identity:  t.Identity(),
		Data:      target.Data{},
		Caps:      map[*platform.Limit]int{},
		Decisions: decisions.For(t.Name),
		Uninstall: j.Uninstall,
	}
	s := &session{Job: j, client: client, input: input, loaded: p, undo: undo.Folder(j.Store.Undo(p.Name, tenancyOf(t, p)))}
	if j.Rollback {
		return s, s.turnBack()
	}
	return s, nil
}

// loadPack loads the pack, and checks that the variables which the job needs have values.
func (j Job) loadPack(t *target.Target) (*pack.Pack, error) {
	p, err := j.Packs.Load(j.Pack, pack.Options{Vars: j.Vars, TargetVars: t.Vars})
	if err != nil {
		return nil, err
	}

	for _, name := range p.Unset {
		// An uninstall and a rollback take nothing from the objects, and need only the variables that stand in requests.
		if (!j.Uninstall && !j.Rollback) || slices.Contains(p.Platform.Vars, name) {
			return nil, pack.MissingVar(name)
		}
	}
	return p, nil
}

// Decisions reads the file and then the flags.
func (j Job) Decisions(p *pack.Pack) (plan.Decisions, error) {
	all, err := j.decisionsInFile(p)
	if err != nil {
		return nil, err
	}

	for _, flag := range j.Decide {
		d, err := plan.ParseDecision(p.Platform, flag)
		if err != nil {
			return nil, err
		}
		all = append(all, d)
	}
	return all, nil
}

// decisionsInFile reads one decision from each line that is not empty or a comment.
func (j Job) decisionsInFile(p *pack.Pack) (all plan.Decisions, err error) {
	if j.DecisionsFile == "" {
		return nil, nil
	}
	text, err := textfile.Read(j.DecisionsFile, textfile.SourceLimit)
	if err != nil {
		return nil, err
	}

	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		d, err := plan.ParseDecision(p.Platform, line)
		if err != nil {
			return nil, usererror.At(j.DecisionsFile, i+1, "%v", err)
		}
		all = append(all, d)
	}
	return all, nil
}

// plan observes the target and plans. A plan that could be carried out is rehearsed.
func (s *session) plan(ctx context.Context) (*plan.Plan, error) {
	if err := s.client.CheckTools(ctx); err != nil {
		return nil, err
	}
	if err := s.observe(ctx); err != nil {
		return nil, err
	}

	p, err := s.planAndAsk(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.checkWayBack(p); err != nil {
		return nil, err
	}
	if len(p.Blocks) == 0 && p.Count(plan.Open) == 0 {
		p.Blocks = apply.Rehearse(p, s.client)
	}
	return p, nil
}

// observe reads the ledgers first. Another run changes its ledger before it writes anything else,
// so if they are the same once the lease is ours, nothing was written while the rest was read.
func (s *session) observe(ctx context.Context) (err error) {
	s.shelf, err = shelf.Read(ctx, s.client)
	if err != nil {
		return err
	}

	snapshot, err := s.client.Observe(ctx, plan.ScopeOf(s.input.Pack, s.shelf.Ledgers[s.input.Pack.Name], s.Uninstall))
	if err != nil {
		return err
	}
	snapshot.Ledgers = maps.Clone(s.shelf.Ledgers)
	s.input.Snapshot = snapshot
	return nil
}

// askForCaps reads the caps of some limits. Those that share a request share its reply.
func (s *session) askForCaps(ctx context.Context, limits []*platform.Limit) error {
	var requests []*platform.Request
	for _, limit := range limits {
		requests = append(requests, limit.Max)
	}

	counts, err := s.client.Counts(ctx, requests)
	for _, limit := range limits {
		allowed, known := counts[limit.Max]
		if !known {
			allowed = plan.NoCap
		}
		s.input.Caps[limit] = allowed
	}
	return err
}

// planAndAsk plans until the plan needs no more answers from the target.
// It asks for data and about deletes only where the plan turns on them.
func (s *session) planAndAsk(ctx context.Context) (*plan.Plan, error) {
	deletesMayBeOff := s.client.Target.ByMCP()
	deletes := func(step *plan.Step) bool { return step.Replace || step.Action == plan.Delete }

	for {
		p, err := plan.Make(s.input)
		if err != nil {
			return nil, err
		}

		switch {
		case len(p.Probes) > 0:
			err = s.client.Probe(ctx, slices.Compact(p.Probes), s.input.Data)
		case len(p.Unasked) > 0:
			err = s.askForCaps(ctx, p.Unasked)
		case deletesMayBeOff && slices.ContainsFunc(p.Steps, deletes):
			s.input.DeletesOff, err = s.client.DeletesOff(ctx)
			deletesMayBeOff = false
		default:
			return p, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s *session) report(p *plan.Plan) *review.Report {
	report := review.New(p, s.client.Target, s.client.Redactor())
	for _, remark := range p.Pack.Platform.Remarks {
		report.Notes = append(report.Notes, remark.Error()+".")
	}
	if held := s.holder(); held != nil {
		report.Notes = append(report.Notes, "Another run is writing, so this plan may not last: "+held.Error()+".")
	}
	return report
}

// holder returns the lease of someone who was writing when the target was observed, or nil.
func (s *session) holder() *shelf.Held { return s.shelf.Holder(s.locks()) }

func (j Job) locks() shelf.Locks { return shelf.Locks(j.Store.Locks()) }

// redact returns an error with the same text, but for the secrets.
func (s *session) redact(err error) error {
	text := s.client.Redactor()(err.Error())
	if _, isRefusal := errors.AsType[cli.Refusal](err); isRefusal {
		return cli.Refusal(text)
	}
	return errors.New(text)
}
