package conversation

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	. "toolfit/internal/support/testkit"
)

func TestIndented(t *testing.T) {
	deep := strings.Repeat("[", 1000) + strings.Repeat("]", 1000)
	for text, want := range map[string]string{
		`{"a":[12345678901234567890]}`: "{\n  \"a\": [\n    12345678901234567890\n  ]\n}",
		"[1]\nand more":                "[\n  1\n]\nand more",
		"[1] Done":                     "[1] Done",
		`{"cut":`:                      `{"cut":`,
		deep:                           deep,
	} {
		Equal(t, "the text", Indented(text), want)
	}
}

func TestAFoldLosesNothing(t *testing.T) {
	Property(t, func(t *rapid.T) {
		piece := rapid.SampledFrom([]string{"\n", "é", "word ", strings.Repeat("語", 400), strings.Repeat("line\n", 12)})
		entry := NewEntry(Said, "", strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(t, "pieces"), ""))

		fold := entry.Fold()
		if fold == nil {
			return
		}
		if text := entry.Text(); text != fold.Head+fold.Rest && text != fold.Head+"\n"+fold.Rest || !utf8.ValidString(fold.Head) {
			t.Fatalf("%q is folded into %q and %q", text, fold.Head, fold.Rest)
		}
	})
}

func TestATerminalIsShownTheMarkAndNoControlCode(t *testing.T) {
	var out strings.Builder
	NewPrinter(&out, false).Entry(&Entry{Kind: Call, Tool: "shell", Parts: []Part{{Text: "ls |\n  "}, {Text: "tee", Marked: true}, {Text: " \x1b[2J"}}})
	Equal(t, "the entry", out.String(), "  Call shell\n    | ls |\n    |   tee \\x1b[2J\n        ^^^\n")
}
