package profile

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolfit/internal/support/csvfile"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
)

// This file writes the parts that a terminal and a page have alike: the groups, the savings and the change at a date.

const (
	shownGroups  = 40
	shownSavings = 12
)

func (p *Profile) writeGroups(w document.Writer) {
	if p.By == "" {
		return
	}

	shown := p.Groups[:min(len(p.Groups), shownGroups)]
	if p.By == ByDay {
		shown = p.Groups[max(len(p.Groups)-shownGroups, 0):]
	}
	var longest float64
	for _, group := range shown {
		longest = max(longest, group.amount.rank())
	}

	heading := "By " + string(p.By)
	t := document.Table{Head: []string{string(p.By), "requests", "tokens", "dollars"}, Bars: map[int]document.Bar{}}
	if p.By.isEstimated() {
		heading += " (estimated)"
		t.Head[1] = "calls"
	}
	for i, group := range shown {
		t.Add(endOfPath(group.Name), phrase.Number(group.Requests+group.Calls), number(group.Tokens), group.amount.atLeast())
		if longest > 0 {
			t.Bars[i] = document.Bar{Share: group.amount.rank() / longest, Colour: 1}
		}
	}

	w.Heading(heading)
	w.Table(t)
	if left := len(p.Groups) - len(shown); left > 0 {
		w.Paragraph(fmt.Sprintf("--format csv has %d more.", left))
	}
}

// A period is some days that follow each other, with their cost.
type period struct {
	first time.Time
	amount
}

// timeline returns at most so many periods of equal length, from the first day to the last. It is nil for fewer than two days.
func (p *Profile) timeline(most int) (periods []period, days int) {
	byDate := map[time.Time]amount{}
	for _, group := range p.Days {
		if date, err := time.Parse(time.DateOnly, group.Name); err == nil {
			byDate[date] = group.amount
		}
	}
	dates := slices.SortedFunc(maps.Keys(byDate), time.Time.Compare)
	if len(dates) < 2 {
		return nil, 0
	}

	dayOf := func(date time.Time) int { return int((date.Unix() - dates[0].Unix()) / (24 * 60 * 60)) }
	span := dayOf(dates[len(dates)-1]) + 1
	days = (span + most - 1) / most
	for start := 0; start < span; start += days {
		periods = append(periods, period{first: dates[0].AddDate(0, 0, start)})
	}
	for _, date := range dates {
		one := &periods[dayOf(date)/days]
		one.amount = one.plus(byDate[date])
	}
	return periods, days
}

func costliestPeriod(periods []period) period {
	return slices.MaxFunc(periods, func(a, b period) int { return cmp.Compare(a.rank(), b.rank()) })
}

func describeTimeline(periods []period, days int) string {
	top := costliestPeriod(periods)
	each := "a day"
	if days > 1 {
		each = phrase.Count(days, "day")
	}
	return fmt.Sprintf("From %s, each bar is %s. The costliest starts on %s, with %s.",
		periods[0].first.Format(time.DateOnly), each, top.first.Format(time.DateOnly), top.describe())
}

func (p *Profile) writeTimeline(w document.Writer) {
	periods, days := p.timeline(document.Columns * 9 / 10)
	if periods == nil || p.By == ByDay || costliestPeriod(periods).rank() == 0 {
		return
	}

	var line []rune
	top := costliestPeriod(periods).rank()
	for _, one := range periods {
		if one.rank() == 0 {
			line = append(line, '·')
		} else {
			line = append(line, sparklineLevels[int(math.Ceil(one.rank()/top*float64(len(sparklineLevels))))-1])
		}
	}
	w.Heading("Cost over time")
	w.Paragraph(string(line))
	w.Paragraph(describeTimeline(periods, days))
}

var fixNames = map[string]string{FixRelay: "the relay", FixFilter: "only the tools in use", FixOnDemand: "schemas on demand"}

