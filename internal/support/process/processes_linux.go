package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// processes needs no marks here, since orphans become the keeper's children.
func processes(string) []process {
	var all []process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		var state string
		var parent int
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil {
			all = append(all, process{pid: pid, parent: parent})
		}
	}
	return all
}

// ownMemory leaves out programs and libraries, which processes share and which would be counted once for each.
func ownMemory(pid int) int64 {
	statm, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/statm")
	var size, resident, shared int64
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared) // one that has ended holds nothing
	return (resident - shared) * int64(os.Getpagesize())
}
