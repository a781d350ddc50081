// Package experiment reads an experiment's folder: experiment.yaml and a task
// file for each task. It finds every mistake that shows without running anything.
package experiment

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"toolfit/internal/harness/task"
	"toolfit/internal/support/duration"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/yamlfile"
)

// FileName is the name of an experiment's settings.
const FileName = "experiment.yaml"

// DefaultTimeout is a trial's time limit where neither its task nor its experiment names one.
const DefaultTimeout = 240 * time.Second

// The caps that an experiment has unless it names its own.
const (
	defaultTokenCap   = 2_000_000
	defaultRequestCap = 1000
	// defaultRepeatCap leaves room for a model that polls, or presses one key many times.
	defaultRepeatCap = 15

	// These are several times what an agent and a browser need together.
	defaultMemoryCapMB = 4096
	defaultProcessCap  = 512
	defaultDiskCapMB   = 4096
)

// An Experiment is a loaded folder.
type Experiment struct {
	Settings
	Name  string
	Dir   string // absolute, with links resolved
	Order []*Arm // as the file lists them
	Tasks []*task.Task

	// Drafts are the task files that hold only comments. If there are no others, HasNoTask is set and Tasks has a placeholder.
	Drafts    []string
	HasNoTask bool
	// Warnings tell of the files and the evals that were left out.
	Warnings []string

	doc *yamlfile.Document
}

// Load reads the experiment in a folder. Worlds are those that it may name with one word.
func Load(dir string, worlds []string) (*Experiment, error) {
	e := new(Experiment)
	var err error
	if e.doc, err = yamlfile.Read(filepath.Join(dir, FileName), &e.Settings); err != nil {
		return nil, err
	}

	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	e.Name = filepath.Base(absolute)
	if e.Dir, err = filepath.EvalSymlinks(absolute); err != nil {
		return nil, err
	}

	if err := e.checkLimits(); err != nil {
		return nil, err
	}
	if err := e.checkWorld(worlds); err != nil {
		return nil, err
	}
	if err := e.checkModels(); err != nil {
		return nil, err
	}
	if err := e.checkArms(); err != nil {
		return nil, err
	}
	if err := e.loadTasks(filepath.Join(dir, TasksDir)); err != nil {
		return nil, err
	}
	return e, nil
}

// At returns a user's error at a key, given as words, of experiment.yaml.
func (e *Experiment) At(key []string, format string, args ...any) error {
	return e.doc.Errorf(key, format, args...)
}

// checkLimits also fills in their defaults.
func (e *Experiment) checkLimits() error {
	switch {
	case e.Format > Format:
		return e.At([]string{"format"}, "this is format %d, and this toolfit reads up to %d; upgrade toolfit", e.Format, Format)
	case e.Format < 1:
		return e.At([]string{"format"}, "add the line: format: %d", Format)
	}

	caps := map[string]int64{
		"token_cap":     e.TokenCap,
		"request_cap":   int64(e.RequestCap),
		"repeat_cap":    int64(e.RepeatCap),
		"memory_cap_mb": e.MemoryCapMB,
		"process_cap":   e.ProcessCap,
		"disk_cap_mb":   e.DiskCapMB,
	}
	for key, limit := range caps {
		if limit < 0 {
			return e.At([]string{key}, "%s must be above 0", key)
		}
	}

	e.TokenCap = cmp.Or(e.TokenCap, defaultTokenCap)
	e.RequestCap = cmp.Or(e.RequestCap, defaultRequestCap)
	e.RepeatCap = cmp.Or(e.RepeatCap, defaultRepeatCap)
	e.MemoryCapMB = cmp.Or(e.MemoryCapMB, defaultMemoryCapMB)
	e.ProcessCap = cmp.Or(e.ProcessCap, defaultProcessCap)
	e.DiskCapMB = cmp.Or(e.DiskCapMB, defaultDiskCapMB)

	if _, err := duration.Parse(string(e.Timeout)); err != nil && e.Timeout != "" {
		return e.At([]string{"timeout"}, "%v", err)
	}
	return nil
}

// checkWorld also gives the world its kind.
func (e *Experiment) checkWorld(named []string) error {
	w := &e.World
	key := []string{"world"}
	switch {
	case w.Kind != "" && !slices.Contains(named, w.Kind):
		return e.At(key, "unknown world %q; %s (a world of your own is written {command: [...]} or {url: ...})",
			w.Kind, suggest.Clause(w.Kind, named))
	case len(w.Command) > 0 && w.URL != "":
		return e.At(key, "a world has a command or a url, not both")
	case len(w.Command) > 0:
		w.Kind = WorldCommand
	case w.URL != "":
		w.Kind = WorldURL
	case w.Env != nil || w.Headers != nil || w.Ready != "":
		return e.At(key, "the world needs a command or a url")
	case w.Kind == "":
		w.Kind = WorldNone
	}
	return nil
}

// ArmNames returns the names of all arms.
func (e *Experiment) ArmNames() []string { return slices.Sorted(maps.Keys(e.Arms)) }

// Task returns the task of a name, or nil.
func (e *Experiment) Task(name string) *task.Task {
	for _, t := range e.Tasks {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Solution returns the key of the solution that an arm plays for a task, or "". It prefers one of that name.
func (e *Experiment) Solution(t *task.Task, arm *Arm, name string) string {
	return cmp.Or(t.Solution(arm.Name, name), t.Solution(arm.Solution, name), t.SolutionWith(arm.can))
}

// FirstWithServers returns the first arm that has an MCP server, or nil.
func (e *Experiment) FirstWithServers() *Arm {
	for _, arm := range e.Order {
		if len(arm.MCP) > 0 {
			return arm
		}
	}
	return nil
}

// TimeFor returns the time limit that a task or its experiment names, or 0.
func (e *Experiment) TimeFor(t *task.Task) time.Duration { return cmp.Or(t.Timeout, e.Timeout.Value()) }
