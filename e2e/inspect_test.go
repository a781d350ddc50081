package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

// plainServer returns the path of testdata/server.js.
func plainServer(t testing.TB) string {
	Need(t, "node")
	path, err := filepath.Abs("testdata/server.js")
	Must(t, err)
	return path
}

// withServer puts the server's path in place of SERVER.
func withServer(t testing.TB, files map[string]string) map[string]string {
	filled := map[string]string{}
	for name, text := range files {
		filled[name] = strings.ReplaceAll(text, "SERVER", plainServer(t))
	}
	return filled
}

// inEachClient is one server as each client writes it, at the place in a home where that client keeps it.
var inEachClient = map[string]string{
	".claude.json": `{"numStartups": 3, "mcpServers": {"notes": {"type": "stdio", "command": "node", "args": ["SERVER"],
		"env": {"TOOLS": "${CATALOG}", "LOG": "${LOG:-log}"}}}}`,
	".config/Claude/claude_desktop_config.json": `{"mcpServers": {"notes": {"command": "node", "args": ["SERVER"],
		"env": {"TOOLS": "tools.json", "LOG": "log"}}}}`,
	".cursor/mcp.json": `{"mcpServers": {"notes": {"command": "node", "args": ["SERVER"], "env": {"TOOLS": "${env:CATALOG}", "LOG": "log"}}}}`,
	".config/Code/User/mcp.json": `{ // with comments
		"servers": {"notes": {"type": "stdio", "command": "node", "args": ["SERVER"], "envFile": "${workspaceFolder}/.env",},},}`,
	".codex/config.toml": "model = 'gpt-5.5'\n[mcp_servers.notes]\ncommand = 'node'\nargs = ['SERVER']\nstartup_timeout_sec = 20\n" +
		"[mcp_servers.notes.env]\nTOOLS = 'tools.json'\nLOG = 'log'\n",
	".gemini/settings.json": `{"ui": {}, "mcpServers": {"notes": {"command": "node", "args": ["SERVER"], "timeout": 9000,
		"env": {"TOOLS": "$CATALOG", "LOG": "log"}}}}`,
}

const notesCatalog = `[
	{"name": "add_note", "description": "Keep a note.", "inputSchema": {"type": "object", "required": ["title"], "properties": {
		"title": {"type": "string", "description": "A few words."}, "colour": {"enum": ["red", "blue"]}}}},
	{"name": "list_notes", "inputSchema": {"type": "object"}}]`

func TestInspectGivesTheSameFiguresForEachClient(t *testing.T) {
	t.Parallel()
	u := newUser(t, "CATALOG=tools.json")
	u.env = append(u.env, "XDG_CONFIG_HOME="+filepath.Join(u.home, ".config"))
	u.write(map[string]string{"tools.json": notesCatalog, ".env": "TOOLS=tools.json\nLOG=log\n"})
	files := withServer(t, inEachClient)
	files[".gemini/settings.json"] = "\ufeff" + strings.ReplaceAll(files[".gemini/settings.json"], "\n", "\r\n")
	WriteFiles(t, u.home, files)

	found := u.run("toolfit inspect --format json")
	Equal(t, "the clients", found.json("totals.#.client|@ugly").Raw,
		`["Claude Code","Claude Desktop","Cursor","VS Code","Codex","Gemini CLI"]`)
	Equal(t, "the files", found.json("files.#").Int(), 6)

	typed := newUser(t, "TOOLS="+u.path("tools.json"))
	typed.write(map[string]string{"notes.js": ReadFile(t, plainServer(t))})
	alone := typed.run("toolfit inspect --format json -- node notes.js")
	Equal(t, "the tools", alone.json("servers.0.tools.#.name|@ugly").Raw, `["add_note","list_notes"]`)
	Equal(t, "the findings", alone.json("findings.#.[kind,server,tool]").Raw,
		`[["no_description","notes","list_notes"],["no_write_hint","notes","add_note"]]`)
	for _, total := range found.json("totals").Array() {
		Equal(t, total.Get("client").Str, total.Get("[tokens,dollars]").Raw, alone.json("totals.0.[tokens,dollars]").Raw)
	}

	Contains(t, ReadFile(t, u.path("log")), "tools/list")
	Lacks(t, ReadFile(t, u.path("log")), "tools/call")
}

