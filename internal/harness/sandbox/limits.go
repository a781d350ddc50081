package sandbox

import (
	"context"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"toolfit/internal/harness/cause"
	"toolfit/internal/support/phrase"
)

// Limits bound what a workspace and its siblings may hold. They are kept by watching,
// since only a privileged user can have the kernel keep them.
type Limits struct {
	MemoryMB  int64
	Processes int64
	DiskMB    int64 // beyond what was there at the start
}

const (
	megabyte = 1 << 20

	watchEvery = 250 * time.Millisecond
	// The folders are measured at most once a second, and for at most a twentieth of the time.
	measureEvery = time.Second
	restFactor   = 20
)

// Watch calls stop if the workspace passes a limit, with a *cause.Stop, or if the machine's disk
// is full, with a *cause.Fault. The function that it returns takes a last look and ends the watch.
func (w *Workspace) Watch(limits Limits, stop func(error)) (end func()) {
	atStart := diskUsed(w.Dir)
	checkDisk := func() {
		if used := (diskUsed(w.Dir) - atStart) / megabyte; used > limits.DiskMB {
			stop(cause.Stopf(cause.ResourceLimit, "it wrote %s MB, and disk_cap_mb is %d", phrase.Number(used), limits.DiskMB))
		}
	}
	checkRest := func() {
		if err := w.checkMachine(limits); err != nil {
			stop(err)
		}
	}

	watching, cancel := context.WithCancel(context.Background())
	var watchers sync.WaitGroup
	watchers.Go(func() { repeat(watching, measureEvery, checkDisk) })
	watchers.Go(func() { repeat(watching, watchEvery, checkRest) })
	return func() {
		cancel()
		watchers.Wait()
		checkDisk()
		checkRest()
	}
}

func repeat(ctx context.Context, pause time.Duration, do func()) {
	for wait := pause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}

		began := time.Now()
		do()
		wait = max(pause, restFactor*time.Since(began))
	}
}

func (w *Workspace) checkMachine(limits Limits) error {
	usage := w.group.Usage()
	memory := usage.Memory / megabyte
	switch {
	case int64(usage.Processes) > limits.Processes:
		return cause.Stopf(cause.ResourceLimit, "it ran %s processes, and process_cap is %d", phrase.Number(usage.Processes), limits.Processes)
	case memory > limits.MemoryMB:
		return cause.Stopf(cause.ResourceLimit, "it held %s MB, and memory_cap_mb is %d", phrase.Number(memory), limits.MemoryMB)
	case isFull(w.Dir):
		return cause.Faultf(cause.Harness, "the disk that holds %s is full; make room, or set TMPDIR to a short path on another",
			filepath.Dir(w.Dir))
	}
	return nil
}

func diskUsed(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // files come and go while programs run
		}
		if info, err := entry.Info(); err == nil {
			bytes += sizeOnDisk(info)
		}
		return nil
	})
	return bytes
}
