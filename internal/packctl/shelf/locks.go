package shelf

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Locks is a folder with a locked file for each lease that a process on this machine holds. The system
// unlocks it when the process dies, so the next run here need not wait for that lease to run out.
type Locks string

// path keeps a name from the target inside the folder.
func (l Locks) path(lease string) string { return filepath.Join(string(l), filepath.Base(lease)) }

// A lock is a locked file.
type lock struct{ file *flock.Flock }

func (l Locks) take(lease string) (*lock, error) {
	if err := os.MkdirAll(string(l), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(l.path(lease))
	if err := file.Lock(); err != nil {
		return nil, fmt.Errorf("could not lock a file for the lease; PACKCTL_STATE names another folder: %w", err)
	}
	return &lock{file: file}, nil
}

// abandoned reports whether a lease was taken on this machine, by a run that has ended.
func (l Locks) abandoned(lease string) bool {
	file := flock.New(l.path(lease), flock.SetFlag(os.O_RDONLY))
	defer file.Close()

	unlocked, err := file.TryRLock()
	return unlocked && err == nil
}

func (l Locks) forget(lease string) { _ = os.Remove(l.path(lease)) }

// abandon unlocks the file and leaves it, which shows the lease to be dead.
func (l *lock) abandon() { _ = l.file.Close() }

func (l *lock) remove() {
	l.abandon()
	_ = os.Remove(l.file.Path())
}

// whoWeAre returns what a lease calls its holder.
func whoWeAre() string {
	host, _ := os.Hostname()
	user := cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "someone")
	return fmt.Sprintf("%s@%s (process %d)", user, host, os.Getpid())
}
