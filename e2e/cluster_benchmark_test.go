package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"toolfit/internal/harness/cluster/clustertest"
)

// BenchmarkCluster times whole commands, for paid trials of two requests to a provider that takes a second for each.
func BenchmarkCluster(b *testing.B) {
	const (
		trials = 48
		flags  = " run x --model claude-sonnet-4-6 --budget 1000 --trials 48 --out "
	)
	p := &provider{commands: []string{"echo hello > note.txt"}, midway: func(int, *http.Request) { time.Sleep(time.Second) }}
	local := p.start(b)
	local.write(note(shellArm, ""))

	for b.Loop() {
		s := newSite(b, clustertest.InMemory)
		s.write(note(shellArm, ""))
		alone := seconds(func() { local.run("toolfit" + flags + "run") })

		s.addMachine("worker-1", 1, p)
		one := seconds(func() { s.run("toolfit-cluster" + flags + "one") })
		for n := 2; n <= 4; n++ {
			s.addMachine(fmt.Sprint("worker-", n), 1, p)
		}
		four := seconds(func() { s.run("toolfit-cluster" + flags + "four") })

		b.ReportMetric(alone, "local-s")
		b.ReportMetric(one, "one-worker-s")
		b.ReportMetric(four, "four-workers-s")
		b.ReportMetric(one/four, "speed-up")
		b.ReportMetric(1000*(one-alone)/trials, "ms-added")
	}
	b.ReportMetric(0, "ns/op")
}
