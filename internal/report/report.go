// Package report turns trials into a decision. Errors count in no rate and no
// mean, and costs are compared over clean trials alone, so an arm gains nothing
// by giving up early or by leaving its surface.
//
// Load reads trials, and Build and Compare compute figures from them. Advice,
// gaps and caveats are figures too: each is a kind with its numbers. Only the
// files named render*.go turn them into sentences, tables and pages, and they
// decide nothing.
package report

import (
	"slices"

	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// Format is the version of the report as JSON.
const Format = 1

// baselineArm is the arm with no tools of its own, which is there to fail.
const baselineArm = "baseline"

// A Report is all that is said of a run. Its lists are never nil, so that JSON has [] for an empty one.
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

	Verdict Advice    `json:"verdict"`
	Advice  []Advice  `json:"advice"` // one for each task
	Cells   []*Cell   `json:"cells"`
	Ratios  []Ratio   `json:"ratios"`
	Overall []Ratio   `json:"overall"`
	NoRatio []Gap     `json:"no_ratio"`
	Arms    []*Cell   `json:"arms"` // each over all its tasks
	Causes  []*Causes `json:"causes"`
	Escapes []*Escape `json:"escapes"`
	Endings []*Ending `json:"endings"`
	Tools   []*Tool   `json:"tools"`
	Errors  []*Fault  `json:"errors"`
	Caveats []Caveat  `json:"caveats"`

	// These two are left out where a run has no such thing.
	Triggers []*Triggers `json:"triggers,omitempty"`
	Judging  *Judging    `json:"model_judged,omitempty"`

	source *Source
	tasks  []*row
}

// Build computes a report. Ratios are against the arm named, or else against
// each task's cheapest clean one.
func Build(source *Source, against string) (*Report, error) {
	r := &Report{
		Format:     Format,
		Experiment: source.Experiment,
		Scripted:   source.Scripted,
		Estimated:  source.Scripted,
		Unpriced:   source.unpriced(),
		source:     source,
	}
	if m := source.Manifest; m != nil {
		r.Agent = m.Agent.Name + " " + m.Agent.Version
		r.Model = m.Model
	}

	r.tasks, r.Arms = tabulate(source)
	r.Cells = cellsOf(r.tasks)
	arms := r.armNames()
	if against != "" && !slices.Contains(arms, against) {
		return nil, usererror.Errorf("--against: no trial is of the arm %q; %s", against, suggest.Clause(against, arms))
	}

	r.Ratios, r.NoRatio = r.taskRatios(against)
	r.Overall = r.overallRatios(against)
	r.Causes = findCauses(r.mainTasks())
	r.Escapes = findEscapes(r.Cells)
	r.Endings = findEndings(r.Arms)
	r.Tools = countTools(r.Arms)
	r.Triggers = findTriggers(source)
	r.Judging = findJudging(source.Trials)
	r.Errors = listErrors(r.withTriggers(r.Arms))

	// These rest on the figures above.
	r.Advice = r.adviceByTask()
	r.Verdict = r.verdict()
	if cold := r.coldVerdict(); cold != nil {
		r.Verdict.Facts = append(r.Verdict.Facts, Fact{Kind: FactOtherwiseCold, Cold: cold})
	}
	r.Caveats = r.findCaveats()
	return r, nil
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
