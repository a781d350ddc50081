// Package conversation lays out what a model and an agent said to each other, for a
// person to read on a page or in a terminal. A trial and a log both become one.
// All its text is untrusted, and stays text.
package conversation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"iter"
	"strings"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

// A Conversation is its turns in order.
type Conversation []*Turn

// A Turn is one request: what the model said, and all that it was then told.
type Turn struct {
	Number  int    // from 1; 0 for what came before the first request
	Thread  string // "" for the main one, or else a subagent's name
	Usage   transcript.Usage
	Cost    *float64
	Seconds float64
	Cut     bool // the reply broke off, so it may have used more
	Entries []*Entry
}

// A Kind is what an Entry is. Its value is its class in the style sheet.
type Kind string

// The kinds.
const (
	System     Kind = "system"
	Prompt     Kind = "prompt"
	Reminder   Kind = "reminder"
	Skill      Kind = "skill"
	Compaction Kind = "compaction"
	Summary    Kind = "summary" // what a compaction leaves
	Thought    Kind = "thought"
	Said       Kind = "said"
	Call       Kind = "call"
	Result     Kind = "result"
	// Output is what an agent printed, which mostly repeats the conversation.
	Output Kind = "output"
	// Other is text from outside the conversation, such as a file. Its Tool says what it is.
	Other Kind = "other"
)

// An Entry is one message, call or result.
type Entry struct {
	ID     string // on a page; it may be empty
	Kind   Kind
	Tool   string
	Parts  []Part
	Images []Image
	Failed bool
	// Notes say what is wrong with it.
	Notes []string

	// LeftOut counts the bytes that Shorten has cut, and Whole is where they can be read.
	LeftOut int
	Whole   string
}

// A Part is a piece of text, which is marked if it breaks a rule.
type Part struct {
	Text   string
	Marked bool
}

// An Image has an address on a page, and a file's path in a terminal. Either may be empty.
type Image struct {
	URL  template.URL
	Path string
}

// NewEntry returns one with its JSON indented, if that is what the text is.
func NewEntry(kind Kind, tool, text string) *Entry {
	if kind == Call || kind == Result {
		text = Indented(text)
	}
	return &Entry{Kind: kind, Tool: tool, Parts: []Part{{Text: strings.TrimRight(text, "\r\n")}}}
}

// KindOfUserText tells what is behind a text that is sent as the user's.
func KindOfUserText(text string) Kind {
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	switch {
	case starts("Base directory for this skill"), starts("<skill>"):
		return Skill
	case starts("This session is being continued"), starts("Another language model started to solve"):
		return Summary
	case starts("<system-reminder>"), starts("<environment_context>"), starts("<user_instructions>"),
		starts("# AGENTS.md"), starts("<total_tokens>"):
		return Reminder
	}
	return Prompt
}

// Indented gives the JSON that a text starts with a line for each member. Any other text stays as it is.
func Indented(text string) string {
	const maxDepth = 40 // the indentation of deeper text would dwarf it

	trimmed := strings.TrimSpace(text)
	if !strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "[") {
		return text
	}

	depth := 0
	for _, c := range []byte(trimmed) {
		switch c {
		case '{', '[':
			depth++
		case '}', ']':
			depth = max(depth-1, 0)
		}
		if depth > maxDepth {
			return text
		}
	}

	var value json.RawMessage
	if json.NewDecoder(strings.NewReader(trimmed)).Decode(&value) != nil {
		return text
	}
	rest := trimmed[len(value):]
	if rest != "" && rest[0] != '\n' { // such as "[1] Done"
		return text
	}

	var out bytes.Buffer
	_ = json.Indent(&out, value, "", "  ")
	return out.String() + rest
}

// Add appends an entry. Background of one kind that comes in pieces becomes one entry.
func (t *Turn) Add(e *Entry) {
	if len(t.Entries) > 0 {
		last := t.Entries[len(t.Entries)-1]
		if e.IsBackground() && e.Kind == last.Kind && len(e.Images) == 0 {
			last.Parts = append(last.Parts, Part{Text: "\n\n" + e.Text()})
			return
		}
	}
	t.Entries = append(t.Entries, e)
}

// Entries yields them all, in order.
func (c Conversation) Entries() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, turn := range c {
			for _, entry := range turn.Entries {
				if !yield(entry) {
					return
				}
			}
		}
	}
}

// Text returns all that is left of the entry's.
func (e *Entry) Text() string {
	var text strings.Builder
	for _, part := range e.Parts {
		text.WriteString(part.Text)
	}
	return text.String()
}

// Size counts the bytes that are left.
func (e *Entry) Size() (size int) {
	for _, part := range e.Parts {
		size += len(part.Text)
	}
	return size
}

// Shorten cuts each part by itself, so that a marked one is never lost.
func (e *Entry) Shorten(limit int) {
	for i, part := range e.Parts {
		if len(part.Text) > limit {
			e.LeftOut += len(part.Text) - limit
			e.Parts[i].Text = strings.Clone(display.Clip(part.Text, limit))
		}
	}
}

// Label says who wrote the entry, or what it is.
func (e *Entry) Label() string {
	switch e.Kind {
	case System:
		return "System prompt"
	case Prompt:
		return "Prompt"
	case Reminder:
		return "Added by the agent"
	case Skill:
		return "Skill"
	case Compaction:
		return "Compaction"
	case Summary:
		return "Summary, after a compaction"
	case Output:
		return "The agent's output"
	case Thought:
		return "The model thinks"
	case Said:
		return "The model says"
	case Call:
		return "Call"
	case Result:
		if e.Failed {
			return "Error"
		}
		return "Result"
	}
	return ""
}

// IsBackground reports whether the entry is one that a reader seldom needs.
func (e *Entry) IsBackground() bool {
	return e.Kind == System || e.Kind == Reminder || e.Kind == Skill || e.Kind == Output
}

// Title names the turn.
func (t *Turn) Title() string {
	switch {
	case t.Number == 0:
		return "Start"
	case t.Thread != "":
		return fmt.Sprintf("Request %d, by the subagent %s", t.Number, t.Thread)
	}
	return fmt.Sprintf("Request %d", t.Number)
}

// Figures gives the request's tokens, dollars and time.
func (t *Turn) Figures() string {
	if t.Usage.Total() == 0 {
		return ""
	}

	read := phrase.Number(t.Usage.Context()) + " tokens in"
	if t.Usage.CacheRead > 0 {
		read += " (" + phrase.Number(t.Usage.CacheRead) + " cached)"
	}
	figures := []string{read, phrase.Number(t.Usage.Output) + " out"}
	if t.Cost != nil {
		figures = append(figures, phrase.Dollars(*t.Cost))
	}
	if t.Seconds >= 0.05 { // less would be shown as none
		figures = append(figures, fmt.Sprintf("%.1fs", t.Seconds))
	}
	if t.Cut {
		figures = append(figures, "cut off")
	}
	return strings.Join(figures, " · ")
}
