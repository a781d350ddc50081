//go:build unix

package process

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// signalled is added to a signal's number for the exit code of a program that it ended.
const signalled = 128

// Keep is the keeper's main function. It returns the program's exit code.
func Keep() int {
	const controlFD = 3
	syscall.CloseOnExec(controlFD)
	control := os.NewFile(controlFD, "control")

	var o order
	if err := json.NewDecoder(control).Decode(&o); err != nil {
		return NotStarted
	}

	// Only the controller ends a keeper. Unlike Ignore, this is not inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)

	if !o.Jailed {
		mark := "TOOLFIT_TREE=" + rand.Text()
		o.Env = append(o.Env, mark)
		adoptOrphans()
		defer endDescendants(func() []int { return descendants(mark) })
	}

	pid, err := start(control, o)
	if err != nil {
		fmt.Fprintln(os.Stderr, "toolfit:", err)
		return NotStarted
	}

	exited := make(chan int, 2)
	go reap(pid, exited)
	go func() {
		_, _ = io.Copy(io.Discard, control)
		exited <- signalled + int(syscall.SIGKILL)
	}()
	return <-exited
}

func start(control *os.File, o order) (pid int, err error) {
	for _, port := range o.Ports {
		if err := sendListener(control, port); err != nil {
			return 0, err
		}
	}

	// The program is looked up on its own PATH.
	for _, pair := range o.Env {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			_ = os.Setenv("PATH", path)
		}
	}

	cmd := exec.Command(o.Argv[0], o.Argv[1:]...)
	cmd.Env = append([]string{}, o.Env...) // a nil Env would inherit ours
	cmd.Dir = o.Dir
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that "kill 0" spares the keeper
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}

// reap collects every child, adopted ones too, and reports the program's end.
func reap(program int, exited chan<- int) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && err != syscall.EINTR:
			return
		case pid == program && status.Signaled():
			exited <- signalled + int(status.Signal())
		case pid == program:
			exited <- status.ExitStatus()
		}
	}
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
