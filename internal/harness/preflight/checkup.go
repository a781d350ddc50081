package preflight

import (
	"fmt"
	"io"
	"strings"

	"toolfit/internal/harness/record"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
)

// A Level says how much a Finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Fault   Level = "fault"
)

// A Finding is one thing that a check tried.
type Finding struct {
	Level Level  `json:"level"`
	Arm   string `json:"arm,omitempty"`
	Task  string `json:"task,omitempty"`
	Text  string `json:"text"`
}

func (f Finding) String() string {
	subject := strings.Trim(f.Task+"/"+f.Arm, "/")
	if subject == "" {
		return f.Text
	}
	return subject + ": " + f.Text
}

// A Checkup is all that the command check found.
type Checkup struct {
	Format   int           `json:"format"`
	Faults   int           `json:"faults"`
	Warnings int           `json:"warnings"`
	Findings []Finding     `json:"findings"`
	Arms     []*record.Arm `json:"arms"`
	// AskedJudge is set if the rehearsals were graded by a real model.
	AskedJudge bool `json:"asked_judge,omitempty"`
}

// NewCheckup starts with what examining the arms has found. noSandbox says why there is no sandbox, or is nil.
func NewCheckup(arms []*Examined, planted *Planted, noSandbox error) *Checkup {
	c := &Checkup{Format: 1}
	switch {
	case noSandbox != nil:
		c.add(Finding{Level: Warning, Text: fmt.Sprintf("isolation is unproven: %v", noSandbox)})
	case planted.Untried != nil:
		c.add(Finding{Level: Warning, Text: "no secret could be planted in " + phrase.Series(planted.Untried) + ", so that was not tried"})
	}

	for _, examined := range arms {
		c.addArm(examined, noSandbox == nil)
	}
	return c
}

func (c *Checkup) addArm(examined *Examined, isolated bool) {
	found := examined.Found
	c.Arms = append(c.Arms, found)
	add := func(level Level, text string) { c.add(Finding{Level: level, Arm: found.Name, Text: text}) }

	if found.Skipped != "" {
		add(Warning, "skipped: "+found.Skipped)
		return
	}
	if found.Problem != "" {
		add(Fault, found.Problem)
		return
	}

	offered := phrase.Count(len(found.Context.Offered), "tool")
	add(OK, "everything starts; the model is offered the arm's "+offered+" and no others, counting the agent's own")
	if isolated {
		add(OK, "no planted secret or credential of ours can be read")
	} else {
		add(OK, "its environment holds nothing of ours")
	}
	for _, warning := range examined.Warnings {
		add(Warning, warning)
	}
}

func (c *Checkup) add(finding Finding) {
	c.Findings = append(c.Findings, finding)
	switch finding.Level {
	case Fault:
		c.Faults++
	case Warning:
		c.Warnings++
	}
}

// Write lays a checkup out for a terminal, with the faults last.
func (c *Checkup) Write(out io.Writer) error {
	w := document.Text(out)
	c.writeLevel(w, OK, "Proven")
	c.writeFixedContext(w)
	c.writeLevel(w, Warning, "Warnings")
	c.writeLevel(w, Fault, "Faults")
	asked := "No model was asked."
	if c.AskedJudge {
		asked = "No model but the judge was asked."
	}
	w.Paragraph(fmt.Sprintf("%s, %s. %s", phrase.Count(c.Faults, "fault"), phrase.Count(c.Warnings, "warning"), asked))
	return nil
}

func (c *Checkup) writeLevel(w document.Writer, level Level, heading string) {
	var items []string
	for _, finding := range c.Findings {
		if finding.Level == level {
			items = append(items, finding.String())
		}
	}

	if items != nil {
		w.Heading(heading)
		w.List(items)
	}
}

func (c *Checkup) writeFixedContext(w document.Writer) {
	table := document.Table{Head: []string{"arm", "system prompt", "tool schemas", "skill text", "in all"}}
	for _, found := range c.Arms {
		if size := found.Context; found.Ran() {
			table.Add(found.Name, phrase.Number(size.System), phrase.Number(size.Schemas), phrase.Number(size.Skills),
				phrase.Number(size.Fixed()+size.Skills))
		}
	}

	if table.Rows != nil {
		w.Heading("Fixed context of each request (tokens, estimated; skill text once it is loaded)")
		w.Table(table)
	}
}
