// Package process runs a program so that nothing of it outlives us.
//
// Every program runs under a keeper, which is this executable again:
//
//	controller <-- socket --> [jail] keeper --> program --> whatever it starts
//
// The keeper ends all its descendants when the program exits or the socket
// closes, and the socket closes even if the controller is killed. In a jail the
// keeper is process 1, so the kernel does that work. It also opens the jail's
// loopback ports and hands the listeners out to the controller.
package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// KeepCommand is the first argument with which this executable must call Keep.
const KeepCommand = "__keep"

// grace bounds each wait for something that should be over at once.
const grace = 5 * time.Second

// A Command is a program to run. Env is its whole environment.
type Command struct {
	Argv           []string
	Env            []string
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Jail           *Jail  // nil runs it with our own rights
	Group          *Group // may be nil
}

// A Jail is a way to start the keeper in namespaces of its own.
type Jail struct {
	// Launcher is a command line that runs this executable as process 1. KeepCommand is added to it.
	Launcher []string
	// Ports are the loopback ports inside that lead to the same ports outside.
	Ports []int
}

// An order is what the keeper is told. It goes over the socket, so that the
// environment shows in no process list.
type order struct {
	Argv, Env []string
	Dir       string
	Ports     []int
	Jailed    bool
}

// Self returns the path of this executable.
var Self = sync.OnceValues(os.Executable)

// StandIn names another executable to be started in this one's place. It must be called before anything is run.
func StandIn(path string) {
	Self = func() (string, error) { return path, nil }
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

// Environ lists variables as a Command takes them.
func Environ(variables map[string]string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		pairs = append(pairs, name+"="+variables[name])
	}
	return pairs
}
