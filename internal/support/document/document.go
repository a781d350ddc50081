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
}

// Add adds a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

func isTitle(row []string) bool { return len(row) == 1 }

// textColumns is Left, which is at least the first column.
func (t Table) textColumns() int { return max(t.Left, 1) }
