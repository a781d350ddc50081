package arm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/harness/surface"
	"toolfit/internal/support/display"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/process"
	"toolfit/internal/support/tail"
)

// Packctl is the name under which this executable must act as packctl, so that every trial has it.
const Packctl = "packctl"

// An Installer finds and installs programs for one experiment, on this machine.
type Installer struct {
	experiment *experiment.Experiment
	box        sandbox.Sandbox
	scratch    *sandbox.Scratch
	bare       *sandbox.Mounts // shows nothing
	announce   func(string)
}

// NewInstaller takes the folders that no trial may see, besides the user's and the experiment's.
// It calls announce before a package is fetched.
func NewInstaller(
	e *experiment.Experiment, box sandbox.Sandbox, scratch *sandbox.Scratch, hidden []string, announce func(string),
) (*Installer, error) {
	self, err := process.Self()
	if err != nil {
		return nil, err
	}
	err = os.Symlink(self, filepath.Join(scratch.Dir, Packctl))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}

	bare := sandbox.NewMounts(scratch, append(slices.Clone(hidden), e.Dir)...)
	return &Installer{experiment: e, box: box, scratch: scratch, bare: bare, announce: announce}, nil
}

// LookPath finds a program that the experiment names: packctl in ourselves, a
// bare name on our own PATH, and a path from the experiment's folder.
func (in *Installer) LookPath(name string) (string, error) {
	if name == Packctl {
		name = filepath.Join(in.scratch.Dir, Packctl)
	}
	return lookPath(name, in.experiment.Dir)
}

func lookPath(name, dir string) (string, error) {
	if strings.Contains(name, "/") {
		name = absolute(name, dir)
	}
	return exec.LookPath(name)
}

// absolute makes a path that a user wrote absolute.
func absolute(path, dir string) string {
	home, _ := os.UserHomeDir()
	if path == "~" {
		return home
	}
	return surface.Locate(path, dir, home)
}

var versionLike = lazyregexp.New(`\d\.\d`)

// Version proves that a program starts in a sandbox with some mounts. It returns
// what the program says of its version or, if it says nothing, a fingerprint.
func (in *Installer) Version(ctx context.Context, mounts *sandbox.Mounts, path string) (string, error) {
	const (
		timeLimit  = 20 * time.Second
		maxOutput  = 64 << 10
		maxError   = 1500
		maxVersion = 80
	)

	workspace, err := sandbox.NewWorkspace(in.box, in.scratch, mounts)
	if err != nil {
		return "", err
	}
	defer workspace.Remove()

	stdout := tail.New(maxOutput)
	stderr := tail.New(maxError)
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	code, _ := workspace.Run(limited, sandbox.Command{Argv: []string{path, "--version"}, Stdout: stdout, Stderr: stderr})
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}

	// A program that merely does not know --version has started all the same.
	advice := workspace.Advise(stderr.String())
	lacksFile := code != 0 && (advice != "" || sandbox.CannotLoad.MatchString(stderr.String()))
	if code == process.NotRunnable || code == process.NotStarted || lacksFile {
		return "", fmt.Errorf("%s does not start: %s%s", filepath.Base(path), stderr, advice)
	}

	line, _, _ := strings.Cut(stdout.String(), "\n")
	if code == 0 && versionLike.MatchString(line) {
		return display.Clip(line, maxVersion), nil
	}
	return fingerprint.Path(path)
}
