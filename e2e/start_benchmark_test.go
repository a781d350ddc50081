package e2e

import (
	"os/exec"
	"testing"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/harness/sandbox"
	. "toolfit/internal/support/testkit"
)

// BenchmarkTrialsAgainstPromptfoo times whole runs in which the model does nothing, at four jobs.
func BenchmarkTrialsAgainstPromptfoo(b *testing.B) {
	peer := installed(b, "nodejs/bin/node") + " " + NPM(b, "promptfoo", "0.126.0").Bins["promptfoo"]
	u := newUser(b, "PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "PROMPTFOO_DISABLE_REMOTE_GENERATION=true", "PROMPTFOO_DISABLE_SHARING=1")
	u.write(map[string]string{"x/experiment.yaml": "format: 1\narms: {idle: {}}\n", "x/tasks/t.star": "prompt = 'Rest.'\ndef check(ctx):\n    return True\n",
		"promptfooconfig.yaml": "prompts: [Rest.]\nproviders: ['exec: echo']\ntests: [{assert: [{type: contains, value: Rest}]}]\n"})
	const ours = "toolfit run x --jobs 4 --out run-ROUND --trials "
	b.Run("200", func(b *testing.B) {
		u.race(b, ours+"200", "bwrap --dev-bind / / --unshare-net -- "+peer+" eval --repeat 200 -j 4 --no-cache --no-table --no-progress-bar")
	})
	b.Run("floor", bubblewrapAlone)
	b.Run("2000", func(b *testing.B) { u.measure(b, ours+"2000") })
}

// bubblewrapAlone starts 200 of a trial's sandboxes, at four jobs, with /bin/true in place of our own programs.
func bubblewrapAlone(b *testing.B) {
	scratch, err := sandbox.NewScratch()
	Must(b, err)
	defer scratch.Remove()
	box, err := sandbox.NewBubblewrap(scratch)
	Must(b, err)
	workspace, err := sandbox.NewWorkspace(box, scratch, sandbox.NewMounts(scratch))
	Must(b, err)
	argv := box.Launcher(workspace)
	argv[len(argv)-1] = "/bin/true"

	for b.Loop() {
		b.ReportMetric(thrice(func() float64 {
			return seconds(func() {
				var group errgroup.Group
				group.SetLimit(4)
				for range 200 {
					group.Go(exec.Command(argv[0], argv[1:]...).Run)
				}
				Must(b, group.Wait())
			})
		}), "floor-s")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStart reports the median of 101 starts.
func BenchmarkStart(b *testing.B) {
	u := newUser(b)
	for b.Loop() {
		for unit, line := range map[string]string{"version-ms": "toolfit --version", "classify-ms": "toolfit classify --allow gh gh"} {
			times := make([]float64, 101)
			for i := range times {
				times[i] = seconds(func() { u.run(line) })
			}
			b.ReportMetric(1000*median(times), unit)
		}
	}
	b.ReportMetric(0, "ns/op")
}
