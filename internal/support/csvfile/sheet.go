package csvfile

import (
	"cmp"
	"slices"
	"strings"

	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// SheetLimit is the largest sheet that is read.
const SheetLimit = 256 << 20

// minMisspelt is the length of a column's name above which a likeness to ours is no accident.
const minMisspelt = 8

// A Sheet is a file with columns that we know.
type Sheet struct {
	Line int // the header's
	Rows []*Row

	path    string
	header  []string
	columns map[string]int

	separator rune
	marks     map[string]string // the decimal one of each known column that shows it
	decimal   string            // the first of them
}

// ParseSheet reads the rows under the header that has the required columns.
// Columns that are not known are passed over, unless one looks misspelt.
func ParseSheet(path, text string, required, known []string) (*Sheet, error) {
	open := func(separator rune) *reader {
		r := newReader(path, text, separator)
		r.csv.TrimLeadingSpace = separator != '\t'
		return r
	}
	header, r := findHeader(open, scoreRequired(required))

	s := &Sheet{Line: header.Line, path: path, columns: map[string]int{}, marks: map[string]string{}}
	for i, cell := range header.Cells {
		s.header = append(s.header, columnName(cell))
		s.columns[columnName(cell)] = i
	}
	if err := s.checkHeader(required, known); err != nil {
		return nil, err
	}

	s.separator = r.csv.Comma
	if err := r.each(s.add); err != nil {
		return nil, err
	}
	s.findDecimalMarks(known)
	return s, s.checkLastRow(strings.HasSuffix(text, "\n"))
}

// findDecimalMarks passes over other columns, since one may hold a version, such as 4.6.
func (s *Sheet) findDecimalMarks(known []string) {
	for _, row := range s.Rows {
		for _, column := range known {
			if s.marks[column] == "" {
				s.marks[column] = decimalMark(row.Text(column))
				s.decimal = cmp.Or(s.decimal, s.marks[column])
			}
		}
	}
}

// checkLastRow refuses a file that was cut off. Some programs leave out the
// empty cells at the end of a row, so it takes a row that is shorter than all others.
func (s *Sheet) checkLastRow(endsLine bool) error {
	if len(s.Rows) == 0 || len(s.Rows) == 1 && endsLine {
		return nil
	}

	last := s.Rows[len(s.Rows)-1]
	width := len(last.cells)
	isAsShort := func(row *Row) bool { return row != last && len(row.cells) <= width }
	if width >= len(s.header) || s.header[width] == "" || slices.ContainsFunc(s.Rows, isAsShort) {
		return nil
	}
	return usererror.At(s.path, last.Line, "the last row ends before the column %s, so the file may be cut short; "+
		"get the whole file, or remove the row, or add the missing %q", s.header[width], s.separator)
}

// scoreRequired prefers the row that has most of the required columns.
func scoreRequired(required []string) headerScore {
	return func(rows []Record, index int) []int {
		found := 0
		for _, name := range required {
			if slices.ContainsFunc(rows[index].Cells, func(cell string) bool { return columnName(cell) == name }) {
				found++
			}
		}
		if found == 0 {
			return nil
		}
		return []int{found}
	}
}

func (s *Sheet) checkHeader(required, known []string) error {
	for _, name := range required {
		if !s.Has(name) {
			return usererror.At(s.path, max(s.Line, 1),
				"there is no column %s; the header needs at least %s", name, strings.Join(required, ", "))
		}
	}

	missing := slices.DeleteFunc(slices.Clone(known), s.Has)
	for i, name := range s.header {
		if slices.Contains(known, name) {
			if s.columns[name] != i {
				return usererror.At(s.path, s.Line, "there are two columns %s; remove one", name)
			}
			continue
		}

		if meant, near := suggest.Nearest(name, missing); near && len(name) > minMisspelt {
			return usererror.At(s.path, s.Line, "unknown column %q; did you mean %q? (if it is something else, rename it)", name, meant)
		}
	}
	return nil
}

func (s *Sheet) add(row Record) error {
	width := 0 // up to the last cell that holds anything
	for i, cell := range row.Cells {
		row.Cells[i] = strings.TrimSpace(cell)
		if row.Cells[i] != "" {
			width = i + 1
		}
	}

	if width == 0 || s.repeatsHeader(row.Cells[:width]) {
		return nil
	}
	if width > len(s.header) {
		return usererror.At(s.path, row.Line,
			"the row has %d cells and the header %d; put a cell that holds %q in quotes", width, len(s.header), s.separator)
	}
	s.Rows = append(s.Rows, &Row{Line: row.Line, sheet: s, cells: row.Cells})
	return nil
}

// repeatsHeader is true of the second header in files that were joined.
func (s *Sheet) repeatsHeader(cells []string) bool {
	for i, name := range s.header {
		if name != "" && (i >= len(cells) || columnName(cells[i]) != name) {
			return false
		}
	}
	return true
}

// Has reports whether the sheet has a column.
func (s *Sheet) Has(column string) bool {
	_, ok := s.columns[column]
	return ok
}
