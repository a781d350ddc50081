package report

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/report/stats"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/plainjson"
)

// factor writes a ratio's value with enough digits to tell it from 0.
func factor(value float64) string {
	switch {
	case value >= 100:
		return phrase.Number(value)
	case value >= 10:
		return fmt.Sprintf("%.1f", value)
	case value < 0.1:
		return fmt.Sprintf("%.2g", value)
	}
	return fmt.Sprintf("%.2f", value)
}

// A figure is a ratio as text, in two parts that a page sets differently.
type figure struct {
	Value    string // like "1.52x"
	Interval string // like "1.31-1.77", or ""
}

func (f figure) String() string {
	if f.Interval == "" {
		return f.Value
	}
	return f.Value + " (" + f.Interval + ")"
}

func (r Ratio) figure() figure {
	f := figure{Value: factor(r.Value) + "x"}
	if r.Low != nil {
		f.Interval = factor(*r.Low) + "-" + factor(*r.High)
	}
	return f
}

// String is the ratio with its interval.
func (r Ratio) String() string { return r.figure().String() }

// figure is one of the group's ratios for a table, where a ~ marks one that is undecided.
func (g ratioGroup) figure(m Metric) figure {
	ratio, ok := g.find(m)
	if !ok {
		return figure{Value: noFigure}
	}

	f := ratio.figure()
	if ratio.Undecided {
		f.Value = "~" + f.Value
	}
	return f
}

func (g ratioGroup) figures(metrics []Metric) []figure {
	var figures []figure
	for _, m := range metrics {
		figures = append(figures, g.figure(m))
	}
	return figures
}

func (g ratioGroup) isOverall() bool { return g[0].Task == "" }

// title names the tasks that the group covers.
func (g ratioGroup) title() string {
	if g.isOverall() {
		return "overall (" + phrase.Count(g[0].Tasks, "task") + ")"
	}
	return g[0].Task
}

func (g ratioGroup) sharesTitle(other ratioGroup) bool {
	return g[0].Task == other[0].Task && g[0].Tasks == other[0].Tasks
}

// arms names the two arms, like "mcp / cli".
func (g ratioGroup) arms() string { return g[0].Arm + " / " + g[0].Against }

// ratioGroups ends with the overall ratios, unless they repeat a lone task's.
func (r *Report) ratioGroups() []ratioGroup {
	if len(r.mainTasks()) < 2 {
		return groupRatios(r.Ratios)
	}
	return slices.Concat(groupRatios(r.Ratios), groupRatios(r.Overall))
}

// ratioHeads names the columns of a table of ratios.
func (r *Report) ratioHeads() []string {
	var heads []string
	for _, m := range r.metrics() {
		heads = append(heads, m.word())
	}
	return heads
}

func (r *Report) writeRatios(w document.Writer) {
	if r.Scripted {
		w.Heading("Ratios over clean trials (scripted, estimated)")
	} else {
		w.Heading("Ratios over clean trials, with 95% intervals")
	}

	groups := r.ratioGroups()
	if len(groups) > 0 {
		w.Table(r.ratioTable(groups))
	}
	if undecided := describeUndecided(groups); len(undecided) > 0 {
		w.Paragraph("A ~ marks a difference that is undecided.")
		w.List(shorten(undecided))
	}

	if len(r.NoRatio) > 0 {
		w.List(shorten(r.describeGaps()))
	} else if len(groups) == 0 {
		w.Paragraph("No ratio: that takes two arms with clean trials of one task.")
	}
}

func (r *Report) ratioTable(groups []ratioGroup) document.Table {
	t := document.Table{Head: append([]string{""}, r.ratioHeads()...)}
	for i, group := range groups {
		if i == 0 || !group.sharesTitle(groups[i-1]) {
			t.Add(group.title())
		}

		figures := texts(group.figures(r.metrics()))
		t.Add(append([]string{group.arms()}, figures...)...)
	}
	return t
}

// describeUndecided says what would settle each group's undecided ratios.
func describeUndecided(groups []ratioGroup) []string {
	var lines []string
	for _, group := range groups {
		var needs []string
		for _, ratio := range group {
			switch {
			case !ratio.Undecided:
			case ratio.MoreTrials == 0:
				needs = append(needs, fmt.Sprintf("over %d for %s", stats.MaxMore, ratio.Metric.word()))
			default:
				needs = append(needs, fmt.Sprintf("about %d for %s", ratio.MoreTrials, ratio.Metric.word()))
			}
		}

		if len(needs) > 0 {
			lines = append(lines, fmt.Sprintf("More trials an arm to settle %s on %s: %s.",
				group.arms(), group.title(), strings.Join(needs, ", ")))
		}
	}
	return lines
}

// describeGaps says where there is no ratio, once for each arm and reason.
func (r *Report) describeGaps() []string {
	type armReason struct {
		arm    string
		reason GapReason
	}

	var keys []armReason
	tasksOf := map[armReason][]string{}
	for _, gap := range r.NoRatio {
		key := armReason{arm: gap.Arm, reason: gap.Reason}
		if tasksOf[key] == nil {
			keys = append(keys, key)
		}
		tasksOf[key] = append(tasksOf[key], gap.Task)
	}

	var lines []string
	for _, key := range keys {
		tasks := firstFew(tasksOf[key])
		if len(r.tasks) > 1 && len(tasksOf[key]) == len(r.tasks) {
			tasks = "any task"
		}
		lines = append(lines, fmt.Sprintf("No ratio for %s on %s: %s.", key.arm, tasks, key.reason))
	}
	return lines
}

// MarshalJSON writes the reason as its text.
func (g GapReason) MarshalJSON() ([]byte, error) { return plainjson.Compact(g.String()), nil }

func (g GapReason) String() string {
	switch g.Kind {
	case GapOnlyErrors:
		return "no clean trial (" + phrase.Count(g.Errors, "error") + ")"
	case GapNoRoute:
		return "no clean trial (no route)"
	case GapNonePassed:
		return "no clean trial (0 passed)"
	case GapNoneClean:
		return fmt.Sprintf("no clean trial (%d passed, %d valid)", g.Passed, g.Valid)
	case GapAgainstNotRun:
		return g.Against + " did not run this task"
	case GapAgainstNotClean:
		return g.Against + " has no clean trial"
	}
	return ""
}
