package report

import (
	"fmt"
	"io"

	"toolfit/internal/support/document"
	"toolfit/internal/support/plainjson"
)

// Write writes the comparison as text, md or json.
func (c *Comparison) Write(w io.Writer, format string) error {
	switch format {
	case "json":
		return writeJSON(w, c)
	case "md":
		c.writeDocument(document.Markdown(w))
	default:
		c.writeDocument(document.Text(w))
	}
	return nil
}

func (c *Comparison) writeDocument(w document.Writer) {
	w.Heading("What moved, from " + c.before.source.firstPath + " to " + c.after.source.firstPath)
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
	case NoteConfounded:
		return fmt.Sprintf("More than one thing changed for %s (%s), so the cause of what moved cannot be separated.",
			n.Arm, firstFew(texts(n.Causes)))
	}
	return ""
}
