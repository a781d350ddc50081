// Package packctl joins the steps of an install:
//
//	pack + platform → observe the target → plan → report
//	with a plan's hash: observe and plan again → refuse unless it is the same → write → read back
//
// The command line and the MCP server are both thin shells around a Job.
package packctl

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"toolfit/internal/packctl/apply"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/review"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

// A Job is one pack on one target.
type Job struct {
	Pack          string // a folder
	Target        string // a file
	Vars          map[string]string
	Decide        []string // decisions as a person types them, which come after those in the file
	DecisionsFile string
	Uninstall     bool
	Rollback      bool // of the last deploy from this machine
	Store         review.Store
	Progress      apply.Progress
	Packs         *Packs            // may be nil
	Network       http.RoundTripper // nil for the machine's
}

// Discover plans, saves the report, and writes nothing to the target.
func (j Job) Discover(ctx context.Context) (*review.Report, error) {
	s, err := j.open()
	if err != nil {
		return nil, err
	}
	defer s.client.Close()

	p, err := s.plan(ctx)
	if err != nil {
		return nil, s.redact(err)
	}
	s.rememberPlatform()

	report := s.report(p)
	return report, j.Store.Save(report)
}

// Apply carries out the plan with this hash, or returns a cli.Refusal. Once it
// has begun to write, it returns a report, which says whether all went well.
func (j Job) Apply(ctx context.Context, hash string, allowProduction bool) (*review.Report, error) {
	hash = strings.ToLower(strings.TrimSpace(hash))
	return j.ApplyIf(ctx, allowProduction, func(now *review.Report) error { return j.CheckHash(now, hash) })
}

// ApplyIf is Apply for whatever plan is made now, unless approve returns an error.
func (j Job) ApplyIf(ctx context.Context, allowProduction bool, approve func(now *review.Report) error) (*review.Report, error) {
	s, err := j.open()
	if err != nil {
		return nil, err
	}
	defer s.client.Close()

	if t := s.client.Target; t.IsProduction() && !allowProduction {
		return nil, Refuse("%s is production, and packctl was not started with --allow-production. "+
			`A target is production unless its file says "production: false".`, t.Name)
	}

	journal := j.Store.Journal(s.input.Pack.Name, s.input.Identity)
	if err := apply.AwaitEarlierRun(ctx, journal, s.client.Target.Times.Settle); err != nil {
		return nil, err
	}

	p, err := s.plan(ctx)
	if err != nil {
		return nil, s.redact(err)
	}
	if held := s.holder(); held != nil {
		return nil, refuseForLease(held)
	}
	report := s.report(p)
	if err := approve(report); err != nil {
		return nil, err
	}
	if err := checkComplete(report); err != nil {
		return nil, err
	}

	report.Run = &review.Run{Journal: journal}
	if err := s.carryOut(ctx, p, report); err != nil {
		return nil, err
	}
	return report, j.Store.Save(report)
}

func refuseForLease(err error) error { return Refuse("%s.", display.Line(err.Error())) }

// CheckHash refuses a plan unless it has the approved hash.
func (j Job) CheckHash(now *review.Report, hash string) error {
	if hash != now.Plan {
		return j.refuseOtherPlan(now, hash)
	}
	return nil
}

// checkComplete refuses a plan with blocks or open questions.
func checkComplete(now *review.Report) error {
	if len(now.Blocks) > 0 {
		return Refuse("%s", strings.Join(now.Blocks, " "))
	}
	if open := now.Count(plan.Open); open > 0 {
		return Refuse("plan %s has %s open. Plan again with the choices, which gives a new hash.",
			now.Plan, phrase.Count(open, "decision"))
	}
	return nil
}

// refuseOtherPlan says what has changed since the plan with this hash, if its report is still here.
func (j Job) refuseOtherPlan(now *review.Report, hash string) error {
	const maxNamed = 8 // of the things that changed; the others are only counted

	advice := "Run discover again, and review the new plan."
	if j.Uninstall {
		advice = "Run uninstall without a plan, and review the new one."
	}
	if j.Rollback {
		advice = "Run rollback without a plan, and review the new one."
	}

	reviewed, err := j.Store.Load(hash)
	if err != nil || hash == "" { // without a hash, Load gives the latest report
		return Refuse("%.40q is not the plan for this pack and target as they are now, "+
			"and there is no report of it here to say what changed. %s", hash, advice)
	}

	changed := review.Changed(reviewed, now)
	if len(changed) == 0 { // the same basis led to other actions
		changed = []string{"packctl itself"}
	}
	return Refuse("since plan %s was made, this changed: %s. %s", hash, phrase.ShortSeries(changed, maxNamed), advice)
}

// Refuse returns the error that nothing was written, and why.
func Refuse(format string, args ...any) error {
	const maxLength = 1500 // characters, since a model may have to read it

	return cli.Refusal("refused, and nothing was written: " + display.Clip(fmt.Sprintf(format, args...), maxLength))
}
