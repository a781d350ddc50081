package script

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	"go.starlark.net/starlark"
)

// maxSteps ends a loop that never would, after some seconds.
const maxSteps = 200_000_000

// maxMemoryMB is by how much our memory may grow during one call. Tests lower it.
var maxMemoryMB int64 = 1024

const (
	// A loop that doubles a value takes about this many steps for each turn.
	stepsBetweenLooks = 8
	timeBetweenLooks  = 2 * time.Millisecond
)

// limit makes a thread end once it has taken too many steps or too much memory.
// Starlark does not count a thread's own memory, so the whole program's stands in for it.
func limit(thread *starlark.Thread) {
	atStart := heapMB()
	lastLook := time.Now()
	overLimit := func() bool { return heapMB()-atStart > maxMemoryMB }

	thread.SetMaxExecutionSteps(stepsBetweenLooks)
	thread.OnMaxSteps = func(thread *starlark.Thread) {
		thread.SetMaxExecutionSteps(thread.Steps + stepsBetweenLooks)
		if thread.Steps >= maxSteps {
			thread.Cancel("too many steps; look for a loop that never ends")
		}
		if time.Since(lastLook) < timeBetweenLooks {
			return
		}

		if overLimit() {
			runtime.GC() // much of it may be garbage
			if overLimit() {
				thread.Cancel(fmt.Sprintf("it holds over %d MB of memory; look for a loop that never ends", maxMemoryMB))
			}
		}
		lastLook = time.Now()
	}
}

func heapMB() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64() >> 20)
}
