package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"toolfit/internal/harness/record"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

func TestARunEndsWithOneScreenThatLeadsToATrial(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(note("  inside: {shell: {allow: [echo, seq]}}\n  outside: {shell: {allow: [echo, seq]}}", `
def solve(command):
    return lambda agent, params: agent.shell("seq 1000 1100 && " + command).text[:4]
solutions = {"inside": solve("echo hello > note.txt"), "outside": solve("echo bye | tee note.txt")}`))

	summary := u.run("toolfit run x --seed 7 --out run").stdout
	Contains(t, summary, "█", "toolfit view run", "toolfit report run", "toolfit show run note/outside/1")
	Lacks(t, summary, "\x1b", "Peak context")
	Equal(t, "it fits 24 lines", strings.Count(summary, "\n") <= 24, true)

	shown := u.run("toolfit show run note/outside/1").stdout
	Contains(t, shown, "The check failed: there is no note.", "Write hello into note.txt.", "^^^^^^^^^^^^", "note.txt (added, 4 bytes)", "more lines")
	Lacks(t, shown, "| 1100")
	Contains(t, u.run("toolfit show run note/outside/1 --full").stdout, "| 1100", `"command"`, "You are an agent")
	Lacks(t, u.run("toolfit show run note/inside/1").stdout, "Files that it left")
	Contains(t, u.exits(2, "toolfit show run note/outsid/1").stderr, `did you mean "note/outside/1"`)

	u.run(regexp.MustCompile(`toolfit run .*`).FindString(shown) + " --out again")
	again := u.records("again")
	Equal(t, "the trials that ran again", len(again), 1)
	Equal(t, "its seed", again["note/outside/1"].Seed, u.records("run")["note/outside/1"].Seed)
	Contains(t, u.exits(2, "toolfit run x --trial 3").stderr, "--trials")
}

func TestColourIsOnlyForATerminalThatWantsIt(t *testing.T) {
	t.Parallel()
	u := twoRoutes(t)
	u.run("toolfit run x --out run")
	onTerminal := func(setting string) string {
		return u.run("env "+setting+" "+Need(t, "python3")+" -c", `import pty; pty.spawn(["toolfit", "show", "run", "note/outside/1"])`).stdout
	}

	Contains(t, onTerminal("TERM=xterm"), "\x1b[1m")
	Lacks(t, onTerminal("TERM=xterm"), "\x1b[2J")
	Lacks(t, onTerminal("NO_COLOR=1"), "\x1b")
}

// BenchmarkTheViewer reports each page's slowest answer. The first includes the viewer's start.
func BenchmarkTheViewer(b *testing.B) {
	u := tenThousandTrials(b)
	long := u.records("run")["task0/inside/1"]
	said, _, err := long.Transcript()
	Must(b, err)
	for i := range 500 {
		id := fmt.Sprint("call", i)
		step := &transcript.Step{Source: transcript.Model, Message: "I will read on.", Metrics: &transcript.Metrics{Prompt: 5000}}
		step.Calls = []transcript.Call{{ID: id, Name: "shell", Arguments: []byte(`{"command":"echo rows"}`)}}
		step.Observation.Results = []transcript.Result{{CallID: id, Content: "[" + strings.Repeat(`{"id":1,"title":"A <b>row</b> of the table"},`, 200) + "1]"}}
		said.Steps = append(said.Steps, step)
	}
	Must(b, os.WriteFile(long.Dir+"/"+record.TranscriptFile, plainjson.Indented(said), 0o644))

	for b.Loop() {
		began := time.Now()
		v := u.view("run")
		id := v.firstRun()
		b.ReportMetric(time.Since(began).Seconds(), "s-to-start")

		for name, page := range map[string]string{
			"report":  "run?id=" + id,
			"trials":  "trials?run=" + id,
			"search":  "trials?q=nowhere&run=" + id,
			"trial":   "trial?t=" + id + "/1/task0/inside/1",
			"pair":    "pair?a=" + id + "/1/task0/inside/1",
			"compare": "compare?before=" + id + "&after=" + id,
		} {
			var slowest float64
			for range 3 {
				slowest = max(slowest, seconds(func() { v.get(page) }))
			}
			b.ReportMetric(slowest, "s-"+name)
		}
		b.ReportMetric(peakMBSoFar(b, v.cmd), "peak-MB")
		v.end()
	}
}
