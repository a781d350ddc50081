// Package page is the look that our HTML shares. Unless the viewer serves it, a page is one
// file with no script, and its policy forbids every request, so it is safe to pass on.
// No meaning rests on colour alone: marks differ in fill or shape, and are labelled.
package page

import (
	_ "embed"
	"fmt"
	"html/template"
	"strings"

	"toolfit/internal/support/display"
	"toolfit/internal/support/document"
	"toolfit/internal/support/lazyregexp"
)

var (
	//go:embed page.css
	style string
	//go:embed page.html
	shell string
)

// New returns the template "page", around texts that define "title" and "main". They may define "head" and "top" anew.
func New(texts ...string) *template.Template {
	t := template.Must(template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) },
		"line":  display.Line,
		"lines": func(text string) string { return display.Lines(strings.ReplaceAll(text, "\r\n", "\n")) },
		"prose": prose,
		"percent": func(share float64) template.CSS {
			return template.CSS(fmt.Sprintf("%.2f%%", 100*min(max(share, 0), 1)))
		},
	}).Parse(shell))
	for _, text := range texts {
		template.Must(t.Parse(text))
	}
	return t
}

// Part returns one of a page's templates, filled in, for another page to hold.
func Part(t *template.Template, name string, data any) (template.HTML, error) {
	var out strings.Builder
	err := t.ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}

var (
	code   = lazyregexp.New("`([^`]+)`")
	inPath = lazyregexp.New(`([^\d\s;])/`) // and not in a fraction
)

// prose sets what stands between backticks as code, and lets a long name or path break between its words.
func prose(text string) template.HTML {
	escaped := strings.ReplaceAll(template.HTMLEscapeString(display.Line(text)), "_", "_<wbr>")
	escaped = inPath.ReplaceAllString(escaped, "$1/<wbr>")
	return template.HTML(code.ReplaceAllString(escaped, "<code>$1</code>"))
}

// Blocks is a document.Writer whose parts the template "blocks" lays out.
type Blocks []Block

// A Block has one of its fields set.
type Block struct {
	Heading, Paragraph string
	List               []string
	Table              *document.Table
}

func (b *Blocks) Heading(text string)    { *b = append(*b, Block{Heading: text}) }
func (b *Blocks) Paragraph(text string)  { *b = append(*b, Block{Paragraph: text}) }
func (b *Blocks) List(items []string)    { *b = append(*b, Block{List: items}) }
func (b *Blocks) Table(t document.Table) { *b = append(*b, Block{Table: &t}) }
