package document

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"toolfit/internal/support/display"
)

// Columns is the width that text is kept within.
const Columns = 100

const (
	gutter = "  " // between a table's columns
	// minColumn is the width below which a column of text is not shortened.
	minColumn  = 8
	longestBar = 30
)

// Text returns a Writer for a terminal.
func Text(w io.Writer) Writer { return &text{w: w, paint: display.PaintFor(w), fresh: true} }

type text struct {
	w     io.Writer
	paint display.Paint
	fresh bool // at the start, or under a heading
}

func (t *text) gap() {
	if !t.fresh {
		fmt.Fprintln(t.w)
	}
	t.fresh = false
}

func (t *text) Heading(heading string) {
	t.gap()
	for _, line := range wrapped("", heading) {
		fmt.Fprintln(t.w, t.paint.As(display.Strong, line))
	}
	width := min(display.Width(display.Line(heading)), Columns)
	fmt.Fprintln(t.w, t.paint.As(display.Faint, strings.Repeat("-", width)))
	t.fresh = true
}

func (t *text) Paragraph(paragraph string) {
	t.gap()
	t.wrap("", paragraph)
}

func (t *text) List(items []string) {
	t.gap()
	for _, item := range items {
		t.wrap("- ", item)
	}
}

func (t *text) wrap(bullet, paragraph string) {
	fmt.Fprintln(t.w, strings.Join(wrapped(bullet, paragraph), "\n"))
}

func wrapped(bullet, paragraph string) (lines []string) {
	indent := strings.Repeat(" ", len(bullet))
	line := bullet
	inCode := false
	for i, word := range strings.Fields(paragraph) {
		word = display.Line(word)
		switch {
		case i == 0:
			line += word
		case display.Width(line)+1+display.Width(word) > Columns:
			lines = append(lines, line)
			line = indent + word
		default:
			line += " " + word
		}

		// A word that is longer than a line is broken, unless it is a part of a command that someone will copy.
		isCode := inCode || strings.Contains(word, "`")
		inCode = inCode != (strings.Count(word, "`")%2 == 1)
		for display.Width(line) > Columns && !isCode {
			head := display.Prefix(line, Columns)
			lines = append(lines, head)
			line = indent + line[len(head):]
		}
	}
	return append(lines, line)
}

func (t *text) Table(table Table) {
	t.gap()
	rows := printableRows(table)
	widths := columnWidths(rows, table.textColumns())

	for i, row := range rows {
		if !isTitle(row) {
			align(row, widths, table.textColumns())
		}
		line := display.Fit(strings.TrimRight(strings.Join(row, gutter), " "), Columns)

		bar, hasBar := table.Bars[i-1] // the head comes first
		if room := min(Columns-display.Width(line)-len(gutter), longestBar); hasBar && room > 0 {
			line += gutter + t.paint.As(display.Series(bar.Colour), drawBar(bar.Share, room))
		}
		fmt.Fprintln(t.w, line)
	}
}

// drawBar draws to an eighth of a column, and never nothing.
func drawBar(share float64, room int) string {
	parts := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}

	length := max(int(math.Round(share*float64(room*len(parts)))), 1)
	return strings.Repeat("█", length/len(parts)) + parts[length%len(parts)]
}

// printableRows returns a copy of the head and the rows, with those under a title indented.
func printableRows(table Table) [][]string {
	rows := [][]string{slices.Clone(table.Head)}
	indent := ""
	for _, row := range table.Rows {
		row = slices.Clone(row)
		if isTitle(row) {
			indent = "  "
		} else {
			row[0] = indent + row[0]
		}
		rows = append(rows, row)
	}

	for _, row := range rows {
		for i, cell := range row {
			row[i] = display.Line(cell)
		}
	}
	return rows
}

// columnWidths shortens the widest columns of text until the table fits.
func columnWidths(rows [][]string, textColumns int) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		if isTitle(row) {
			continue
		}
		for i, cell := range row {
			widths[i] = max(widths[i], min(display.Width(cell), Columns))
		}
	}

	total := len(gutter) * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	for ; total > Columns; total-- {
		widest := slices.Max(widths[:textColumns])
		if widest <= minColumn {
			break
		}
		widths[slices.Index(widths, widest)]--
	}
	return widths
}

// align sets text to the left of its column, and figures to the right.
func align(row []string, widths []int, textColumns int) {
	for i, cell := range row {
		cell = display.Fit(cell, widths[i])
		padding := strings.Repeat(" ", max(widths[i]-display.Width(cell), 0))
		if i < textColumns {
			row[i] = cell + padding
		} else {
			row[i] = padding + cell
		}
	}
}
