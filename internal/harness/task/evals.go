package task

import (
	"strings"

	"toolfit/internal/harness/evals"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// A Trigger is a query on which a skill should be loaded, or should not.
type Trigger struct {
	Skill  string
	Query  string
	Wanted bool
}

// FromEval returns the task for one case of a skill's evals or of its trigger set.
func FromEval(set *evals.Set, c evals.Case) (*Task, error) {
	t := newTask(set.Path, func(_, format string, args ...any) error { return usererror.At(set.Path, c.Line, format, args...) })
	t.Name = c.Name
	t.Base = c.Name
	t.Set = set.Name

	d := &declared{copies: c.Files, at: func(_ []string, err error) error { return t.Errorf("", "%v", err) }}
	d.Prompt = c.Prompt
	if len(c.Files) > 0 {
		d.Prompt += "\n\nInput files: " + strings.Join(c.Inputs, ", ")
	}
	d.Prompt = escape(placeholder(), d.Prompt)

	skill := &Ability{Skill: set.Skill}
	switch {
	case c.ShouldTrigger == nil:
		var statements yamlfile.Strings
		for _, statement := range c.Statements {
			statements = append(statements, Escape(statement))
		}
		d.Expect = []Expectation{{Judge: &Judgment{That: statements}}}
	case *c.ShouldTrigger:
		d.Expect = []Expectation{{Used: skill}}
	default:
		d.Expect = []Expectation{{NotUsed: skill}}
	}
	if c.ShouldTrigger != nil {
		t.Trigger = &Trigger{Skill: set.Skill, Query: c.Prompt, Wanted: *c.ShouldTrigger}
	}

	// Only this case counts, so that one which is added to the file changes no other.
	_, err := t.declare(d, []any{d.File, c.Files})
	return t, err
}
