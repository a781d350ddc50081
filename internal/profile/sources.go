package profile

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"toolfit/internal/profile/logs"
	"toolfit/internal/support/usererror"
)

// A source is a file to read.
type source struct {
	path     string
	named    bool // by the user, and not only found in a folder, so it should be a log
	modified time.Time
	// isLeftOut is set for a link or a backup in a folder, which may hold logs and is not read.
	isLeftOut bool
	root      string // the user's path that it was found by
}

// IsLogName reports whether a file in a folder is named as a log is.
func IsLogName(name string) bool { return logs.IsLogName(name) }

// SplitPath takes apart the path of one log in a file of several.
func SplitPath(path string) (file, name string) { return logs.SplitPath(path) }

// age orders a log. Codex's have the time of their start in their names, which puts a parent before its forks, whichever ended last.
func (s source) age() time.Time {
	if strings.HasPrefix(filepath.Base(s.path), "rollout-") {
		return time.Time{}
	}
	return s.modified
}

// listSources orders files by age, so that history counts in the log that had it first.
func listSources(paths []string) ([]source, error) {
	var all []source
	for _, path := range paths {
		found, err := sourcesAt(path)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}

	slices.SortFunc(all, func(a, b source) int {
		return cmp.Or(a.age().Compare(b.age()), strings.Compare(filepath.Base(a.path), filepath.Base(b.path)), strings.Compare(a.path, b.path))
	})
	all = slices.DeleteFunc(all, func(s source) bool {
		return s.isLeftOut && slices.ContainsFunc(paths, func(named string) bool { return filepath.Clean(named) == s.path })
	})
	return slices.CompactFunc(all, func(a, b source) bool { return a.path == b.path }), nil
}

// sourcesAt returns a file itself, or the files under a folder that are named as logs are.
func sourcesAt(root string) ([]source, error) {
	file, _ := SplitPath(root)
	info, err := os.Stat(file)
	if err != nil {
		return nil, usererror.Unreadable(root, err)
	}
	if !info.IsDir() {
		return []source{{path: filepath.Clean(root), root: root, named: true, modified: info.ModTime()}}, nil
	}

	var found []source
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return usererror.Unreadable(filepath.Join(root, name), err)
		}
		if path := filepath.Join(root, name); mayHideLogs(path, entry) {
			found = append(found, source{path: path, isLeftOut: true})
			return nil
		}
		if !entry.Type().IsRegular() || !IsLogName(name) {
			return nil
		}

		if info, err := entry.Info(); err == nil {
			found = append(found, source{path: filepath.Join(root, name), root: root, modified: info.ModTime()})
		}
		return nil
	})
	return found, err
}

func mayHideLogs(path string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.Type().IsRegular() && !IsLogName(path) && strings.Contains(entry.Name(), ".jsonl.")
	}
	target, err := os.Stat(path)
	return err == nil && (target.IsDir() || IsLogName(path))
}

// toRead parts the sources that are read from the paths of the others.
func toRead(sources []source) (read []source, leftOut []string) {
	for _, s := range sources {
		if s.isLeftOut {
			leftOut = append(leftOut, s.path)
		} else {
			read = append(read, s)
		}
	}
	return read, leftOut
}

// A parsedFile is what came of reading a source.
type parsedFile struct {
	source
	logs []*parsedLog
	err  error
}

// maxWorkers bounds the memory, since each worker has its own buffers and its own log.
const maxWorkers = 4

// parseAll reads sources side by side. For each, in their order, it sends a channel on which the result will come.
func parseAll(ctx context.Context, sources []source) <-chan chan parsedFile {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	idle := make(chan *logs.Reader, workers)
	for range workers {
		idle <- new(logs.Reader)
	}

	results := make(chan chan parsedFile, 2*workers)
	go func() {
		defer close(results)
		for _, s := range sources {
			reader := <-idle
			done := make(chan parsedFile, 1)
			select {
			case results <- done:
			case <-ctx.Done():
				return
			}

			go func() {
				parsed, err := parse(reader, s.path)
				idle <- reader
				done <- parsedFile{source: s, logs: parsed, err: err}
			}()
		}
	}()
	return results
}

func parse(reader *logs.Reader, path string) ([]*parsedLog, error) {
	builders := []*logBuilder{newLogBuilder(newCopyFinder())}
	found, err := reader.Read(path, func(e *logs.Event) {
		latest := builders[len(builders)-1]
		if e.Kind != logs.NextLog {
			latest.add(e)
			return
		}
		latest.copies = nil // and with it the texts that it remembers
		builders = append(builders, newLogBuilder(newCopyFinder()))
	})

	var parsed []*parsedLog
	for i, log := range found {
		if len(found) == 1 {
			log.Name = "" // the file's is enough
		}
		parsed = append(parsed, builders[i].finish(log))
	}
	return parsed, err
}
