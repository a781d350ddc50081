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
}

var logExtensions = []string{".jsonl", ".ndjson", ".json"}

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
		return cmp.Or(a.modified.Compare(b.modified), strings.Compare(a.path, b.path))
	})
	return slices.CompactFunc(all, func(a, b source) bool { return a.path == b.path }), nil
}

// sourcesAt returns a file itself, or the files under a folder that are named as logs are.
func sourcesAt(root string) ([]source, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, usererror.Unreadable(root, err)
	}
	if !info.IsDir() {
		return []source{{path: filepath.Clean(root), named: true, modified: info.ModTime()}}, nil
	}

	var found []source
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return usererror.Unreadable(filepath.Join(root, name), err)
		}
		if !entry.Type().IsRegular() || !slices.Contains(logExtensions, strings.ToLower(filepath.Ext(name))) {
			return nil
		}

		if info, err := entry.Info(); err == nil {
			found = append(found, source{path: filepath.Join(root, name), modified: info.ModTime()})
		}
		return nil
	})
	return found, err
}

// A parsedFile is what came of reading a source.
type parsedFile struct {
	source
	log *parsedLog
	err error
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
				builder := newLogBuilder(newCopyFinder())
				log, err := reader.Read(s.path, builder.add)
				idle <- reader
				done <- parsedFile{source: s, log: builder.finish(log), err: err}
			}()
		}
	}()
	return results
}
