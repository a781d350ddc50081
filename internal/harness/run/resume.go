package run

import (
	"errors"
	"io/fs"
	"slices"

	"toolfit/internal/harness/record"
)

// stored is what a run's folder holds of one driver, from earlier starts.
type stored struct {
	dir      string
	manifest *record.Manifest // nil for a new driver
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
	return stored{dir: dir, manifest: manifest, trials: trials}, err
}

// conflicts returns the changes for which the stored trials could not stand beside
// new ones. What has no result yet may change: mending the cause of an error is no new experiment.
func (s stored) conflicts(now *record.Manifest) (conflicts []record.Difference) {
	if s.manifest == nil {
		return nil
	}

	for _, difference := range record.Differences(s.manifest, now) {
		affected := func(t *record.Trial) bool { return t.Error == "" && difference.Concerns(t.Key) }
		if slices.ContainsFunc(s.trials, affected) {
			conflicts = append(conflicts, difference)
		}
	}
	return conflicts
}

func (s stored) hasResults() bool {
	return slices.ContainsFunc(s.trials, func(t *record.Trial) bool { return t.Error == "" })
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
