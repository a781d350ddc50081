package packctl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/packctl/apply"
	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/shelf"
	"toolfit/internal/packctl/value"
)

// carryOut writes a plan, and notes in its report what became of each step. It returns an error only if nothing was written.
func (s *session) carryOut(ctx context.Context, p *plan.Plan, report *review.Report) error {
	journal, err := apply.OpenJournal(report.Run.Journal, p.Hash)
	if err != nil {
		return fmt.Errorf("nothing was written, since there is no place for the journal; "+
			"PACKCTL_STATE names another folder: %w", err)
	}
	defer journal.Close()

	means := apply.Means{Client: s.client, Shelf: s.shelf, Locks: s.locks(), Journal: journal, Progress: s.Progress}
	means.Before = s.keepForRollback(p)
	result, err := apply.Run(ctx, p, means)
	if _, held := errors.AsType[*shelf.Held](err); held || errors.Is(err, shelf.ErrOvertaken) {
		return refuseForLease(err)
	}

	report.Run.Requests = result.Requests
	for i, step := range p.Steps {
		report.Items[i].Outcome = outcome(step, result)
	}
	if result.Requests > 0 {
		err = errors.Join(err, s.noteEnd(p, err == nil))
	}
	if err == nil && result.After != nil {
		err = s.judge(p, result, report)
	}
	if err != nil {
		report.Run.Error = s.redact(err).Error()
	}
	return nil
}

func outcome(step *plan.Step, result apply.Result) review.Outcome {
	switch {
	case result.Done[step]:
		return review.Done
	case result.Failed[step]:
		return review.Failed
	case step.Writes():
		return review.NotSent
	}
	return review.NoOutcome
}

// A readBack holds the plan that was carried out against a new one.
type readBack struct {
	before, after *plan.Plan
	redact        func(string) string

	stillOurs  map[platform.Name]bool // by their ids on the target
	isExpected map[platform.Name]bool // the objects that were there before, or that a step of the new plan has
}

// judge plans once more. Whatever was written and would now be written again did not arrive as it was sent.
func (s *session) judge(p *plan.Plan, result apply.Result, report *review.Report) error {
	s.input.Snapshot = result.After
	s.input.Snapshot.Ledgers = s.shelf.Ledgers
	after, err := plan.Make(s.input)
	if err != nil {
		return fmt.Errorf("all was written, but it could not be read back: %w", err)
	}

	r := newReadBack(p, after, s.client.Redactor())
	for i, step := range p.Steps {
		if item := report.Items[i]; item.Outcome == review.Done || step.Action == plan.Unchanged {
			r.check(item, step)
		}
	}
	return nil
}

func newReadBack(before, after *plan.Plan, redact func(string) string) *readBack {
	r := &readBack{
		before:     before,
		after:      after,
		redact:     redact,
		stillOurs:  map[platform.Name]bool{},
		isExpected: map[platform.Name]bool{},
	}

	for _, objects := range before.Snapshot.Objects {
		for _, o := range objects {
			r.isExpected[o.Name()] = true
		}
	}
	for _, step := range after.Steps {
		if step.Stamp != nil {
			r.stillOurs[step.Have.Name()] = true
			r.isExpected[step.Have.Name()] = true
		}
	}
	return r
}

// check marks a step's item if the target is not as the step should have left it.
func (r *readBack) check(item *review.Item, step *plan.Step) {
	why, changes := r.mismatch(step)
	if why != "" || len(changes) > 0 {
		item.Outcome = review.Differs
		item.Why = why
		item.Fields = review.Differences(changes, r.redact)
	}
}

func (r *readBack) mismatch(step *plan.Step) (why string, changes []plan.Change) {
	if step.Want == nil {
		return r.leftOver(step), nil
	}

	now := r.after.Step(step.Name())
	if ids := r.duplicates(step, now); len(ids) > 1 {
		return "the target has it more than once, with the ids " + strings.Join(ids, ", "), nil
	}
	if now.Have == nil {
		return "the target does not list it", nil
	}

	changes = slices.DeleteFunc(slices.Clone(now.Changes), func(c plan.Change) bool {
		customers := c.Unset && c.Side == merge.OnTarget
		return customers || step.Held.Overlap(c.Path)
	})
	disowned := step.Earlier != nil && step.Earlier.Record == nil
	changes = append(changes, notReset(step, now)...)
	if len(changes) == 0 && now.Stamp == nil && step.Kind.Stamp.Parent == "" && !disowned {
		why = "the target did not keep its stamp"
	}
	return why, changes
}

// leftOver says what is still there of an object that was to be deleted or released.
func (r *readBack) leftOver(step *plan.Step) string {
	if step.Action == plan.Delete && r.after.Has(step.Have) {
		return "it is still there"
	}
	if r.stillOurs[step.Have.Name()] {
		return "it is still there, with the stamp"
	}
	return ""
}

// duplicates returns the ids of a new object and of all like it that nobody expected. Only ids from the server allow for those.
func (r *readBack) duplicates(step, now *plan.Step) (ids []string) {
	if step.Action != plan.Create || step.Kind.IDs != platform.ByServer {
		return nil
	}

	for _, o := range r.after.MatchesOf(now) {
		if o == now.Have || !r.isExpected[o.Name()] {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

// notReset returns the fields that were to go back to their defaults, and still have the old value.
func notReset(step, now *plan.Step) (changes []plan.Change) {
	for _, c := range step.Changes {
		written := c.Unset && !c.Held && !c.Unknown && !step.Kind.IsDefault(c.Path, c.From)
		if written && step.Action == plan.Update && value.Alike(c.Path.Get(now.Have.Normal), c.From) {
			changes = append(changes, c)
		}
	}
	return changes
}
