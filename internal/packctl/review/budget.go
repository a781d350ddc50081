package review

import (
	"fmt"
	"strings"

	"toolfit/internal/support/display"
)

// MaxSummary is the most bytes of a summary, whatever the pack's size.
const MaxSummary = 2000

// A budget is how many lines a list may have, and how many characters a line.
type budget struct{ lines, width int }

// budgets are tried in turn. They give up lines before they give up the ends of lines.
var budgets = []budget{
	{lines: 12, width: 300},
	{lines: 8, width: 300},
	{lines: 5, width: 300},
	{lines: 3, width: 300},
	{lines: 2, width: 240},
	{lines: 1, width: 240},
	{lines: 1, width: 120},
	{lines: 0, width: 60},
	{lines: 0, width: 15},
}

// fit renders with ever fewer and shorter lines until the text is small enough.
func fit(render func(b budget) string) (text string) {
	for _, b := range budgets {
		text = render(b)
		if len(text) <= MaxSummary {
			break
		}
	}
	return text
}

// doubled is the budget of a line that matters more than others: an error, or what to do next.
func (b budget) doubled() budget { return budget{lines: b.lines, width: 2 * b.width} }

func (b budget) clip(text string) string { return display.Clip(display.Line(text), b.width) }

// abridge keeps both ends of an error, since what failed stands first and a database gives the cause last.
func (b budget) abridge(text string) string { return display.Abridge(text, b.width/2, b.width/2) }

// list returns the lines that fit, and a count of the others.
func (b budget) list(lines []string) (shown []string) {
	for _, line := range lines[:min(len(lines), b.lines)] {
		shown = append(shown, b.clip(line))
	}
	if len(lines) > len(shown) {
		shown = append(shown, fmt.Sprintf("and %d more", len(lines)-len(shown)))
	}
	return shown
}

// section writes a list under a heading, unless it is empty.
func (b budget) section(out *strings.Builder, heading string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "%s\n  %s\n", heading, strings.Join(b.list(lines), "\n  "))
	}
}