func TestInspectAsksBeforeItStartsAProjectsServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(withServer(t, map[string]string{
		".mcp.json": `{"mcpServers": {"theirs": {"command": "node", "args": ["SERVER"], "env": {"LOG": "started"}}}}`,
	}))

	for _, line := range []string{"toolfit inspect", "toolfit inspect ."} {
		Contains(t, u.run(line).all(), "LOG=started node", "not approved", "--yes")
		_, err := os.Stat(u.path("started"))
		Fails(t, err)
	}
	Contains(t, u.exits(1, "toolfit inspect --max-tokens 100000").stderr, "did not start: theirs")

	for _, line := range []string{"toolfit inspect --yes", "toolfit inspect .mcp.json"} {
		Equal(t, line, u.run(line+" --format json").json("servers.0.tools.#").Int(), 5)
	}
}

func TestInspectSaysWhyAServerDidNotStartAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	u := newUser(t, "SERVICE_KEY=dummy-from-the-shell")
	u.write(withServer(t, map[string]string{"mcp.json": `{"mcpServers": {
		"dies": {"command": "node", "args": ["SERVER", "--token", "dummy-in-a-flag", "${SERVICE_KEY}"],
			"env": {"DIE": "postgres://app:dummy-password@db/app"}},
		"absent": {"command": "no-such-server"},
		"unset": {"command": "node", "env": {"KEY": "${NOT_SET}"}},
		"shapeless": {"command": ["node"]},
		"off": {"command": "no-such-server", "disabled": true},
		"works": {"command": "node", "args": ["SERVER"], "env": {"API_KEY": "dummy-in-the-file"}}}}`}))

	for _, format := range []string{"text", "json", "md", "html"} {
		o := u.run("toolfit inspect mcp.json --format " + format)
		Contains(t, o.stdout, "it ended with code 3", "cannot connect to", "could not be run", "mcp.json:6")
		Lacks(t, o.all(), "dummy-")
	}
	Equal(t, "the statuses", u.run("toolfit inspect mcp.json --format json").json("servers.#.[name,status]").Raw,
		`[["works","listed"],["dies","failed"],["absent","failed"],["unset","failed"],["shapeless","failed"]]`)

	mark := fmt.Sprint("sleep 400.", os.Getpid())
	Contains(t, u.run("toolfit inspect --timeout 200ms -- sh -c", mark+" & wait").stdout, "did not answer within 200ms")
	Equal(t, "processes left", len(processes(t, mark)), 0)
}

func TestInspectAsAGateForAServersAuthors(t *testing.T) {
	t.Parallel()
	u := newUser(t, "TOOLS=tools.json")
	server := " -- node " + plainServer(t)
	u.write(map[string]string{"tools.json": notesCatalog})
	saved := u.run("toolfit inspect --format json" + server)
	tokens := saved.json("totals.0.tokens").Int()

	u.run(fmt.Sprint("toolfit inspect --max-tokens ", tokens, server))
	Contains(t, u.exits(1, fmt.Sprint("toolfit inspect --max-tokens ", tokens-1, server)).stderr, fmt.Sprint("carries ", tokens, " tokens"))
	Contains(t, u.run("toolfit inspect --tool add_note"+server).stdout, "(string; required): A few words.", `one of "red", "blue"`)

	changed := strings.NewReplacer(`["title"]`, `["title", "colour"]`, "Keep a note.", "Keep a note for as long as you like.")
	u.write(map[string]string{"saved.json": saved.stdout, "tools.json": changed.Replace(notesCatalog)})
	o := u.exits(1, "toolfit inspect --against saved.json --fail-on-break"+server)
	Contains(t, o.stdout, "/add_note", "is now required")
	Contains(t, o.stderr, "callers are broken by 1 change")
	Contains(t, u.exits(2, "toolfit inspect --against tools.json"+server).stderr, "tools.json", "--format json")
}

