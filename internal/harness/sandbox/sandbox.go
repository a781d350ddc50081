// Package sandbox runs a trial's programs, each in a workspace: a fresh home,
// the trial's work folder, and an environment that is built from nothing.
//
// With Bubblewrap a program sees only that, the system's programs and the
// workspace's mounts. With Host it has the user's own rights. Callers hold a
// Sandbox, and need not know which it is.
package sandbox

import (
	"io"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/support/loopback"
	"toolfit/internal/support/process"
)

// A Sandbox is a way to run programs.
type Sandbox interface {
	// Isolated reports whether a program is kept from the rest of the machine.
	Isolated() bool
	// Advise returns a line that names what a failed program's output points to
	// and its mounts lack. It starts with a line break, or is empty.
	Advise(mounts *Mounts, output string) string

	// inside returns where a program sees the folders of its workspace.
	inside(outside Paths) Paths
	// jail returns what confines a program of the workspace, or nil.
	jail(w *Workspace, access Access) *process.Jail
}

// A Command is a program to run in a workspace.
type Command struct {
	Argv           []string
	Env            map[string]string // besides those that every program gets
	Dir            string            // as the program sees it; "" for the work folder
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Access         Access
}

// Access is what a program may reach beyond its workspace.
type Access struct {
	Network  bool  // the machine's whole network
	Ports    []int // or else only these, on loopback
	WorldDir string
	WorldEnv map[string]string // the variables that lead a program to the world
}

// WithPorts returns a copy that opens further ports.
func (a Access) WithPorts(ports ...int) Access {
	a.Ports = slices.Concat(a.Ports, ports)
	return a
}

// WithPortsIn returns a copy that opens the loopback addresses which a user has
// written into a program's arguments or variables.
func (a Access) WithPortsIn(arguments []string, env map[string]string) Access {
	return a.WithPorts(loopback.PortsIn(slices.AppendSeq(slices.Clone(arguments), maps.Values(env))...)...)
}

// Host is the Sandbox of a machine that has none. A program's processes are still ended with it.
type Host struct{}

// Isolated is false.
func (Host) Isolated() bool { return false }

// Advise has nothing to say, since a program sees all files.
func (Host) Advise(*Mounts, string) string { return "" }

func (Host) inside(outside Paths) Paths            { return outside }
func (Host) jail(*Workspace, Access) *process.Jail { return nil }

// Within reports whether path is dir or lies under it. Both are clean.
func Within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}
