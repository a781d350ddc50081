package pack

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// maxMistakes is how many mistakes are told in full. The rest are only counted.
const maxMistakes = 10

// A loader fills a Pack. It collects the mistakes in single objects, so that the user sees several at once.
type loader struct {
	*Pack
	dir      string
	doc      *yamlfile.Document // pack.yaml
	mistakes []error

	others   []string        // the files that hold no objects
	included map[string]bool // those of them that an object names
	rows     []*Object       // as the files have them, to be added once all tables are known
	tables   map[*platform.Kind]platform.Tables
}

// Load reads the pack in a folder. A variable without a value is no mistake here: see Unset.
func Load(dir string, options Options) (*Pack, error) {
	l := &loader{
		Pack:     &Pack{byID: map[platform.Name]*Object{}},
		dir:      dir,
		included: map[string]bool{},
		tables:   map[*platform.Kind]platform.Tables{},
	}
	if err := l.readManifest(); err != nil {
		return nil, err
	}
	if err := l.loadPlatform(); err != nil {
		return nil, err
	}
	if err := l.resolveVars(options); err != nil {
		return nil, err
	}
	if err := fs.WalkDir(os.DirFS(dir), ".", l.visitFile); err != nil {
		return nil, err
	}
	if err := l.addRows(); err != nil {
		return nil, err
	}

	// After a mistake, each reference to the object that was lost would be reported too.
	if len(l.mistakes) == 0 {
		l.link()
		l.checkOtherFiles()
	}
	l.sortByKind()
	return l.Pack, l.joinMistakes()
}

func (l *loader) readManifest() error {
	file := filepath.Join(l.dir, ManifestFile)
	if _, err := os.Stat(file); err != nil {
		return usererror.At(l.dir, 0, "not a pack: a pack is a folder with pack.yaml in it")
	}
	doc, err := yamlfile.Read(file, &l.Manifest)
	if err != nil {
		return err
	}
	l.doc = doc

	switch {
	case l.Format > Format:
		return doc.Errorf([]string{"format"}, "format %d is from a newer packctl; upgrade this one", l.Format)
	case !ValidName.MatchString(l.Name):
		return doc.Errorf([]string{"name"}, "name must be up to 48 small letters, digits and hyphens")
	case l.Manifest.Platform == "":
		return doc.Errorf(nil, "add platform: a built-in one's name, or a file's")
	}
	return l.checkNeeds()
}

func (l *loader) loadPlatform() error {
	p, err := platform.Load(l.Manifest.Platform, l.dir)
	l.Platform = p

	// A mistake that lies in no file is in the platform's name, which pack.yaml gives.
	if mistake, ok := errors.AsType[*usererror.Error](err); ok && mistake.File == "" {
		return l.doc.Errorf([]string{"platform"}, "%v", err)
	}
	return err
}

func (l *loader) resolveVars(options Options) error {
	values, unset, err := ResolveVars(l.Vars, l.Platform.Vars, options)
	if err != nil {
		return err
	}
	l.Values = values
	l.Unset = unset

	for name, v := range l.Vars {
		if v.Secret {
			l.Secrets = append(l.Secrets, values[name])
		}
	}
	return nil
}

func (l *loader) sortByKind() {
	rank := map[*platform.Kind]int{}
	for i, k := range l.Platform.Order {
		rank[k] = i
	}
	slices.SortStableFunc(l.Objects, func(a, b *Object) int { return rank[a.Kind] - rank[b.Kind] })
}

// report notes a mistake, and lets the loading go on.
func (l *loader) report(mistake error) { l.mistakes = append(l.mistakes, mistake) }

func (l *loader) joinMistakes() error {
	told := l.mistakes
	if len(told) > maxMistakes {
		rest := fmt.Errorf("and %d more", len(told)-maxMistakes)
		told = append(told[:maxMistakes], rest)
	}
	return errors.Join(told...)
}
