package display_test

import (
	"testing"

	"toolfit/internal/support/display"
	. "toolfit/internal/support/testkit"
)

func TestDisplay(t *testing.T) {
	for _, c := range []struct{ name, got, want string }{
		{"escapes", display.Line("a\x1b[2J\u202eb\né\x9b"), `a\x1b[2J\u202eb\né` + "\ufffd"},
		{"kept line breaks", display.Lines("a\n\tb\r"), "a\n\tb\\r"},
		{"a clipped word", display.Clip("größer", 4), "grö…"},
		{"a word that fits", display.Clip("grö", 3), "grö"},
		{"wide letters", display.Fit("日本語です", 6), "日本…"},
		{"a letter with its accent", display.Fit("e\u0301e\u0301e\u0301", 2), "e\u0301…"},
	} {
		Equal(t, c.name, c.got, c.want)
	}
}
