// Package display makes other people's text fit to show: it spells out what a
// terminal would act on, and shortens what is too long.
package display

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

const ellipsis = "…"

// Line makes text fit for one line of a terminal. Control characters and the
// marks that reorder text are spelled out as escapes.
func Line(text string) string { return escape(text, "") }

// Lines is Line for text that may keep its line breaks and tabs.
func Lines(text string) string { return escape(text, "\n\t") }

func escape(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		acts := unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
		if acts && !strings.ContainsRune(keep, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Squeeze puts text on one line, with one space between its words.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// Clip shortens text to at most n characters, the last an ellipsis.
func Clip(text string, n int) string {
	var count, cut int
	for i := range text {
		count++
		if count == n {
			cut = i
		}
		if count > n {
			return text[:cut] + ellipsis
		}
	}
	return text
}

// Width returns how many columns of a terminal a line takes.
func Width(line string) int { return uniseg.StringWidth(line) }

// Prefix returns as much of a line's start as fits into so many columns.
func Prefix(line string, columns int) string {
	for characters := uniseg.NewGraphemes(line); characters.Next(); {
		columns -= characters.Width()
		if columns < 0 {
			start, _ := characters.Positions()
			return line[:start]
		}
	}
	return line
}

// Fit shortens a line to so many columns.
func Fit(line string, columns int) string {
	if Width(line) <= columns {
		return line
	}
	return Prefix(line, columns-1) + ellipsis
}

// Abridge keeps so many bytes of a text's start and of its end, and marks the gap between them.
func Abridge(text string, start, end int) string {
	if len(text) <= start+end {
		return text
	}
	return strings.ToValidUTF8(text[:start]+" … "+text[len(text)-end:], "")
}
