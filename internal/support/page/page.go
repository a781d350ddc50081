// Package page is the look that our HTML files share. A page is one file with
// no script, and its policy forbids every request, so it is safe to pass on.
// No meaning rests on colour alone: marks differ in fill or shape, and are labelled.
package page

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"regexp"
	"strings"

	"toolfit/internal/support/display"
	"toolfit/internal/support/document"
)

var (
	//go:embed page.css
	style string
	//go:embed page.html
	shell string
)

// New returns the template "page", around text that defines "title" and "main".
func New(text string) *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) },
		"line":  display.Line,
		"lines": display.Lines,
		"prose": prose,
		"percent": func(share float64) template.CSS {
			return template.CSS(fmt.Sprintf("%.2f%%", 100*min(max(share, 0), 1)))
		},
	}).Parse(shell + text))
}

var code = regexp.MustCompile("`([^`]+)`")

// prose sets what stands between backticks as code, and lets a long name break after an underscore.
func prose(text string) template.HTML {
	escaped := strings.ReplaceAll(template.HTMLEscapeString(display.Line(text)), "_", "_<wbr>")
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

// A Tick is a labelled place on an axis, as a share of its length.
type Tick struct {
	At    float64
	Label string
}

// Axis returns a round end for an axis that starts at 0 and must reach top, and its ticks.
func Axis(top float64) (end float64, ticks []Tick) {
	const minSteps, maxSteps = 4, 5

	// The step is 1, 2 or 5 times a power of ten.
	step := math.Pow(10, math.Floor(math.Log10(max(top, minSteps)/minSteps)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor*maxSteps >= top {
			step *= factor
			break
		}
	}

	end = max(math.Ceil(top/step), 1) * step
	for value := 0.0; value <= end; value += step {
		ticks = append(ticks, Tick{At: value / end, Label: short(value)})
	}
	return end, ticks
}

func short(value float64) string {
	switch {
	case value >= 1e6:
		return fmt.Sprintf("%gM", value/1e6)
	case value >= 1e3:
		return fmt.Sprintf("%gk", value/1e3)
	}
	return fmt.Sprint(value)
}
