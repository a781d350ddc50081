package run

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"toolfit/internal/harness/record"
	"toolfit/internal/support/usererror"
)

// stored is what a run's folder holds from earlier starts.
type stored struct {
	manifest *record.Manifest // nil for a new folder
	trials   []*record.Trial
}

func readStored(dir string) (stored, error) {
	manifest, err := record.ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return stored{}, nil
	}
	if err != nil {
		return stored{}, err
	}

	trials, err := record.ReadTrials(dir)
	return stored{manifest: manifest, trials: trials}, err
}

// conflicts returns the changes for which the stored trials could not stand beside
// new ones. What has no result yet may change: mending the cause of an error is no new experiment.
func (s stored) conflicts(now *record.Manifest) (conflicts []record.Difference) {
	if s.manifest == nil {
		return nil
	}

	for _, difference := range record.Differences(s.manifest, now) {
		affected := func(t *record.Trial) bool {
			sameArm := difference.Arm == "" || difference.Arm == t.Arm
			sameTask := difference.Task == "" || difference.Task == t.Task
			return t.Error == "" && sameArm && sameTask
		}
		if slices.ContainsFunc(s.trials, affected) {
			conflicts = append(conflicts, difference)
		}
	}
	return conflicts
}

// checkResumable returns an error that names the conflicts, if there are any.
func (s stored) checkResumable(dir string, now *record.Manifest) error {
	var list strings.Builder
	for _, conflict := range s.conflicts(now) {
		list.WriteString("\n  " + conflict.String())
	}

	if list.Len() == 0 {
		return nil
	}
	return usererror.At(dir, 0,
		"the run in this folder cannot be resumed, since these have changed:%s\nUndo that, or choose another --out.", list.String())
}

// remaining returns the slots that have no result yet. A trial that ended in an error is tried again.
// It also returns how many trials the folder will hold once they are done.
func (s stored) remaining(slots []slot) (todo []slot, total int) {
	held := map[string]bool{}
	scored := map[string]bool{}
	for _, t := range s.trials {
		held[t.Key.String()] = true
		scored[t.Key.String()] = t.Error == ""
	}

	for _, slot := range slots {
		held[slot.String()] = true
		if !scored[slot.String()] {
			todo = append(todo, slot)
		}
	}
	return todo, len(held)
}
