//go:build unix

// Package keeper starts one program, and waits until that exits or the controller goes. It is process 1 of every jail.
//
// Each sandboxed command starts this executable again, and most of that time would go to initialising packages that a keeper
// does not use. So a jail's keeper runs from init. Go initialises a package as soon as its imports are ready, in the order of their
// paths, and nearly all others wait for the package unicode. This one must therefore import nothing that needs that: no fmt or strings.
package keeper

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
)

// JailCommand is the only argument with which this executable becomes a jail's keeper.
const JailCommand = "__jail"

const (
	controlFD = 3
	// notStarted is the exit code that a shell gives a command which it cannot find.
	notStarted = 127
	// signalled is added to a signal's number for the exit code of a program that it ended.
	signalled = 128
)

func init() {
	if len(os.Args) == 2 && os.Args[1] == JailCommand {
		os.Exit(Run(nil))
	}
}

// Run carries out the controller's order, with some more variables. It returns the program's exit code.
func Run(moreEnv []string) int {
	syscall.CloseOnExec(controlFD)
	control := os.NewFile(controlFD, "control")
	o, err := readOrder(control)
	if err != nil {
		return notStarted
	}
	o.Env = append(o.Env, moreEnv...)

	// Only the controller ends a keeper. Unlike Ignore, this is not inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)

	pid, err := start(o)
	if err != nil {
		_, _ = os.Stderr.WriteString("toolfit: " + err.Error() + "\n")
		return notStarted
	}

	exited := make(chan int, 2)
	go reap(pid, exited)
	go func() {
		_, _ = io.Copy(io.Discard, control)
		exited <- signalled + int(syscall.SIGKILL)
	}()
	return <-exited
}

func start(o Order) (pid int, err error) {
	for _, port := range o.Ports {
		if err := sendListener(port); err != nil {
			return 0, err
		}
	}

	path, err := o.program()
	if err != nil {
		return 0, err
	}
	pid, err = syscall.ForkExec(path, o.Argv, &syscall.ProcAttr{
		Dir:   o.Dir,
		Env:   o.Env,
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setpgid: true}, // so that "kill 0" spares the keeper
	})
	if err != nil {
		return 0, &os.PathError{Op: "fork/exec", Path: path, Err: err}
	}
	return pid, nil
}

// program looks a bare name up in the order's own folders.
func (o Order) program() (string, error) {
	const mayRun = 1 // X_OK

	name := o.Argv[0]
	if slices.Contains([]byte(name), '/') {
		return name, nil
	}
	for _, dir := range o.Path {
		path := dir + "/" + name
		if info, err := os.Stat(path); err == nil && !info.IsDir() && syscall.Access(path, mayRun) == nil {
			return path, nil
		}
	}
	return "", errors.New("exec: " + strconv.Quote(name) + ": executable file not found in $PATH")
}

// sendListener opens a port in the keeper's network and sends it out.
func sendListener(port int) error {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)

	err = syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port})
	if err == nil {
		err = syscall.Listen(socket, syscall.SOMAXCONN)
	}

	failure := "cannot forward port " + strconv.Itoa(port) + " into the sandbox"
	switch {
	case errors.Is(err, os.ErrPermission):
		return errors.New(failure + ", which may open no port under 1024; serve it on a higher one, or give the arm network: true")
	case err != nil:
		return errors.New(failure + ": " + err.Error())
	}
	return syscall.Sendmsg(controlFD, []byte{0}, syscall.UnixRights(socket), nil, 0)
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
