// Package script runs the Starlark that users write, for tasks and for agents.
// A file's globals are frozen once it has loaded, so trials share nothing.
package script

import (
	"errors"
	"maps"
	"path/filepath"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"toolfit/internal/support/textfile"
)

var options = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true}

// A File is a loaded Starlark file.
type File struct {
	Path    string
	Globals starlark.StringDict
	// Sources holds the text of the file and of all that it loaded or read, by
	// path relative to it.
	Sources map[string]string

	predeclared starlark.StringDict
	lines       map[string]int                 // where each global is first written
	selectors   map[selector]bool              // of the file and all that it loads
	mentions    map[string]int                 // how often each name stands in the file
	modules     map[string]starlark.StringDict // the globals of each loaded file; nil while it is loading
}

// Load reads and runs a file. Besides the library, it sees the given names.
func Load(path string, names starlark.StringDict) (*File, error) {
	text, err := textfile.Read(path, textfile.SourceLimit)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, names)
}

// Parse is Load for text that has been read already.
func Parse(path, text string, names starlark.StringDict) (*File, error) {
	tree, err := options.Parse(path, text, 0)
	if err != nil {
		return nil, located(err)
	}

	f := &File{
		Path:        path,
		Sources:     map[string]string{filepath.Base(path): text},
		predeclared: maps.Clone(library),
		selectors:   map[selector]bool{},
		modules:     map[string]starlark.StringDict{path: nil},
	}
	f.lines, f.mentions = indexNames(tree)
	maps.Copy(f.predeclared, names)
	f.predeclared["read_file"] = newBuiltin("read_file", f.readFile)

	f.Globals, err = f.execute(path, text)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// indexNames returns the line of each name in a file, and how often it stands there.
// The line is its first, unless it also starts a line, as it does where a global is assigned.
func indexNames(tree *syntax.File) (lines, mentions map[string]int) {
	lines = map[string]int{}
	mentions = map[string]int{}
	syntax.Walk(tree, func(n syntax.Node) bool {
		id, ok := n.(*syntax.Ident)
		if !ok {
			return true
		}

		mentions[id.Name]++
		if lines[id.Name] == 0 || id.NamePos.Col == 1 {
			lines[id.Name] = int(id.NamePos.Line)
		}
		return true
	})
	return lines, mentions
}

// A selector is "receiver.member".
type selector struct{ receiver, member string }

// indexSelectors leaves the mistakes in a text to the run that follows.
func (f *File) indexSelectors(path, text string) {
	tree, err := options.Parse(path, text, 0)
	if err != nil {
		return
	}

	syntax.Walk(tree, func(n syntax.Node) bool {
		if dot, ok := n.(*syntax.DotExpr); ok {
			if id, isName := dot.X.(*syntax.Ident); isName {
				f.selectors[selector{receiver: id.Name, member: dot.Name.Name}] = true
			}
		}
		return true
	})
}

// Selects reports whether the file, or one that it loads, has "receiver.member" in it.
func (f *File) Selects(receiver, member string) bool {
	return f.selectors[selector{receiver: receiver, member: member}]
}

// execute runs the file itself or one that it loads, and returns its globals.
func (f *File) execute(path, text string) (starlark.StringDict, error) {
	f.indexSelectors(path, text)

	thread := newThread()
	thread.Load = f.load

	globals, err := starlark.ExecFileOptions(options, thread, path, text, f.predeclared)
	if err != nil {
		return nil, located(err)
	}
	return globals, nil
}

// readSource reads a file that the running one names, and adds it to Sources.
func (f *File) readSource(from syntax.Position, name string) (path, text string, err error) {
	path = filepath.Join(filepath.Dir(from.Filename()), name)
	text, err = textfile.Read(path, textfile.SourceLimit)
	if err != nil {
		return "", "", messageOnly(err) // the mistake is in the file that names it
	}

	relative, _ := filepath.Rel(filepath.Dir(f.Path), path)
	f.Sources[relative] = text
	return path, text, nil
}

// load serves a load statement. It runs each file once.
func (f *File) load(thread *starlark.Thread, name string) (starlark.StringDict, error) {
	path, text, err := f.readSource(thread.CallFrame(0).Pos, name)
	if err != nil {
		return nil, err
	}

	if globals, seen := f.modules[path]; seen {
		if globals == nil {
			return nil, errors.New("the files load each other in a circle")
		}
		return globals, nil
	}

	f.modules[path] = nil
	globals, err := f.execute(path, text)
	if err != nil {
		return nil, err
	}
	f.modules[path] = globals
	return globals, nil
}

// readFile is the builtin read_file.
func (f *File) readFile(a Args) (starlark.Value, error) {
	var name string
	if err := a.Unpack("path", &name); err != nil {
		return nil, err
	}

	stillLoading := a.Load != nil
	if !stillLoading {
		return nil, errors.New("read_file: call it outside any function, so that the file counts as part of this one")
	}

	caller := a.CallFrame(1) // frame 0 is the builtin's own
	_, text, err := f.readSource(caller.Pos, name)
	if err != nil {
		return nil, err
	}
	return starlark.String(text), nil
}
