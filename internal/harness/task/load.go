package task

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/script"
	"toolfit/internal/support/duration"
	"toolfit/internal/support/fingerprint"
)

// globals are the names that mean something in a task file.
var globals = []string{
	"prompt", "variants", "arms", "opt_in", "timeout", "vars", "files", "setup", "serve", "check", "solutions",
}

// A variant is another wording of a task.
type variant struct {
	Prompt string   `json:"prompt"`
	Arms   []string `json:"arms"`
	OptIn  bool     `json:"opt_in"`
}

// settings are the globals of a task file that are data, as they are written.
type settings struct {
	prompt   string
	variants map[string]variant
	arms     []string
	optIn    bool
	timeout  any
	vars     map[string]string
	files    string
}

// Load reads a task file, and returns the task followed by its variants.
func Load(path string) ([]*Task, error) {
	f, err := script.Load(path, script.Funcs{"expect": expect}.With(nil))
	if err != nil {
		return nil, err
	}
	if err := f.Only(globals...); err != nil {
		return nil, err
	}
	written, err := readSettings(f)
	if err != nil {
		return nil, err
	}

	base, err := newTask(f, written)
	if err != nil {
		return nil, err
	}

	tasks := []*Task{base}
	for _, key := range slices.Sorted(maps.Keys(written.variants)) {
		v := written.variants[key]
		if v.Prompt == "" {
			return nil, f.Errorf("variants", `the variant %q has no "prompt"`, key)
		}
		tasks = append(tasks, base.withVariant(key, v))
	}
	return tasks, nil
}

func readSettings(f *script.File) (*settings, error) {
	s := new(settings)
	for _, global := range []struct {
		name string
		into any
	}{
		{name: "prompt", into: &s.prompt},
		{name: "variants", into: &s.variants},
		{name: "arms", into: &s.arms},
		{name: "opt_in", into: &s.optIn},
		{name: "timeout", into: &s.timeout},
		{name: "vars", into: &s.vars},
		{name: "files", into: &s.files},
	} {
		if err := f.Get(global.name, global.into); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func newTask(f *script.File, written *settings) (*Task, error) {
	name := strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path))
	t := &Task{
		Name:   name,
		Base:   name,
		Prompt: written.prompt,
		Arms:   written.arms,
		OptIn:  written.optIn,
		Vars:   written.vars,
		File:   f,
	}
	if err := t.loadFunctions(); err != nil {
		return nil, err
	}
	if err := t.loadSolutions(); err != nil {
		return nil, err
	}
	if strings.TrimSpace(t.Prompt) == "" {
		return nil, f.Errorf("prompt", `the task has no prompt; add: prompt = "..."`)
	}

	if written.timeout != nil {
		timeout, err := duration.Parse(written.timeout)
		if err != nil {
			return nil, f.Errorf("timeout", "%v", err)
		}
		t.Timeout = timeout
	}

	if written.files != "" {
		t.files = filepath.Join(filepath.Dir(f.Path), written.files)
	}
	ofFiles, err := t.fingerprintFiles()
	if err != nil {
		return nil, err
	}
	t.Fingerprint = fingerprint.Of([]any{f.Sources, ofFiles})
	return t, nil
}

func (t *Task) loadFunctions() error {
	var err error
	t.setup, err = t.File.Function("setup", "ctx")
	if err != nil {
		return err
	}
	t.serve, err = t.File.Function("serve", "ctx", "request")
	if err != nil {
		return err
	}
	t.check, err = t.File.Function("check", "ctx")
	if err != nil {
		return err
	}

	if t.check == nil {
		return t.File.Errorf("check", "the task has no check; add: def check(ctx)")
	}
	return nil
}

func (t *Task) loadSolutions() error {
	solutions, err := t.File.Functions("solutions")
	if err != nil {
		return err
	}
	t.solutions = solutions

	for _, key := range t.Solutions() {
		fn := solutions[key]
		if fn.NumParams() != 2 {
			return t.File.Errorf("solutions", "write the solution for %q as: def %s(agent, params)", key, fn.Name())
		}
	}
	return nil
}

// fingerprintFiles returns the fingerprint of the folder that the work folder starts as, or "" if there is none.
func (t *Task) fingerprintFiles() (string, error) {
	if t.files == "" {
		return "", nil
	}

	info, err := os.Stat(t.files)
	if err != nil || !info.IsDir() {
		return "", t.File.Errorf("files", "there is no folder %s", t.files)
	}
	return fingerprint.Path(t.files)
}

// withVariant returns a copy of the task in another wording.
func (t *Task) withVariant(key string, v variant) *Task {
	other := *t
	other.Name = t.Base + "@" + key
	other.Prompt = v.Prompt
	other.OptIn = t.OptIn || v.OptIn
	if v.Arms != nil {
		other.Arms = v.Arms
	}
	return &other
}
