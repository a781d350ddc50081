package preflight

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/harness"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/surface"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

// maxToolError is how much of a failed call's result a finding repeats.
const maxToolError = 300

// NoteUnsolved adds the arms for which a task has no solution.
func (c *Checkup) NoteUnsolved(task string, arms []string) {
	text := "there is no solution for " + phrase.Series(arms) + ", so nothing proves that it can be done there"
	c.add(Finding{Level: Warning, Task: task, Text: text})
}

// Warn adds something that concerns the whole experiment.
func (c *Checkup) Warn(text string) { c.add(Finding{Level: Warning, Text: text}) }

// Rehearse runs scripted trials, so many at a time. One with a solution must be clean, and one without must fail.
func (c *Checkup) Rehearse(ctx context.Context, executor harness.Executor, e *experiment.Experiment, specs []harness.Spec, jobs int) error {
	results := make([]harness.Result, len(specs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	for i, spec := range specs {
		group.Go(func() (err error) {
			results[i], err = executor.Run(ctx, spec)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	for i, spec := range specs {
		// What holds for several cases of one set is said once.
		finding := review(spec, results[i])
		if set := e.Task(spec.Key.Task).Set; set != "" && finding.Level != Fault {
			finding.Task = set
		}
		if !slices.Contains(c.Findings, finding) {
			c.add(finding)
		}
	}
	return nil
}

func review(spec harness.Spec, result harness.Result) Finding {
	r := result.Record
	finding := Finding{Level: Fault, Arm: spec.Key.Arm, Task: spec.Key.Task}
	refused := slices.IndexFunc(r.Violations, func(v surface.Violation) bool { return v.Rule == surface.RuleRefusedWrite })

	switch {
	case r.Error != "":
		finding.Text = r.Error
	case spec.Solution == "":
		return reviewIdle(spec.Key.Task, r)
	case r.Clean() && r.NotJudged > 0:
		finding.Level = Warning
		finding.Text = "the solution is clean but for what a judge must grade; pass --judge MODEL to ask one"
	case r.Clean():
		finding.Level = OK
		finding.Text = "the solution is clean"
	case r.NoRoute != "":
		finding.Level = Warning
		finding.Text = "no route: " + r.NoRoute
	case refused >= 0:
		finding.Text = "the world refused " + r.Violations[refused].Text +
			" to the agent's credential; give this task one with the scope to write"
	case result.LastToolError != "":
		finding.Text = fmt.Sprintf("the solution %s. The last call to fail was %s",
			r.Outcome(), display.Clip(display.Squeeze(result.LastToolError), maxToolError))
	default:
		finding.Text = "the solution " + r.Outcome()
	}
	return finding
}

// reviewIdle is for a trial in which the model did nothing. It says something of the task, and not of the arm.
func reviewIdle(task string, r *record.Trial) Finding {
	if r.Passed && r.NotJudged > 0 {
		const text = "only a judge can fail a trial that does nothing; pass --judge MODEL to prove that it does"
		return Finding{Level: Warning, Task: task, Text: text}
	}
	if r.Passed {
		return Finding{Level: Fault, Task: task, Text: "doing nothing passes, so the check proves nothing; make it test what the prompt asks for"}
	}
	return Finding{Level: OK, Task: task, Text: "doing nothing fails"}
}
