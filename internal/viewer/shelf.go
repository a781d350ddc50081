package viewer

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"toolfit/internal/harness"
	"toolfit/internal/profile"
	"toolfit/internal/report"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/usererror"
)

// A shelf is the runs and the logs under the user's paths.
type shelf struct {
	paths []string

	mu    sync.Mutex
	runs  []*run
	logs  []logFile
	known map[string]*run // by path; each keeps what it has read
}

// A logFile is one that is named as a log is. It may turn out to be none.
type logFile struct {
	id, path string
	under    string // the user's path that it was found by
	version  string // changes with its content
}

func idOf(path string) string { return fingerprint.Of(path)[:10] }

func newShelf(paths []string) (*shelf, error) {
	s := &shelf{known: map[string]*run{}}
	for _, path := range paths {
		if filepath.Base(path) == harness.ManifestFile {
			path = filepath.Dir(path)
		}

		info, err := os.Stat(path)
		if err != nil {
			return nil, usererror.Unreadable(path, err)
		}
		if !info.IsDir() && !info.Mode().IsRegular() {
			return nil, usererror.At(path, 0, "the viewer reads a file again for each page, so this must be a plain file or a folder")
		}
		s.paths = append(s.paths, filepath.Clean(path))
	}

	s.look()
	return s, nil
}

// look searches the paths again, and returns what is there now.
func (s *shelf) look() ([]*run, []logFile) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.runs = nil
	s.logs = nil
	for _, path := range s.paths {
		info, err := os.Stat(path)
		switch {
		case err != nil: // it has been removed
		case info.IsDir():
			s.walk(path)
		case s.isFileOfTrials(path):
			s.addRun(path)
		default:
			s.addLog(path, path, info)
		}
	}

	slices.SortFunc(s.logs, func(a, b logFile) int { return strings.Compare(a.path, b.path) })
	s.logs = slices.CompactFunc(s.logs, func(a, b logFile) bool { return a.path == b.path })
	return s.runs, s.logs
}

// walk follows no link, and passes over what it cannot read.
func (s *shelf) walk(root string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.IsDir() && (isRun(path) || holdsOnlyShards(path)):
			s.addRun(path)
			return fs.SkipDir
		case entry.Type().IsRegular() && profile.IsLogName(name):
			if info, err := entry.Info(); err == nil {
				s.addLog(path, root, info)
			}
		}
		return nil
	})
}

func (s *shelf) addRun(path string) {
	if s.known[path] == nil {
		s.known[path] = &run{ID: idOf(path), Path: path}
	}
	if !slices.Contains(s.runs, s.known[path]) {
		s.runs = append(s.runs, s.known[path])
	}
}

func (s *shelf) addLog(path, under string, info fs.FileInfo) {
	s.logs = append(s.logs, logFile{id: idOf(path), path: path, under: under, version: fmt.Sprint(info.Size(), info.ModTime().UnixNano())})
}

// isRun is true of a damaged run too, so that its page can say what is wrong.
func isRun(dir string) bool {
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return exists(harness.ManifestFile) && (exists("trials") || exists(harness.LockFile))
}

// holdsOnlyShards reports whether a folder has nothing but parts of one run, as a download of them does.
func holdsOnlyShards(dir string) bool {
	entries, _ := os.ReadDir(dir)
	if len(entries) < 2 || !isRun(filepath.Join(dir, entries[0].Name())) {
		return false
	}

	reader, err := harness.NewReader(dir)
	if err != nil {
		return false
	}
	defer reader.Close()

	shards := map[string]bool{}
	for _, entry := range entries {
		m, err := reader.Manifest(filepath.Join(dir, entry.Name()))
		if err != nil || m.Shard == "" || shards[m.Shard] {
			return false
		}
		shards[m.Shard] = true
	}
	return true
}

// isFileOfTrials reports whether a file that the user has named is a trials CSV or a baseline.
func (s *shelf) isFileOfTrials(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return s.known[path] != nil || extension == ".csv" || extension == ".tsv" || report.IsBaseline(path)
}

// run returns the one with an id. It looks again for one that has appeared since.
func (s *shelf) run(id string) (*run, error) {
	s.mu.Lock()
	runs := s.runs
	s.mu.Unlock()

	hasID := func(r *run) bool { return r.ID == id }
	if !slices.ContainsFunc(runs, hasID) {
		runs, _ = s.look()
	}
	if i := slices.IndexFunc(runs, hasID); i >= 0 {
		return runs[i], nil
	}
	return nil, missing("There is no such run here.")
}

// log returns the one with an id, as it is now. A file that has become a link is no longer found.
func (s *shelf) log(id string) (logFile, error) {
	id, name, isPart := strings.Cut(id, "#")
	_, logs := s.look()
	i := slices.IndexFunc(logs, func(l logFile) bool { return l.id == id })
	if i < 0 || strings.ContainsAny(name, `/\#`) {
		return logFile{}, missing("There is no such log here.")
	}

	file := logs[i]
	if isPart {
		file.path += "#" + name
	}
	return file, nil
}
