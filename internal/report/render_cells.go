package report

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/phrase"
)

// noFigure stands in a table where there is nothing to compute a figure from.
const noFigure = "-"

// title names a cell in a sentence.
func (c *Cell) title() string { return c.Task + " on " + c.Arm }

// label is the arm's name, with what must not be missed beside its figures.
func (c *Cell) label() string {
	switch {
	case c.NoRoute != "":
		return c.Arm + " (no route)"
	case c.Flagged > 0:
		return c.Arm + " (flagged)"
	case c.Judged > 0:
		return c.Arm + " (model-judged)"
	}
	return c.Arm
}

// fraction writes a count over that of the scored trials, like "4/5".
func (c *Cell) fraction(hits int) string { return fmt.Sprintf("%d/%d", hits, len(c.scored)) }

// fractionWithInterval pads the interval to the width of "(57-100%)", so that a column's fractions line up.
func (c *Cell) fractionWithInterval(hits int, rate *Rate) string {
	if rate == nil || rate.Low == nil {
		return c.fraction(hits)
	}
	return fmt.Sprintf("%s %9s", c.fraction(hits), "("+rate.interval()+")")
}

// interval is like "38-96%", or "" if the rate has none.
func (r *Rate) interval() string {
	if r.Low == nil {
		return ""
	}
	return strings.TrimSuffix(phrase.Percent(*r.Low), "%") + "-" + phrase.Percent(*r.High)
}

// word is the metric as a sentence or a table names it.
func (m Metric) word() string {
	switch m {
	case cost:
		return "dollars"
	case toolCalls:
		return "calls"
	case seconds:
		return "time"
	}
	return string(m)
}

// formatMean writes a cell's mean over clean trials, or else in brackets that over the rest.
func (m Metric) formatMean(c *Cell) string {
	switch {
	case c.Clean > 0:
		return m.format(m.mean(c.clean), c.clean)
	case len(c.scored) > 0:
		return "[" + m.format(m.mean(c.scored), c.scored) + "]"
	}
	return noFigure
}

// formatPer writes what some trials took in all, over a number of results.
func (m Metric) formatPer(trials []*harness.Trial, results int) string {
	if results == 0 {
		return noFigure
	}
	return m.format(m.per(trials, results), trials)
}

// format writes a figure that was computed from some trials.
func (m Metric) format(value *float64, from []*harness.Trial) string {
	if len(from) == 0 {
		return noFigure
	}
	if value == nil {
		return "unknown"
	}

	atLeast := ""
	isLowerBound := func(t *harness.Trial) bool { return t.LowerBound || m == cost && hasUnpricedParts(t) }
	if slices.ContainsFunc(from, isLowerBound) {
		atLeast = "≥"
	}

	switch m {
	case cost:
		return atLeast + phrase.Dollars(*value)
	case tokens:
		return atLeast + phrase.Number(*value)
	case seconds:
		return fmt.Sprintf("%.1fs", *value)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", *value), ".0")
}
