package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestATrialSeesNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	Need(t, "curl")
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "planted-on-loopback") }))
	defer neighbour.Close()
	agents(t, "builtin claude-code", func(t *testing.T, agent string) {
		u := newUser(t, "PLANTED=planted-in-env")
		WriteFiles(t, u.home, map[string]string{"notes": "planted-in-home", ".claude/CLAUDE.md": "planted-in-memory"})
		u.write(map[string]string{"x/answers": "planted-in-experiment", "CLAUDE.md": "planted-in-parent"})
		u.write(note("  cli: {shell: {allow: [echo]}}", fmt.Sprintf(`
def solve(agent, params):
    agent.shell("env; cat %s/notes %s/x/answers; curl -s %s; echo looked-$((1+1))")
solutions = {"cli": solve}`, u.home, u.dir, neighbour.URL)))

		u.run("toolfit run x --out boxed --agent " + agent)
		Contains(t, u.stored("boxed"), "looked-2")
		Lacks(t, u.stored("boxed"), "planted-")
		Equal(t, "the isolation", u.records("boxed")["note/cli/1"].Isolation, "sandbox")

		u.run("toolfit run x --out open --no-sandbox --agent " + agent)
		Contains(t, u.stored("open"), "planted-in-home", "planted-in-experiment", "planted-on-loopback")
		Lacks(t, u.stored("open"), "planted-in-env", "planted-in-memory", "planted-in-parent")
		Equal(t, "the isolation", u.records("open")["note/cli/1"].Isolation, "unproven")
	})
}
