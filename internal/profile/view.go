package profile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"toolfit/internal/support/phrase"
)

// How many of each are shown. JSON has them all.
const (
	shownFindings = 10
	shownParts    = 5 // of one kind
	shownFiles    = 15
)

func number(n int64) string { return phrase.Number(float64(n)) }

// Title names what was read.
func (p *Profile) Title() string {
	if len(p.Files) == 1 {
		return p.Files[0].Path + " (" + p.Files[0].Format + ")"
	}
	return phrase.Count(len(p.Files), "log")
}

// dollars writes the cost, or its lower bound if only some models have a price. If none has, it returns unknown.
func (t Totals) dollars(unknown string) string {
	switch {
	case t.Cost != nil:
		return phrase.Dollars(*t.Cost)
	case t.Priced > 0:
		return "≥" + phrase.Dollars(t.Priced)
	}
	return unknown
}

// Headline gives the totals in a sentence.
func (p *Profile) Headline() string {
	t := p.Totals
	return fmt.Sprintf("%s tokens and %s in %s, with %s.", number(t.Tokens), t.dollars("an unknown cost"),
		phrase.Count(t.Requests, "request"), phrase.Count(t.ToolCalls, "tool call"))
}

// Measures gives the rest of what was measured.
func (p *Profile) Measures() string {
	t := p.Totals
	text := fmt.Sprintf("Input %s, cache write %s, cache read %s, output %s.",
		number(t.Input), number(t.CacheWrite), number(t.CacheRead), number(t.Output))
	if t.ModelSeconds+t.ToolSeconds > 0 {
		text += fmt.Sprintf(" The model took %v and the tools %v, with any waits for permission.",
			roundSeconds(t.ModelSeconds), roundSeconds(t.ToolSeconds))
	}
	return text
}

// roundSeconds keeps the tenths of a short time.
func roundSeconds(seconds float64) time.Duration {
	const short = 10

	exact := time.Duration(seconds * float64(time.Second))
	if seconds > short {
		return exact.Round(time.Second)
	}
	return exact.Round(time.Second / 10)
}

// Price says what a finding cost and what its fix would save.
func (x *Finding) Price() string {
	text := "About " + x.cost.describe()
	switch {
	case x.Kind == kindCacheMiss:
		return fmt.Sprintf("About %s more than the cache would have cost, for %s tokens.", x.cost.atLeast(), number(x.Tokens))
	case x.saving.rank() > 0:
		return text + "; the fix could save up to " + x.saving.describe() + "."
	}
	return text + "."
}

func (a amount) describe() string {
	text := number(int64(a.tokens)) + " tokens"
	if dollars := a.atLeast(); dollars != "unknown" {
		text += " (" + dollars + ")"
	}
	return text
}

// Explains says how much of the bill the findings cover together.
func (p *Profile) Explains() string {
	return fmt.Sprintf("Their costs are estimates, and may overlap. Together, with each token counted once, they cover %s of the cost.",
		phrase.Percent(p.Explained))
}

// Locate says where a finding is.
func (p *Profile) Locate(x *Finding) string {
	if len(p.Files) == 1 {
		return x.Where
	}
	where := x.Path + ", " + x.Where
	if x.Logs > 1 {
		where += ", and " + phrase.Count(x.Logs-1, "other log")
	}
	return where
}

// Basis says how far the figures are measured.
func (p *Profile) Basis() string {
	if p.Scripted {
		return "a script played the model, so the total and the split are estimated"
	}
	return "the total is measured, the split estimated"
}

// NothingFound says what was looked for, and where the tokens went instead.
func (p *Profile) NothingFound() string {
	text := "None. It looked for loops that a script could run, results that were read twice, arguments retyped from a result, " +
		"large results that stayed in the context, tools that were offered and never called, a large fixed context, cache misses, " +
		"calls that failed in the same way, and a context that was carried after its task."
	if len(p.Causes) == 0 {
		return text
	}

	largest := slices.MaxFunc(p.Causes, func(a, b Part) int { return cmp.Compare(a.Tokens, b.Tokens) })
	text += fmt.Sprintf(" The largest cause is %s, with %s of the tokens.", Describe(largest.Kind), p.bar("", largest).Percent)
	if largest.Kind == Fixed {
		text += " `toolfit inspect` shows how much of that is your own servers and skills."
	}
	return text
}

// Top returns the findings to show.
func (p *Profile) Top() []*Finding { return p.Findings[:min(len(p.Findings), shownFindings)] }

// A Bar is a row of the breakdown.
type Bar struct {
	Name, Tokens, Dollars, Percent string
	Share                          float64
	Colour                         int
	Parts                          []Bar
}

// Bars returns each kind with its largest parts.
func (p *Profile) Bars() []Bar {
	var bars []Bar
	for _, sum := range p.Causes {
		bar := p.bar(Describe(sum.Kind), sum)
		bar.Parts = p.partBars(sum.Kind)
		bars = append(bars, bar)
	}
	return bars
}

// partBars returns a bar for each of a kind's largest parts, and one for all the rest.
func (p *Profile) partBars(kind string) []Bar {
	var bars []Bar
	rest := Part{Kind: kind}
	others := 0
	for _, part := range p.Parts {
		if part.Kind != kind || part.Name == "" {
			continue
		}
		if len(bars) < shownParts {
			bars = append(bars, p.bar(part.Name, part))
		} else {
			rest.add(part)
			others++
		}
	}

	if others > 0 {
		bars = append(bars, p.bar(phrase.Count(others, "other"), rest))
	}
	return bars
}

func (p *Profile) bar(name string, part Part) Bar {
	share := float64(part.Tokens) / float64(p.Totals.Tokens)
	return Bar{
		Name:    name,
		Tokens:  number(part.Tokens),
		Dollars: part.amount.atLeast(),
		Percent: phrase.Percent(share),
		Share:   share,
		Colour:  (slices.Index(Kinds, part.Kind) + 1) % len(Kinds), // the last kind, Unattributed, gets colour 0
	}
}

func (p *Profile) hasGrowth() bool { return len(p.Context) >= 2 }

func (p *Profile) peakContext() int64 {
	var peak int64
	for _, point := range p.Context {
		peak = max(peak, point.Tokens)
	}
	return peak
}

// Growth says how the context grew, or "" if there is nothing to draw.
func (p *Profile) Growth() string {
	if !p.hasGrowth() {
		return ""
	}
	return fmt.Sprintf("From %s tokens to a peak of %s, over the main thread's %s, with %s.",
		number(p.Context[0].Tokens), number(p.peakContext()),
		phrase.Count(len(p.Context), "request"), phrase.Count(p.Totals.Compactions, "compaction"))
}

// thin returns at most so many points, keeping peaks and compactions.
func thin(points []Point, most int) []Point {
	columns := make([]Point, min(most, len(points)))
	for i, point := range points {
		column := &columns[i*len(columns)/len(points)]
		column.Tokens = max(column.Tokens, point.Tokens)
		column.Compacted = column.Compacted || point.Compacted
	}
	return columns
}
