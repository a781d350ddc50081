package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"toolfit/internal/support/usererror"
)

// newCommand finds the user's command, so that a slip shows before a download.
func newCommand(argv []string) (*exec.Cmd, error) {
	if _, err := exec.LookPath(argv[0]); err != nil {
		return nil, usererror.Errorf("the command cannot be run: %v", err)
	}

	command := exec.Command(argv[0], argv[1:]...)
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	return command, nil
}

// runCommand passes signals on to a command, and returns its exit code as a shell would give it.
func runCommand(command *exec.Cmd) (int, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	if err := command.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			// The terminal sends Ctrl-C to the command too, and a second one would end it in haste.
			if received != os.Interrupt || !inForeground() {
				_ = command.Process.Signal(received)
			}
		}
	}()

	err := command.Wait()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return 0, err
	}
	const firstSignalCode = 128
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return firstSignalCode + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()

	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
