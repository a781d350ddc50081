// Package starter writes a new experiment: a copy of a built-in one, or one that is
// derived from the server, the program or the skill that a user has.
package starter

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/experiments"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/world/registry"
	"toolfit/internal/inspect"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// The files that lead an editor to the schemas.
const (
	experimentSchemaFile = "experiment.schema.json"
	taskSchemaFile       = "task.schema.json"
)

// Options are the flags of init.
type Options struct {
	Dir string
	// From has a built-in experiment's name, or what inspect takes as paths.
	From []string
	MCP  string // a server's command line or URL
	CLI  string // a program
	// Env has variables for those two, as NAME or NAME=VALUE.
	Env     []string
	Network bool
	// Fix, unless it is zero, is what the experiment tests.
	Fix mcpconfig.Fix
	// Inspect says how servers are found and started.
	Inspect inspect.Options
}

// ExperimentSchema returns the JSON Schema of experiment.yaml.
func ExperimentSchema() []byte { return experiment.Schema(registry.Names()) }

// Init writes an experiment into a new or empty folder. It returns what the user should know of it, a paragraph each.
func Init(ctx context.Context, o Options) (notes []string, err error) {
	entries, _ := os.ReadDir(o.Dir)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") }) {
		return nil, usererror.At(o.Dir, 0, "this folder is not empty; name a new one")
	}

	name, isCopy, err := o.builtIn()
	switch {
	case err != nil:
		return nil, err
	case isCopy:
		return nil, copyBuiltIn(o.Dir, name)
	}

	d, err := derive(ctx, o)
	if err != nil {
		return nil, err
	}
	return d.notes, write(o.Dir, d.experiment(), d.files)
}

// builtIn returns the experiment to copy, if the options ask for that.
func (o Options) builtIn() (name string, isCopy bool, err error) {
	if len(o.From) > 1 || o.MCP != "" || o.CLI != "" || !o.Fix.IsZero() {
		return "", false, nil
	}
	if len(o.From) == 0 {
		return experiments.Starter, true, nil
	}

	name = o.From[0]
	_, statErr := os.Stat(name)
	switch {
	case slices.Contains(experiments.Names, name):
		return name, true, nil
	case statErr != nil && !strings.ContainsAny(name, "/. "):
		return "", false, usererror.Errorf("unknown experiment %q, and there is no such file; %s",
			name, suggest.Clause(name, experiments.Names))
	}
	return "", false, nil
}

func copyBuiltIn(dir, name string) error {
	files, _ := fs.Sub(experiments.Files, name)
	if err := experiments.Unpack(dir, files); err != nil {
		return usererror.Unreadable(dir, err)
	}

	settings, err := fs.ReadFile(files, experiment.FileName)
	if err != nil {
		return err
	}
	return write(dir, string(settings), nil)
}

// write adds the settings, the schemas and some further files to a folder.
func write(dir, settings string, further map[string]string) error {
	files := map[string]string{
		experiment.FileName:  schemaLine(experimentSchemaFile) + settings,
		experimentSchemaFile: string(ExperimentSchema()),
		taskSchemaFile:       string(task.Schema()),
	}
	maps.Copy(files, further)

	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return usererror.Unreadable(dir, err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// schemaLine leads an editor to a schema.
func schemaLine(path string) string { return fmt.Sprintf("# yaml-language-server: $schema=%s\n", path) }
