package sandbox

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// This file works out what a program needs in order to run. Users keep theirs
// under their home, in a checkout or behind a version manager, and the home must stay hidden.

// projectMarks are the files by which the top of a checkout is known.
var projectMarks = []string{"package.json", "pyproject.toml", "setup.py", "Gemfile", "go.mod", "Cargo.toml", ".git"}

// AddProgram shows a program, or a file or folder that one is given, with what
// it is likely to need: its installation or checkout, and its interpreter.
func (m *Mounts) AddProgram(path string) {
	real := m.follow(path, m.addInstallation)
	if m.shown[real] || m.private(real) || !exists(real) {
		return
	}
	m.shown[real] = true
	m.AddInterpreter(real)
	if isSystem(real) {
		return
	}

	if root, _, ok := strings.Cut(real, "/node_modules/"); ok {
		m.shown[root+"/node_modules"] = true
		return
	}
	if !isDir(real) {
		m.addSurroundings(real)
	}
	if strings.HasSuffix(real, "js") {
		m.addNodeModules(filepath.Dir(real))
	}
}

// addSurroundings shows the checkout that a file lies in, or else its folder.
func (m *Mounts) addSurroundings(file string) {
	dir := filepath.Dir(file)
	project := m.project(dir)
	if project == "" {
		if !m.private(dir) && filepath.Base(dir) != "bin" {
			m.shown[dir] = true
		}
		return
	}

	if compiled := strings.HasPrefix(firstLine(file), "\x7fELF"); compiled {
		return // it needs no source
	}
	m.shown[project] = true
	m.Hide(filepath.Join(project, ".git")) // the experiment may be in it
}

// project returns the checkout that a folder lies in, or "".
func (m *Mounts) project(dir string) string {
	for ; !m.private(dir); dir = filepath.Dir(dir) {
		for _, mark := range projectMarks {
			if exists(filepath.Join(dir, mark)) {
				return dir
			}
		}
	}
	return ""
}

// addNodeModules shows each folder in which Node would look for a script's packages.
func (m *Mounts) addNodeModules(dir string) {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if modules := filepath.Join(dir, "node_modules"); exists(modules) {
			m.Mount(modules)
		}
	}
}

// AddInterpreter shows what a script's first line names.
func (m *Mounts) AddInterpreter(script string) {
	line, isScript := strings.CutPrefix(firstLine(script), "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return
	}

	m.AddProgram(words[0])
	if filepath.Base(words[0]) != "env" {
		return
	}
	for _, word := range words[1:] {
		if isSetting := word[0] == '-' || strings.Contains(word, "="); !isSetting {
			m.AddCommand(word)
			return
		}
	}
}

func firstLine(path string) string {
	const maxLine = 256 // that the kernel reads

	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()

	head, _ := io.ReadAll(io.LimitReader(file, maxLine))
	line, _, _ := strings.Cut(string(head), "\n")
	return line
}

// AddCommand puts a program of our own PATH on the workspace's, if there is one.
func (m *Mounts) AddCommand(name string) {
	path, err := exec.LookPath(name)
	if err == nil && filepath.IsAbs(path) && m.Commands[name] == "" {
		m.Commands[name] = path
		m.AddProgram(path)
	}
}

// addInstallation shows the libraries beside a program's bin folder, and leaves
// out the rest, where tools keep credentials.
func (m *Mounts) addInstallation(file string) {
	dir := filepath.Dir(file)
	prefix := filepath.Dir(dir)

	switch filepath.Base(dir) {
	case "shims": // of pyenv, asdf and their like
		if !m.private(prefix) {
			m.Mount(prefix)
		}
	case "bin", "sbin":
		parts := []string{"lib", "lib64", "libexec", "pyvenv.cfg"}
		if !m.private(prefix) && filepath.Base(prefix) != ".local" {
			parts = append(parts, "share")
		}
		for _, part := range parts {
			if path := filepath.Join(prefix, part); exists(path) {
				m.Mount(path)
			}
		}
	}
}
