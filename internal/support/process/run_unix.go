//go:build unix

package process

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"toolfit/internal/support/process/keeper"
)

// Run runs a command until it exits or ctx ends, and returns its exit code.
// When Run returns, every process that the command started is gone.
func Run(ctx context.Context, c Command) (int, error) {
	control, kept, err := startKeeper(ctx, c)
	if err != nil {
		return 0, err
	}
	defer control.Close()
	if c.Group != nil {
		defer c.Group.join(kept.Process.Pid)()
	}

	// If the keeper died first, these fail and its exit code tells why.
	o := c.order()
	_, _ = control.Write(o.Encode())
	for _, port := range o.Ports {
		if listener, err := receiveListener(control); err == nil {
			defer listener.Close()
			go forward(listener, fmt.Sprintf("localhost:%d", port))
		}
	}

	err = kept.Wait()
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return kept.ProcessState.ExitCode(), err
}

func (c Command) order() keeper.Order {
	// Of a variable that is there twice, Environ keeps the last. A nil Env would give it ours.
	env := (&exec.Cmd{Env: append([]string{}, c.Env...)}).Environ()
	o := keeper.Order{Argv: c.Argv, Env: env, Dir: c.Dir}

	for _, pair := range env {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			o.Path = slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) })
		}
	}
	if c.Jail != nil {
		o.Ports = slices.Compact(slices.Sorted(slices.Values(c.Jail.Ports)))
	}
	return o
}

// startKeeper returns our end of the socket, which is closed when ctx ends.
func startKeeper(ctx context.Context, c Command) (*net.UnixConn, *exec.Cmd, error) {
	self, err := Self()
	if err != nil {
		return nil, nil, err
	}
	argv := []string{self, KeepCommand}
	if c.Jail != nil {
		argv = append(slices.Clone(c.Jail.Launcher), keeper.JailCommand)
	}

	control, keepersEnd, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer keepersEnd.Close()

	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = []string{"GOMAXPROCS=1"}
	cmd.Dir = "/"
	cmd.Stdin = c.Stdin
	cmd.Stdout = c.Stdout
	cmd.Stderr = c.Stderr
	cmd.ExtraFiles = []*os.File{keepersEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal and its Ctrl-C
	cmd.Cancel = control.Close
	cmd.WaitDelay = grace

	if err := cmd.Start(); err != nil {
		control.Close()
		return nil, nil, err
	}
	return control, cmd, nil
}

func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock() // no other child may inherit an end, or it would never close
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}

	ours := os.NewFile(uintptr(fds[0]), "control")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, err
	}
	return conn.(*net.UnixConn), os.NewFile(uintptr(fds[1]), "control"), nil
}

// Direct returns a command that needs no keeper, since it is short and starts nothing that lasts.
func Direct(ctx context.Context, argv []string) *exec.Cmd {
	return exec.CommandContext(ctx, argv[0], argv[1:]...)
}

// InOwnGroup makes the end of a command's context kill all that the command has started, and not only the command.
func InOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// WriteScript writes a file that can be run at once. A process that is forked while it is open would keep it from that.
func WriteScript(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o700)
}
