package export

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// A source is another tool's files, in one of the layouts that the platform file knows.
type source struct {
	layout *platform.Layout
	root   string // the folder from which its files are named
	input  any    // for the layout's map
}

// maxSearchDepth is how far below the given folder a layout's own may lie, as "src" does in a template.
const maxSearchDepth = 2

// openSource finds out what lies at a path, and reads it.
func openSource(p *platform.Platform, from string) (*source, error) {
	if len(p.Import) == 0 {
		return nil, usererror.Errorf("the platform file of %s describes nothing to import; add import to it", p.Name)
	}
	info, err := os.Stat(from)
	if err != nil {
		return nil, usererror.Unreadable(from, err)
	}

	if !info.IsDir() {
		i := slices.IndexFunc(p.Import, func(l *platform.Layout) bool { return len(l.Marks) == 0 })
		if i < 0 {
			return nil, unknownLayout(p, from)
		}
		input, err := readData(from)
		return &source{layout: p.Import[i], root: filepath.Dir(from), input: input}, err
	}

	s, err := findLayout(p, from)
	if err != nil {
		return nil, err
	}
	s.input, err = s.readFiles()
	return s, err
}

func unknownLayout(p *platform.Platform, from string) error {
	var names []string
	for _, layout := range p.Import {
		names = append(names, layout.Name)
	}
	return usererror.At(from, 0, "%s cannot import this; it takes %s", p.Name, strings.Join(names, ", or "))
}

// findLayout looks in a folder and then deeper, one level at a time.
func findLayout(p *platform.Platform, from string) (*source, error) {
	level := []string{from}
	for range maxSearchDepth + 1 {
		var found []*source
		var roots, deeper []string
		for _, dir := range level {
			if i := slices.IndexFunc(p.Import, func(l *platform.Layout) bool { return isMarked(dir, l) }); i >= 0 {
				found = append(found, &source{layout: p.Import[i], root: dir})
				roots = append(roots, dir)
			}
			deeper = append(deeper, foldersIn(dir)...)
		}

		switch len(found) {
		case 0:
			level = deeper
		case 1:
			return found[0], nil
		default:
			return nil, usererror.At(from, 0, "there is more than one thing to import here; name one of %s", phrase.Series(roots))
		}
	}
	return nil, unknownLayout(p, from)
}

func isMarked(dir string, layout *platform.Layout) bool {
	return slices.ContainsFunc(layout.Marks, func(pattern string) bool {
		matches, _ := fs.Glob(os.DirFS(dir), pattern)
		return len(matches) > 0
	})
}

func isPassedOver(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

func foldersIn(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && !isPassedOver(entry.Name()) {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

// readFiles returns every file by its name: with its data if the layout reads it, and else with null.
func (s *source) readFiles() (value.Object, error) {
	files := value.Object{}
	err := fs.WalkDir(os.DirFS(s.root), ".", func(name string, entry fs.DirEntry, err error) error {
		file := filepath.Join(s.root, name)
		passedOver := err == nil && name != "." && isPassedOver(entry.Name())
		switch {
		case err != nil:
			return usererror.Unreadable(file, err)
		case passedOver && entry.IsDir():
			return fs.SkipDir
		case passedOver || entry.IsDir():
			return nil
		}

		files[name] = nil
		isRead := slices.ContainsFunc(s.layout.Reads, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches
		})
		if isRead {
			files[name], err = readData(file)
		}
		return err
	})
	return files, err
}

// readData reads a file of JSON, or of YAML unless its name ends in .json.
func readData(file string) (any, error) {
	text, err := textfile.Read(file, pack.MaxFile)
	if err != nil {
		return nil, err
	}

	if !strings.EqualFold(filepath.Ext(file), ".json") {
		documents, err := yamlfile.Values(file, text)
		if err != nil {
			return nil, err
		}
		return documents[0].Value, nil
	}

	data, err := value.Parse([]byte(text))
	if err == nil {
		return data, nil
	}
	line := strings.Count(text, "\n") + 1
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line = strings.Count(text[:syntax.Offset], "\n") + 1
	}
	return nil, usererror.At(file, line, "not JSON: %v", err)
}

// content reads a file that an object names. It must lie in the source, links followed.
func (s *source) content(name string) ([]byte, error) {
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile(name)
}
