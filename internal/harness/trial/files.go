package trial

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"toolfit/internal/harness/record"
	"toolfit/internal/support/redact"
)

// What is kept of the files that a trial has changed.
const (
	maxWalked    = 20_000 // files and folders that are looked at
	maxListed    = 500
	maxFileBytes = 256 << 10
	maxKeptBytes = 2 << 20
)

// notWalked are folders that programs fill, and that say little of what the model did.
var notWalked = []string{".git", "node_modules", "__pycache__", ".venv"}

// A listing has what tells a changed file from its earlier self, by its path in the work folder.
type listing struct {
	files    map[string]fileStamp
	complete bool
}

type fileStamp struct {
	size     int64
	modified time.Time
	mode     fs.FileMode
}

// listFiles follows no link.
func listFiles(dir string) listing {
	l := listing{files: map[string]fileStamp{}, complete: true}
	walked := 0
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		walked++
		switch {
		case walked > maxWalked:
			l.complete = false
			return fs.SkipAll
		case err != nil:
		case entry.IsDir() && slices.Contains(notWalked, entry.Name()):
			return fs.SkipDir
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil {
				l.files[path] = fileStamp{size: info.Size(), modified: info.ModTime(), mode: info.Mode()}
			}
		}
		return nil
	})
	return l
}

// changedFiles returns what differs in a folder from an earlier listing, with credentials struck out.
func changedFiles(dir string, before listing, isSecret func(path string) bool, strike redact.Func) record.Left {
	after := listFiles(dir)
	left := record.Left{Format: record.Format, Files: []record.LeftEntry{}, Partial: !before.complete || !after.complete}

	all := maps.Clone(before.files)
	maps.Copy(all, after.files)
	room := maxKeptBytes
	for _, path := range slices.Sorted(maps.Keys(all)) {
		was, existed := before.files[path]
		is, exists := after.files[path]
		if was == is || !exists && !after.complete || !existed && !before.complete {
			continue
		}
		if len(left.Files) == maxListed {
			left.Partial = true
			break
		}

		file := record.LeftEntry{Path: strike(path), Change: record.Changed, Size: is.size}
		if !existed {
			file.Change = record.Added
		}
		switch {
		case !exists:
			file.Change = record.Deleted
		case !is.mode.IsRegular():
			file.NotKept = "it is a link or a special file"
		case isSecret(path):
			file.NotKept = "the arm marks it as secret"
		case room <= 0:
			file.NotKept = "the files before it have used up the room"
		default:
			file.Text, file.NotKept = readStart(dir, path, min(room, maxFileBytes), strike)
			room -= len(file.Text)
		}
		left.Files = append(left.Files, file)
	}
	return left
}

// readStart returns at most limit bytes of a text file, and why that is not all of it.
func readStart(dir, path string, limit int, strike redact.Func) (text, notKept string) {
	const longestSecret = 64 << 10 // this much more is read, so that the limit cuts none in two

	// A server may still be running, and may have put a link or a pipe in the file's place.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", "it could not be read"
	}
	defer root.Close()
	file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", "it could not be read"
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", "it could not be read"
	}

	data, _ := io.ReadAll(io.LimitReader(file, int64(limit+longestSecret)))
	if slices.Contains(data, 0) {
		return "", "it is not text"
	}

	text = strike(string(data))
	if len(data) <= limit {
		return text, ""
	}
	if len(data) == limit+longestSecret { // striking may have moved the raw end forward
		limit = min(limit, max(len(text)-longestSecret, 0))
	}
	return strings.ToValidUTF8(text[:min(limit, len(text))], ""), "the rest is over the limit"
}
