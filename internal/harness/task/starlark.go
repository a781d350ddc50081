package task

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// globals are the names that mean something in a task file.
var globals = []string{
	"prompt", "variants", "arms", "opt_in", "timeout", "vars", "files", "setup", "serve", "check", "solutions",
}

// A coded task is one in Starlark.
type coded struct {
	file                *script.File
	setup, check, serve *starlark.Function
}

func loadStarlark(path string) ([]*Task, error) {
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

	t := newTask(path, func(key, format string, args ...any) error { return f.Errorf(key, format, args...) })
	if t.logic, err = loadFunctions(f); err != nil {
		return nil, err
	}
	if t.solutions, err = loadSolutions(f); err != nil {
		return nil, err
	}
	t.CallsTools = f.Selects("ctx", "call")
	for name := range f.Sources {
		t.Sources = append(t.Sources, filepath.Join(filepath.Dir(path), name))
	}
	return t.finish(written, f.Sources)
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

func loadFunctions(f *script.File) (c *coded, err error) {
	c = &coded{file: f}
	if c.setup, err = f.Function("setup", "ctx"); err != nil {
		return nil, err
	}
	if c.serve, err = f.Function("serve", "ctx", "request"); err != nil {
		return nil, err
	}
	if c.check, err = f.Function("check", "ctx"); err != nil {
		return nil, err
	}

	if c.check == nil {
		return nil, f.Errorf("check", "the task has no check; add: def check(ctx)")
	}
	return c, nil
}

func loadSolutions(f *script.File) (map[string]solution, error) {
	functions, err := f.Functions("solutions")
	if err != nil {
		return nil, err
	}

	solutions := map[string]solution{}
	for _, key := range slices.Sorted(maps.Keys(functions)) {
		fn := functions[key]
		if fn.NumParams() != 2 {
			return nil, f.Errorf("solutions", "write the solution for %q as: def %s(agent, params)", key, fn.Name())
		}
		solutions[key] = codedSolution{function: fn}
	}
	return solutions, nil
}

func (c *coded) setUp(ctx context.Context, s *Session) (*starlark.Dict, error) {
	s.fields = s.newFields()
	if c.setup == nil {
		return new(starlark.Dict), nil
	}
	returned, err := script.Call(ctx, c.setup, s.ctxArgument())
	if err != nil {
		return nil, err
	}

	switch returned := returned.(type) {
	case *starlark.Dict:
		return returned, nil
	case starlark.NoneType:
		return new(starlark.Dict), nil
	}
	return nil, c.file.Errorf("setup", "setup returned a %s; return a dict of the prompt's values, or nothing", returned.Type())
}

// remember has nothing to do, since a setup in Starlark keeps what it needs in ctx.state.
func (*coded) remember(context.Context, *Session) error { return nil }

func (s *Session) newFields() starlark.StringDict {
	funcs := script.Funcs{
		"read":      s.read,
		"read_json": s.readJSON,
		"write":     s.write,
		"list":      s.list,
		"image":     s.image,
		"run":       s.run,
		"poll":      s.poll,
		"call":      s.call,
	}
	return funcs.With(starlark.StringDict{
		"state":  new(starlark.Dict),
		"world":  s.world(),
		"rand":   newRandom(s.setting.Seed),
		"answer": starlark.String(""),
		"work":   starlark.String(s.setting.WorkInside),
	})
}

// ctxArgument is what the task's functions get as ctx.
func (s *Session) ctxArgument() starlark.Value { return script.Struct("ctx", s.fields) }
