// Package report turns trials into a decision. Errors count in no rate and no
// mean. Ratios are over clean trials alone, and the verdict charges an arm for
// its failures too, so it gains nothing by giving up early or by leaving its surface.
//
// Load reads trials, and Build and Compare compute figures from them. Advice,
// gaps and caveats are figures too: each is a kind with its numbers. Only the
// files named render*.go turn them into sentences, tables and pages, and they
// decide nothing.
package report

import (
	"slices"

	"toolfit/internal/harness"
)

// Format is the version of the report as JSON.
const Format = 1

// baselineArm is the arm with no tools of its own, which is there to fail.
const baselineArm = "baseline"

// A Report is all that is said of one driver's trials. Its lists are never nil, so that JSON has [] for an empty one.
type Report struct {
	Format     int    `json:"format"`
	Experiment string `json:"experiment"`
	Agent      string `json:"agent,omitempty"`
	Model      string `json:"model,omitempty"`
	// Scripted reports have estimated tokens, and say nothing of how a model behaves.
	Scripted  bool `json:"scripted"`
	Estimated bool `json:"estimated"`
	// Unpriced is set if no trial has a price. Tokens then stand in for dollars.
	Unpriced bool `json:"unpriced"`

	Rule         Rule           `json:"rule"`
	Verdict      Advice         `json:"verdict"`
	Weighed      []*Weighed     `json:"weighed"` // the figures that the verdict rests on
	Advice       []Advice       `json:"advice"`  // one for each task
	Cells        []*Cell        `json:"cells"`
	Ratios       []Ratio        `json:"ratios"`
	Overall      []Ratio        `json:"overall"`
	NoRatio      []Gap          `json:"no_ratio"`
	Arms         []*Cell        `json:"arms"` // each over all its tasks
	Causes       []*Causes      `json:"causes"`
	Escapes      []*Escape      `json:"escapes"`
	Endings      []*Ending      `json:"endings"`
	Tools        []*Tool        `json:"tools"`
	FailedChecks []*FailedCheck `json:"failed_checks"`
	Unused       []*Unused      `json:"unused"`
	Errors       []*Fault       `json:"errors"`
	Caveats      []Caveat       `json:"caveats"`

	// These two are left out where a run has no such thing.
	Triggers []*Triggers `json:"triggers,omitempty"`
	Judging  *Judging    `json:"model_judged,omitempty"`

	source *Source
	tasks  []*row
}

// Options say how to report.
type Options struct {
	// Against is the arm that ratios are against, or "" for each task's cheapest clean one.
	Against string
	// Rule overrides what the run was made with.
	Rule harness.Rule
}

func newReport(source *Source, o Options) *Report {
	r := &Report{
		Format:     Format,
		Experiment: source.Experiment,
		Scripted:   source.Scripted,
		Estimated:  source.Scripted,
		Unpriced:   source.unpriced(),
		Agent:      source.Driver.Agent,
		Model:      source.Driver.Model,
		Rule:       newRule(o.Rule.Over(source.Rule)),
		source:     source,
	}
	if m := source.Manifest; m != nil {
		r.Agent = m.Agent.Name + " " + m.Agent.Version
	}

	r.tasks, r.Arms = tabulate(source)
	r.Cells = cellsOf(r.tasks)
	r.Ratios, r.NoRatio = r.taskRatios(o.Against)
	r.Overall = r.overallRatios(o.Against)
	r.Causes = findCauses(r.mainTasks())
	r.Escapes = findEscapes(r.Cells)
	r.Endings = findEndings(r.Arms)
	r.Tools = countTools(r.Arms)
	r.FailedChecks = findFailedChecks(r.Cells)
	r.Unused = findUnused(source)
	r.Triggers = findTriggers(source)
	r.Judging = findJudging(source.Trials)
	r.Errors = listErrors(r.withTriggers(r.Arms))

	// These rest on the figures above.
	r.Advice = r.adviceByTask()
	r.Verdict = r.verdict()
	r.Weighed = r.weighedArms()
	if cold := r.coldVerdict(); cold != nil {
		r.Verdict.Facts = append(r.Verdict.Facts, Fact{Kind: FactOtherwiseCold, Cold: cold})
	}
	r.Caveats = r.findCaveats()
	return r
}

// metrics returns those that the report gives ratios of.
func (r *Report) metrics() []Metric {
	metrics := []Metric{tokens}
	if !r.Unpriced {
		metrics = append(metrics, cost)
	}
	metrics = append(metrics, requests)
	if !r.source.local() {
		metrics = append(metrics, seconds)
	}
	return metrics
}

func (r *Report) armNames() []string {
	var names []string
	for _, arm := range r.Arms {
		names = append(names, arm.Arm)
	}
	return names
}

// mainTasks returns the tasks that overall figures cover: a variant would count its task twice.
func (r *Report) mainTasks() []*row {
	main := where(r.tasks, func(task *row) bool { return !task.isVariant() })
	if len(main) == 0 {
		return r.tasks
	}
	return main
}

// allTrials returns them cell by cell, with those of trigger sets last.
func (r *Report) allTrials() (trials []*harness.Trial) {
	for _, c := range r.withTriggers(r.Cells) {
		trials = append(trials, c.all...)
	}
	return trials
}

// cell returns an arm's trials of a task, or nil.
func (r *Report) cell(task, arm string) *Cell {
	i := slices.IndexFunc(r.tasks, func(t *row) bool { return t.name == task })
	if i < 0 {
		return nil
	}
	return r.tasks[i].cell(arm)
}

// where returns a new slice of the items to keep.
func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// count returns how many items match.
func count[T any](items []T, matches func(T) bool) int {
	n := 0
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
