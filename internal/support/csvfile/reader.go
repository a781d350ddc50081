// Package csvfile reads CSV as spreadsheets save it: with any usual separator,
// perhaps a title above the header, and numbers in its user's notation.
//
// A Sheet has columns that we name. Records have columns that the user names.
// The two differ only in how they know the header and in what they ask of a row.
package csvfile

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"toolfit/internal/support/usererror"
)

const (
	separators = ",;\t|"
	// maxTitle is how many rows may stand above a header.
	maxTitle = 30
)

// A Record is a row of a file.
type Record struct {
	Line  int
	Cells []string
}

// A reader reads one file with one separator.
type reader struct {
	name string
	csv  *csv.Reader
}

func newReader(name, text string, separator rune) *reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = separator
	r.FieldsPerRecord = -1
	return &reader{name: name, csv: r}
}

// next returns the next row. The error is io.EOF after the last.
func (r *reader) next() (Record, error) {
	cells, err := r.csv.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return Record{}, usererror.At(r.name, bad.StartLine, "%v; double a quote inside a cell, and put the cell in quotes", bad.Err)
	}
	if err != nil {
		return Record{}, err
	}

	line, _ := r.csv.FieldPos(0)
	return Record{Line: line, Cells: cells}, nil
}

// each calls use for every row that is left, until that returns an error.
func (r *reader) each(use func(Record) error) error {
	for {
		row, err := r.next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if err := use(row); err != nil {
			return err
		}
	}
}

// A headerScore says how much one of a file's first rows looks like its header.
// Scores are compared item by item, and nil is no header at all.
type headerScore func(rows []Record, index int) []int

// findHeader tries each separator on the file's first rows. It returns the
// row with the best score, and a reader that stands after it, or nil.
func findHeader(open func(separator rune) *reader, score headerScore) (Record, *reader) {
	var (
		best      []int
		header    Record
		separator rune
		position  int
	)
	for _, candidate := range separators {
		rows := open(candidate).firstRows()
		for i, row := range rows {
			if points := score(rows, i); slices.Compare(points, best) > 0 {
				best = points
				header = row
				separator = candidate
				position = i
			}
		}
	}
	if best == nil {
		return Record{}, nil
	}

	r := open(separator)
	for range position + 1 {
		_, _ = r.next()
	}
	return header, r
}

// firstRows gives a row that cannot be read no cells, since it may be a title.
func (r *reader) firstRows() (rows []Record) {
	for range maxTitle {
		row, err := r.next()
		if err == io.EOF {
			break
		}
		rows = append(rows, row)
	}
	return rows
}

// columnName is the spelling by which columns are compared: "Input Tokens" is "input_tokens".
func columnName(cell string) string {
	words := strings.NewReplacer("-", " ", "_", " ").Replace(strings.ToLower(cell))
	return strings.Join(strings.Fields(words), "_")
}

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }
