package conversation

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"toolfit/internal/support/display"
)

// A Printer writes for a terminal.
type Printer struct {
	out   io.Writer
	paint display.Paint
	full  bool
	// HasCut is set once something has been left out.
	HasCut bool
}

// NewPrinter returns one that leaves out what a page would fold, unless it is to print in full.
func NewPrinter(out io.Writer, full bool) *Printer {
	return &Printer{out: out, paint: display.PaintFor(out), full: full}
}

// Conversation writes every turn.
func (p *Printer) Conversation(c Conversation) {
	for _, turn := range c {
		if turn.Number > 0 {
			title := p.paint.As(display.Strong, display.Line(turn.Title()))
			fmt.Fprintln(p.out, strings.TrimRight("\n"+title+"  "+p.paint.As(display.Faint, turn.Figures()), " "))
		}
		for _, entry := range turn.Entries {
			p.Entry(entry)
		}
	}
}

// Entry sets all of its text behind a bar, so that none of it can pass for a line of ours.
func (p *Printer) Entry(e *Entry) {
	tone := display.Series(1)
	if e.Failed {
		tone = display.Bad
	}
	label := p.paint.As(tone, display.Line(strings.TrimSpace(e.Label()+" "+e.Tool)))

	fold := e.Fold()
	cuts := fold != nil && !p.full && e.Kind != Prompt
	p.HasCut = p.HasCut || cuts
	switch {
	case cuts && e.IsBackground():
		fmt.Fprintf(p.out, "  %s (%s)\n", label, fold.More)
	case cuts:
		fmt.Fprintf(p.out, "  %s\n", label)
		p.quote([]Part{{Text: fold.Head}})
		fmt.Fprintf(p.out, "    %s\n", p.paint.As(display.Faint, "… "+fold.More))
	default:
		fmt.Fprintf(p.out, "  %s\n", label)
		p.quote(e.Parts)
	}

	for _, image := range e.Images {
		fmt.Fprintf(p.out, "    Image: %s\n", display.Line(cmp.Or(image.Path, "not kept")))
	}
	for _, note := range e.Notes {
		fmt.Fprintf(p.out, "    %s\n", p.paint.As(display.Bad, "! "+display.Line(note)))
	}
}

// quote underlines the marked text, so that it shows without colour too.
func (p *Printer) quote(parts []Part) {
	var line, underline strings.Builder
	endLine := func() {
		fmt.Fprintln(p.out, strings.TrimRight("    | "+line.String(), " "))
		if marks := strings.TrimRight(underline.String(), " "); marks != "" {
			fmt.Fprintln(p.out, "      "+p.paint.As(display.Bad, marks))
		}
		line.Reset()
		underline.Reset()
	}

	for _, part := range parts {
		for i, piece := range strings.Split(display.Lines(strings.ReplaceAll(part.Text, "\r\n", "\n")), "\n") {
			if i > 0 {
				endLine()
			}

			mark := " "
			if part.Marked {
				mark = "^"
			}
			if len(parts) > 1 || part.Marked {
				underline.WriteString(strings.Repeat(mark, display.Width(piece)))
			}
			line.WriteString(piece)
		}
	}
	if line.Len() > 0 {
		endLine()
	}
}
