package fix

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/support/mcpconfig"
	. "toolfit/internal/support/testkit"
)

const token = "tok-5b1e9c77d0aa"

// home gives a user some files, and returns the options for the server notes in their project.
func home(t *testing.T, files map[string]string) (dir string, o Options) {
	dir = Folder(t, files)
	t.Setenv("HOME", dir)
	for _, name := range []string{"XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		t.Setenv(name, "")
	}
	return dir, Options{Server: "notes", Project: filepath.Join(dir, "project"), Program: "/bin/toolfit"}
}

func write(t *testing.T, o Options, wanted mcpconfig.Fix) *Plan {
	t.Helper()
	p, err := Prepare(o, wanted)
	Must(t, err)
	Must(t, p.Apply())
	return p
}

func undo(t *testing.T, o Options) *Plan {
	t.Helper()
	p, err := PrepareUndo(o)
	Must(t, err)
	Must(t, p.Apply())
	return p
}

func TestWhatAFixWritesAndItsUndoingRestores(t *testing.T) {
	relay := mcpconfig.Fix{Relay: true}
	filter := mcpconfig.Fix{Tools: []string{"a", "b"}}

	for name, c := range map[string]struct {
		file          string
		fix           mcpconfig.Fix
		before, after string
	}{
		"comments and other entries": {"project/.vscode/mcp.json", mcpconfig.Fix{Relay: true, Limit: 4000},
			`{ // ours
  "servers": {"other": {"command": "x"},
    "notes": {
      "command": "npx", // the launcher
      "args": [
        "-y", /* no questions */
        "notes",
      ],
      "env": {"NOTES_TOKEN": "` + token + `"}}}}`,
			`{ // ours
  "servers": {"other": {"command": "x"},
    "notes": {
      "command": "toolfit", // the launcher
      "args": [
        "relay",
        "--limit",
        "4000",
        "--",
        "npx",
        "-y", /* no questions */
        "notes",
      ],
      "env": {"NOTES_TOKEN": "` + token + `"}}}}`},
		"no arguments, CRLF and a byte-order mark": {".cursor/mcp.json", filter,
			"\ufeff{\"mcpServers\": {\"notes\": {\r\n\t\"command\": \"notes\"\r\n}}}",
			"\ufeff{\"mcpServers\": {\"notes\": {\r\n\t\"command\": \"/bin/toolfit\",\r\n" +
				"\t\"args\": [\"relay\", \"--filter-only\", \"--tool\", \"a,b\", \"--\", \"notes\"]\r\n}}}"},
		"the project's own entry, and not the user's": {".claude.json", relay,
			`{"mcpServers":{"notes":{"command":"a"}},"projects":{"PROJECT":{"mcpServers":{"notes":{"command":"b","args":[]}}}}}`,
			`{"mcpServers":{"notes":{"command":"a"}},"projects":{"PROJECT":{"mcpServers":{"notes":` +
				`{"command":"/bin/toolfit","args":["relay", "--", "b"]}}}}}`},
		"a URL with a secret header": {"project/.mcp.json", relay,
			`{"mcpServers": {"notes": {"type": "sse", "url": "https://example.com/x", "headers": {"Authorization": "Bearer ` + token + `"}}}}`,
			`{"mcpServers": {"notes": {"type": "stdio", "command": "toolfit", "args": ["relay", "--sse", "--header-from", ` +
				`"Authorization=RELAY_HEADER_1", "--", "https://example.com/x"], "env": {"RELAY_HEADER_1": "Bearer ` + token + `"}}}}`},
		"Gemini CLI's own filter": {".gemini/settings.json", filter,
			`{"mcpServers": {"notes": {"command": "x", "includeTools": ["c"]}}}`,
			`{"mcpServers": {"notes": {"command": "x", "includeTools": ["a", "b"]}}}`},
		"Codex": {".codex/config.toml", mcpconfig.Fix{Relay: true, Tools: []string{"a"}},
			"model = 'm'\n[mcp_servers.notes] # ours\n# command = 'old'\ncommand = 'C:\\x' # it\nargs = [\n  \"]\", # a bracket\n]\n" +
				"# args = []\n[mcp_servers.notes.env]\ncommand = 'y'\n",
			"model = 'm'\n[mcp_servers.notes] # ours\n# command = 'old'\ncommand = \"/bin/toolfit\" # it\n" +
				"args = [\n  \"relay\",\n  \"--\",\n  'C:\\x',\n  \"]\", # a bracket\n]\nenabled_tools = [\"a\"]\n" +
				"# args = []\n[mcp_servers.notes.env]\ncommand = 'y'\n"},
		"a URL of Codex's": {".codex/config.toml", relay,
			"[mcp_servers.\"notes\"]\r\nurl = \"https://example.com/x\"\r\nbearer_token_env_var = \"KEY\"\r\n",
			"[mcp_servers.\"notes\"]\r\ncommand = \"/bin/toolfit\"\r\n" +
				`args = ["relay", "--header", "Authorization: Bearer ${KEY}", "--", "https://example.com/x"]` + "\r\nenv_vars = [\"KEY\"]\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, o := home(t, nil)
			before := strings.ReplaceAll(c.before, "PROJECT", o.Project)
			WriteFiles(t, dir, map[string]string{c.file: before})

			Lacks(t, write(t, o, c.fix).Difference(), token, `"other"`)
			Equal(t, "the fixed file", ReadFile(t, dir, c.file), strings.ReplaceAll(c.after, "PROJECT", o.Project))
			Lacks(t, undo(t, o).Difference(), token)
			Equal(t, "the restored file", ReadFile(t, dir, c.file), before)

			_, err := PrepareUndo(o)
			Fails(t, err, "no fix of notes is on record")
		})
	}
}

