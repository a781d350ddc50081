package experiment

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/task"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// loadTasks passes over files that start with "_", which tasks may load, and
// the hidden ones that editors and Macs leave.
func (e *Experiment) loadTasks(dir string) error {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if !strings.EqualFold(filepath.Ext(name), ".star") || name[0] == '_' || name[0] == '.' {
			continue
		}

		variants, err := task.Load(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		for _, t := range variants {
			if err := e.checkTask(t); err != nil {
				return err
			}
			e.Tasks = append(e.Tasks, t)
		}
	}

	if len(e.Tasks) == 0 {
		return usererror.At(dir, 0, "there are no tasks; put a file NAME.star here for each")
	}
	return nil
}

func (e *Experiment) checkTask(t *task.Task) error {
	armsKey := "arms"
	if isVariant := t.Name != t.Base; isVariant {
		armsKey = "variants"
	}
	for _, arm := range t.Arms {
		if e.Arms[arm] == nil {
			return t.File.Errorf(armsKey, "unknown arm %q; %s", arm, suggest.Clause(arm, e.ArmNames()))
		}
	}

	if err := e.checkSolutions(t); err != nil {
		return err
	}
	if t.Serves() && e.World.Kind != WorldSite {
		return t.File.Errorf("serve", "serve needs the line \"world: site\" in %s", FileName)
	}
	if slices.ContainsFunc(e.Tasks, func(other *task.Task) bool { return strings.EqualFold(other.Name, t.Name) }) {
		return t.File.Errorf("", "there is another task named %q; rename one", t.Name)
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
		if meant, near := suggest.Nearest(arm, unsolved); near && e.Arms[arm] == nil {
			return t.File.Errorf("solutions", "unknown arm %q; did you mean %q?", arm, meant)
		}
	}
	return nil
}
