package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"toolfit/internal/support/display"
	"toolfit/internal/support/document"
	"toolfit/internal/support/page"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/shellword"
)

// maxWarnings keeps the summary to one screen.
const maxWarnings = 4

// pressing are the caveats that can change a reader's decision, the gravest first.
var pressing = []CaveatKind{
	CaveatUnfinished, CaveatArmSkipped, CaveatFlagged, CaveatOnlyFiles, CaveatOverWindow, CaveatOverUsualWindow,
	CaveatHiddenCalls, CaveatNotJudged, CaveatAgent,
	CaveatLowerBound, CaveatUnknownCost, CaveatUnpricedParts, CaveatNoSandbox, CaveatOnlyBuiltin,
}

// WriteSummary writes what a run ends with: one screen, and the commands that show more.
func (m *Matrix) WriteSummary(out io.Writer, run string) {
	w := document.Text(out)
	if r := m.single(); r != nil {
		w.Heading(r.Experiment + ": " + r.about())
		w.Paragraph(r.summaryVerdict())
	} else {
		m.writeVerdicts(w)
	}

	m.writeBars(w)
	if warnings := m.warnings(); len(warnings) > 0 {
		w.List(warnings)
	}
	m.Gates.write(w)

	commands := [][]string{{"view", run}, {"report", run}}
	if t := m.telling(); t != nil {
		show := []string{"show", run, t.Key.String()}
		if m.single() == nil {
			show = append(show, "--agent", t.Agent, "--model", t.Model)
		}
		commands = append(commands, show)
	}
	w.Paragraph("To see every trial in the browser, the whole report, or one trial:")
	for _, words := range commands {
		fmt.Fprintln(out, "  toolfit "+display.Line(shellword.Join(words...)))
	}
}

func (r *Report) summaryVerdict() string {
	switch {
	case r.OnlyTriggers():
		return r.Headline()
	case r.Scripted:
		return r.Title() + " " + r.Verdict.Evidence() + " This is scripted: the figures are estimates, and say nothing of how a model behaves."
	}
	return r.Verdict.String()
}

// An armCost is a row of the summary's table.
type armCost struct {
	cell            *Cell
	tokens, dollars *float64 // for a result; nil if there is none
}

func (c armCost) in(m Metric) float64 {
	if m == cost {
		return *c.dollars
	}
	return *c.tokens
}

// scaleOf goes by dollars, unless some are unknown.
func scaleOf(costs []armCost) (Metric, page.Scale) {
	costs = where(costs, func(c armCost) bool { return c.tokens != nil })
	drawn := cost
	if slices.ContainsFunc(costs, func(c armCost) bool { return c.dollars == nil }) {
		drawn = tokens
	}

	var values []float64
	for _, c := range costs {
		values = append(values, c.in(drawn))
	}
	return drawn, page.NewScale(values)
}

// armCosts returns those that the verdict rests on. A script has no verdict, and gets the costs behind its overall ratios.
func (r *Report) armCosts() (costs []armCost, basis string) {
	if !r.Scripted && len(r.Weighed) > 0 {
		for _, arm := range r.Weighed {
			costs = append(costs, armCost{cell: arm.cell, tokens: arm.TokensPerResult, dollars: arm.CostPerResult})
		}
		return costs, fmt.Sprintf("for a %s, failed attempts included", r.Rule.result())
	}

	solving := where(r.Arms, func(arm *Cell) bool { return arm.Clean > 0 })
	shared := where(r.mainTasks(), func(task *row) bool {
		return !slices.ContainsFunc(solving, func(arm *Cell) bool { return task.cell(arm.Arm) == nil || task.cell(arm.Arm).Clean == 0 })
	})
	for _, arm := range r.Arms {
		c := armCost{cell: arm, tokens: arm.MeanCleanTokens, dollars: arm.MeanCleanCost}
		if arm.Clean > 0 && len(shared) > 0 {
			c.tokens = geometricMean(tokens, arm.Arm, shared)
			c.dollars = geometricMean(cost, arm.Arm, shared)
		}
		costs = append(costs, c)
	}
	if len(shared) > 1 {
		return costs, "for a clean trial, as the geometric mean of " + phrase.Count(len(shared), "task")
	}
	return costs, "for a clean trial"
}

// geometricMean returns nil if a value is unknown.
func geometricMean(m Metric, arm string, tasks []*row) *float64 {
	var logs float64
	for _, task := range tasks {
		mean := m.mean(task.cell(arm).clean)
		if mean == nil {
			return nil
		}
		logs += math.Log(*mean)
	}
	return new(math.Exp(logs / float64(len(tasks))))
}

func (m *Matrix) writeBars(w document.Writer) {
	t := document.Table{Head: []string{"", "passed", "clean", "tokens", "dollars"}, Bars: map[int]document.Bar{}}
	var notes []string
	for _, r := range where(m.Reports, func(r *Report) bool { return len(r.Arms) > 0 }) {
		if name := m.nameOf(r); name != "" {
			t.Add(name)
		}

		costs, basis := r.armCosts()
		notes = appendOnce(notes, "Costs are "+basis+".")
		drawn, scale := scaleOf(costs)
		if scale.Logarithmic {
			notes = appendOnce(notes, "Bars show "+drawn.word()+", on a logarithmic scale.")
		} else {
			notes = appendOnce(notes, "Bars show "+drawn.word()+".")
		}

		for _, c := range costs {
			figures := []string{noFigure, noFigure}
			if c.tokens != nil {
				t.Bars[len(t.Rows)] = document.Bar{Share: scale.Place(c.in(drawn)), Colour: r.Colour(c.cell.Arm)}
				figures = []string{tokens.format(c.tokens, c.cell.scored), cost.format(c.dollars, c.cell.scored)}
			}
			t.Add(c.cell.label(), c.cell.fraction(c.cell.Passed), c.cell.fraction(c.cell.Clean), figures[0], figures[1])
		}
	}
	if len(t.Rows) == 0 {
		return
	}

	if !slices.ContainsFunc(m.Reports, func(r *Report) bool { return !r.Unpriced }) {
		t = t.WithoutLastColumn()
	}
	w.Table(t)
	if len(t.Bars) > 0 {
		w.Paragraph(strings.Join(notes, " "))
	}
}

// warnings returns the errors, the endings that no check sees, and then the pressing caveats, as far as they fit.
func (m *Matrix) warnings() (lines []string) {
	const maxError = 300

	name := func(r *Report, text string) string { return strings.TrimPrefix(m.nameOf(r)+": ", ": ") + text }
	for _, r := range m.Reports {
		for _, fault := range r.Errors {
			lines = append(lines, name(r, "An error on "+display.Clip(fault.String(), maxError)))
		}
		for _, ending := range r.Endings {
			lines = append(lines, name(r, ending.String()))
		}
	}
	for _, kind := range pressing {
		for _, r := range m.Reports {
			for _, c := range where(r.Caveats, func(c Caveat) bool { return c.Kind == kind }) {
				if kind == CaveatOnlyBuiltin || kind == CaveatNoSandbox { // these are true of all drivers or none
					lines = appendOnce(lines, c.String())
				} else {
					lines = append(lines, name(r, c.String()))
				}
			}
		}
	}

	if len(lines) > maxWarnings {
		lines = append(lines[:maxWarnings-1], fmt.Sprintf("The whole report has %d more such caveats.", len(lines)-maxWarnings+1))
	}
	return lines
}
