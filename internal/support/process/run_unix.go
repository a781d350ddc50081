//go:build unix

package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// An order is what the keeper is told. It goes over the socket, so that the
// environment shows in no process list.
type order struct {
	Argv, Env []string
	Dir       string
	Ports     []int
	Jailed    bool
}

// Run runs a command until it exits or ctx ends, and returns its exit code.
// When Run returns, every process that the command started is gone.
func Run(ctx context.Context, c Command) (int, error) {
	control, keeper, err := startKeeper(ctx, c)
	if err != nil {
		return 0, err
	}
	defer control.Close()
	if c.Group != nil {
		defer c.Group.join(keeper.Process.Pid)()
	}

	o := order{Argv: c.Argv, Env: c.Env, Dir: c.Dir}
	if c.Jail != nil {
		o.Jailed = true
		o.Ports = slices.Compact(slices.Sorted(slices.Values(c.Jail.Ports)))
	}

	// If the keeper died first, these fail and its exit code tells why.
	_ = json.NewEncoder(control).Encode(o)
	for _, port := range o.Ports {
		if listener, err := receiveListener(control); err == nil {
			defer listener.Close()
			go forward(listener, fmt.Sprintf("localhost:%d", port))
		}
	}

	err = keeper.Wait()
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return keeper.ProcessState.ExitCode(), err
}

// startKeeper returns our end of the socket, which is closed when ctx ends.
func startKeeper(ctx context.Context, c Command) (*net.UnixConn, *exec.Cmd, error) {
	self, err := Self()
	if err != nil {
		return nil, nil, err
	}
	argv := []string{self, KeepCommand}
	if c.Jail != nil {
		argv = append(slices.Clone(c.Jail.Launcher), KeepCommand)
	}

	control, keepersEnd, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer keepersEnd.Close()

	keeper := exec.CommandContext(ctx, argv[0], argv[1:]...)
	keeper.Env = []string{"GOMAXPROCS=1"}
	keeper.Dir = "/"
	keeper.Stdin = c.Stdin
	keeper.Stdout = c.Stdout
	keeper.Stderr = c.Stderr
	keeper.ExtraFiles = []*os.File{keepersEnd}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal and its Ctrl-C
	keeper.Cancel = control.Close
	keeper.WaitDelay = grace

	if err := keeper.Start(); err != nil {
		control.Close()
		return nil, nil, err
	}
	return control, keeper, nil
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
