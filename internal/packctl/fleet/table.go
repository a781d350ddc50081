package fleet

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"toolfit/internal/packctl/review"
	"toolfit/internal/support/display"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
)

// Write lays the status out as a table, with who is deploying and what could not be reached below it.
func (s *Status) Write(w document.Writer) {
	table := document.Table{Head: []string{"Target", "Pack", "Version", "State", "Drift", "To decide"}, Left: 4}
	var remarks []string
	for _, r := range s.Rows {
		drift := "-"
		if r.Pack != "" && r.State != NotInstalled {
			drift = strconv.Itoa(r.Drift)
		}
		decisions := "-"
		if r.Decisions != nil {
			decisions = strconv.Itoa(*r.Decisions)
		}
		table.Add(r.Target, cmp.Or(r.Pack, "-"), cmp.Or(r.Version, "-"), r.stateInWords(), drift, decisions)

		if remark := r.remark(); remark != "" {
			remarks = append(remarks, r.Target+": "+remark)
		}
	}

	if !s.hasPack {
		table = table.WithoutLastColumn()
	}
	w.Table(table)
	if len(remarks) > 0 {
		w.List(remarks)
	}
}

func (r *Row) stateInWords() string {
	if r.Deploying != nil {
		return "deploying"
	}
	return string(r.State)
}

func (r *Row) remark() string {
	if d := r.Deploying; d != nil {
		return fmt.Sprintf("%s has held the lease since %s, to %s", d.Who, d.Since.Format("2006-01-02 15:04:05 MST"), d.To)
	}
	return r.Error
}

// Brief returns the status for a model, in about a page: one line for the targets that stand alike.
func (s *Status) Brief() string {
	const maxFacts = 300 // characters, which only an error can pass

	var order []string
	having := map[string][]string{}
	for _, r := range s.Rows {
		facts := display.Clip(r.facts(), maxFacts)
		if having[facts] == nil {
			order = append(order, facts)
		}
		having[facts] = append(having[facts], r.Target)
	}

	out := &strings.Builder{}
	for i, facts := range order {
		line := display.Line(phrase.ShortSeries(having[facts], maxNamed) + ": " + facts)
		if out.Len()+len(line) > review.PageSize {
			fmt.Fprintf(out, "and %d more lines; name one target\n", len(order)-i)
			break
		}
		fmt.Fprintln(out, line)
	}
	return out.String()
}

func (r *Row) facts() string {
	facts := []string{strings.TrimSpace(r.Version + " " + r.stateInWords())}
	if r.Drift > 0 {
		facts = append(facts, fmt.Sprint(r.Drift, " drifted"))
	}
	if r.Decisions != nil && *r.Decisions > 0 {
		facts = append(facts, fmt.Sprint(*r.Decisions, " to decide"))
	}
	if remark := r.remark(); remark != "" {
		facts = append(facts, remark)
	}
	return strings.Join(facts, ", ")
}