func TestTheDifferenceShowsNoSecret(t *testing.T) {
	for entry, note := range map[string]string{
		`{"command": "x", /* "env": {"KEY": "SECRET"}, */ "env": {"PIN": "SECRET", "ANY": "a\"SECRET"}}`: "",
		`{"command": "x", "args": ["-p", "SECRET9f8a7B6c5D4e3F2a1b0c9d8e"]}`:                             "",
		`{"url": "https://me:SECRET@example.com/mcp?key=SECRET&k2=SECRET"}`:                              "command line",
	} {
		_, o := home(t, map[string]string{".cursor/mcp.json": `{"mcpServers": {"notes": ` + entry + `}}`})
		p := write(t, o, mcpconfig.Fix{Relay: true})
		Contains(t, p.Difference()+strings.Join(p.Notes, " "), `"relay", "--"`, note)
		Lacks(t, p.Difference()+strings.Join(p.Notes, " ")+undo(t, o).Difference(), "SECRET")
	}
}

func TestWhatIsRefused(t *testing.T) {
	const plain = `{"mcpServers": {"notes": {"command": "x"}}}`

	for want, files := range map[string]map[string]string{
		`did you mean "note"`:   {".claude.json": `{"mcpServers": {"note": {"command": "x"}}}`},
		"choose one with":       {".claude.json": plain, ".cursor/mcp.json": plain},
		"relay already":         {".claude.json": `{"mcpServers": {"notes": {"command": "toolfit", "args": ["relay", "--", "x"]}}}`},
		"a table of its own":    {".codex/config.toml": "[mcp_servers]\nnotes = {command = 'x'}"},
		"both a URL and oauth":  {".claude.json": `{"mcpServers": {"notes": {"url": "https://example.com", "oauth": {}}}}`},
		"not all of its header": {".codex/config.toml": "[mcp_servers.notes]\nurl = 'https://example.com'\n[mcp_servers.notes.http_headers]\nA = 'b'"},
	} {
		_, o := home(t, files)
		_, err := Prepare(o, mcpconfig.Fix{Relay: true})
		Fails(t, err, want)
	}
}

