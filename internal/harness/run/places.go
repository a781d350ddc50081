package run

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"toolfit/internal/harness/record"
	"toolfit/internal/support/usererror"
)

// This file decides where in a run's folder each driver's trials go, and which drivers may join it.

// A folder is what a run holds from earlier starts.
type folder struct {
	run     string
	drivers []stored // the first is at the top of the run
}

func readFolder(run string) (*folder, error) {
	f := &folder{run: run}
	for _, dir := range record.DriverDirs(run) {
		s, err := readStored(dir)
		if err != nil {
			return nil, err
		}
		if s.manifest != nil {
			f.drivers = append(f.drivers, s)
		}
	}
	return f, nil
}

// of returns what is stored of a driver, which is nothing for a new one.
func (f *folder) of(d record.Driver) stored {
	if i := slices.IndexFunc(f.drivers, func(s stored) bool { return s.manifest.Driver() == d }); i >= 0 {
		return f.drivers[i]
	}
	return stored{}
}

// unnamed returns the stored drivers that this start does not run.
func (f *folder) unnamed(all []*work) []stored {
	return slices.DeleteFunc(slices.Clone(f.drivers), func(s stored) bool { return s.isNamedBy(all) })
}

func (s stored) isNamedBy(all []*work) bool {
	return slices.ContainsFunc(all, func(w *work) bool { return w.earlier.dir == s.dir })
}

// checkResumable returns an error that names the changes, if the stored trials could not stand beside new ones.
func (f *folder) checkResumable(all []*work) error {
	const undo = "Undo that, or choose another --out."

	others := slices.DeleteFunc(f.unnamed(all), func(s stored) bool { return !s.hasResults() })
	if len(others) > 0 && len(f.unnamed(all)) == len(f.drivers) { // more likely a slip than a wish to add
		first := others[0].manifest
		return f.refuse(record.Differences(first, all[0].manifest),
			fmt.Sprintf("%s To add to the run, name its own agent and model too: %s.", undo, first.Driver()))
	}

	for _, w := range all {
		if err := f.refuse(w.earlier.conflicts(w.manifest), undo); err != nil {
			return w.named(err)
		}
		for _, other := range others {
			if err := f.refuse(record.ExperimentDifferences(other.manifest, w.manifest), undo); err != nil {
				return fmt.Errorf("%s: %w", other.manifest.Driver(), err)
			}
		}
	}
	return nil
}

// refuse returns nil if there is no difference.
func (f *folder) refuse(differences []record.Difference, remedy string) error {
	var list strings.Builder
	for _, difference := range differences {
		list.WriteString("\n  " + difference.String())
	}

	if list.Len() == 0 {
		return nil
	}
	return usererror.At(f.run, 0, "the run in this folder cannot be resumed, since these have changed:%s\n%s", list.String(), remedy)
}

// writeStart gives each driver its folder and its manifest.
func (f *folder) writeStart(all []*work) error {
	taken, err := f.dropEmpty(all)
	if err != nil {
		return err
	}
	for _, w := range all {
		w.dir = w.earlier.dir
		if w.dir == "" {
			w.dir = record.NextDriverDir(f.run, taken, w.id())
			taken = append(taken, w.dir)
		}
	}

	for _, w := range all {
		if len(taken) > 1 || w.manifest.Rule != (record.Rule{}) {
			w.manifest.Format = record.FormatOfMatrix
		}
		if err := os.MkdirAll(w.dir, 0o755); err != nil {
			return err
		}
		if err := w.writeStart(); err != nil {
			return err
		}
	}

	// The first driver's manifest is the one that tells an older toolfit to leave the run alone.
	if len(taken) == 1 || slices.ContainsFunc(all, func(w *work) bool { return w.dir == f.run }) {
		return nil
	}
	first := f.drivers[0].manifest
	first.Format = record.FormatOfMatrix
	return first.Write(f.run)
}

// dropEmpty removes the drivers that have no result and are no longer named, such as a misspelt model.
// The first goes only if a new one can take its place. It returns the folders that stay taken.
func (f *folder) dropEmpty(all []*work) (taken []string, err error) {
	hasNew := slices.ContainsFunc(all, func(w *work) bool { return w.earlier.manifest == nil })
	for _, s := range f.drivers {
		switch {
		case s.isNamedBy(all) || s.hasResults() || s.dir == f.run && !hasNew:
			taken = append(taken, s.dir)
		case s.dir == f.run:
			err = record.RemoveTrials(s.dir)
		default:
			all[0].progress.Say(fmt.Sprintf("Dropping %s, which has no result and is no longer named.", s.manifest.Driver()))
			err = os.RemoveAll(s.dir)
		}
		if err != nil {
			return nil, err
		}
	}
	return taken, nil
}
