package fix

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/google/renameio/v2/maybe"

	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/usererror"
)

// A Plan is a fix, or the undoing of one, before it is written.
type Plan struct {
	// Notes are what the user should know of it.
	Notes []string

	files   []*file
	record  record // its changes are those of the files, in their order
	isUndo  bool
	entries []mcpconfig.Entry // whose secrets the difference must not show
}

// A file is one as it is and as it would be, without its byte-order mark.
type file struct {
	path          string
	mark          string
	before, after string
	// isNew and isGone are for a file that the fix makes, and that its undoing takes away.
	isNew, isGone bool
	// from and to are the text that changes.
	from, to string
}

const (
	byteOrderMark = "\ufeff"
	emptySettings = "{}\n"
)

func open(path string) (*file, error) {
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &file{path: path, before: emptySettings, isNew: true}, nil
	case err != nil:
		return nil, usererror.Unreadable(path, err)
	case !utf8.Valid(data):
		return nil, usererror.At(path, 0, "only a file in UTF-8 can be changed; save it so")
	}

	text := strings.TrimPrefix(string(data), byteOrderMark)
	return &file{path: path, mark: string(data[:len(data)-len(text)]), before: text}, nil
}

func (f *file) change(e edit) {
	f.from = f.before[e.start:e.end]
	f.to = e.text
	f.after = f.before[:e.start] + e.text + f.before[e.end:]
}

// add takes the keys of the value that an edit replaces, or none if it only adds.
func (p *Plan) add(f *file, keys []string, e edit) {
	f.change(e)
	p.files = append(p.files, f)
	p.record.Changes = append(p.record.Changes, change{File: f.path, Keys: keys, Before: f.from, After: f.to, MadeFile: f.isNew})
}

// IsEmpty reports whether the configuration is as it should be already.
func (p *Plan) IsEmpty() bool { return len(p.files) == 0 }

// Apply writes the plan. A fix enters the journal before it is written and leaves it after it is undone, so that it is
// never without its record.
func (p *Plan) Apply() error {
	for _, f := range p.files {
		now, err := open(f.path)
		if err != nil {
			return err
		}
		if now.before != f.before {
			return usererror.At(f.path, 0, "this file has changed in the meantime, so nothing was written; run the command again")
		}
	}

	if !p.isUndo {
		if err := remember(p.record); err != nil {
			return err
		}
	}
	for _, f := range p.files {
		if err := f.write(); err != nil {
			return usererror.Unreadable(f.path, err)
		}
	}
	if p.isUndo {
		return forget(p.record)
	}
	return nil
}

// write keeps a file's permissions, and a link to it.
func (f *file) write() error {
	if f.isGone {
		return os.Remove(f.path)
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return err
	}

	path := f.path
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	return maybe.WriteFile(path, []byte(f.mark+f.after), 0o644) // a file that is there keeps its mode
}
