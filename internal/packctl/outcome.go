package packctl

import (
	"context"
	"fmt"

	"toolfit/internal/packctl/apply"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/review"
)

// carryOut writes a plan, reads it back, and notes in its report what became of each step.
func (s *session) carryOut(ctx context.Context, p *plan.Plan, journal *apply.Journal, report *review.Report) error {
	result, err := apply.Run(ctx, p, s.client, journal, s.Progress)
	report.Run.Requests = result.Requests
	for i, step := range p.Steps {
		report.Items[i].Outcome = outcome(step, result)
	}
	if err != nil || result.Requests == 0 {
		return err
	}

	if err := s.readBack(ctx, p, report); err != nil {
		return fmt.Errorf("all was written, but it could not be read back: %w", err)
	}
	return nil
}

func outcome(step *plan.Step, result apply.Result) review.Outcome {
	switch {
	case result.Done[step]:
		return review.Done
	case result.Failed[step]:
		return review.Failed
	case step.Action.Writes():
		return review.NotSent
	}
	return review.NoOutcome
}

// readBack plans once more. Whatever was written and would now be written again did not arrive as it was sent.
func (s *session) readBack(ctx context.Context, p *plan.Plan, report *review.Report) error {
	if err := s.observe(ctx); err != nil {
		return err
	}
	after, err := plan.Make(s.input)
	if err != nil {
		return err
	}

	stamped := map[string]bool{}
	for _, step := range after.Steps {
		if step.Stamp != nil {
			stamped[step.Have.Name().String()] = true
		}
	}

	redact := s.client.Redactor()
	for i, step := range p.Steps {
		item := report.Items[i]
		if item.Outcome != review.Done && step.Action != plan.Unchanged {
			continue
		}

		if step.Want != nil {
			checkWritten(item, after.Step(step.Name()), redact)
		} else if stamped[step.Have.Name().String()] {
			item.Outcome = review.Differs
			item.Why = "it is still there, with the stamp"
		}
	}
	return nil
}

// checkWritten marks the item of one of the pack's objects if its step in a new plan has something left to do.
func checkWritten(item *review.Item, now *plan.Step, redact func(string) string) {
	switch {
	case now.Have == nil:
		item.Why = "the target does not list it"
		item.Fields = nil
	case len(now.Changes) > 0:
		item.Fields = review.Differences(now, redact)
	case now.Action != plan.Unchanged && !now.OwnedByParent():
		item.Why = "the target did not keep its stamp"
		item.Fields = nil
	default:
		return
	}
	item.Outcome = review.Differs
}
