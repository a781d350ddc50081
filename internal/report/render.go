package report

import (
	"fmt"
	"io"
	"slices"

	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// Formats are those that Write takes.
var Formats = []string{"text", "json", "csv", "md", "html", "junit", "baseline"}

// Write writes the report in one of Formats.
func (m *Matrix) Write(w io.Writer, format string) error {
	switch format {
	case "text":
		m.writeDocument(document.Text(w))
		return nil
	case "md":
		m.writeDocument(document.Markdown(w))
		return nil
	case "json":
		return writeJSON(w, m)
	case "csv":
		return m.writeCSV(w)
	case "html":
		return m.writeHTML(w)
	case "junit":
		return writeJUnit(w, m, m.Gates)
	case "baseline":
		return m.writeBaseline(w)
	}
	return usererror.Errorf("unknown format %q; %s", format, suggest.Clause(format, Formats))
}

func writeJSON(w io.Writer, v any) error {
	_, err := w.Write(plainjson.Indented(v))
	return err
}

// maxListed keeps a list readable. JSON has all of it.
const maxListed = 20

// shorten cuts a list off after maxListed items, and says how many are left.
func shorten(items []string) []string {
	if len(items) <= maxListed {
		return items
	}
	rest := fmt.Sprintf("and %d more, which --format json lists", len(items)-maxListed)
	return append(slices.Clone(items[:maxListed]), rest)
}

// firstFew joins names for a sentence, and only counts those after the first few.
func firstFew(names []string) string {
	const few = 4

	if len(names) <= few+1 { // "1 more" would be no shorter than the name
		return phrase.Series(names)
	}
	rest := fmt.Sprintf("%d more", len(names)-few)
	return phrase.Series(append(slices.Clone(names[:few]), rest))
}

// writeSection writes a list under a heading, or nothing if the list is empty.
func writeSection(w document.Writer, heading string, items []string) {
	if len(items) > 0 {
		w.Heading(heading)
		w.List(items)
	}
}

func texts[T fmt.Stringer](items []T) []string {
	var all []string
	for _, item := range items {
		all = append(all, item.String())
	}
	return all
}
