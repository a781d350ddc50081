package script

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// Only refuses a global that is neither one of known nor used by the file,
// which is how a misspelt setting shows.
func (f *File) Only(known ...string) error {
	for _, name := range f.Globals.Keys() {
		used := f.mentions[name] > 1 // the first mention defines it
		private := strings.HasPrefix(name, "_")
		if !slices.Contains(known, name) && !used && !private {
			return f.Errorf(name, "unknown name %q, which nothing uses; %s", name, suggest.Clause(name, known))
		}
	}
	return nil
}

// Errorf returns a user's error at the line of a global.
func (f *File) Errorf(global, format string, args ...any) error {
	return usererror.At(f.Path, max(f.lines[global], 1), format, args...)
}

// Get decodes a global into out, which is left alone if there is none.
func (f *File) Get(global string, out any) error {
	value, defined := f.Globals[global]
	if !defined {
		return nil
	}
	if err := Decode(global, value, out); err != nil {
		return f.Errorf(global, "%v", err)
	}
	return nil
}

// Function returns a global function of so many parameters, or nil if there is none.
func (f *File) Function(global string, params ...string) (*starlark.Function, error) {
	value, defined := f.Globals[global]
	if !defined {
		return nil, nil
	}

	fn, isFunction := value.(*starlark.Function)
	if !isFunction || fn.NumParams() != len(params) {
		return nil, f.Errorf(global, "write this as: def %s(%s)", global, strings.Join(params, ", "))
	}
	return fn, nil
}

// Functions returns a global dict of functions.
func (f *File) Functions(global string) (map[string]*starlark.Function, error) {
	all := map[string]*starlark.Function{}
	value, ok := f.Globals[global]
	if !ok {
		return all, nil
	}

	wrong := f.Errorf(global, `%s must be a dict of functions, like {"name": function}`, global)
	dict, ok := value.(*starlark.Dict)
	if !ok {
		return nil, wrong
	}

	for key, item := range dict.Entries() {
		name, _ := starlark.AsString(key)
		fn, isFunction := item.(*starlark.Function)
		if !isFunction || name == "" {
			return nil, wrong
		}
		all[name] = fn
	}
	return all, nil
}
