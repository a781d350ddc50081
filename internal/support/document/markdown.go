package document

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"toolfit/internal/support/display"
	"toolfit/internal/support/lazyregexp"
)

// Markdown returns a Writer for GitHub's Markdown.
func Markdown(w io.Writer) Writer { return &markdown{w: w, level: "##"} }

type markdown struct {
	w     io.Writer
	level string
}

var (
	// special is what could start markup, or a link to a site, a person or an issue.
	special = lazyregexp.New("[\\\\`*_\\[\\]<>|~&$]|^[-+=#]|^\\d+[.)] |[@#]|://|(?i:www\\.)")
	// code is a span that cannot be broken out of.
	code = lazyregexp.New("`[^`|\\\\]+`")
)

func escape(text string) string {
	text = display.Line(display.Squeeze(text))
	spans := code.FindAllString(text, -1)

	var out strings.Builder
	for i, plain := range code().Split(text, -1) {
		if plain == "" && i > 0 && i < len(spans) {
			plain = " " // two spans that touch would read as one
		}
		out.WriteString(special.ReplaceAllStringFunc(plain, defuse))
		if i < len(spans) {
			out.WriteString(spans[i])
		}
	}
	return out.String()
}

// defuse turns a match of special into plain text.
func defuse(match string) string {
	const zeroWidthSpace = "&#8203;"

	switch {
	case match == "`" || match == "<": // as entities they are text to every renderer
		return fmt.Sprintf("&#%d;", match[0])
	case strings.HasSuffix(match, " "): // the start of a numbered list, like "1. "
		mark := len(match) - len(". ")
		return match[:mark] + `\` + match[mark:]
	case match == "@" || match == "#" || len(match) > 1: // GitHub links these even when they are escaped
		return zeroWidthSpace + match[:1] + zeroWidthSpace + match[1:]
	}
	return `\` + match
}

func (m *markdown) Heading(text string) {
	fmt.Fprintf(m.w, "%s %s\n\n", m.level, escape(text))
	m.level = "###"
}

func (m *markdown) Paragraph(text string) { fmt.Fprintf(m.w, "%s\n\n", escape(text)) }

func (m *markdown) List(items []string) {
	for _, item := range items {
		fmt.Fprintln(m.w, "-", escape(item))
	}
	fmt.Fprintln(m.w)
}

// Table turns the titles into a first column, since Markdown has no row that spans the others.
func (m *markdown) Table(t Table) {
	hasTitles := slices.ContainsFunc(t.Rows, isTitle)
	title := ""
	writeRow := func(cells []string) {
		if hasTitles {
			cells = append([]string{title}, cells...)
			title = ""
		}
		for _, cell := range cells {
			fmt.Fprint(m.w, "| ", escape(cell), " ")
		}
		fmt.Fprintln(m.w, "|")
	}

	writeRow(t.Head)
	if hasTitles {
		fmt.Fprint(m.w, "|:--")
	}
	left := t.textColumns()
	fmt.Fprintln(m.w, strings.Repeat("|:--", left)+strings.Repeat("|--:", len(t.Head)-left)+"|")

	for _, row := range t.Rows {
		if isTitle(row) {
			title = row[0]
		} else {
			writeRow(row)
		}
	}
	fmt.Fprintln(m.w)
}
