//go:build unix

package process

import (
	"crypto/rand"
	"os"
	"slices"
	"syscall"
	"time"

	"toolfit/internal/support/process/keeper"
)

// Keep is the main function of a keeper outside a jail, which must find and end its descendants itself.
func Keep() int {
	mark := "TOOLFIT_TREE=" + rand.Text()
	adoptOrphans()
	defer endDescendants(func() []int { return descendants(mark) })
	return keeper.Run([]string{mark})
}

// endDescendants kills until none is left, since one may fork while we look.
// A search also misses a process whose parent goes during it, so the kernel has the last word.
func endDescendants(search func() []int) {
	const pause = 2 * time.Millisecond

	deadline := time.Now().Add(grace)
	for time.Now().Before(deadline) {
		left := search()
		if !hasChildren() && len(left) == 0 {
			return
		}

		for _, pid := range left {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		time.Sleep(pause)
	}
}

// hasChildren counts adopted ones too, and those that are still dying. It collects one that has ended.
func hasChildren() bool {
	_, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	return err != syscall.ECHILD
}

func descendants(mark string) []int {
	all := processes(mark)
	tree := []int{os.Getpid()}
	for i := 0; i < len(tree); i++ {
		for _, p := range all {
			if (p.parent == tree[i] || p.marked) && !slices.Contains(tree, p.pid) {
				tree = append(tree, p.pid)
			}
		}
	}
	return tree[1:]
}
