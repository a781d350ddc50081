// Package rescore applies today's rules of validity to a stored run.
package rescore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/score"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/version"
)

// A Rescoring is what today's rules changed in a run.
type Rescoring struct {
	Format  int      `json:"format"`
	Judged  int      `json:"judged"`
	Changes []Change `json:"changes"`

	namesDrivers bool
}

// A Change is one trial's verdict, before and after.
type Change struct {
	Task   string         `json:"task"`
	Arm    string         `json:"arm"`
	Agent  string         `json:"agent"`
	Model  string         `json:"model"`
	Number int            `json:"trial"`
	Before record.Verdict `json:"before"`
	After  record.Verdict `json:"after"`

	trial record.Trial // as it was stored
}

func (c Change) rescored() *record.Trial {
	t := c.trial
	t.Verdict = c.After
	return &t
}

func (c Change) String() string {
	before := c.trial.Outcome()
	after := c.rescored().Outcome()
	if before == after {
		return fmt.Sprintf("%s: still %s, but its list of violations differs", c.trial.Key, after)
	}
	return fmt.Sprintf("%s: was %s; is %s", c.trial.Key, before, after)
}

// Run judges a run's transcripts again. Whether a trial passed stays, since its
// world is gone. Nothing is written unless every transcript can be read.
func Run(dir string, write bool) (*Rescoring, error) {
	_, err := record.ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usererror.At(dir, 0, "there is no %s here; name a run's folder", record.ManifestFile)
	}
	if err != nil {
		return nil, err
	}
	if !write {
		return judge(dir)
	}

	unlock, err := record.Lock(dir)
	if err != nil {
		return nil, err
	}
	defer unlock()

	rescoring, err := judge(dir)
	if err != nil {
		return nil, err
	}
	for _, change := range rescoring.Changes {
		if err := replace(change.rescored()); err != nil {
			return nil, err
		}
	}
	return rescoring, nil
}

func judge(dir string) (*Rescoring, error) {
	dirs := record.DriverDirs(dir)
	var trials []*record.Trial
	for _, dir := range dirs {
		own, err := record.ReadTrials(dir)
		if err != nil {
			return nil, err
		}
		trials = append(trials, own...)
	}

	r := &Rescoring{Format: 1, Changes: []Change{}, namesDrivers: len(dirs) > 1}
	for _, t := range trials {
		if t.Error != "" {
			continue
		}
		said, evidence, err := t.Transcript()
		if errors.Is(err, fs.ErrNotExist) {
			return nil, usererror.At(t.Dir, 0, "the transcript or its evidence is missing; restore it, or remove the trial's folder")
		}
		if err != nil {
			return nil, err
		}

		r.Judged++
		if verdict := score.Judge(said, evidence); !verdict.Equal(t.Verdict) {
			r.Changes = append(r.Changes, Change{
				Task: t.Task, Arm: t.Arm, Agent: t.Agent, Model: t.Model, Number: t.Number, Before: t.Verdict, After: verdict, trial: *t,
			})
		}
	}
	return r, nil
}

// replace writes a trial's new record, and keeps the first that it ever had.
func replace(t *record.Trial) error {
	if t.Rescored == "" {
		first, err := os.ReadFile(filepath.Join(t.Dir, record.RecordFile))
		if err != nil {
			return err
		}
		if err := record.Write(filepath.Join(t.Dir, record.OriginalFile), first); err != nil {
			return err
		}
	}

	t.Rescored = version.Number
	return t.Write()
}

// Write lays a rescoring out for a terminal.
func (r *Rescoring) Write(out io.Writer) error {
	w := document.Text(out)
	w.Paragraph(fmt.Sprintf("Today's rules change %d of %s.", len(r.Changes), phrase.Count(r.Judged, "verdict")))

	var lines []string
	for _, change := range r.Changes {
		line := change.String()
		if r.namesDrivers {
			line = change.trial.Driver().String() + ", " + line
		}
		lines = append(lines, line)
	}
	if lines != nil {
		w.List(lines)
	}
	return nil
}
