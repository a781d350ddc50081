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
//
// Windows needs no keeper, since a job object does the same. It has no jail.
package process

import (
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

// KeepCommand is the first argument with which this executable must call Keep.
const KeepCommand = "__keep"

// The exit codes that a shell gives a command which it cannot run, and which the keeper gives too.
const (
	NotRunnable = 126
	NotStarted  = 127
)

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
	// Launcher is a command line that runs this executable as process 1. The keeper's argument is added to it.
	Launcher []string
	// Ports are the loopback ports inside that lead to the same ports outside.
	Ports []int
}

// Self returns the path of this executable.
var Self = sync.OnceValues(os.Executable)

// StandIn names another executable to be started in this one's place. It must be called before anything is run.
func StandIn(path string) {
	Self = func() (string, error) { return path, nil }
}

// Environ lists variables as a Command takes them.
func Environ(variables map[string]string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		pairs = append(pairs, name+"="+variables[name])
	}
	return pairs
}
