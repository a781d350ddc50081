package csvfile

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"toolfit/internal/support/display"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// maxShown is how much of a wrong cell an error repeats.
const maxShown = 40

// A Row reads its cells by column. The first cell that is wrong becomes its Err.
type Row struct {
	Line  int
	sheet *Sheet
	cells []string
	err   error
}

// Err returns the first error that was found in the row.
func (r *Row) Err() error { return r.err }

// Errorf notes an error in the row.
func (r *Row) Errorf(format string, args ...any) {
	if r.err == nil {
		r.err = usererror.At(r.sheet.path, r.Line, format, args...)
	}
}

// Inert returns text as a cell that no spreadsheet or terminal will act on.
func Inert(text string) string {
	text = display.Line(text)
	if isFormula(text) {
		return "'" + text
	}
	return text
}

func isFormula(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, "' "), "=+-@") == 0
}

// Text returns a cell, without the mark that Inert may have added.
func (r *Row) Text(column string) string {
	i, ok := r.sheet.columns[column]
	if !ok || i >= len(r.cells) {
		return ""
	}
	if rest, marked := strings.CutPrefix(r.cells[i], "'"); marked && isFormula(rest) {
		return rest
	}
	return r.cells[i]
}

// Flag returns a cell as true or false. An empty one is false.
func (r *Row) Flag(column string) bool {
	switch strings.ToLower(r.Text(column)) {
	case "true", "yes", "y", "t", "1", "1.0", "wahr", "vrai", "verdadero":
		return true
	case "false", "no", "n", "f", "0", "0.0", "falsch", "faux", "falso", "":
		return false
	}
	r.Errorf("%s is %q; write true or false", column, display.Clip(r.Text(column), maxShown))
	return false
}

var (
	// undecorated takes off a currency sign, and the spaces and apostrophes that stand between thousands.
	undecorated = strings.NewReplacer("$", "", " ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "").Replace
	// grouped matches a number that may have commas, or points, between its thousands.
	grouped = lazyregexp.New(`^[1-9]\d{0,2}(?:(,)\d{3})+(?:\.\d+)?$|^[1-9]\d{0,2}(?:(\.)\d{3})+(?:,\d+)?$`)
	// fraction matches a number whose mark cannot be one between thousands.
	fraction = lazyregexp.New(`^(?:0([.,])\d+|\d+([.,])(?:\d{1,2}|\d{4,}))$`)
)

// decimalMark returns the mark of a cell that is plainly a fraction, or "".
func decimalMark(cell string) string {
	marks := fraction.FindStringSubmatch(undecorated(strings.TrimSpace(cell)))
	if marks == nil {
		return ""
	}
	return marks[1] + marks[2]
}

// Number returns a cell as a number that is not below 0. An empty one is 0.
func (r *Row) Number(column string) float64 {
	return r.number(column, cmp.Or(r.sheet.marks[column], r.sheet.decimal))
}

// Small is Number for what is seldom in the thousands, such as a trial's dollars.
// So 1.125 is a fraction, and 1,125 too where commas do not part the cells, unless its own column shows otherwise.
func (r *Row) Small(column string) float64 {
	mark := "."
	switch {
	case strings.Contains(r.Text(column), "."):
	case r.sheet.separator == ',':
		mark = ""
	default:
		mark = ","
	}
	return r.number(column, cmp.Or(r.sheet.marks[column], mark))
}

func (r *Row) number(column, decimal string) float64 {
	n, ok := r.parse(column, decimal, false)
	if !ok {
		r.Errorf("%s is %q; write a number, 0 or more", column, display.Clip(r.Text(column), maxShown))
		return 0
	}
	return n
}

// Count is Number for a whole one.
func (r *Row) Count(column string) int64 {
	n, ok := r.parse(column, r.sheet.decimal, true)
	if !ok || n != math.Trunc(n) {
		r.Errorf("%s is %q; write a whole number, 0 or more", column, display.Clip(r.Text(column), maxShown))
		return 0
	}
	return int64(n)
}

// parse takes the decimal mark, or "" if that is not known.
func (r *Row) parse(column, decimal string, whole bool) (n float64, ok bool) {
	const maxExact = 1 << 53 // of a float64

	text := undecorated(r.Text(column))
	if marks := grouped.FindStringSubmatch(text); marks != nil {
		mark := marks[1] + marks[2]
		lone := strings.Count(text, ",")+strings.Count(text, ".") == 1
		couldBeFraction := !whole || strings.HasSuffix(text, ".000")

		switch {
		case lone && decimal == mark:
		case lone && decimal == "" && couldBeFraction:
			r.Errorf("%s is %q, which could be thousands or a fraction; save the file without separators between thousands",
				column, r.Text(column))
		default:
			text = strings.ReplaceAll(text, mark, "")
		}
	}

	n, err := strconv.ParseFloat(cmp.Or(strings.Replace(text, ",", ".", 1), "0"), 64)
	return n, err == nil && n >= 0 && n < maxExact
}
