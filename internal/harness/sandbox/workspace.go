package sandbox

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"toolfit/internal/support/loopback"
	"toolfit/internal/support/process"
	"toolfit/internal/support/usererror"
)

const systemPath = "/usr/local/bin:/usr/bin:/bin"

// Paths are the places that a workspace's programs know.
type Paths struct {
	Work  string
	Home  string
	Tmp   string
	Bin   string // first on PATH
	World string // for the world's sockets and settings, if it has any
	Self  string // this executable
}

// A Workspace is the folders of one tree of programs: the agent's, or a server's.
// The workspaces of a trial share only the work folder.
type Workspace struct {
	Dir    string // holds the others
	Mounts *Mounts
	// Outside is where the folders are for us, and Inside where they are for the programs.
	Outside, Inside Paths

	box   Sandbox
	group *process.Group // shared with its siblings
}

// NewWorkspace makes a workspace, with an empty work folder, in the scratch folder.
func NewWorkspace(box Sandbox, scratch *Scratch, mounts *Mounts) (*Workspace, error) {
	dir := scratch.newPath()
	return newWorkspace(box, new(process.Group), dir, filepath.Join(dir, "work"), mounts)
}

// Sibling makes another workspace with the same work folder. It is removed with this one.
func (w *Workspace) Sibling(mounts *Mounts) (*Workspace, error) {
	dir, err := os.MkdirTemp(w.Dir, "")
	if err != nil {
		return nil, err
	}
	return newWorkspace(w.box, w.group, dir, w.Outside.Work, mounts)
}

func newWorkspace(box Sandbox, group *process.Group, dir, work string, mounts *Mounts) (*Workspace, error) {
	self, err := process.Self()
	if err != nil {
		return nil, err
	}
	outside := Paths{
		Work:  work,
		Home:  filepath.Join(dir, "home"),
		Tmp:   filepath.Join(dir, "tmp"),
		Bin:   filepath.Join(dir, "bin"),
		World: filepath.Join(dir, "world"),
		Self:  self,
	}
	for _, folder := range []string{outside.Work, outside.Home, outside.Tmp, outside.Bin} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}

	w := &Workspace{Dir: dir, Mounts: mounts, Outside: outside, Inside: box.inside(outside), box: box, group: group}
	for name, path := range mounts.Commands {
		if err := w.Link(name, path); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// Remove deletes the workspace.
func (w *Workspace) Remove() { RemoveAll(w.Dir) }

// Link puts a program on the workspace's PATH.
func (w *Workspace) Link(name, target string) error {
	path := filepath.Join(w.Outside.Bin, name)
	_ = os.Remove(path)
	return os.Symlink(target, path)
}

// Locate returns where a file, named from the work folder or from ~/, is for us.
func (w *Workspace) Locate(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.Outside.Home, rest)
	}
	return filepath.Join(w.Outside.Work, name)
}

// WriteFile writes a file that is named as for Locate.
func (w *Workspace) WriteFile(name, text string) error {
	if !filepath.IsLocal(strings.TrimPrefix(name, "~/")) {
		return usererror.Errorf("the file %q must lie in the work folder, or under ~/", name)
	}

	path := w.Locate(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// Run runs a command until it exits or ctx ends, and returns
// its exit code. When Run returns, every process that the command started is gone.
func (w *Workspace) Run(ctx context.Context, c Command) (int, error) {
	env := map[string]string{
		"HOME":               w.Inside.Home,
		"TMPDIR":             w.Inside.Tmp,
		"PATH":               w.Inside.Bin + ":" + systemPath,
		"USER":               "agent",
		"SHELL":              "/bin/bash",
		"LANG":               "C.UTF-8",
		"TZ":                 "UTC",
		"TERM":               "dumb",
		"NO_COLOR":           "1",
		"DO_NOT_TRACK":       "1",
		"NO_UPDATE_NOTIFIER": "1",
	}
	maps.Copy(env, c.Access.WorldEnv)
	maps.Copy(env, c.Env)

	return process.Run(ctx, process.Command{
		Argv:   c.Argv,
		Env:    process.Environ(env),
		Dir:    cmp.Or(c.Dir, w.Inside.Work),
		Stdin:  c.Stdin,
		Stdout: c.Stdout,
		Stderr: c.Stderr,
		Jail:   w.box.jail(w, c.Access),
		Group:  w.group,
	})
}

// Advise is the sandbox's advice for a program of this workspace that failed with this output.
func (w *Workspace) Advise(output string) string { return w.box.Advise(w.Mounts, output) }

// Steady takes out of a text the paths and ports that differ from trial to trial.
func (w *Workspace) Steady(text string) string {
	return loopback.WithoutPorts(strings.ReplaceAll(text, w.Dir, trialDir))
}
