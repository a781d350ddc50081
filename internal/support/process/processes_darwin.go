package process

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"
)

// adoptOrphans has no equivalent on macOS.
func adoptOrphans() {}

func processes(mark string) []process {
	var all []process
	list, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, p := range list {
		pid := int(p.Proc.P_pid)
		parent := int(p.Eproc.Ppid)
		marked := false
		if parent == 1 && mark != "" {
			environment, _ := unix.SysctlRaw("kern.procargs2", pid)
			marked = bytes.Contains(environment, []byte(mark))
		}
		all = append(all, process{pid, parent, marked})
	}
	return all
}

// ownMemory cannot be had on macOS without cgo.
func ownMemory(int) int64 { return 0 }
