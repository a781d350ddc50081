package run

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"toolfit/internal/harness/agent"
	"toolfit/internal/support/display"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/shellword"
)

// Recordings are what the command record has made of a run.
type Recordings struct {
	Format     int         `json:"format"`
	Experiment string      `json:"experiment"`
	Agent      string      `json:"agent"` // that played the proofs
	Recordings []Recording `json:"recordings"`
}

// A Recording has a File, or else says Why its trial cannot be replayed.
type Recording struct {
	Trial string `json:"trial"`
	File  string `json:"file,omitempty"` // in the experiment's folder
	Calls int    `json:"calls,omitempty"`
	// NotJudged is set if the proof left out what only a judge can grade.
	NotJudged bool   `json:"not_judged,omitempty"`
	Why       string `json:"why_not,omitempty"`
}

// Complete reports whether each trial has become a solution.
func (r *Recordings) Complete() bool {
	return !slices.ContainsFunc(r.Recordings, func(one Recording) bool { return one.File == "" })
}

// Write lays the recordings out for a terminal.
func (r *Recordings) Write(out io.Writer) error {
	var lines []string
	kept := false
	for _, one := range r.Recordings {
		if one.File == "" {
			lines = append(lines, fmt.Sprintf("%s cannot be replayed: %s.", one.Trial, one.Why))
			continue
		}

		kept = true
		line := fmt.Sprintf("%s is now %s. It makes %s, and is clean on %d other seeds.",
			one.Trial, filepath.Join(r.Experiment, one.File), phrase.Count(one.Calls, "call"), proofSeeds)
		if one.NotJudged {
			line += " No judge was asked, so its prose is unproven."
		}
		lines = append(lines, line)
	}

	w := document.Text(out)
	w.List(lines)
	if !kept {
		return nil
	}

	gate := []string{"toolfit", "run", r.Experiment, "--trials", "5", "--min-clean", "100%"}
	if r.Agent != agent.Builtin {
		gate = append(gate, "--agent", r.Agent)
	}
	_, err := fmt.Fprintf(out, "\nOnce each task has a solution, this gate needs no model:\n  %s\n", display.Line(shellword.Join(gate...)))
	return err
}
