package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/gofrs/flock"
)

const (
	// maxBase keeps a scratch folder's path short, since sockets lie in it and their paths have a limit.
	maxBase = 20
	// ownerFile is locked for as long as the folder's run lives.
	ownerFile = ".scratch"
)

// Scratch is a temporary folder for the workspaces of one run.
type Scratch struct {
	Dir string

	owner *flock.Flock
	count atomic.Int64
}

// NewScratch makes a scratch folder, and clears away those that killed runs have left.
func NewScratch() (*Scratch, error) {
	base := os.TempDir()
	if len(base) > maxBase {
		base = "/tmp"
	}
	base, err := filepath.EvalSymlinks(base)
	if err != nil {
		return nil, err
	}
	removeAbandoned(base)

	dir, err := os.MkdirTemp(base, "toolfit-")
	if err != nil {
		return nil, err
	}

	// The owner's file gets its name only once it is locked, so that no other run takes us for dead.
	s := &Scratch{Dir: dir, owner: flock.New(filepath.Join(dir, ".lock"))}
	if err := s.owner.Lock(); err != nil {
		return nil, err
	}
	return s, os.Rename(s.owner.Path(), filepath.Join(dir, ownerFile))
}

func removeAbandoned(base string) {
	owners, _ := filepath.Glob(filepath.Join(base, "toolfit-*", ownerFile))
	for _, path := range owners {
		owner := flock.New(path, flock.SetFlag(os.O_RDWR|noFollow))
		if abandoned, _ := owner.TryLock(); abandoned {
			RemoveAll(filepath.Dir(path))
			owner.Close()
		}
	}
}

// newPath returns a short path that has not been used.
func (s *Scratch) newPath() string {
	return filepath.Join(s.Dir, strconv.FormatInt(s.count.Add(1), 36))
}

// Remove deletes the folder.
func (s *Scratch) Remove() {
	RemoveAll(s.Dir)
	s.owner.Close()
}

// RemoveAll deletes a folder, even where an agent has made parts of it read-only.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}

	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
