package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness/record"
	"toolfit/internal/support/usererror"
)

// RunsDir holds the runs that were given no --out.
const RunsDir = "runs"

// newFolder makes one under RunsDir that is named for an experiment and the time.
func newFolder(experiment string) (string, error) {
	if err := os.MkdirAll(RunsDir, 0o755); err != nil {
		return "", usererror.Unreadable(RunsDir, err)
	}

	name := filepath.Join(RunsDir, experiment+time.Now().Format("-20060102-150405"))
	dir := name
	for n := 2; errors.Is(os.Mkdir(dir, 0o755), fs.ErrExist); n++ {
		dir = fmt.Sprintf("%s-%d", name, n)
	}
	return dir, nil
}

// Claim makes or reopens a run's folder, for this process alone. If out is empty, the folder is a new
// one that is named for the experiment. If no run comes to be written there, release removes it again.
func Claim(out, experiment string) (dir string, release func(), err error) {
	dir = out
	if dir == "" {
		if dir, err = newFolder(experiment); err != nil {
			return "", nil, err
		}
	}
	release, err = lockFolder(dir)
	return dir, release, err
}

func lockFolder(dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, usererror.Unreadable(dir, err)
	}
	if !holdsRun(dir) && holdsOtherFiles(dir) {
		return nil, usererror.At(dir, 0, "this folder holds other files and no run; choose an empty one for --out")
	}
	unlock, err := record.Lock(dir)
	if err != nil {
		return nil, err
	}

	return func() {
		if !holdsRun(dir) {
			_ = os.Remove(filepath.Join(dir, record.LockFile))
			_ = os.Remove(dir)
		}
		unlock()
	}, nil
}

// checkNotOnCluster keeps a run on this machine from repeating the trials that workers are at.
func checkNotOnCluster(dir string) error {
	link, err := record.ReadLink(dir)
	if err != nil || link == nil || link.Concluded {
		return err
	}
	return usererror.At(dir, 0, "this run was started on a cluster, and the folder does not have its end; get that with "+
		"toolfit-cluster fetch --wait, or delete %s if the cluster is gone", record.LinkFile)
}

func holdsRun(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, record.ManifestFile))
	return err == nil
}

// holdsOtherFiles passes over hidden files, and the half-written ones that a killed run may have left.
func holdsOtherFiles(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), ".") && !strings.HasSuffix(entry.Name(), ".partial")
	})
}
