package task

import (
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// maxRead is the largest file or reply that a task reads.
const maxRead = 64 << 20

// contents returns a file of the work folder. The agent made it, so it may be
// a pipe, a link that leads outside, or huge; any of those counts as missing.
func (s *Session) contents(a script.Args) (data []byte, found bool, err error) {
	var name string
	if err := a.Unpack("path", &name); err != nil {
		return nil, false, err
	}
	return s.readFile(name)
}

func (s *Session) readFile(name string) (data []byte, found bool, err error) {
	f, err := s.work.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, false, nil
	}
	defer f.Close()

	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxRead {
		return nil, false, nil
	}

	data, err = io.ReadAll(f)
	return data, err == nil, err
}

// read is ctx.read. It gives None for a missing file.
func (s *Session) read(a script.Args) (starlark.Value, error) {
	data, found, err := s.contents(a)
	if !found {
		return starlark.None, err
	}
	return starlark.String(decodeText(data)), nil
}

// readJSON is ctx.read_json. It gives None for a file that is missing or is not JSON.
func (s *Session) readJSON(a script.Args) (starlark.Value, error) {
	value, err := s.read(a)
	if text, ok := value.(starlark.String); ok {
		return script.FromJSON(string(text)), err
	}
	return value, err
}

// write is ctx.write.
func (s *Session) write(a script.Args) (starlark.Value, error) {
	var name, text string
	if err := a.Unpack("path", &name, "text", &text); err != nil {
		return nil, err
	}

	return starlark.None, s.writeFile(name, []byte(text))
}

func (s *Session) writeFile(name string, data []byte) error {
	if err := s.work.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return s.work.WriteFile(name, data, 0o644)
}

// list is ctx.list: the files under a folder, at any depth. It passes over what cannot be read.
func (s *Session) list(a script.Args) (starlark.Value, error) {
	dir := "."
	if err := a.Unpack("folder?", &dir); err != nil {
		return nil, err
	}

	var names []starlark.Value
	err := fs.WalkDir(s.work.FS(), path.Clean(dir), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, starlark.String(name))
		}
		return nil
	})
	return starlark.NewList(names), err
}
