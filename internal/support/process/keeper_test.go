//go:build unix

package process

import (
	"os/exec"
	"syscall"
	"testing"
)

func TestAProcessThatOneSearchMissesIsStillEnded(t *testing.T) {
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = child.Process.Kill() }()

	searches := 0
	endDescendants(func() []int {
		searches++
		if searches == 1 {
			return nil
		}
		return descendants("")
	})

	if err := syscall.Kill(child.Process.Pid, 0); err != syscall.ESRCH {
		t.Errorf("the process is still there (%v)", err)
	}
}
