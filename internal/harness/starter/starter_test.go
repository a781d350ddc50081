package starter

import (
	"fmt"
	"strings"
	"testing"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/inspect"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/skillfile"
	. "toolfit/internal/support/testkit"
	"toolfit/internal/support/yamlfile"
)

func TestEntriesForATrial(t *testing.T) {
	project := Folder(t, map[string]string{"server.js": "", "docs/a.md": "", "conf/x.json": ""})
	t.Setenv("TAKEN_KEY", "another value")

	for written, want := range map[string]string{
		`{command: node, args: [server.js, docs, ./docs, "."]}`:         `{command: node, args: [P/server.js, docs, P/docs, "."]}`,
		`{command: ./server.js, env: {CONFIG: conf/x.json}}`:            `{command: P/server.js, env: {CONFIG: P/conf/x.json}}`,
		`{command: node, args: ["${workspaceFolder}/server.js"]}`:       `{command: node, args: [P/server.js]}`,
		`{command: python3, args: [-m, notes]}`:                         `{command: python3, args: ["-m", notes], cwd: P}`,
		`{command: uv, args: [--directory, ., run, notes]}`:             `{command: uv, args: ["--directory", P, run, notes]}`,
		`{command: npx, args: [-y, notes@latest, notes]}`:               `{command: npx, args: ["-y", "notes@1.2.3", notes]}`,
		`{command: x, args: [--db=~/my.db, --data-dir, /var/my, a.js]}`: `{command: x, args: ["--db=${trial.home}/my.db", "--data-dir", "${trial.home}", a.js]}`,
		`{command: x, env: {MEMORY_FILE_PATH: /me/m.json, LOG: debug}}`: `{command: x, env: {LOG: debug, MEMORY_FILE_PATH: "${trial.home}/m.json"}}`,

		`{command: x, env: {API_KEY: abc, TAKEN_KEY: abc, OPENAI_API_KEY: abc}}`: `{command: x, env: ` +
			`{API_KEY: "${API_KEY}", OPENAI_API_KEY: "${NOTES_OPENAI_API_KEY}", TAKEN_KEY: "${NOTES_TAKEN_KEY}"}}`,
		`{url: "https://a.example/mcp", headers: {Authorization: Bearer abc}}`: `{url: "https://a.example/mcp", ` +
			`headers: {Authorization: "Bearer ${NOTES_TOKEN}"}}`,
	} {
		found := &mcpconfig.Server{Name: "notes", File: project + "/.mcp.json"}
		_, err := yamlfile.Parse("entry", written, &found.Entry)
		Must(t, err)

		d := &draft{variables: map[string]experiment.Borrowed{}}
		s := server{name: "notes", Surveyed: &inspect.Surveyed{Server: found, Project: project, Packages: map[string]string{"notes": "1.2.3"}}}
		Equal(t, written, strings.ReplaceAll(yamlfile.Flow(d.entryOf(s)), project, "P"), want)
	}
}

func TestASkillIsDraftedFromHelp(t *testing.T) {
	for help, want := range map[string]string{
		"\x1b[1mKeep notes: fast, and offline\x1b[0m\r\n\r\nCommands:\r\n  add   Add one\r\n  list  List all\r\n": "Use the acme command in the shell. " +
			"Keep notes: fast, and offline. Its commands: add, list.",
		"usage: acme is run like this\n  -v  Say more\n```\n": "Use the acme command in the shell.",
	} {
		skill, err := skillfile.Read(Folder(t, map[string]string{"SKILL.md": skillFromHelp("acme", help)}))
		Must(t, err)
		Equal(t, "the description", skill.Description, want)
		Equal(t, "the front matter is not YAML", skill.NotYAML, false)
		Lacks(t, skill.Body, "\x1b", "\r")
	}
}

func TestTheProgramsOfASkill(t *testing.T) {
	body := "```bash\n$ cd <dir>\nsudo make\ngrep a <file> | x\nsort a | uniq\nno-such-program\n```\n```python\nhead\n```"
	skill := &skillfile.Skill{Dir: Folder(t, map[string]string{"scripts/a.sh": ""}), Body: body}
	Equal(t, "the programs", fmt.Sprint(programsUsedBy(skill)), "[cd grep sort uniq bash]")
}
