package report

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
)

// writeDocument writes the report for a terminal, or as Markdown.
func (r *Report) writeDocument(w document.Writer) {
	w.Heading(r.Experiment + ": " + r.about())
	if r.Scripted {
		w.Paragraph(scriptedNote)
	}
	if r.OnlyTriggers() {
		w.Paragraph(r.Headline())
	} else {
		r.writeTasks(w)
	}

	r.writeTriggers(w)
	r.writeJudging(w)
	r.writeTroubles(w)
	writeSection(w, "Caveats", shorten(texts(r.Caveats)))
}

func (r *Report) writeTasks(w document.Writer) {
	w.Paragraph(r.Verdict.String())
	r.writeWeighed(w)

	r.writeResults(w)
	r.writePeaks(w)
	r.writeCostWithFailures(w)
	r.writeRatios(w)
	r.writeCauses(w)
	r.writeAdvice(w)
	r.writeEscapes(w)
}

// about says what ran.
func (r *Report) about() string {
	parts := []string{
		phrase.Count(len(r.source.Trials), "trial"),
		phrase.Count(len(r.tasks), "task"),
		phrase.Count(len(r.Arms), "arm"),
	}
	if r.OnlyTriggers() {
		parts = parts[:1]
	}
	if r.Agent != "" {
		parts = append(parts, "agent "+r.Agent)
	}
	if r.Model != "" {
		parts = append(parts, "model "+r.Model)
	}
	return strings.Join(parts, ", ")
}

func (r *Report) writeResults(w document.Writer) {
	if r.Scripted {
		w.Heading("Results (scripted, estimated)")
		w.Table(r.cellTable(scriptedColumns, r.tasks))
	} else {
		w.Heading("Success, with 95% intervals")
		w.Table(r.cellTable(successColumns, r.tasks))
		w.Heading("Cost, as means over clean trials")
		w.Table(r.cellTable(costColumns, r.tasks))
	}

	if slices.ContainsFunc(r.Cells, func(c *Cell) bool { return c.Clean == 0 && len(c.scored) > 0 }) {
		w.Paragraph("Figures in brackets are means over trials that were not clean, and enter no ratio.")
	}
}

func (r *Report) writeAdvice(w document.Writer) {
	var lines []string
	if r.Scripted {
		// The ratios have been given, so only the facts are new.
		for _, a := range r.Advice {
			if len(a.Facts) > 0 {
				lines = append(lines, a.Task+": "+a.Evidence())
			}
		}
		writeSection(w, "Missing routes", lines)
		return
	}

	// A lone task's advice is the verdict.
	if len(r.Advice) > 1 {
		for _, a := range r.Advice {
			lines = append(lines, a.Task+": "+a.String())
		}
		writeSection(w, "Advice by task", lines)
	}
}

func (r *Report) writeEscapes(w document.Writer) {
	var lines []string
	for _, e := range r.Escapes {
		lines = append(lines, fmt.Sprintf("%s on %s: %s (rule %s: %s)", e.Task, e.Arm, e, e.Rule, e.Example))
	}
	writeSection(w, "Escapes", shorten(lines))
}

func (r *Report) writeTroubles(w document.Writer) {
	writeSection(w, "Failures that a check cannot see", texts(r.Endings))
	r.writeToolErrors(w)
	writeSection(w, "Checks that failed", shorten(texts(r.FailedChecks)))
	writeSection(w, "Never used", shorten(texts(r.Unused)))
	writeSection(w, "Errors", shorten(texts(r.Errors)))
}

func (e *Escape) String() string {
	text := fmt.Sprintf("%s, %d of %s", e.Pattern, e.Trials, phrase.Count(e.Of, "trial"))
	if e.Blocked {
		text += ", blocked"
	}
	return text
}

func (e *Ending) String() string {
	text := fmt.Sprintf("%s, %d of %s: %s", e.Arm, e.Trials, phrase.Count(e.Of, "trial"), e.Cause.Describe())
	if e.Cause == harness.EndedByContext && e.Example != "" { // it holds the remedy
		text += " (" + e.Example + ")"
	}
	return text + "."
}

func (f *Fault) String() string {
	return fmt.Sprintf("%s, %s: %s", f.Arm, phrase.Count(f.Trials, "trial"), f.Message)
}

func (c *FailedCheck) String() string {
	return fmt.Sprintf("%s on %s, %d of %s: %s", c.Task, c.Arm, c.Trials, phrase.Count(c.Of, "trial"), c.Message)
}

func (u *Unused) String() string {
	if u.Server == "" {
		return fmt.Sprintf("%s: no trial loaded the skill %s.", u.Arm, strings.Join(u.Skills, ", or "))
	}

	size := phrase.Count(u.Tokens, "token")
	if u.OnDemand {
		size += ", but only once they are loaded"
	}
	return fmt.Sprintf("%s: no trial called %d of the %s of %s, whose definitions take %s: %s.", u.Arm, len(u.Tools),
		phrase.Count(u.Offered, "tool"), u.Server, size, strings.Join(shorten(u.Tools), ", "))
}