func (s Saving) String() string {
	measure := func(a amount) (value float64, text string) {
		if s.Now == nil {
			return a.tokens, phrase.Number(math.Abs(a.tokens)) + " tokens"
		}
		return a.dollars, phrase.Dollars(math.Abs(a.dollars))
	}
	worst, least := measure(s.least)
	best, most := measure(s.most)
	_, whole := measure(s.now)

	effect := fmt.Sprintf("saves %s to %s", least, most)
	switch {
	case best <= 0:
		effect = fmt.Sprintf("costs %s to %s more", most, least)
	case worst < 0:
		effect = fmt.Sprintf("may save up to %s, or cost up to %s more", most, least)
	}

	text := fmt.Sprintf("%s with %s %s, on %s in %s.", s.Server, fixNames[s.Fix], effect, whole, phrase.Count(s.Logs, "log"))
	switch {
	case best <= 0:
		return text
	case s.Command == "":
		return text + " None is in use, so switch the server off."
	}
	return text + " To apply it: `" + s.Command + "`"
}

func (p *Profile) writeSavings(w document.Writer) {
	if len(p.Savings) == 0 {
		return
	}

	var lines []string
	for _, s := range p.Savings[:min(len(p.Savings), shownSavings)] {
		lines = append(lines, s.String())
	}
	w.Heading("What a fix would have saved")
	w.List(lines)
	w.Paragraph("These are the worst and the best case when the logs are replayed, with the cache and any further requests. " +
		"The fixes of one server overlap. A model may act otherwise, so to measure one, give its flags to `toolfit init DIR --server NAME`.")
}

func (p *Profile) writeChange(w document.Writer) {
	c := p.Change
	if c == nil {
		return
	}

	w.Heading("Before and after " + strings.TrimSuffix(c.Date.Format("2006-01-02 15:04"), " 00:00"))
	sessions := fmt.Sprintf("This compares %s before with %d after.", phrase.Count(c.Before, "session"), c.After)
	if c.Across > 0 {
		sessions += fmt.Sprintf(" It leaves out %d that went on across the date.", c.Across)
	}
	if len(c.Measures) == 0 {
		w.Paragraph(sessions + " That takes at least one on each side.")
		return
	}

	t := document.Table{Head: []string{"", "before", "after", "ratio", "95% interval"}}
	for _, m := range c.Measures {
		format := phrase.Number[float64]
		if m.Unit == inDollars {
			format = phrase.Dollars
		}
		interval := "too few sessions"
		if m.Low != nil {
			interval = fmt.Sprintf("%.2f-%.2f", *m.Low, *m.High)
		}
		t.Add(m.Unit+" per "+m.Per, format(m.Before), format(m.After), fmt.Sprintf("%.2fx", m.Ratio), interval)
	}
	w.Table(t)
	w.Paragraph(sessions + " An interval that holds 1 shows no change. " +
		"The work differed too, and perhaps the model and the agent's release, " +
		"so a change need not be your fix's doing. Only an experiment shows that.")
}

// WriteCSV writes the groups, or else the days.
func (p *Profile) WriteCSV(w io.Writer) error {
	by := cmp.Or(p.By, ByDay)
	rows := p.Groups
	if by == ByDay {
		rows = p.Days
	}

	// The writer keeps its first error until the end.
	out := csv.NewWriter(w)
	_ = out.Write([]string{
		string(by), "requests", "tool_calls", "input", "cache_write", "cache_read", "output", "tokens", "cost_usd", "priced_cost_usd",
	})
	dollars := func(amount float64) string { return strconv.FormatFloat(amount, 'f', 6, 64) }
	for _, g := range rows {
		counts := []string{"", fmt.Sprint(g.Calls), "", "", "", ""}
		if u := g.Usage; u != nil {
			counts = []string{fmt.Sprint(g.Requests), "", fmt.Sprint(u.Input),
				fmt.Sprint(u.CacheWrite), fmt.Sprint(u.CacheRead), fmt.Sprint(u.Output)}
		}
		cost := ""
		if g.Cost != nil {
			cost = dollars(*g.Cost)
		}
		_ = out.Write(slices.Concat([]string{csvfile.Inert(g.Name)}, counts, []string{fmt.Sprint(g.Tokens), cost, dollars(g.Priced)}))
	}

	out.Flush()
	return out.Error()
}
