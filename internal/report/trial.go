package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness"
	"toolfit/internal/model/conversation"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/phrase"
)

// A Reading is all that is stored of one trial, laid out for a person.
type Reading struct {
	*harness.Trial
	Colour int
	// Unread says why there is no conversation.
	Unread       string
	Offered      []transcript.Tool
	Conversation conversation.Conversation

	report *Report
}

// Read returns a reading of one of the report's trials.
func (r *Report) Read(t *harness.Trial) *Reading {
	reading := &Reading{Trial: t, Colour: r.Colour(t.Arm), report: r}
	if t.Dir == "" {
		reading.Unread = "This trial comes from a file that holds only its figures."
		return reading
	}

	said, evidence, err := r.source.reader.Transcript(t)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		reading.Unread = "This trial has no transcript."
	case err != nil:
		reading.Unread = "The transcript cannot be read: " + err.Error()
	default:
		reading.layOut(said, evidence.Surface)
	}
	return reading
}

func (g *Reading) layOut(said *transcript.Transcript, surface *harness.Surface) {
	for _, definition := range said.Agent.Tools {
		g.Offered = append(g.Offered, definition.Tool)
	}

	turn := new(conversation.Turn)
	g.Conversation = conversation.Conversation{turn}
	for _, step := range said.Steps {
		if step.Source == transcript.Model {
			turn = g.newTurn(turn.Number+1, step)
			g.Conversation = append(g.Conversation, turn)
		}
		for _, entry := range g.entriesOf(step, surface) {
			turn.Add(entry)
		}
	}

	number := 0
	for entry := range g.Conversation.Entries() {
		number++
		entry.ID = fmt.Sprint("e", number)
	}
}

func (g *Reading) newTurn(number int, step *transcript.Step) *conversation.Turn {
	turn := &conversation.Turn{Number: number, Cost: step.Extra.Cost, Seconds: step.Extra.Seconds, Cut: step.Extra.Cut}
	if step.Metrics != nil {
		turn.Usage = step.Metrics.Usage()
	}

	// A transcript may have been stored without its steps' dollars.
	if m := g.report.source.Manifest; turn.Cost == nil && g.Cost != nil && m.Price != nil {
		context, output := m.Price.Parts(turn.Usage)
		turn.Cost = new(context + output)
	}
	return turn
}

func (g *Reading) entriesOf(step *transcript.Step, surface *harness.Surface) (entries []*conversation.Entry) {
	switch step.Source {
	case transcript.System:
		return append(entries, conversation.NewEntry(conversation.System, "", step.Message))
	case transcript.User:
		entry := conversation.NewEntry(conversation.KindOfUserText(step.Message), "", step.Message)
		entry.Images = g.images(step, "")
		return append(entries, entry)
	}

	if step.Thinking != "" {
		entries = append(entries, conversation.NewEntry(conversation.Thought, "", step.Thinking))
	}
	if step.Message != "" || len(step.Calls) == 0 {
		entries = append(entries, conversation.NewEntry(conversation.Said, "", cmp.Or(step.Message, "(nothing)")))
	}
	for _, call := range step.Calls {
		entries = append(entries, g.callEntry(call, surface))
		entries = append(entries, g.resultEntries(step, call.ID)...)
	}
	return entries
}

func (g *Reading) resultEntries(step *transcript.Step, callID string) []*conversation.Entry {
	text, answered := step.Result(callID)
	if !answered {
		return []*conversation.Entry{conversation.NewEntry(conversation.Other, "No result reached the model before the trial ended.", "")}
	}

	own, added := withoutReminder(text)
	result := conversation.NewEntry(conversation.Result, "", own)
	result.Failed = slices.Contains(step.Extra.Failed, callID)
	result.Images = g.images(step, callID)
	if added == "" {
		return []*conversation.Entry{result}
	}
	return []*conversation.Entry{result, conversation.NewEntry(conversation.Reminder, "", added)}
}

// withoutReminder parts a tool's result from what Claude Code has put after it.
func withoutReminder(result string) (own, added string) {
	start := strings.Index(result, "<system-reminder>")
	if start < 0 || !strings.HasSuffix(strings.TrimSpace(result), "</system-reminder>") {
		return result, ""
	}
	return result[:start], result[start:]
}

