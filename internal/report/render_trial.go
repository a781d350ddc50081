package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/model/conversation"
	"toolfit/internal/support/display"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/shellword"
)

// A Brief is how a trial ended, without the details.
type Brief string

// The kinds of Brief.
const (
	briefClean    Brief = "clean"
	briefNotValid Brief = "passed, not valid"
	briefFailed   Brief = "failed"
	briefTimedOut Brief = "timed out"
	briefNoRoute  Brief = "no route"
	briefError    Brief = "error"
)

// BriefOf returns a trial's.
func BriefOf(t *harness.Trial) Brief {
	switch {
	case !isScored(t):
		return briefError
	case t.Clean():
		return briefClean
	case t.NoRoute != "":
		return briefNoRoute
	case t.Passed:
		return briefNotValid
	case t.TimedOut:
		return briefTimedOut
	}
	return briefFailed
}

// Class returns its class in the style sheet.
func (b Brief) Class() string {
	switch b {
	case briefClean:
		return "good"
	case briefNotValid:
		return "warn"
	case briefFailed, briefTimedOut:
		return "bad"
	}
	return "plain"
}

// Brief says how the trial ended.
func (g *Reading) Brief() Brief { return BriefOf(g.Trial) }

// Reasons says, a sentence for each, why the trial was not clean, and what else a reader must know of it.
func (g *Reading) Reasons() (reasons []string) {
	say := func(start, text string) {
		reasons = appendOnce(reasons, start+strings.TrimSuffix(display.Squeeze(text), ".")+".")
	}

	switch {
	case !isScored(g.Trial):
		say("It ended in an error, which does not count against the arm: ", g.Error)
	case slices.Contains(harness.EndingKinds(), g.Ending.Kind):
		say("How it ended: ", g.Ending.Sentence())
	case g.TimedOut:
		say("", "It ran out of time")
	}
	if g.NoRoute != "" {
		say("The arm has no route for this task: ", g.NoRoute)
	}
	for _, failure := range g.Failures {
		say("The check failed: ", failure)
	}
	for _, v := range g.Violations {
		reasons = appendOnce(reasons, describeViolation(v))
	}
	if len(g.Unsupported) > 0 {
		say("It asked a stand-in for what that lacks: ", strings.Join(g.Unsupported, ", "))
	}
	for _, note := range g.Notes {
		say("Note: ", note)
	}
	return append(reasons, g.clues()...)
}

// clues says what often lies behind a failed check.
func (g *Reading) clues() (clues []string) {
	if g.Passed || !isScored(g.Trial) || g.Dir == "" {
		return nil
	}

	if g.ToolCalls == 0 {
		clues = append(clues, "The model called no tool.")
	}
	for _, tool := range slices.Sorted(maps.Keys(g.Tools)) {
		if uses := g.Tools[tool]; len(uses.Messages) > 0 {
			clues = append(clues, fmt.Sprintf("%s returned %s in %s: %s",
				tool, phrase.Count(uses.Errors, "error"), phrase.Count(uses.Calls, "call"), uses.Messages[0].Text))
		}
	}
	if len(g.UnusedSkills) > 0 {
		clues = append(clues, fmt.Sprintf("The model did not load the skill %s.", strings.Join(g.UnusedSkills, ", or ")))
	}
	return clues
}

// Grades says what each judge found.
func (g *Reading) Grades() (lines []string) {
	if g.Judged == nil {
		return nil
	}

	for _, grade := range g.Judged.Grades {
		found := "Untrue"
		if grade.Passed {
			found = "True"
		}
		lines = append(lines, fmt.Sprintf("%s, says %s: %s %s", found, grade.Model, grade.Statement, grade.Reason))
	}
	return lines
}

