package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Mounts collects what one workspace must show of this machine, besides the system's programs.
type Mounts struct {
	// Commands are the programs to put on the workspace's PATH, by name.
	Commands map[string]string

	// Neither a personal nor a hidden folder is shown merely because a program lies
	// in it. A hidden one may lie in a checkout that is shown. Nothing above a
	// personal one ever is.
	personal []string
	hidden   []string
	scratch  string

	shown map[string]bool
	links map[string]string // the target of each symbolic link on the way to something shown
}

// NewMounts shows nothing yet. The user's home, the temporary folders and the hidden ones stay out of sight.
func NewMounts(scratch *Scratch, hidden ...string) *Mounts {
	home, _ := os.UserHomeDir()
	personal := realPaths(home, os.TempDir(), "/tmp")
	return &Mounts{
		Commands: map[string]string{},
		personal: personal,
		hidden:   slices.Concat(personal, realPaths(hidden...), realPaths(scratch.Dir)),
		scratch:  scratch.Dir,
		shown:    map[string]bool{},
		links:    map[string]string{},
	}
}

// realPaths resolves those folders that exist.
func realPaths(dirs ...string) (real []string) {
	for _, dir := range dirs {
		absolute, _ := filepath.Abs(dir)
		path, err := filepath.EvalSymlinks(absolute)
		if err == nil && dir != "" && path != "/" {
			real = append(real, path)
		}
	}
	return real
}

// Clone returns a copy that can be added to.
func (m *Mounts) Clone() *Mounts {
	clone := *m
	clone.Commands = maps.Clone(m.Commands)
	clone.hidden = slices.Clone(m.hidden)
	clone.shown = maps.Clone(m.shown)
	clone.links = maps.Clone(m.links)
	return &clone
}

// Mount shows a file or folder as it is.
func (m *Mounts) Mount(path string) {
	real := m.follow(path, func(string) {})
	m.shown[real] = true
}

// AddFolder shows a folder, with its checkout, unless that would show the user's home. It reports whether it has.
func (m *Mounts) AddFolder(dir string) bool {
	if m.holdsPersonal(dir) {
		return false
	}

	m.Mount(dir)
	m.addNodeModules(dir)
	if project := m.project(dir); project != "" {
		m.Mount(project)
	}
	m.Hide(filepath.Join(cmp.Or(m.project(dir), dir), ".git")) // the experiment may be in it
	return true
}

// Hide keeps a folder out of sight, though one above it is shown.
func (m *Mounts) Hide(dir string) {
	if isDir(dir) {
		m.hidden = append(m.hidden, dir)
	}
}

// follow shows the symbolic links on the way to a path, and returns where they
// end. It calls visit with each name that the file has on that way.
func (m *Mounts) follow(path string, visit func(name string)) string {
	const maxLinks = 40 // as the kernel has it

	resolved := "/"
	left := strings.Split(path, "/")
	for links := 0; len(left) > 0 && links < maxLinks; {
		next := filepath.Join(resolved, left[0])
		left = left[1:]
		if len(left) == 0 {
			visit(next)
		}

		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}

		links++
		m.links[next] = target
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		left = append(strings.Split(target, "/"), left...)
	}
	return resolved
}

// Reserved reports whether a path means something else in a sandbox than here.
func (m *Mounts) Reserved(path string) bool {
	return path == "/tmp" || withinAny(path, []string{"/dev", "/proc", trialDir, selfPath, m.scratch})
}

// private reports whether showing a folder would show what is not for a trial to see.
func (m *Mounts) private(dir string) bool {
	return m.holdsPersonal(dir) || slices.Contains(m.hidden, dir)
}

func (m *Mounts) holdsPersonal(dir string) bool {
	return dir == "/" || slices.ContainsFunc(m.personal, func(personal string) bool { return Within(personal, dir) })
}

// shows reports whether a path can be seen in the sandbox.
func (m *Mounts) shows(path string) bool {
	return isSystem(path) || m.shown[path] || m.covered(path)
}

// covered reports whether a path shows as part of a folder above it.
func (m *Mounts) covered(path string) bool {
	for dir := filepath.Dir(path); dir != "/" && dir != "."; dir = filepath.Dir(dir) {
		if m.shown[dir] {
			return true
		}
		if slices.Contains(m.hidden, dir) {
			return false
		}
	}
	return isSystem(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
