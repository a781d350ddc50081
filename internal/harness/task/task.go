// Package task loads and runs task files, in YAML or in Starlark. A task has two sides
// that never meet: setup, serve and check hold the answers and run in the controller; a
// solution plays the model, and sees only the prompt and what its calls return.
package task

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.starlark.net/starlark"
)

// A Task is one prompt with its setup and check. A file with variants yields several.
type Task struct {
	Name        string // Base, or "Base@variant"
	Base        string // variants share it, and so their seeds
	Path        string // of its file
	Prompt      string // with {name} where setup's values go
	Arms        []string
	OptIn       bool          // run only when asked for by name
	Timeout     time.Duration // 0 for the experiment's
	Vars        map[string]string
	Fingerprint string

	// Sources are the paths of all that a task in Starlark has read as it loaded.
	Sources []string
	// CallsTools is set if setup or check may call a tool of the trial's servers.
	CallsTools bool
	// Watched has the skills and tools whose use the check asks about.
	Watched []Watched
	// Judges names the models that grade it. A "" stands for the experiment's.
	Judges []string
	// Statements is how many they grade. OnlyJudged is set if the check has nothing else.
	Statements int
	OnlyJudged bool
	// Recorded has the fingerprint of each recorded solution, by arm.
	Recorded map[string]string

	// Set names the file of a skill's that the task is one case of, or is "".
	Set string
	// Trigger is set for a query of a trigger set.
	Trigger *Trigger

	// Errorf returns a user's error at a key of the task's file.
	Errorf func(key, format string, args ...any) error

	files     string // a folder that the work folder starts as a copy of
	logic     logic
	solutions map[string]solution
}

// logic is a task's setup and check, in either language.
type logic interface {
	// setUp returns the values for the prompt.
	setUp(ctx context.Context, s *Session) (*starlark.Dict, error)
	remember(ctx context.Context, s *Session) error
	judge(ctx context.Context, s *Session, after Aftermath) (Findings, error)
}

// RunsOn reports whether the task is meant for an arm.
func (t *Task) RunsOn(arm string) bool { return t.Arms == nil || slices.Contains(t.Arms, arm) }

// Serves reports whether the task has pages for the site world.
func (t *Task) Serves() bool { return t.serve() != nil }

func (t *Task) serve() *starlark.Function {
	if c, isCoded := t.logic.(*coded); isCoded {
		return c.serve
	}
	return nil
}

// KeepsServers reports whether the trial's servers must last from setup to check.
func (t *Task) KeepsServers() bool {
	return t.CallsTools || slices.ContainsFunc(t.Watched, func(w Watched) bool { return w.Tool != "" })
}

// AnyArm is the key of a solution that is written for no arm in particular.
const AnyArm = "*"

// Solutions returns the keys of the solutions: "arm", "arm:name" for a further one, or AnyArm.
func (t *Task) Solutions() []string { return slices.Sorted(maps.Keys(t.solutions)) }

// Solution returns the key of an arm's solution of that name, else of its
// first one, else "".
func (t *Task) Solution(arm, name string) string {
	named := arm + ":" + name
	for _, key := range []string{named, arm} {
		if t.solutions[key] != nil {
			return key
		}
	}
	return ""
}

// SolutionWith returns AnyArm if there is such a solution and an arm can take each of its actions, and else "".
func (t *Task) SolutionWith(can func(Action) bool) string {
	listed, exists := t.solutions[AnyArm].(*listedSolution)
	if !exists || slices.ContainsFunc(listed.steps, func(s SolutionStep) bool { return s.isCall() && !can(s.action()) }) {
		return ""
	}
	return AnyArm
}

// HowToSolve says what the task's file lacks for an arm that has no solution.
func (t *Task) HowToSolve(arm string) string {
	_, isCoded := t.logic.(*coded)
	switch {
	case isCoded:
		return `add solutions = {"` + arm + `": function}`
	case t.Set != "":
		return "record one with toolfit record"
	}
	return "list its calls under solution"
}