func TestInspectNamesWhatLogsNeverUse(t *testing.T) {
	t.Parallel()
	call := func(id, name, input string) string {
		return fmt.Sprintf(`{"type":"assistant","sessionId":"s","uuid":%q,"message":{"id":%[1]q,"model":"claude-sonnet-4-6","role":"assistant",`+
			`"content":[{"type":"tool_use","id":%[1]q,"name":%q,"input":%s}],"usage":{"input_tokens":9,"output_tokens":9}}}`+"\n", id, name, input)
	}
	u := newUser(t)
	u.write(withServer(t, map[string]string{
		".mcp.json":                   `{"mcpServers": {"used": {"command": "node", "args": ["SERVER"]}, "idle": {"command": "node", "args": ["SERVER"]}}}`,
		".claude/skills/pdf/SKILL.md": "---\nname: pdf\ndescription: Fill in forms.\n---\nOpen it.",
		".claude/skills/gh/SKILL.md":  "---\nname: gh\ndescription: Work with pull requests.\n---\nRun gh.",
		"logs/s.jsonl":                call("1", "mcp__used__where", "{}") + call("2", "Skill", `{"skill":"gh"}`),
	}))

	for _, arguments := range []string{"--logs logs", "logs", ". logs/s.jsonl"} {
		unused := u.run("toolfit inspect --yes --format json " + arguments).json(`findings.#(kind=="unused")#`)
		Equal(t, arguments, unused.Get("#.[server,skill]").Raw, `[["used"],["idle"],["pdf"]]`)
		Contains(t, unused.Raw, "4 of its 5 tools", "--tool where --")
	}
}

func TestInspectsPageKeepsAServersTextAsText(t *testing.T) {
	t.Parallel()
	const name = "<img src=x>|\u001b[31m" + "averylongword"
	catalog, err := json.Marshal([]map[string]any{{"name": name + strings.Repeat("x", 200), "inputSchema": map[string]any{}}})
	Must(t, err)
	u := newUser(t, "TOOLS=tools.json")
	u.write(map[string]string{"tools.json": string(catalog)})
	show := func(format string) string {
		return u.run("toolfit inspect --format " + format + " -- node " + plainServer(t)).stdout
	}

	Contains(t, show("text"), "averylongword")
	Lacks(t, show("text"), "\x1b")
	Lacks(t, show("md"), "| <img", "x>|")
	Contains(t, u.open(show("html")).Get("headings").Raw, "What each request carries", "Tools that a provider would refuse")
}

func TestInspectAgreesWithATrial(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	Need(t, "uv")
	for name, entry := range map[string]string{
		"files": `{"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "."]}`,
		"git":   `{"command": "uvx", "args": ["mcp-server-git@2026.10.19"]}`,
	} {
		u := newUser(t)
		servers := fmt.Sprintf(`{%q: %s}`, name, entry)
		u.write(map[string]string{".mcp.json": `{"mcpServers": ` + servers + "}"})
		u.write(note("  none: {}\n  mcp: {mcp: "+servers+"}", `solutions = {arm: lambda agent, params: None for arm in ["none", "mcp"]}`))

		u.run("toolfit run x --trials 1 --out run")
		records := u.records("run")
		inTrial := float64(records["note/mcp/1"].PeakContext - records["note/none/1"].PeakContext)
		inspected := u.run("toolfit inspect .mcp.json --format json").json("servers.0.tokens").Float()
		if inspected < 500 || math.Abs(inspected-inTrial) > 0.02*inTrial {
			t.Errorf("%s: inspect says %v tokens, and a trial %v", name, inspected, inTrial)
		}
	}
}