func TestSchemasOnDemand(t *testing.T) {
	const servers = `{"mcpServers": {"notes": {"command": "x", "alwaysLoad": true}}}`

	for before, after := range map[string]string{
		"":                         "{\"env\": {\"ENABLE_TOOL_SEARCH\": \"true\"}}\n",
		"{\n  \"model\": \"m\"\n}": "{\n  \"env\": {\"ENABLE_TOOL_SEARCH\": \"true\"},\n  \"model\": \"m\"\n}",
		`{"env": {"A": "b"}}`:      `{"env": { "ENABLE_TOOL_SEARCH": "true","A": "b"}}`,
		`{"env": {"ENABLE_TOOL_SEARCH": "false"}}`: `{"env": {"ENABLE_TOOL_SEARCH": "true"}}`,
	} {
		dir, o := home(t, map[string]string{".claude.json": servers})
		if before != "" {
			WriteFiles(t, dir, map[string]string{".claude/settings.json": before})
		}

		write(t, o, mcpconfig.Fix{OnDemand: true})
		Equal(t, "the settings", ReadFile(t, dir, ".claude/settings.json"), after)
		Contains(t, ReadFile(t, dir, ".claude.json"), `"alwaysLoad": false`)

		undo(t, o)
		restored, _ := os.ReadFile(filepath.Join(dir, ".claude/settings.json"))
		Equal(t, "the restored settings", string(restored), before)
		Equal(t, "the restored servers", ReadFile(t, dir, ".claude.json"), servers)
	}
}

func TestUndoingAfterOtherEdits(t *testing.T) {
	dir, o := home(t, map[string]string{"real.json": `{"mcpServers": {"notes": {"command": "x"}}}`})
	link := filepath.Join(dir, ".claude.json")
	Must(t, os.Symlink("real.json", link))
	Must(t, os.Chmod(link, 0o600))
	write(t, o, mcpconfig.Fix{Relay: true})
	info, err := os.Stat(filepath.Join(dir, "real.json"))
	Must(t, err)
	Equal(t, "the permissions", info.Mode().Perm(), 0o600)

	fixed := ReadFile(t, dir, "real.json")
	WriteFiles(t, dir, map[string]string{"real.json": strings.Replace(fixed, `"x"`, `"x", "--more"`, 1)})
	_, err = PrepareUndo(o)
	Fails(t, err, "edited since", "fixes.json")

	// Its client adds to the file, and lays all of it out anew.
	var settings map[string]any
	Must(t, json.Unmarshal([]byte(fixed), &settings))
	settings["starts"] = 7
	rewritten, _ := json.MarshalIndent(settings, "", "  ")
	WriteFiles(t, dir, map[string]string{"real.json": string(rewritten)})
	undo(t, o)
	Contains(t, ReadFile(t, dir, "real.json"), `"notes": {"command": "x"}`, `"starts": 7`)
}

func TestAFileThatChangesWhileTheUserReadsIsLeft(t *testing.T) {
	dir, o := home(t, map[string]string{".claude.json": `{"mcpServers": {"notes": {"command": "x"}}}`})
	p, err := Prepare(o, mcpconfig.Fix{Relay: true})
	Must(t, err)

	WriteFiles(t, dir, map[string]string{".claude.json": "{}"})
	Fails(t, p.Apply(), "changed in the meantime")
	Equal(t, "the file", ReadFile(t, dir, ".claude.json"), "{}")
}

func TestAnyLayoutKeepsTheCommand(t *testing.T) {
	dir, o := home(t, nil)
	o.Config = filepath.Join(dir, "servers.json")
	Property(t, func(rt *rapid.T) {
		argv := rapid.SliceOfN(rapid.StringMatching(`[a-z"\\\[\]{},/* é]{1,6}`), 1, 4).Draw(rt, "argv")
		text := fmt.Sprintf(`~{~"mcpServers"~:~{~"notes"~:~{~"args"~:~[~%s~]~,~"command"~:~%s~}~}~}~`,
			strings.Join(quoteAll(argv[1:]), "~,~"), quote(argv[0]))
		for strings.Contains(text, "~") {
			text = strings.Replace(text, "~", rapid.SampledFrom([]string{"", " ", "\r\n\t", "/* ] */", "// \"\n"}).Draw(rt, "space"), 1)
		}
		WriteFiles(t, dir, map[string]string{"servers.json": text})

		p, err := Prepare(o, mcpconfig.Fix{Relay: true})
		Must(t, err)
		read, err := mcpconfig.Parse(o.Config, p.files[0].after, "")
		Must(t, err)
		Equal(t, text, list(read.Servers[0].Argv()), list(append([]string{"/bin/toolfit", "relay", "--"}, argv...)))
		Equal(t, "the comments", strings.Count(p.files[0].after, "/* ] */"), strings.Count(text, "/* ] */"))
	})
}
