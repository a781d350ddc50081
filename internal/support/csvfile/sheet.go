package csvfile

import (
	"slices"
	"strings"

	"toolfit/internal/support/suggest"
	"toolfit/internal/support/textfile"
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
	decimal string // the mark, where the file shows which it is
}

// ReadSheet reads the rows under the header that has the required columns.
// Columns that are not known are passed over, unless one looks misspelt.
func ReadSheet(path string, required, known []string) (*Sheet, error) {
	text, err := textfile.Read(path, SheetLimit)
	if err != nil {
		return nil, err
	}

	open := func(separator rune) *reader {
		r := newReader(path, text, separator)
		r.csv.TrimLeadingSpace = separator != '\t'
		return r
	}
	header, r := findHeader(open, scoreRequired(required))

	s := &Sheet{Line: header.Line, path: path, columns: map[string]int{}}
	for i, cell := range header.Cells {
		s.header = append(s.header, columnName(cell))
		s.columns[columnName(cell)] = i
	}
	if err := s.checkHeader(required, known); err != nil {
		return nil, err
	}

	return s, r.each(func(row Record) error { return s.add(row, r.csv.Comma) })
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

func (s *Sheet) add(row Record, separator rune) error {
	width := 0 // up to the last cell that holds anything
	for i, cell := range row.Cells {
		row.Cells[i] = strings.TrimSpace(cell)
		if row.Cells[i] != "" {
			width = i + 1
		}
		if s.decimal == "" {
			s.decimal = decimalMark(cell)
		}
	}

	if width == 0 || s.repeatsHeader(row.Cells[:width]) {
		return nil
	}
	if width > len(s.header) {
		return usererror.At(s.path, row.Line,
			"the row has %d cells and the header %d; put a cell that holds %q in quotes", width, len(s.header), separator)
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
