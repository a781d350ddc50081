package run

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/experiments"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/world/registry"
	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

const schemaFile = "experiment.schema.json"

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
	return cachedir.Folder(filepath.Join("experiments", digest, name), func(dir string) error { return unpack(dir, files) })
}

// Schema returns the JSON Schema of experiment.yaml.
func Schema() []byte { return experiment.Schema(registry.Names()) }

// Init writes a copy of a built-in experiment, or of the starter, into a new or empty folder.
func Init(dir, from string) error {
	if from != "" && !slices.Contains(experiments.Names, from) {
		return usererror.Errorf("unknown experiment %q; %s", from, suggest.Clause(from, experiments.Names))
	}
	entries, _ := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") }) {
		return usererror.At(dir, 0, "this folder is not empty; name a new one")
	}

	files, _ := fs.Sub(experiments.Files, cmp.Or(from, experiments.Starter))
	if err := unpack(dir, files); err != nil {
		return usererror.Unreadable(dir, err)
	}
	if err := os.WriteFile(filepath.Join(dir, schemaFile), Schema(), 0o644); err != nil {
		return err
	}

	// This line leads an editor to the schema.
	settings, err := fs.ReadFile(files, experiment.FileName)
	if err != nil {
		return err
	}
	settings = append([]byte("# yaml-language-server: $schema="+schemaFile+"\n"), settings...)
	return os.WriteFile(filepath.Join(dir, experiment.FileName), settings, 0o644)
}

// unpack copies embedded files, which have no modes, and makes the scripts among them runnable.
func unpack(dir string, files fs.FS) error {
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}

	return fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if text, _ := fs.ReadFile(files, name); bytes.HasPrefix(text, []byte("#!")) {
			return os.Chmod(filepath.Join(dir, name), 0o755)
		}
		return nil
	})
}
