package run

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"toolfit/experiments"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// locateExperiment returns the folder of an experiment that is given by its built-in name or its path.
func locateExperiment(name string) (string, error) {
	_, err := os.Stat(filepath.Join(name, experiment.FileName))
	hasFolder := err == nil
	if slices.Contains(experiments.Names, name) && !hasFolder {
		return unpackBuiltIn(name)
	}
	if slices.Contains(experiments.Reserved, name) {
		return "", usererror.Errorf("%q is both a built-in experiment and a folder here; "+
			"write ./%[1]s for the folder, or run the built-in one from elsewhere", name)
	}

	info, err := os.Stat(name)
	if err != nil {
		return "", usererror.Errorf("%q is neither a folder nor a built-in experiment; %s", name, suggest.Clause(name, experiments.Names))
	}
	if !info.IsDir() && filepath.Base(name) == experiment.FileName {
		return filepath.Dir(name), nil
	}
	return name, nil
}

// unpackBuiltIn returns a copy in the cache, which has one for each version of the files.
func unpackBuiltIn(name string) (string, error) {
	files, _ := fs.Sub(experiments.Files, name)
	digest, err := fingerprint.Files(files)
	if err != nil {
		return "", err
	}
	return cachedir.Folder(filepath.Join("experiments", digest, name), func(dir string) error { return experiments.Unpack(dir, files) })
}
