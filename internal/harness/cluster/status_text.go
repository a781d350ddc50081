package cluster

import (
	"fmt"
	"io"
	"strconv"

	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
)

// maxRows is how many workers, or running trials of a run, the text names.
const maxRows = 20

// Write prints the status as text.
func (s *Status) Write(w io.Writer) error {
	out := document.Text(w)
	if len(s.Workers) == 0 {
		out.Paragraph("No worker has asked for work lately. Start one with toolfit-cluster worker.")
	} else {
		count := phrase.Count(len(s.Workers), "worker")
		out.Paragraph(fmt.Sprintf("The queue has lately had %s: %s.", count, phrase.ShortSeries(s.Workers, maxRows)))
	}
	if len(s.Runs) == 0 {
		out.Paragraph("Temporal knows no run on this queue.")
		return nil
	}

	runs := document.Table{Head: []string{"Run", "State", "Finished", "Errors", "Running", "Left", "Spent"}, Left: 2}
	for _, r := range s.Runs {
		runs.Add(r.row()...)
	}
	out.Table(runs)

	for _, r := range s.Runs {
		if r.State == Running || len(s.Runs) == 1 {
			r.writeDetails(out)
		}
	}
	return nil
}

func (r *RunStatus) row() []string {
	running := phrase.Number(len(r.Running))
	if r.Counts == nil {
		return []string{r.Run, string(r.State), "?", "?", running, "?", "?"}
	}

	spent := phrase.Dollars(r.Spent)
	if r.Budget > 0 {
		spent += " of " + phrase.Dollars(r.Budget)
	}
	return []string{r.Run, string(r.State), phrase.Number(r.Finished), phrase.Number(r.Errors), running, phrase.Number(r.Left), spent}
}

func (r *RunStatus) writeDetails(out document.Writer) {
	var notes []string
	if r.Counts == nil {
		notes = append(notes, "Its counts are not known, since no worker answers.")
	} else {
		notes = r.Notes
	}
	if len(notes) == 0 && len(r.Running) == 0 {
		return
	}

	out.Heading(r.Run)
	if len(r.Running) > 0 {
		trials := document.Table{Head: []string{"Trial", "Driver", "Worker", "Attempt"}, Left: 3}
		for _, t := range r.Running[:min(len(r.Running), maxRows)] {
			trials.Add(t.String(), t.Driver().String(), t.Worker, strconv.Itoa(t.Attempt))
		}
		out.Table(trials)
	}
	if len(notes) > 0 {
		out.List(notes)
	}
}