func (g *Reading) images(step *transcript.Step, callID string) (images []conversation.Image) {
	for _, image := range step.Extra.Images {
		if image.CallID == callID {
			images = append(images, conversation.Image{Path: filepath.Join(g.Dir, filepath.Base(image.File))})
		}
	}
	return images
}

// callEntry shows a shell's command as it would be typed, with any other arguments after it.
func (g *Reading) callEntry(call transcript.Call, surface *harness.Surface) *conversation.Entry {
	entry := conversation.NewEntry(conversation.Call, surface.Label(call), string(call.Arguments))
	text := entry.Text()

	var others []string
	if meaning := surface.Dialect.Tools[call.Name]; meaning.Kind == harness.ToolShell && surface.Subject(call) != "" {
		entry.Tool = harness.ToolShell
		text = surface.Subject(call)
		for key, value := range gjson.ParseBytes(call.Arguments).ForEach {
			if key.Str != meaning.Arg {
				others = append(others, key.Str+": "+value.String())
			}
		}
	}

	broken := where(g.Violations, func(v harness.Violation) bool { return v.Call == call.ID })
	slices.SortStableFunc(broken, func(a, b harness.Violation) int { return a.Start - b.Start })
	entry.Parts = markViolations(text, broken)
	if len(others) > 0 {
		entry.Parts = append(entry.Parts, conversation.Part{Text: "\n(" + strings.Join(others, "; ") + ")"})
	}
	for _, v := range broken {
		entry.Notes = appendOnce(entry.Notes, describeViolation(v))
	}
	return entry
}

// markViolations cuts a call's text at the spans of its violations, which are in order and may overlap.
func markViolations(text string, violations []harness.Violation) (parts []conversation.Part) {
	done := 0
	for _, v := range violations {
		start := max(v.Start, done)
		end := min(v.End, len(text))
		if v.End == 0 { // the whole call is at fault
			end = len(text)
		}
		if start >= end {
			continue
		}

		parts = append(parts, conversation.Part{Text: text[done:start]}, conversation.Part{Text: text[start:end], Marked: true})
		done = end
	}
	return append(parts, conversation.Part{Text: text[done:]})
}

func describeViolation(v harness.Violation) string {
	if v.Blocked {
		return fmt.Sprintf("Blocked, as outside the surface: %s (rule %s).", v.Pattern, v.Rule)
	}
	return fmt.Sprintf("Outside the surface: %s (rule %s).", v.Pattern, v.Rule)
}

// Changed returns an entry for each file that the trial left, and what a reader must know of the list. Both may be empty.
func (g *Reading) Changed() (entries []*conversation.Entry, note string) {
	if g.Dir == "" || g.Clean() {
		return nil, ""
	}

	left, err := g.report.source.reader.Left(g.Trial)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, "They were not kept."
	case err != nil:
		return nil, "They cannot be read: " + err.Error()
	case left.Partial:
		note = "There were too many files to list them all."
	case len(left.Files) == 0:
		note = "It changed no file in its work folder. Folders such as .git and node_modules are not looked at."
	}

	for i, file := range left.Files {
		about := string(file.Change)
		if file.Size > 0 {
			about += ", " + phrase.Count(file.Size, "byte")
		}
		if file.NotKept != "" {
			about += "; not kept in full, since " + file.NotKept
		}
		entry := conversation.NewEntry(conversation.Other, fmt.Sprintf("%s (%s)", file.Path, about), file.Text)
		entry.ID = fmt.Sprint("f", i+1)
		entries = append(entries, entry)
	}
	return entries, note
}

// Outputs returns an entry for all that the agent or the servers printed.
func (g *Reading) Outputs() (entries []*conversation.Entry) {
	if g.Dir == "" {
		return nil
	}

	for _, output := range []struct {
		file  string
		kind  conversation.Kind
		label string
	}{
		{harness.AgentOutFile, conversation.Output, ""},
		{harness.AgentErrFile, conversation.Other, "The agent's standard error"},
		{harness.ServersErrFile, conversation.Other, "The servers' standard error"},
	} {
		if data, err := g.report.source.reader.File(g.Dir, output.file); err == nil {
			entry := conversation.NewEntry(output.kind, output.label, string(data))
			entry.ID = output.file
			entries = append(entries, entry)
		}
	}
	return entries
}
