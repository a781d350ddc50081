// Package document lays out headings, paragraphs and tables, for a terminal or
// as Markdown. Whatever it is given stays text: callers escape nothing.
package document

// A Writer takes a document's parts in order.
type Writer interface {
	Heading(text string)
	Paragraph(text string)
	List(items []string)
	Table(t Table)
}

// A Table has Left columns of text, then columns of figures. A row of one cell
// is a title for the rows below it.
type Table struct {
	Head []string
	Rows [][]string
	Left int
	// Bars stand after some rows, by their index. Only a terminal draws them.
	Bars map[int]Bar
}

// A Bar is a share of the longest that there is room for.
type Bar struct {
	Share  float64
	Colour int // as display.Series counts
}

// Add adds a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

func isTitle(row []string) bool { return len(row) == 1 }

// textColumns is Left, which is at least the first column.
func (t Table) textColumns() int { return max(t.Left, 1) }

// WithoutLastColumn returns a copy that is one narrower.
func (t Table) WithoutLastColumn() Table {
	narrow := Table{Head: t.Head[:len(t.Head)-1], Left: t.Left, Bars: t.Bars}
	for _, row := range t.Rows {
		narrow.Add(row[:min(len(row), len(narrow.Head))]...)
	}
	return narrow
}