// Figures gives what the trial took.
func (g *Reading) Figures() string {
	figures := []string{
		g.report.Cost(g.Trial),
		phrase.Count(g.Requests, "request"),
		phrase.Count(g.ToolCalls, "call"),
		fmt.Sprintf("%.1fs", g.Seconds),
	}
	if g.Scripted {
		figures = append(figures, "scripted, so tokens and dollars are estimated")
	}
	return strings.Join(figures, " · ")
}

// Cost gives a trial's tokens, and its dollars if the model has a price.
func (r *Report) Cost(t *harness.Trial) string {
	alone := []*harness.Trial{t}
	used := tokens.format(tokens.mean(alone), alone) + " tokens"
	if r.Unpriced {
		return used
	}
	return used + " · " + cost.format(t.Cost, alone)
}

// Again returns the command that runs the trial once more, or "" if its run is not known.
func (g *Reading) Again() string {
	m := g.report.source.Manifest
	if m == nil || g.Dir == "" {
		return ""
	}

	words := []string{"toolfit", "run", cmp.Or(m.Source, m.Experiment), "--trial", g.Key.String(), "--model", g.Model}
	if g.Agent != harness.BuiltinAgent {
		words = append(words, "--agent", g.Agent)
	}
	if m.Seed != 1 {
		words = append(words, "--seed", fmt.Sprint(m.Seed))
	}
	if m.Solution != "" {
		words = append(words, "--solution", m.Solution)
	}
	return shellword.Join(words...)
}

// Write prints the trial for a terminal. Unless it is to be full, it cuts long texts short.
func (g *Reading) Write(out io.Writer, full bool) {
	w := document.Text(out)
	w.Heading(fmt.Sprintf("%s: %s", g.Key, g.Brief()))
	w.Paragraph(g.Driver().String() + " · " + g.Figures())
	if reasons := g.Reasons(); len(reasons) > 0 {
		w.List(reasons)
	}

	printer := conversation.NewPrinter(out, full)
	if g.Unread != "" {
		w.Paragraph(g.Unread)
	} else {
		g.writeOffered(w, printer, full)
		w.Heading("Conversation")
		printer.Conversation(g.Conversation)
		w.List(nil)
	}
	writeSection(w, "Judges", g.Grades())

	files, note := g.Changed()
	writeEntries(w, printer, "Files that it left", files, note)
	writeEntries(w, printer, "Output", g.Outputs(), "")

	if printer.HasCut {
		w.Paragraph("Add --full to see all of it.")
	}
	if again := g.Again(); again != "" {
		w.Paragraph("To run it again, in a new folder:")
		fmt.Fprintln(out, "  "+display.Line(again))
	}
}

func (g *Reading) writeOffered(w document.Writer, printer *conversation.Printer, full bool) {
	if full {
		writeEntries(w, printer, "Tools offered", g.OfferedEntries(), "")
		return
	}

	var names []string
	for _, tool := range g.Offered {
		names = append(names, tool.Name)
	}
	w.Paragraph("Tools offered: " + cmp.Or(strings.Join(names, ", "), "none") + ".")
}

// OfferedEntries returns each tool's description and schema.
func (g *Reading) OfferedEntries() (entries []*conversation.Entry) {
	for _, tool := range g.Offered {
		text := strings.TrimSpace(tool.Description + "\n" + conversation.Indented(string(tool.Schema)))
		entries = append(entries, conversation.NewEntry(conversation.Other, tool.Name, text))
	}
	return entries
}

func writeEntries(w document.Writer, printer *conversation.Printer, heading string, entries []*conversation.Entry, note string) {
	if len(entries) == 0 && note == "" {
		return
	}

	w.Heading(heading)
	if note != "" {
		w.Paragraph(note)
	} else {
		w.List(nil) // so that a gap comes before the next heading
	}
	for _, entry := range entries {
		printer.Entry(entry)
	}
}

// Why returns the first of a trial's reasons, or "". It reads no file.
func (r *Report) Why(t *harness.Trial) string {
	reasons := (&Reading{Trial: t, report: r}).Reasons()
	return append(reasons, "")[0]
}
