package conversation

import (
	_ "embed"
	"slices"
	"strings"
	"unicode/utf8"

	"toolfit/internal/support/phrase"
)

// Templates defines "turn" and "entry", for page.New.
//
//go:embed conversation.html
var Templates string

// What stands above a fold. A text that is less than twice this is not folded.
const (
	headLines = 10
	headBytes = 900
)

// A Fold is a long text in two pieces.
type Fold struct {
	Head, Rest string
	More       string // says how long the rest is
}

// Fold returns nil for a text that is short, or has a mark that must be seen.
func (e *Entry) Fold() *Fold {
	if slices.ContainsFunc(e.Parts, func(p Part) bool { return p.Marked }) {
		return nil
	}

	text := e.Text()
	lines := strings.Count(text, "\n") + 1
	switch {
	case e.IsBackground():
		return &Fold{Rest: text, More: phrase.Count(len(text), "byte")}
	case lines <= 2*headLines && len(text) <= 2*headBytes:
		return nil
	}

	head := headOf(text)
	rest := strings.TrimPrefix(text[len(head):], "\n")
	if left := strings.Count(rest, "\n") + 1; left > headLines {
		return &Fold{Head: head, Rest: rest, More: phrase.Count(left, "more line")}
	}
	return &Fold{Head: head, Rest: rest, More: phrase.Count(len(rest), "more byte")}
}

// headOf ends at the end of a line, unless the first is too long.
func headOf(text string) string {
	end := 0
	for i, line := range strings.SplitN(text, "\n", headLines+1) {
		if i == headLines || end+len(line) > headBytes {
			break
		}
		end += len(line) + 1
	}
	if end > 0 {
		return text[:min(end-1, len(text))]
	}

	end = min(headBytes, len(text))
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return text[:end]
}

// Missing says how much Shorten has cut.
func (e *Entry) Missing() string { return phrase.Count(e.LeftOut, "more byte") }

// What a served page holds. The rest of an entry is a link away.
const (
	pageBytes       = 6 << 20
	entryBytes      = 64 << 10
	spentEntryBytes = 2 << 10 // once the page is full
)

// An Allowance keeps a page quick to open, however large its entries are. Its zero value is a new page's.
type Allowance struct{ used int }

// Fit shortens an entry as far as need be. Whole is the address of all its text.
func (a *Allowance) Fit(e *Entry, whole func() string) {
	if a.used < pageBytes {
		e.Shorten(entryBytes)
	} else {
		e.Shorten(spentEntryBytes)
	}
	if e.LeftOut > 0 {
		e.Whole = whole()
	}
	a.used += e.Size()

	for i, image := range e.Images {
		if !strings.HasPrefix(string(image.URL), "data:") {
			continue
		}
		if a.used >= pageBytes {
			e.Images[i].URL = ""
		}
		a.used += len(image.URL)
	}
}
