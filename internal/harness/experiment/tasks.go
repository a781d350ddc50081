package experiment

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/task"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// The folders of an experiment.
const (
	TasksDir     = "tasks"
	SolutionsDir = "solutions"
)

// loadTasks passes over files that start with "_", which tasks may load, and
// the hidden ones that editors and Macs leave.
func (e *Experiment) loadTasks(dir string) error {
	entries, _ := os.ReadDir(dir)
	var inStarlark, inYAML []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !task.IsFile(name) || name[0] == '_' || name[0] == '.' || entry.IsDir():
		case task.IsStarlark(name):
			inStarlark = append(inStarlark, filepath.Join(dir, name))
		default:
			inYAML = append(inYAML, filepath.Join(dir, name))
		}
	}

	for _, path := range slices.Concat(inStarlark, inYAML) {
		if slices.Contains(inYAML, path) && inStarlark != nil && e.isData(path) {
			continue
		}
		if err := e.addTask(path); err != nil {
			return err
		}
	}
	slices.SortStableFunc(e.Tasks, func(a, b *task.Task) int { return strings.Compare(a.Path, b.Path) })

	if err := e.loadEvals(); err != nil {
		return err
	}

	if len(e.Tasks) > 0 {
		return e.loadRecordings()
	}
	if e.Drafts == nil {
		return usererror.At(dir, 0, "there are no tasks; put a file NAME.yaml or NAME.star here for each")
	}
	e.Tasks = []*task.Task{task.Placeholder()}
	e.HasNoTask = true
	return nil
}

var tasksKey = lazyregexp.New(`(?i)\b(prompt|expect)["']?\s*:`)

// isData reports whether a file in YAML is something that the tasks in Starlark keep beside them, and no task itself.
func (e *Experiment) isData(path string) bool {
	if slices.ContainsFunc(e.Tasks, func(t *task.Task) bool { return slices.Contains(t.Sources, path) }) {
		return true
	}

	text, _ := textfile.Read(path, textfile.SourceLimit) // one that cannot be read is no task
	if tasksKey.MatchString(text) {
		return false
	}
	e.Warnings = append(e.Warnings, path+" has neither prompt nor expect, and so is no task; a name that starts with _ says so")
	return true
}

func (e *Experiment) addTask(path string) error {
	variants, err := task.Load(path)
	if errors.Is(err, task.ErrDraft) {
		e.Drafts = append(e.Drafts, path)
		return nil
	}
	if err != nil {
		return err
	}

	for _, t := range variants {
		if err := e.checkTask(t); err != nil {
			return err
		}
		e.Tasks = append(e.Tasks, t)
	}
	return nil
}

// RecordingPath returns where the solution that was recorded for a task on an arm is kept.
func (e *Experiment) RecordingPath(task, arm string) string {
	return filepath.Join(e.Dir, SolutionsDir, task, arm+".yaml")
}

// loadRecordings gives a variant its task's, unless it has its own.
func (e *Experiment) loadRecordings() error {
	for _, t := range e.Tasks {
		for _, arm := range e.Order {
			for _, name := range slices.Compact([]string{t.Base, t.Name}) {
				path := e.RecordingPath(name, arm.Name)
				if _, err := os.Stat(path); err != nil {
					continue
				}
				if err := t.UseRecording(arm.Name, path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *Experiment) hasTaskLike(name string) bool {
	return slices.ContainsFunc(e.Tasks, func(other *task.Task) bool { return strings.EqualFold(other.Name, name) })
}

func (e *Experiment) checkTask(t *task.Task) error {
	armsKey := "arms"
	if isVariant := t.Name != t.Base; isVariant {
		armsKey = "variants"
	}
	for _, arm := range t.Arms {
		if e.Arms[arm] == nil {
			return t.Errorf(armsKey, "unknown arm %q; %s", arm, suggest.Clause(arm, e.ArmNames()))
		}
	}

	if err := e.checkSolutions(t); err != nil {
		return err
	}
	if t.Serves() && e.World.Kind != WorldSite {
		return t.Errorf("serve", "serve needs the line \"world: site\" in %s", FileName)
	}
	if e.hasTaskLike(t.Name) {
		return t.Errorf("", "there is another task named %q; rename one", t.Name)
	}
	return nil
}

// checkSolutions lets a solution for an arm that was taken out pass. One whose
// name is nearly that of an arm without a solution is a slip.
func (e *Experiment) checkSolutions(t *task.Task) error {
	var unsolved []string
	for _, arm := range e.Order {
		if !arm.Bare() && e.Solution(t, arm, "") == "" {
			unsolved = append(unsolved, arm.Name)
		}
	}

	for _, key := range t.Solutions() {
		arm, _, _ := strings.Cut(key, ":")
		if meant, near := suggest.Nearest(arm, unsolved); near && e.Arms[arm] == nil && key != task.AnyArm {
			return t.Errorf("solutions", "unknown arm %q; did you mean %q?", arm, meant)
		}
	}
	return nil
}
