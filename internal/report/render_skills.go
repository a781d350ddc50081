package report

import (
	"cmp"
	"fmt"

	"toolfit/internal/support/display"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
)

// maxQuoted is how much of a query or a statement a list repeats.
const maxQuoted = 120

// Headline is the verdict's, or the first trigger rate of a run that has nothing else.
func (r *Report) Headline() string {
	if !r.OnlyTriggers() {
		return r.Verdict.Headline()
	}

	first := r.Triggers[0]
	if first.Wanted.Rate == nil {
		return "No query that should trigger " + first.Skill + " has a result."
	}
	return fmt.Sprintf("%s is loaded in %s of the trials that should trigger it.", first.Skill, phrase.Percent(first.Wanted.Rate.Value))
}

// OnlyTriggers reports whether the run has trigger sets and no other task.
func (r *Report) OnlyTriggers() bool { return len(r.tasks) == 0 && len(r.Triggers) > 0 }

func (r *Report) writeTriggers(w document.Writer) {
	if len(r.Triggers) == 0 {
		return
	}

	table := document.Table{Head: []string{"skill", "arm", "when it should", "when it should not", "undecided"}, Left: 2}
	var wrong []string
	undecided := 0
	for _, t := range r.Triggers {
		undecided += t.Wanted.Undecided + t.Unwanted.Undecided
		table.Add(t.Skill, t.Arm, t.Wanted.String(), t.Unwanted.String(), fmt.Sprint(t.Wanted.Undecided+t.Unwanted.Undecided))
		for _, q := range t.Queries {
			if q.wrong() > 0 {
				wrong = append(wrong, q.describe(t.Arm))
			}
		}
	}

	w.Heading("How often the skill was loaded, with 95% intervals for these queries")
	w.Table(table)
	if undecided > 0 {
		w.Paragraph("An undecided trial reached a limit before the skill was loaded. " +
			"It is in no rate, and the intervals allow for either outcome.")
	}
	writeSection(w, "Queries that went wrong", shorten(wrong))
}

func (r TriggerRate) String() string {
	if r.Rate == nil {
		return noFigure
	}

	text := fmt.Sprintf("%d/%d, %s", r.Triggered, r.Decided, phrase.Percent(r.Rate.Value))
	if interval := r.Rate.interval(); interval != "" {
		text += " (" + interval + ")"
	}
	return text
}

func (q *Query) describe(arm string) string {
	what := "loaded needlessly"
	if q.Wanted {
		what = "missed"
	}
	text := display.Clip(display.Squeeze(cmp.Or(q.Text, q.Task)), maxQuoted)
	return fmt.Sprintf("%s, %s in %d of %d: %s", arm, what, q.wrong(), q.Decided, text)
}

func (r *Report) writeJudging(w document.Writer) {
	j := r.Judging
	if j == nil {
		return
	}

	cost := "at an unknown price"
	if j.Cost != nil {
		cost = "and " + phrase.Dollars(*j.Cost)
	}
	w.Heading("Model-judged")
	w.Paragraph(fmt.Sprintf("%s graded %s, and may be wrong. That took %s %s, which no other figure here includes.",
		cmp.Or(phrase.Series(j.Models), "A judge"), phrase.Count(j.Trials, "trial"), phrase.Count(j.Tokens, "token"), cost))
	if len(j.Untrue) > 0 {
		w.List(shorten(texts(j.Untrue)))
	}
}

func (s *Statement) String() string {
	return fmt.Sprintf("%s on %s, untrue in %d of %d: %s", s.Task, s.Arm, s.Failed, s.Of, display.Clip(display.Squeeze(s.Text), maxQuoted))
}
