package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

// This file tests servers' entries in trials, as they are pasted from a client.

// solvedBy is a solution for the arm "mcp" that writes the note if a condition holds after some steps.
func solvedBy(steps, condition string) string {
	return fmt.Sprintf(`def solve(agent, params):
    %s
    if %s:
        agent.write("note.txt", "hello")
solutions = {"mcp": solve}`, steps, condition)
}

func TestLaunchersWorkAsTheyArePasted(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	Need(t, "uv")
	u := newUser(t)
	u.write(note(`  mcp:
    mcp:
      "My Files": {"type": "stdio", "command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "."], "autoApprove": []}
      "git": {"command": "uvx", "args": ["mcp-server-git@2026.10.19"], "startup_timeout_sec": 20, "disabled_tools": ["git_reset"]}
      "old": {"command": "no-such-server", "disabled": true}`,
		solvedBy(`listed, status = agent.call("list_allowed_directories").text, agent.call("git_status", repo_path = ".").text`,
			`"/trial/work" in listed and "/trial/work" in status`)))

	agents(t, "claude-code codex builtin", func(t *testing.T, agent string) {
		Slow(t)
		u.t = t
		u.run("toolfit run x --trials 1 --agent " + agent + " --out " + agent)
		Equal(t, "the outcome", u.records(agent)["note/mcp/1"].Outcome(), "clean")

		arm := gjson.Get(ReadFile(t, u.path(agent+"/manifest.json")), "arms.0")
		Contains(t, arm.Get("programs").Raw, `"2026.8.31"`, `"2026.10.19"`)
		Contains(t, arm.Get("servers.git.tools").Raw, "git_status")
		Lacks(t, arm.Get("servers.git.tools").Raw, "git_reset")
	})
}

func TestAnInstallScriptRunsOnlyWhereItIsAllowed(t *testing.T) {
	t.Parallel()
	Slow(t)
	needSandbox(t)
	Need(t, "npm")
	u := newUser(t, "TOOLFIT_CACHE="+t.TempDir(), "OTHER_TOKEN=dummy-other-token")
	u.write(map[string]string{
		"p/package.json": `{"name": "built", "version": "1.0.0", "bin": "main.js", "scripts": {"install": "node build.js"}}`,
		"p/build.js":     `require("fs").writeFileSync("made.js", process.env.OTHER_TOKEN ? "throw 1" : "")`,
		"p/main.js":      "#!/usr/bin/env node\nrequire('./made.js');\n" + ReadFile(t, plainServer(t)),
	})
	u.run("npm pack ./p --no-update-notifier")
	archive := u.path("built-1.0.0.tgz")

	Contains(t, u.run("toolfit inspect -- npx -y "+archive).stdout, "The install script of built has not run", "--install-scripts")
	Equal(t, "with scripts", u.run("toolfit inspect --format json --install-scripts -- npx -y "+archive).json("servers.0.status").Str, "listed")

	arm := "  mcp:\n    mcp: {built: {command: npx, args: [-y, " + archive + "]}}"
	task := solvedBy("", `"cwd" in agent.call("where").text`)
	u.write(note(arm, task))
	Contains(t, u.exits(1, "toolfit check x").all(), "The install script of built has not run", "install_scripts: true")
	u.write(note(arm+"\n    install_scripts: true", task))
	Contains(t, u.run("toolfit check x").stdout, "the solution is clean")
}

func TestAnEntrysSettingsReachItsServer(t *testing.T) {
	t.Parallel()
	Slow(t)
	needSandbox(t)
	const awkward = `a $b "c" \d`
	u := newUser(t, "NOTE="+awkward+strings.Repeat("e", 100_000))
	u.write(withServer(t, map[string]string{"x/srv/server.js": ReadFile(t, plainServer(t)), "x/notes.env": "NOTE='from $a file'\n"}))
	u.write(note(`  mcp:
    mcp:
      moved: {command: node, args: [server.js, "$${kept}", "${UNSET:-fallback}"], cwd: srv, envFile: notes.env}
      large: {command: node, args: [srv/server.js], env: {NOTE: "${env:NOTE}"}, includeTools: [where]}
      relayed: {command: node, args: [srv/server.js], relay: {dir: data, limit: 50, tools: [large]}}`,
		fmt.Sprintf(`def solve(agent, params):
    moved = agent.call("moved/where").json
    if [moved["files"], moved["note"], moved["args"]] != [["server.js"], "from $a file", ["${kept}", "fallback"]]:
        fail(moved)
    if agent.call("large/where").json["note"] != %q + "e" * 100000:
        fail("the value has changed")
    if "Saved whole" in agent.call("relayed/large", bytes = 100).text:
        agent.write("note.txt", "hello")
solutions = {"mcp": solve}`, awkward)))

	u.run("toolfit run x --trials 1 --out run")
	Equal(t, "the outcome", u.records("run")["note/mcp/1"].Outcome(), "clean")
	servers := gjson.Get(ReadFile(t, u.path("run/manifest.json")), "arms.0.servers")
	Equal(t, "the tools", servers.Get("[large.tools.@keys,relayed.tools.@keys]").Raw, `[["where"],["large","relay_query"]]`)
}

func TestAContainerIsRefusedPlainly(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	u := newUser(t)
	u.write(note("  mcp: {mcp: {github: {command: docker, args: [run, -i, --rm, some/image]}}}", ""))
	Contains(t, u.exits(1, "toolfit check x").all(), "docker run cannot be used", "npx or uvx", "give its url")
}

func TestTheBuiltinAgentFollowsItsServer(t *testing.T) {
	t.Parallel()
	const unlock = `agent.call("unlock")
    agent.call("large", bytes = 1)
    agent.call("keep", row = 1)`
	for name, c := range map[string]struct{ settings, entry, steps, condition, outcome string }{
		"a new tool":             {steps: unlock, condition: `agent.call("further").text == "hello"`, outcome: "clean"},
		"a new tool on demand":   {settings: "tool_search: true, ", steps: unlock, condition: `agent.call("further").text`, outcome: "clean"},
		"only the last revision": {entry: ", env: {MODERN: yes}", condition: `agent.call("where").json`, outcome: "clean"},
		"a line of 20 MB":        {condition: `agent.call("large", bytes = 20000000).text.startswith("xxx")`, outcome: "clean"},
		"what we cannot read":    {condition: `agent.call("garble").text == "fine"`, outcome: "error"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			arm := fmt.Sprintf("  mcp: {%smcp: {own: {command: node, args: [SERVER]%s}}}", c.settings, c.entry)
			u.write(withServer(t, note(arm, solvedBy(c.steps, c.condition))))
			u.try("toolfit run x --trials 1 --out run")
			outcome := u.records("run")["note/mcp/1"].Outcome()
			if !strings.HasPrefix(outcome, c.outcome) {
				t.Errorf("the outcome is %s, want %s", outcome, c.outcome)
			}
		})
	}
}
