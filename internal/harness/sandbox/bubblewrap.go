package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/process"
)

const (
	// trialDir holds a workspace's folders. It is the same in every trial, so
	// that a path costs the same tokens on every machine.
	trialDir = "/trial"
	selfPath = "/run/toolfit"
	// userID is who the programs run as, whoever started them.
	userID = "1000"
)

// systemPaths show in every sandbox, read-only. The rest of /etc is left out, since it holds credentials.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts", "/etc/chromium", "/etc/chromium.d",
	"/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust",
}

func isSystem(path string) bool { return withinAny(path, systemPaths) }

// etcFiles stand in for the machine's own, which name its users and its neighbours.
var etcFiles = map[string]string{
	"passwd": "agent:x:" + userID + ":" + userID + "::" + trialDir + "/home:/bin/bash\n",
	"group":  "agent:x:" + userID + ":\n",
	"hosts":  "127.0.0.1 localhost\n",
}

// Bubblewrap is the Sandbox of Linux. A program has namespaces of its own for everything, the network included.
type Bubblewrap struct{ etcDir string }

// NewBubblewrap keeps its own few files in the scratch folder.
func NewBubblewrap(scratch *Scratch) (*Bubblewrap, error) {
	for name, text := range etcFiles {
		if err := os.WriteFile(filepath.Join(scratch.Dir, name), []byte(text), 0o644); err != nil {
			return nil, err
		}
	}
	return &Bubblewrap{etcDir: scratch.Dir}, nil
}

// Isolated is true.
func (*Bubblewrap) Isolated() bool { return true }

func (*Bubblewrap) inside(Paths) Paths {
	return Paths{
		Work:  trialDir + "/work",
		Home:  trialDir + "/home",
		Tmp:   "/tmp",
		Bin:   trialDir + "/bin",
		World: trialDir + "/world",
		Self:  selfPath,
	}
}

// A bind is one of bubblewrap's options that puts something at a path.
type bind struct {
	option string
	from   string // "" for an empty folder
	to     string
}

// The options.
const (
	readOnly = "--ro-bind"
	writable = "--bind"
	symlink  = "--symlink"
	emptyDir = "--tmpfs"
)

func (b *Bubblewrap) jail(w *Workspace, access Access) *process.Jail {
	binds := append(mountBinds(w.Mounts),
		bind{writable, w.Outside.Work, w.Inside.Work},
		bind{writable, w.Outside.Home, w.Inside.Home},
		bind{writable, w.Outside.Tmp, w.Inside.Tmp},
		bind{readOnly, w.Outside.Bin, w.Inside.Bin},
	)
	for name := range etcFiles {
		binds = append(binds, bind{readOnly, filepath.Join(b.etcDir, name), "/etc/" + name})
	}
	if access.WorldDir != "" {
		binds = append(binds, bind{readOnly, access.WorldDir, w.Inside.World})
	}

	jail := &process.Jail{Launcher: launcher(w.Outside.Self, access.Network, binds)}
	if !access.Network {
		jail.Ports = access.Ports
	}
	return jail
}

// Launcher returns the command line that starts a workspace's sandbox, for a benchmark. Its last word is the program.
func (b *Bubblewrap) Launcher(w *Workspace) []string { return b.jail(w, Access{}).Launcher }

// mountBinds shows all that was mounted. A hidden folder stays so unless it was mounted by name.
func mountBinds(m *Mounts) (binds []bind) {
	var roots []string
	for _, path := range slices.Sorted(maps.Keys(m.shown)) {
		if !m.covered(path) || slices.Contains(m.hidden, path) {
			roots = append(roots, path)
			binds = append(binds, bind{readOnly, path, path})
		}
	}

	for _, path := range slices.Sorted(maps.Keys(m.links)) {
		if !m.covered(path) {
			binds = append(binds, bind{symlink, m.links[path], path})
		}
	}

	for _, dir := range m.hidden {
		wouldShow := isSystem(dir) || withinAny(dir, roots)
		if wouldShow && !m.shown[dir] {
			binds = append(binds, bind{option: emptyDir, to: dir})
		}
	}
	return binds
}

// launcher returns the command line that starts this executable in a new sandbox.
func launcher(self string, network bool, binds []bind) []string {
	argv := []string{
		"bwrap", "--unshare-all", "--unshare-user", "--die-with-parent", "--as-pid-1", "--cap-drop", "ALL",
		"--uid", userID, "--gid", userID, "--hostname", "localhost",
		"--proc", "/proc", "--dev", "/dev", readOnly, self, selfPath,
	}
	if network {
		argv = append(argv, "--share-net", "--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf")
	}

	// A later bind covers an earlier one, so parents go first.
	slices.SortStableFunc(binds, func(a, b bind) int { return len(a.to) - len(b.to) })
	for _, b := range slices.Concat(systemBinds(), binds) {
		if b.from == "" {
			argv = append(argv, b.option, b.to)
		} else {
			argv = append(argv, b.option, b.from, b.to)
		}
	}
	return append(argv, "--", selfPath)
}

// systemBinds shows those of the system's paths that exist here.
var systemBinds = sync.OnceValue(func() (binds []bind) {
	for _, path := range systemPaths {
		target, err := os.Readlink(path)
		switch {
		case err == nil && filepath.Dir(path) == "/":
			binds = append(binds, bind{symlink, target, path})
		case exists(path):
			binds = append(binds, bind{readOnly, path, path})
		}
	}
	return binds
})

var (
	// CannotLoad matches what loaders and interpreters say of a file that is not there.
	CannotLoad = lazyregexp.New(`(?i)cannot find (module|package)|no module named|error while loading shared|bad interpreter|^bwrap:`)
	pathInText = lazyregexp.New(`(?:^|[\s'"=:(\[]|file://)(/[\w@+./-]*\w)`)
)

// Advise looks for a path that exists here and not in the sandbox.
func (*Bubblewrap) Advise(mounts *Mounts, output string) string {
	for _, match := range pathInText.FindAllStringSubmatch(output, -1) {
		path := filepath.Clean(match[1])
		if exists(path) && !mounts.shows(path) && !mounts.Reserved(path) {
			return fmt.Sprintf("\n%s is not in the sandbox; add to the arm: mounts: [%[1]s]", path)
		}
	}

	switch {
	case strings.Contains(output, "npx") || strings.Contains(output, "uvx"):
		return "\nThe sandbox has no network to install from; name the package under the arm's npm or pypi, or install it first."
	case CannotLoad.MatchString(output):
		return "\nIf it runs outside toolfit, the sandbox lacks a folder that it needs; name that under the arm's mounts."
	}
	return ""
}
