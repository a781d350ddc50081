package arm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/packages"
	"toolfit/internal/support/phrase"
)

// A Server is a stdio server of an arm, found or installed.
type Server struct {
	Program string
	// Skipped is how many of the entry's arguments were the launcher's, which Program stands in for.
	Skipped int
	// Dir is the folder of this machine that it starts in, or "".
	Dir string
	// Mounts is what its workspace shows.
	Mounts *sandbox.Mounts

	packageDir string // where its launcher's packages are installed, or ""
	base       string // where its relative paths start
}

// PathIn returns the file or folder of this machine that an argument names,
// or "". A bare word is a path only if it is a file: "docs" is more often a word.
func (s *Server) PathIn(argument string) string {
	path := absolute(argument, s.base)
	info, err := os.Stat(path)
	if err != nil || s.Mounts.Reserved(path) {
		return ""
	}
	if info.IsDir() && !strings.Contains(argument, "/") {
		return ""
	}
	return path
}

func (a *Arm) findServers(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(a.Settings.MCP)) {
		entry := a.Settings.MCP[name]
		if len(entry.Via) > 0 {
			if _, err := a.findProgram(entry.Via[0]); err != nil {
				return err
			}
		}
		if entry.Command == "" {
			continue
		}

		command, err := experiment.Fill(a.Experiment(), a.Variables(), entry.Command, a.Settings.Key("mcp", name, "command")...)
		if err != nil {
			return err
		}
		argv := []string{command}
		for _, argument := range entry.Args {
			filled, _ := a.Variables().Expand(argument) // those that only a trial can fill in are not a launcher's
			argv = append(argv, filled)
		}

		s := &Server{Mounts: a.ToolMounts.Clone(), base: a.Experiment().Dir}
		if cwd, err := a.Variables().Expand(entry.Cwd); err == nil && cwd != "" {
			a.startIn(s, cwd)
		}
		if err := a.findServer(ctx, s, argv); err != nil {
			return fmt.Errorf("the MCP server %s: %w", name, err)
		}
		s.Mounts.AddProgram(s.Program)
		a.Servers[name] = s
	}
	return nil
}

// startIn makes a folder of this machine the server's own. If there is none of that name, it may be one that the task's setup makes.
func (a *Arm) startIn(s *Server, cwd string) {
	dir, err := filepath.EvalSymlinks(absolute(cwd, a.Experiment().Dir))
	if err != nil || s.Mounts.Reserved(dir) {
		return
	}

	s.base = dir
	if s.Mounts.AddFolder(dir) {
		s.Dir = dir
		s.Mounts.Hide(filepath.Join(a.Experiment().Dir, "tasks"))
	}
}

var containerPrograms = []string{"docker", "podman", "nerdctl"}

func (a *Arm) findServer(ctx context.Context, s *Server, argv []string) (err error) {
	isContainer := slices.Contains(containerPrograms, filepath.Base(argv[0])) && slices.Contains(argv, "run")
	if isContainer && a.installer.box.Isolated() {
		return &packages.Missing{Name: filepath.Base(argv[0]) + " run", Unusable: true, Install: "a container would be outside " +
			"the trial's sandbox. Use the server's npx or uvx command or its binary, or start the container yourself and give its url"}
	}

	// With the network open, a launcher that we cannot stand in for can do its own work inside the sandbox.
	err = a.standInForLauncher(ctx, s, argv)
	if s.Program != "" || err != nil && !a.Settings.Network {
		return err
	}

	command := argv[0]
	if strings.Contains(command, "/") && s.base != a.Experiment().Dir {
		command = absolute(command, s.base)
	}
	s.Program, err = a.findProgram(command)
	return err
}

// standInForLauncher does nothing for a command line that has no launcher.
func (a *Arm) standInForLauncher(ctx context.Context, s *Server, argv []string) error {
	launch, err := packages.ParseLaunch(argv)
	if project, ok := errors.AsType[*packages.Project](err); ok {
		return a.useProject(s, project, argv[project.Words])
	}
	if launch == nil {
		return err
	}

	launch.Pin(a.Packages)
	installed, err := launch.Install(ctx, s.base, a.installOptions())
	if err != nil {
		return withScriptAdvice(err)
	}
	if a.Settings.Network && packages.Suspects(installed.Unbuilt, "") != nil {
		return nil
	}

	s.Program = installed.Program
	s.Skipped = launch.Words - 1
	s.packageDir = installed.Dir
	maps.Copy(a.Packages, installed.Versions)
	maps.Copy(s.Mounts.Commands, installed.Bins)
	a.unbuilt = append(a.unbuilt, installed.Unbuilt...)
	if installed.Dir != "" {
		s.Mounts.Mount(installed.Dir)
	}
	if installed.Interpreter != "" {
		s.Mounts.AddProgram(installed.Interpreter)
	}
	return nil
}

// useProject stands in for "uv run" with the environment that uv has made for a project of the user's.
func (a *Arm) useProject(s *Server, project *packages.Project, program string) error {
	dir := absolute(cmp.Or(project.Dir, "."), s.base)
	bin := filepath.Join(dir, ".venv", "bin")
	if _, err := os.Stat(bin); err != nil {
		return fmt.Errorf("%s has no .venv, and a trial cannot make one; run uv sync there first", dir)
	}

	s.Skipped = project.Words
	s.Program = filepath.Join(bin, program)
	if _, err := os.Stat(s.Program); err != nil { // it is a script
		s.Skipped--
		s.Program = filepath.Join(bin, "python")
	}
	a.startIn(s, dir)
	return nil
}

func (a *Arm) installOptions() packages.Options {
	return packages.Options{Scripts: a.Settings.InstallScripts, Announce: a.installer.announce}
}

const allowScripts = "To allow that, outside the sandbox and with your rights, add to the arm: install_scripts: true"

func withScriptAdvice(err error) error {
	if _, ok := errors.AsType[packages.NeedsScripts](err); ok {
		return fmt.Errorf("%w\nIt needs a package's own code to run as it is installed. %s", err, allowScripts)
	}
	return err
}

// ScriptAdvice returns a sentence on the install scripts that a program with this output may have needed, or "".
// With no output, it is about those that are plainly needed.
func (a *Arm) ScriptAdvice(output string) string {
	suspects := packages.Suspects(a.unbuilt, output)
	if suspects == nil {
		return ""
	}
	return fmt.Sprintf("The install script of %s has not run, and may be needed. %s", phrase.Series(suspects), allowScripts)
}

// LacksNativeModule reports whether an output tells of one that an install script would have made.
func (a *Arm) LacksNativeModule(output func() string) bool {
	for _, unbuilt := range a.unbuilt {
		if unbuilt.Native && strings.Contains(output(), "node_modules/"+unbuilt.Name+"/") && strings.Contains(output(), ".node") {
			return true
		}
	}
	return false
}

// refusedWrite is how Node and Python tell of a write to a read-only place. Its group is the path.
var refusedWrite = lazyregexp.New(`(?i)read-only file system[^/]{0,20}(/[^'"\\\s]+)`)

// WritesIntoPackage reports whether an output tells of a server that keeps its data beside its own code.
func (a *Arm) WritesIntoPackage(output func() string) bool {
	for _, server := range a.Servers {
		if server.packageDir == "" {
			continue
		}
		for _, found := range refusedWrite.FindAllStringSubmatch(output(), -1) {
			if sandbox.Within(found[1], server.packageDir) {
				return true
			}
		}
	}
	return false
}
