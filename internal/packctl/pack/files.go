package pack

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// Assets is the folder for the files that objects name. Nothing in it is read as objects.
const Assets = "assets"

// The endings of the files that hold objects.
const jsonEnding = ".json"

var yamlEndings = []string{".yaml", ".yml"}

func endingOf(name string) string { return strings.ToLower(path.Ext(name)) }

func isYAML(name string) bool { return slices.Contains(yamlEndings, endingOf(name)) }

// visitFile is the fs.WalkDirFunc for the pack's folder. It passes over all that is hidden.
func (l *loader) visitFile(name string, entry fs.DirEntry, err error) error {
	file := filepath.Join(l.dir, name)
	if err != nil {
		return usererror.Unreadable(file, err)
	}

	hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
	kind := KindOf(l.Platform, name)
	switch {
	case hidden && entry.IsDir():
		return fs.SkipDir
	case hidden || entry.IsDir() || name == ManifestFile || l.isPlatformFile(file):
		return nil
	case kind != nil:
		return l.readFile(kind, name)
	case endingOf(name) == jsonEnding && !IsAsset(l.Platform, name): // its objects would look dropped from the pack
		return l.noSuchKind(name)
	}

	l.others = append(l.others, name)
	return l.refuseLinkedFolder(name)
}

func (l *loader) isPlatformFile(file string) bool {
	return slices.ContainsFunc(l.Platform.Files, func(f platform.File) bool { return f.Name == file })
}

func (l *loader) noSuchKind(name string) error {
	unknown := stemOf(name)
	hint := suggest.Clause(unknown, value.SortedKeys(l.Platform.Kinds))
	return usererror.At(filepath.Join(l.dir, name), 0, "%s has no kind %q; %s", l.Platform.Name, unknown, hint)
}

func (l *loader) readFile(kind *platform.Kind, name string) error {
	file := filepath.Join(l.dir, name)
	l.Files = append(l.Files, name)

	visit := func(body value.Object, line int) error {
		o := &Object{Kind: kind, Body: body, File: file, Line: line}
		if kind.Rows != nil {
			l.rows = append(l.rows, o)
			return nil
		}
		l.add(o)
		return l.checkCount(o)
	}
	if isYAML(name) {
		return readYAMLObjects(file, visit)
	}
	return readObjects(file, visit)
}

func (l *loader) checkCount(last *Object) error {
	if len(l.Objects) > MaxObjects {
		return last.Errorf("more than the limit of %d objects; split the pack", MaxObjects)
	}
	return nil
}

// refuseLinkedFolder fails for a link to a folder of objects, which the walk would leave unread.
func (l *loader) refuseLinkedFolder(name string) error {
	file := filepath.Join(l.dir, name)
	info, err := os.Stat(file)
	isFolder := err == nil && info.IsDir()
	if isFolder && l.Platform.Kinds[firstElement(name)] != nil {
		return usererror.At(file, 0, "a link to a folder is not followed; link its files, or move it here")
	}
	return nil
}

// checkOtherFiles reports each file that looks meant for the target and would not get there. Any other may stay, such as a README.
func (l *loader) checkOtherFiles() {
	for _, name := range l.others {
		file := filepath.Join(l.dir, name)
		isNote := endingOf(name) == ".md"

		switch {
		case l.included[name] || isNote:
		case l.Platform.Kinds[stemOf(name)] != nil:
			l.report(usererror.At(file, 0, "this file would be ignored; "+
				"a file of %s ends in .json or .yaml, and any other must be named by an object", stemOf(name)))
		case IsAsset(l.Platform, name) && l.Format > 1:
			l.report(usererror.At(file, 0, `no object names this file; remove it, or write {"%s": "%s"} where it belongs`, FileKey, name))
		case isYAML(name) && l.looksLikeObjects(name):
			l.report(l.noSuchKind(name))
		}
	}
}

// looksLikeObjects tells a YAML file of objects under a wrong name from one that only lies in the pack's folder, such as a target file.
func (l *loader) looksLikeObjects(name string) bool {
	if _, misspelt := suggest.Nearest(stemOf(name), value.SortedKeys(l.Platform.Kinds)); misspelt {
		return true
	}

	var list []map[string]any
	_, err := yamlfile.Read(filepath.Join(l.dir, name), &list)
	return err == nil && len(list) > 0 && !strings.Contains(name, "/")
}

// KindOf returns the kind of the objects in one of a pack's files, or nil if it is no such file.
func KindOf(p *platform.Platform, name string) *platform.Kind {
	holdsObjects := endingOf(name) == jsonEnding || isYAML(name)
	hidden := strings.Contains(name, "/.")
	if !holdsObjects || hidden {
		return nil
	}
	return p.Kinds[firstElement(strings.TrimSuffix(name, path.Ext(name)))]
}

// IsAsset reports whether a file lies in the folder for those that objects name.
func IsAsset(p *platform.Platform, name string) bool {
	return strings.HasPrefix(name, Assets+"/") && KindOf(p, name) == nil
}

// firstElement returns what stands before the first slash of a file's name, in small letters.
func firstElement(name string) string {
	first, _, _ := strings.Cut(strings.ToLower(name), "/")
	return first
}

// stemOf returns what stands before the first slash or dot of a file's name, in small letters.
func stemOf(name string) string {
	stem, _, _ := strings.Cut(firstElement(name), ".")
	return stem
}
