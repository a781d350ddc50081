// Package task loads and runs task files. A task has two sides that never
// meet: setup, serve and check hold the answers and run in the controller; a
// solution plays the model, and sees only the prompt and what its calls return.
package task

import (
	"maps"
	"slices"
	"time"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// A Task is one prompt with its setup and check. A file with variants yields several.
type Task struct {
	Name        string // Base, or "Base@variant"
	Base        string // variants share it, and so their seeds
	Prompt      string // with {name} where setup's values go
	Arms        []string
	OptIn       bool          // run only when asked for by name
	Timeout     time.Duration // 0 for the experiment's
	Vars        map[string]string
	Fingerprint string
	File        *script.File

	files               string // a folder that the work folder starts as a copy of
	setup, check, serve *starlark.Function
	solutions           map[string]*starlark.Function
}

// RunsOn reports whether the task is meant for an arm.
func (t *Task) RunsOn(arm string) bool { return t.Arms == nil || slices.Contains(t.Arms, arm) }

// Serves reports whether the task has pages for the site world.
func (t *Task) Serves() bool { return t.serve != nil }

// Solutions returns the keys of the solutions: "arm", or "arm:name" for a further one.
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
