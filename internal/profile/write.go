package profile

import (
	"fmt"
	"io"
	"strings"

	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
)

// Write lays a profile out for a terminal.
func (p *Profile) Write(out io.Writer) error {
	w := document.Text(out)
	w.Heading(p.Title())
	w.Paragraph(p.Headline() + " " + p.Measures())

	p.writeGroups(w)
	p.writeChange(w)
	if p.By != "" || p.Change != nil { // the user has asked for one table
		p.writeNotes(w)
		return nil
	}

	p.writeFindings(w)
	p.writeSavings(w)
	p.writeCauses(w)
	p.writeTimeline(w)
	p.writeContext(w)
	p.writeFiles(w)
	p.writeNotes(w)
	return nil
}

func (p *Profile) writeFindings(w document.Writer) {
	w.Heading("Findings, the costliest first")
	if len(p.Findings) == 0 {
		w.Paragraph(p.NothingFound())
	} else {
		w.Paragraph(p.Explains())
	}

	for i, x := range p.Top() {
		w.Paragraph(fmt.Sprintf("%d. %s at %s. %s", i+1, x.Kind, p.Locate(x), x.Text))
		w.List([]string{x.Price(), x.Fix})
	}
	if len(p.Findings) > shownFindings {
		w.Paragraph(fmt.Sprintf("--format json has %d more.", len(p.Findings)-shownFindings))
	}
}

func (p *Profile) writeCauses(w document.Writer) {
	if len(p.Causes) == 0 {
		return
	}

	table := document.Table{Head: []string{"cause", "tokens", "share", "dollars"}, Left: 1}
	for _, bar := range p.Bars() {
		table.Add(bar.Name, bar.Tokens, bar.Percent, bar.Dollars)
		for _, part := range bar.Parts {
			table.Add("· "+part.Name, part.Tokens, part.Percent, part.Dollars)
		}
	}
	w.Heading("Where the tokens went (" + p.Basis() + ")")
	w.Table(table)
}

// sparklineColumns leave room on one line for the marks of compactions.
const sparklineColumns = 45

var sparklineLevels = []rune("▁▂▃▄▅▆▇█")

func (p *Profile) writeContext(w document.Writer) {
	if !p.hasGrowth() {
		return
	}

	var sparkline strings.Builder
	peak := p.peakContext()
	for _, column := range thin(p.Context, sparklineColumns) {
		if column.Compacted {
			sparkline.WriteString("|")
		}
		level := (column.Tokens*int64(len(sparklineLevels)) - 1) / peak
		sparkline.WriteRune(sparklineLevels[level])
	}

	w.Heading("Context")
	w.Paragraph(sparkline.String())
	w.Paragraph(p.Growth())
}

func (p *Profile) writeFiles(w document.Writer) {
	if len(p.Files) < 2 {
		return
	}

	table := document.Table{Head: []string{"log", "top finding", "requests", "tokens", "dollars"}, Left: 2}
	for _, f := range p.Files[:min(len(p.Files), shownFiles)] {
		t := f.Totals
		table.Add(endOfPath(f.Path), f.Top, number(int64(t.Requests)), number(t.Tokens), t.dollars("unknown"))
	}
	if len(p.Files) > shownFiles {
		w.Heading(fmt.Sprintf("The %d costliest of %s", shownFiles, phrase.Count(len(p.Files), "log")))
	} else {
		w.Heading("Logs, the costliest first")
	}
	w.Table(table)
	w.Paragraph("Profile one of them for its detail, or read them all with toolfit view.")
}

// pathWidth is how many characters of a file's path fit in the table.
const pathWidth = 50

func endOfPath(path string) string {
	characters := []rune(path)
	if len(characters) <= pathWidth {
		return string(characters)
	}
	return "…" + string(characters[len(characters)-pathWidth+1:])
}

func (p *Profile) writeNotes(w document.Writer) {
	if len(p.Notes) > 0 {
		w.Heading("Notes")
		w.List(p.Notes)
	}
}
