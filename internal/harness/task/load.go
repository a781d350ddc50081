package task

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/support/duration"
	"toolfit/internal/support/fingerprint"
)

// A Variant is another wording of a task.
type Variant struct {
	Prompt string   `json:"prompt"`
	Arms   []string `json:"arms,omitempty"`
	OptIn  bool     `json:"opt_in,omitempty"`
}

// settings are what a task's file says in the same way in either language, as it is written.
type settings struct {
	prompt   string
	variants map[string]Variant
	arms     []string
	optIn    bool
	timeout  any
	vars     map[string]string
	files    string
}

// ErrDraft is why a file that holds only comments yields no task.
var ErrDraft = errors.New("the file holds only comments")

// loaders has a function for each ending of a task's file.
var loaders = map[string]func(path string) ([]*Task, error){".star": loadStarlark, ".yaml": loadYAML, ".yml": loadYAML}

// IsFile reports whether a name is that of a task's file.
func IsFile(name string) bool { return loaders[strings.ToLower(filepath.Ext(name))] != nil }

// IsStarlark reports whether a task's file is in that language.
func IsStarlark(name string) bool { return strings.EqualFold(filepath.Ext(name), ".star") }

// Load reads a task's file, and returns the task followed by its variants.
func Load(path string) ([]*Task, error) { return loaders[strings.ToLower(filepath.Ext(path))](path) }

func newTask(path string, errorf func(key, format string, args ...any) error) *Task {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return &Task{Name: name, Base: name, Path: path, Errorf: errorf, solutions: map[string]solution{}}
}

// finish takes in the settings, and returns the task followed by its variants. Sources has the texts that it was read from.
func (t *Task) finish(written *settings, sources any) ([]*Task, error) {
	t.Prompt = written.prompt
	t.Arms = written.arms
	t.OptIn = written.optIn
	t.Vars = written.vars
	if strings.TrimSpace(t.Prompt) == "" {
		return nil, t.Errorf("prompt", `the task has no prompt; add: prompt = "..."`)
	}

	if written.timeout != nil {
		timeout, err := duration.Parse(written.timeout)
		if err != nil {
			return nil, t.Errorf("timeout", "%v", err)
		}
		t.Timeout = timeout
	}

	if written.files != "" {
		t.files = filepath.Join(filepath.Dir(t.Path), written.files)
	}
	ofFiles, err := t.fingerprintFiles()
	if err != nil {
		return nil, err
	}
	t.Fingerprint = fingerprint.Of([]any{sources, ofFiles})

	tasks := []*Task{t}
	for _, key := range slices.Sorted(maps.Keys(written.variants)) {
		v := written.variants[key]
		if v.Prompt == "" {
			return nil, t.Errorf("variants", `the variant %q has no "prompt"`, key)
		}
		tasks = append(tasks, t.withVariant(key, v))
	}
	return tasks, nil
}

// fingerprintFiles returns the fingerprint of the folder that the work folder starts as, or "" if there is none.
func (t *Task) fingerprintFiles() (string, error) {
	if t.files == "" {
		return "", nil
	}

	info, err := os.Stat(t.files)
	if err != nil || !info.IsDir() {
		return "", t.Errorf("files", "there is no folder %s", t.files)
	}
	return fingerprint.Path(t.files)
}

// withVariant returns a copy of the task in another wording.
func (t *Task) withVariant(key string, v Variant) *Task {
	other := *t
	other.Name = t.Base + "@" + key
	other.Prompt = v.Prompt
	other.OptIn = t.OptIn || v.OptIn
	other.solutions = maps.Clone(t.solutions)
	if v.Arms != nil {
		other.Arms = v.Arms
	}
	return &other
}

// Placeholder returns a task that asks nothing, with which an experiment's arms can be tried before it has a task.
func Placeholder() *Task {
	t := newTask("none", nil)
	t.Prompt = "Do nothing."
	t.logic = new(declared)
	return t
}
