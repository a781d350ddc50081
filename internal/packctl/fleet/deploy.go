package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/review"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// DefaultWave is how many targets are written at a time.
const DefaultWave = 5

// Options say how a rollout is carried out.
type Options struct {
	AllowProduction bool
	AllowDowngrade  bool
	Canary          string // the target that goes first; by default one that is not production
	Wave            int

	// Progress is called whenever a target has ended. It may be nil.
	Progress func(done, total int, part *review.Part)
}

// Deploy carries out the rollout with this hash, or what is left of it. It stops after the first wave in which a target fails.
// Once a wave has begun it returns the rollout, with a cli.Refusal if a target has refused and nothing was written.
func (f Fleet) Deploy(ctx context.Context, hash string, o Options) (*review.Rollout, error) {
	if names := f.Names(); o.Canary != "" && !slices.Contains(names, o.Canary) {
		return nil, usererror.Errorf("--canary %s is not among the targets; %s", o.Canary, suggest.Clause(o.Canary, names))
	}
	rollout, err := f.reviewed(ctx, strings.ToLower(strings.TrimSpace(hash)))
	if err != nil {
		return nil, err
	}
	if err := checkAllowed(rollout, o); err != nil {
		return nil, err
	}

	r := &run{Fleet: f, Options: o, rollout: rollout}
	return rollout, r.carryOut(ctx)
}

// reviewed returns the rollout with this hash. One that was planned on another machine is planned again.
func (f Fleet) reviewed(ctx context.Context, hash string) (r *review.Rollout, err error) {
	const advice = "Run discover again, and review the new plan."

	p, err := f.checkInputs()
	if err != nil {
		return nil, err
	}
	if !review.Hash.MatchString(hash) {
		return nil, packctl.Refuse("%.40q is not a plan's hash. %s", hash, advice)
	}

	r, err = f.Job.Store.LoadRollout(hash)
	if r == nil && err == nil {
		r, err = f.Discover(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case r.Plan != hash:
		return nil, packctl.Refuse("%s is not the plan for this pack and these targets as they are now. %s", hash, advice)
	case r.Pack != p.Name || r.Version != p.Version:
		return nil, packctl.Refuse("plan %s is for %s %s. %s", hash, r.Pack, r.Version, advice)
	case !slices.Equal(review.Names(r.Targets), f.Names()):
		return nil, packctl.Refuse("plan %s is for other targets than these. %s", hash, advice)
	}
	return r, nil
}

// checkAllowed refuses, before the first write, whatever is known to stop a later wave.
func checkAllowed(r *review.Rollout, o Options) error {
	rules := []struct {
		breaks  func(*review.Part) bool
		message string
	}{
		{func(p *review.Part) bool { return len(p.Blocks) > 0 }, "the plan cannot be carried out on %s."},
		{func(p *review.Part) bool { return p.Decisions > 0 }, "decisions are open on %s. Plan again with the choices, which gives a new hash."},
		{func(p *review.Part) bool { return p.IsPending() && p.Downgrade && !o.AllowDowngrade },
			"the plan is a downgrade on %s, and packctl was not started with --allow-downgrade."},
		{func(p *review.Part) bool { return p.IsPending() && p.Production && !o.AllowProduction },
			"the plan writes to production on %s, and packctl was not started with --allow-production."},
	}

	for _, rule := range rules {
		if parts := r.With(rule.breaks); len(parts) > 0 {
			return packctl.Refuse(rule.message, phrase.ShortSeries(review.Names(parts), maxNamed))
		}
	}
	return nil
}

// maxNamed is how many targets a line names. The others are only counted.
const maxNamed = 8

// waves orders the pending targets: those that were begun, then by name, with production last.
// Until one target is done, or the one that is named, the first wave is a single canary.
func waves(r *review.Rollout, canary string, size int) (all [][]*review.Part) {
	rank := func(p *review.Part) int {
		switch {
		case p.Target == canary:
			return 0
		case p.Stage == review.Started:
			return 1
		case !p.Production:
			return 2
		}
		return 3
	}
	pending := r.With((*review.Part).IsPending)
	slices.SortStableFunc(pending, func(a, b *review.Part) int { return cmp.Compare(rank(a), rank(b)) })

	proven := len(r.With(func(p *review.Part) bool { return p.Stage == review.Finished })) > 0
	if len(pending) > 0 && (!proven || pending[0].Target == canary) {
		all = append(all, pending[:1])
		pending = pending[1:]
	}
	return slices.AppendSeq(all, slices.Chunk(pending, cmp.Or(size, DefaultWave)))
}

// A run is one try at a rollout.
type run struct {
	Fleet
	Options

	mu      sync.Mutex // guards all below
	rollout *review.Rollout
	done    int
	total   int
	refused bool
	saveErr error
}

func (r *run) carryOut(ctx context.Context) error {
	r.rollout.Ran = true
	for _, part := range r.rollout.With((*review.Part).IsPending) {
		part.Error = ""
		r.total++
	}

	for _, wave := range waves(r.rollout, r.Canary, r.Wave) {
		var group sync.WaitGroup
		for _, part := range wave {
			group.Go(func() { r.deploy(ctx, part) })
		}
		group.Wait()

		if slices.ContainsFunc(wave, (*review.Part).IsPending) || r.saveErr != nil || ctx.Err() != nil {
			break
		}
	}

	if r.refused && len(r.rollout.With(func(p *review.Part) bool { return p.Wrote })) == 0 {
		return packctl.Refuse("the first wave is not as it was reviewed.")
	}
	return r.saveErr
}

// deploy checks one target against its reviewed plan, and writes it.
func (r *run) deploy(ctx context.Context, part *review.Part) {
	job := r.jobFor(r.Members[slices.Index(r.rollout.Targets, part)])
	before := part.Stage

	report, err := job.ApplyIf(ctx, r.AllowProduction, func(now *review.Report) error {
		if err := approve(job, part, now); err != nil {
			return err
		}
		return r.note(func() { part.Stage = review.Started })
	})

	_ = r.note(func() {
		part.Wrote = report != nil
		switch {
		case report == nil:
			_, refused := errors.AsType[cli.Refusal](err)
			r.refused = r.refused || refused
			part.Stage = before
			part.Error = err.Error()
		case report.Succeeded():
			part.Stage = review.Finished
		default:
			part.Error = report.Trouble()
		}

		r.done++
		if r.Progress != nil {
			r.Progress(r.done, r.total, part)
		}
	})
}

// approve takes the reviewed plan or, on a target that this rollout has begun, what remains of it.
func approve(job packctl.Job, part *review.Part, now *review.Report) error {
	if part.Stage == review.Started {
		reviewed, err := job.Store.Load(part.Plan)
		if err == nil && review.Remains(reviewed, now) {
			return nil
		}
	}
	return job.CheckHash(now, part.Plan)
}

// note makes a change to the rollout, and saves it.
func (r *run) note(change func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()

	change()
	err := r.Job.Store.SaveRollout(r.rollout)
	r.saveErr = cmp.Or(r.saveErr, err)
	return err
}
