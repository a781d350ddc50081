package report

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/csvfile"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// Load reads run folders and baselines, or trials CSV files, and returns a source for each driver in them.
// A folder that holds runs, as a download of shards does, stands for them.
func Load(paths ...string) ([]*Source, error) { return LoadWith(new(harness.Reader), paths...) }

// LoadWith is Load with a reader for the folders.
func LoadWith(reader *harness.Reader, paths ...string) ([]*Source, error) {
	paths, err := distinct(expandFolders(paths))
	if err != nil {
		return nil, err
	}

	l := loader{reader: reader}
	for _, path := range paths {
		if err := l.read(path); err != nil {
			return nil, err
		}
		if len(l.parts) > 0 && len(l.files) > 0 {
			return nil, usererror.At(path, 0, "a run's folder and a CSV file cannot be merged, "+
				"since nothing shows that they are alike; use toolfit compare")
		}
	}

	sources, err := l.join()
	if err != nil {
		return nil, err
	}
	for _, s := range sources {
		scripted := count(s.Trials, func(t *harness.Trial) bool { return t.Scripted })
		if scripted > 0 && scripted < len(s.Trials) {
			return nil, usererror.At(s.firstPath, 0, "scripted trials and a model's cannot be reported together; report them apart")
		}
		s.Scripted = s.Scripted || scripted > 0
		s.reader = reader
	}
	return sources, nil
}

// A loader holds what has been read.
type loader struct {
	reader *harness.Reader
	parts  []*part
	files  []*trialsFile
}

func (l *loader) read(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		parts, err := readRun(l.reader, path)
		l.parts = append(l.parts, parts...)
		return err
	}

	text, err := textfile.Read(path, csvfile.SheetLimit)
	if err != nil {
		return err
	}
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		parts, err := parseBaseline(path, text)
		l.parts = append(l.parts, parts...)
		return err
	}

	file, err := parseTrialsFile(path, text)
	l.files = append(l.files, file)
	return err
}

func (l *loader) join() ([]*Source, error) {
	if len(l.files) > 0 {
		return joinFiles(l.files), nil
	}
	return joinParts(l.parts)
}

// expandFolders replaces a manifest with its folder, and a folder of runs with those runs.
func expandFolders(paths []string) []string {
	var all []string
	for _, path := range paths {
		if filepath.Base(path) == harness.ManifestFile {
			path = filepath.Dir(path)
		}

		_, err := os.Stat(filepath.Join(path, harness.ManifestFile))
		isRun := err == nil
		innerManifests, _ := fs.Glob(os.DirFS(path), "*/"+harness.ManifestFile)
		if isRun || len(innerManifests) == 0 {
			all = append(all, path)
			continue
		}

		for _, manifest := range innerManifests {
			all = append(all, filepath.Join(path, filepath.Dir(manifest)))
		}
	}
	return all
}

// distinct keeps each folder or file once, however often it is named.
func distinct(paths []string) (kept []string, err error) {
	var seen []os.FileInfo
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, usererror.Unreadable(path, err)
		}
		if !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			seen = append(seen, info)
			kept = append(kept, path)
		}
	}
	return kept, nil
}

// groupBy returns the items that share a key, in the order in which each key was first seen.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	place := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := place[k]; !seen {
			place[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[place[k]] = append(groups[place[k]], item)
	}
	return groups
}
