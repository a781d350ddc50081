package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	. "toolfit/internal/support/testkit"
)

// daemon is an experiment whose solution leaves a process in a session of its
// own, as browser CLIs do, and then runs one more command.
func daemon(mark, then, settings string) map[string]string {
	return note("  cli: {shell: {allow: [echo]}}", fmt.Sprintf(`%s
def solve(agent, params):
    agent.shell("setsid sleep %s >/dev/null 2>&1 </dev/null & echo hello > note.txt")
    agent.shell(%q)
solutions = {"cli": solve}`, settings, mark, then))
}

func TestNoProcessOutlivesATrial(t *testing.T) {
	Slow(t)
	Need(t, "setsid")
	for _, flag := range []string{"", " --no-sandbox"} {
		start := func(t *testing.T) (*user, string) {
			if flag == "" {
				needSandbox(t)
			}
			mark := fmt.Sprint(1_000_000 + rand.N(1_000_000))
			t.Cleanup(func() { Equal(t, "what is left", fmt.Sprint(processes(t, "sleep "+mark)), "[]") })
			return newUser(t), mark
		}
		t.Run("success"+flag, func(t *testing.T) {
			u, mark := start(t)
			u.write(daemon(mark, "sleep 0.2; ps -A -o args=", ""))
			u.run("toolfit run x --out run" + flag)
			Contains(t, u.stored("run/trials"), `\nsleep `+mark) // so it did run
		})
		t.Run("time-out"+flag, func(t *testing.T) {
			u, mark := start(t)
			u.write(daemon(mark, "sleep "+mark+".5", `timeout = "2s"`))
			u.run("toolfit run x --out run" + flag)
			Equal(t, "timed out", u.records("run")["note/cli/1"].TimedOut, true)
		})
		t.Run("Ctrl-C"+flag, func(t *testing.T) {
			u, mark := start(t)
			u.write(daemon(mark, "sleep "+mark+".5", ""))
			cmd := u.command("toolfit run x --out run" + flag)
			Must(t, cmd.Start())
			eventually(t, "the second command", func() bool { return len(processes(t, mark+".5")) > 0 })
			Must(t, cmd.Process.Signal(os.Interrupt))
			Fails(t, cmd.Wait(), "exit status 1")
			Equal(t, "records", len(u.records("run")), 0)
		})
	}
}
