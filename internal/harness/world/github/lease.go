package github

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// A lease tells other runs on this machine that a run is alive. It is a file
// that is named by the run's id, and locked until the run ends or crashes.
type lease struct {
	dir   string // which holds the leases of all runs
	runID string
	lock  *flock.Flock
}

// takeLease gives a run its id.
func takeLease(dir string) (*lease, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}

	runID := strings.ToLower(rand.Text())
	lock := flock.New(filepath.Join(dir, runID), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	err := lock.Lock()
	if couldNotOpen(err) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be locked", lock.Path())
	}
	return &lease{dir: dir, runID: runID, lock: lock}, nil
}

// release keeps the file, so that a later run can tell that a repository which could not be deleted is left over.
func (l *lease) release() { _ = l.lock.Unlock() }

// A runState is what the leases tell of a run.
type runState int

const (
	runUnknown runState = iota // it has no lease here, so it is another machine's
	runAlive
	runEnded
)

func (l *lease) stateOf(runID string) runState {
	// Without O_CREATE, or looking would give an unknown run a lease that nobody holds.
	other := flock.New(filepath.Join(l.dir, runID), flock.SetFlag(os.O_RDONLY))
	defer other.Close()

	free, err := other.TryRLock()
	switch {
	case couldNotOpen(err):
		return runUnknown
	case free:
		return runEnded
	}
	return runAlive
}

// couldNotOpen tells a failure to open a lock's file from a failure to lock it.
func couldNotOpen(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}
