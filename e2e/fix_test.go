package e2e

import (
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

// withNotesServer gives a user a project whose configuration has one server, and returns that file's text.
func withNotesServer(t *testing.T, u *user) string {
	Slow(t)
	Need(t, "node")
	config := `{"mcpServers": {"notes": {"command": "node", "args": ["server/notes.js"], "env": {"NOTES_TOKEN": "` + notesToken + `"}}}}`
	u.write(map[string]string{"server/notes.js": ReadFile(t, "testdata/notes.js"), ".mcp.json": config, "CLAUDE.md": "Be brief."})
	return config
}

func TestAFixIsShownWrittenAndUndone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	config := withNotesServer(t, u)
	tools := func() string { return u.run("toolfit inspect --yes --format json").json("servers.0.tools.#.name").Raw }

	shown := u.run("toolfit fix notes --relay --tool add_note")
	Contains(t, shown.all(), `+{"command": "toolfit", "args": ["relay", "--tool", "add_note", "--", "node"`, "Nothing was written")
	Lacks(t, shown.all(), notesToken)
	Equal(t, "the file", ReadFile(t, u.path(".mcp.json")), config)

	u.run("toolfit fix notes --relay --tool add_note --yes")
	Equal(t, "the tools with the fix", tools(), `["relay_query","add_note"]`)
	Contains(t, u.exits(2, "toolfit init x --server notes --relay --yes").stderr, "behind the relay already")

	u.run("toolfit fix notes --undo --yes")
	Equal(t, "the file", ReadFile(t, u.path(".mcp.json")), config)
	Contains(t, tools(), "pin_note")
	Contains(t, u.run("toolfit inspect --yes --format json").json("instructions").Raw, "CLAUDE.md")
	Contains(t, u.exits(2, "toolfit fix notes").stderr, "name a fix")
}

func TestTheExperimentOfAFix(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	u := newUser(t)
	withNotesServer(t, u)
	Contains(t, u.exits(2, "toolfit init x --server notes --tool add_notes --yes").stderr, `did you mean "add_note"`)

	u.run("toolfit init x --server notes --limit 4000 --tool add_note,pin_note --on-demand --yes")
	u.write(map[string]string{"x/tasks/pin.yaml": pinTask + pinSolution})
	u.run("toolfit run x --out run")
	allClean(t, u, "run", "pin", "mcp mcp-fixed")
	Contains(t, u.stored("run/trials/pin/mcp-fixed"), "relay_query")
	Lacks(t, u.stored("run/trials/pin/mcp")+u.stored("x"), "relay_query", notesToken)
}

func TestProfileFindsTheUsersOwnLogs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	Contains(t, u.exits(2, "toolfit profile").stderr, "no logs in the usual places", ".codex/sessions")

	u.env = append(u.env, "CLAUDE_CONFIG_DIR="+u.path("claude"))
	u.write(map[string]string{"claude/projects/p/s.jsonl": `{"type":"assistant","timestamp":"2026-03-01T12:00:00Z",` +
		`"message":{"id":"a","model":"claude-sonnet-4-6","content":[],"usage":{"input_tokens":1000}}}`})
	o := u.run("toolfit profile --by model --format csv")
	Contains(t, o.stderr, "Reading "+u.path("claude/projects"))
	Equal(t, "the row", strings.Split(o.stdout, "\n")[1], "claude-sonnet-4-6,1,,1000,0,0,0,1000,0.003000,0.003000")
}
