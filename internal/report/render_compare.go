package report

import (
	"fmt"
	"io"

	"toolfit/internal/support/document"
	"toolfit/internal/support/plainjson"
)

// ComparisonFormats are those that Comparisons.Write takes.
var ComparisonFormats = []string{"text", "json", "md", "junit"}

// Write writes the comparisons in one of ComparisonFormats.
func (all *Comparisons) Write(w io.Writer, format string) error {
	switch format {
	case "json":
		return writeJSON(w, all)
	case "junit":
		return writeJUnit(w, all.after, all.Gates)
	case "md":
		all.LayOut(document.Markdown(w))
	default:
		all.LayOut(document.Text(w))
	}
	return nil
}

// MarshalJSON writes a list only if a run has several drivers.
func (all *Comparisons) MarshalJSON() ([]byte, error) {
	if first := all.Drivers[0]; first.Driver == "" {
		return plainjson.Compact(struct {
			*Comparison
			Gates Outcomes `json:"gates,omitempty"`
		}{first, all.Gates}), nil
	}

	return plainjson.Compact(struct {
		Format     int           `json:"format"`
		Drivers    []*Comparison `json:"drivers"`
		OnlyBefore []string      `json:"only_before,omitempty"`
		OnlyAfter  []string      `json:"only_after,omitempty"`
		Gates      Outcomes      `json:"gates,omitempty"`
	}{Format, all.Drivers, all.OnlyBefore, all.OnlyAfter, all.Gates}), nil
}

// LayOut writes the comparisons as a document.
func (all *Comparisons) LayOut(w document.Writer) {
	for _, c := range all.Drivers {
		c.writeDocument(w)
	}
	if len(all.OnlyBefore) > 0 {
		w.Paragraph(fmt.Sprintf("Only the first run has %s.", firstFew(all.OnlyBefore)))
	}
	if len(all.OnlyAfter) > 0 {
		w.Paragraph(fmt.Sprintf("Only the second run has %s.", firstFew(all.OnlyAfter)))
	}
	all.Gates.write(w)
}

func (c *Comparison) writeDocument(w document.Writer) {
	what := "What moved"
	if c.Driver != "" {
		what += " for " + c.Driver
	}
	w.Heading(what + ", from " + c.before.source.firstPath + " to " + c.after.source.firstPath)
	if c.Scripted {
		w.Paragraph("Both runs are scripted: tokens and dollars are estimated, and say nothing of how a model behaves.")
	}
	w.List(texts(c.Arms))
	w.Table(c.table())
	if !c.Scripted {
		w.Paragraph("Ratios are over clean trials, with 95% intervals. A ~ marks one that is within noise.")
	}

	w.Heading("What differs")
	if len(c.Differences) > 0 {
		w.List(texts(c.Differences))
	} else if c.hasManifests() {
		w.Paragraph("Nothing that the manifests record.")
	}
	for _, note := range c.Notes {
		w.Paragraph(note.String())
	}
}

func (c *Comparison) table() document.Table {
	t := document.Table{Head: []string{"", "clean", "tokens before", "after", "tokens", "dollars"}}
	for i, m := range c.Cells {
		if i == 0 || c.Cells[i-1].Arm != m.Arm {
			t.Add(m.Arm)
		}

		ratios := ratioGroup(m.Ratios)
		t.Add(
			m.Task,
			m.Before.fraction(m.Before.Clean)+" to "+m.After.fraction(m.After.Clean),
			tokens.formatMean(m.Before),
			tokens.formatMean(m.After),
			ratios.figure(tokens).String(),
			ratios.figure(cost).String(),
		)
	}
	return t
}

func (m *Move) String() string {
	text := fmt.Sprintf("%s: clean in %s trials, then in %s",
		m.Arm, m.Before.fraction(m.Before.Clean), m.After.fraction(m.After.Clean))
	if !m.CleanMoved && m.Before.fairRate().Share() != m.After.fairRate().Share() {
		text += " (within noise)"
	}

	for _, metric := range []Metric{tokens, cost} {
		ratio, ok := ratioGroup(m.Ratios).find(metric)
		if !ok {
			continue
		}
		text += fmt.Sprintf("; %s the %s", ratio, metric.word())
		if ratio.Undecided {
			text += ", undecided"
		}
	}
	return text + "."
}

// MarshalJSON writes the note as its text.
func (n Note) MarshalJSON() ([]byte, error) { return plainjson.Compact(n.String()), nil }

func (n Note) String() string {
	var cells []string
	for _, c := range n.Cells {
		cells = append(cells, c.title())
	}

	switch n.Kind {
	case NoteOnlyBefore:
		return fmt.Sprintf("Only the first run has %s.", firstFew(cells))
	case NoteOnlyAfter:
		return fmt.Sprintf("Only the second run has %s.", firstFew(cells))
	case NoteNoManifest:
		return "A CSV file has no manifest, so what differs between the runs is not known."
	case NoteBelowCache:
		return fmt.Sprintf("%s takes no more tokens, and yet more dollars. Its first requests are now shorter than the 1,024 tokens "+
			"that providers cache, so they are billed in full. A real agent's own prompt usually keeps a request above that.", n.Arm)
	case NoteConfounded:
		return fmt.Sprintf("More than one thing changed for %s (%s), so the cause of what moved cannot be separated.",
			n.Arm, firstFew(texts(n.Causes)))
	}
	return ""
}
