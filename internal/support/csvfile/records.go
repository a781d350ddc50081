package csvfile

import (
	"cmp"
	"slices"
	"strings"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// Records are a file whose columns are the user's to name.
type Records struct {
	Header []string
	Rows   []Record

	separator rune
	marks     map[string]bool // the decimal ones that its cells plainly have
}

// ParseRecords reads CSV whose columns are the user's to name. One that is
// among known, but for case, spaces and hyphens, gets that spelling. The header
// is the first row that has one of the known, or else the first that is full.
func ParseRecords(name, text string, known []string) (*Records, error) {
	text = textfile.UnixLines(text)
	spelling := map[string]string{}
	for _, column := range known {
		spelling[columnName(column)] = column
	}

	open := func(separator rune) *reader { return newReader(name, text, separator) }
	first, r := findHeader(open, scoreFreeHeader(spelling))
	if r == nil {
		return nil, usererror.At(name, 1, "there is no header; the first row must name the columns")
	}

	if err := checkTitles(open(r.csv.Comma), first, spelling); err != nil {
		return nil, err
	}

	// Spaces belong to a cell, unless the header is written like "name, age".
	header := first.Cells
	r.csv.TrimLeadingSpace = r.csv.Comma != '\t' && len(header) > 1 && strings.HasPrefix(header[1], " ")

	for i, cell := range header {
		header[i] = cmp.Or(spelling[columnName(cell)], strings.TrimSpace(cell))
		if header[i] != "" && slices.Contains(header[:i], header[i]) {
			return nil, usererror.At(name, first.Line, "there are two columns %s; remove one", header[i])
		}
	}

	all := &Records{Header: header, separator: r.csv.Comma, marks: map[string]bool{}}
	err := r.each(func(row Record) error {
		if blank(strings.Join(row.Cells, "")) {
			return nil
		}
		for _, cell := range row.Cells {
			all.marks[decimalMark(cell)] = true
		}
		all.Rows = append(all.Rows, Record{Line: row.Line, Cells: row.Cells[:min(len(row.Cells), len(header))]})
		return r.checkWidth(row, header)
	})
	if err != nil {
		return nil, err
	}
	return all, all.checkTotals(name)
}

// checkTitles refuses to pass over a row above the header that could be the header itself. In a file of one column,
// the first cell that happens to hold a separator looks just like a header under a title.
func checkTitles(fromTop *reader, header Record, spelling map[string]string) error {
	known, filled := countCells(header.Cells, spelling)
	above := slices.DeleteFunc(fromTop.firstRows(), func(row Record) bool { return row.Line == 0 || row.Line >= header.Line })

	for i, row := range above {
		rowKnown, rowFilled := countCells(row.Cells, spelling)
		nextLine := header.Line
		if i+1 < len(above) {
			nextLine = above[i+1].Line
		}

		standsApart := nextLine > row.Line+1 || len(row.Cells) > 1 // by an empty line, or padded as a spreadsheet does
		switch {
		case rowFilled == 0, known > max(rowKnown, 1):
		case rowFilled < filled && (standsApart || known > rowKnown):
		case rowFilled == 1 && filled == 1 && known > rowKnown:
		default:
			return usererror.At(fromTop.name, row.Line, "this could be a title above a header in line %d, or the header itself; "+
				"remove it if it is a title, or else put the cells that hold %q in quotes", header.Line, fromTop.csv.Comma)
		}
	}
	return nil
}

var (
	// sumLabel is what spreadsheets and their users call a last row of sums. partSumLabel may stand anywhere.
	sumLabel     = lazyregexp.New(`(?i)^(totals?|totale?s?|totaal|sum|summe|suma|somme|gesamt(ergebnis)?|合计|合計)( *\(.*\))?:?$`)
	partSumLabel = lazyregexp.New(`(?i)^(grand |sub[- ]?)totals?:?$`)
)

// checkTotals refuses a row of sums, which would be sent as one more record.
func (r *Records) checkTotals(name string) error {
	for i, row := range r.Rows {
		label := strings.TrimSpace(row.Cells[max(0, slices.IndexFunc(row.Cells, func(cell string) bool { return !blank(cell) }))])
		isLast := i > 0 && i == len(r.Rows)-1
		if partSumLabel.MatchString(label) || isLast && sumLabel.MatchString(label) {
			return usererror.At(name, row.Line, "the row %q looks like a sum and not a record; "+
				"remove it, or if it is a record, use JSON Lines", label)
		}
	}
	return nil
}

var (
	plainNumber = lazyregexp.New(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	// couldBeThousands has one point, and three digits after it.
	couldBeThousands = lazyregexp.New(`^-?[1-9]\d{0,2}\.\d{3}$`)
)

// Number returns a cell as JSON writes a number, with all its digits. It returns false if the cell is none, or could be two.
func (r *Records) Number(cell string) (string, bool) {
	text := strings.TrimSpace(cell)
	if decimalMark(strings.TrimPrefix(text, "-")) == "," {
		text = strings.Replace(text, ",", ".", 1)
	}

	// Where the comma is not the separator, that is often because it is the decimal mark.
	pointIsDecimal := !r.marks[","] && (r.separator == ',' && len(r.Header) > 1 || r.marks["."])
	return text, plainNumber.MatchString(text) && (pointIsDecimal || !couldBeThousands.MatchString(text))
}

// countCells counts those that name a known column, and those that hold anything.
func countCells(cells []string, spelling map[string]string) (known, filled int) {
	for _, cell := range cells {
		if !blank(cell) {
			filled++
		}
		if spelling[columnName(cell)] != "" {
			known++
		}
	}
	return known, filled
}

func scoreFreeHeader(spelling map[string]string) headerScore {
	return func(rows []Record, index int) []int {
		cells := rows[index].Cells
		known, filled := countCells(cells, spelling)
		if filled == 0 {
			return nil
		}

		// A title has one cell. Below one, a header has several, as does the row after it.
		likeNext := index+1 < len(rows) && len(rows[index+1].Cells) == len(cells)
		full := 0
		if filled > 1 && (index == 0 || likeNext) {
			full = 1
		}
		return []int{known, full, -index, filled}
	}
}

func (r *reader) checkWidth(row Record, header []string) error {
	for i, cell := range row.Cells {
		if !blank(cell) && (i >= len(header) || header[i] == "") {
			return usererror.At(r.name, row.Line,
				"cell %d has no column; name it in the header, or put a cell that holds %q in quotes", i+1, r.csv.Comma)
		}
	}

	if width := len(row.Cells); width < len(header) && header[width] != "" {
		return usererror.At(r.name, row.Line,
			"the row ends before the column %s; remove it if it is not a record, or add the missing %q", header[width], r.csv.Comma)
	}
	return nil
}
