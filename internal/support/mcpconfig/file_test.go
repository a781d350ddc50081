package mcpconfig

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"pgregory.net/rapid"

	"toolfit/internal/support/envvar"
	. "toolfit/internal/support/testkit"
)

func read(t *testing.T, name, text string) (*File, error) {
	return Read(filepath.Join(Folder(t, map[string]string{name: text}), name), "/project")
}

func TestAnEntryOfEachClient(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.json", `{"mcpServers": {"s": {"command": "run", "args": ["--port", 80], "env": {"A": 1.10, "B": true}}}}`,
			"A=1.10 B=true run --port 80"},
		{"a.json", "\ufeff{\r\n// mine\r\n\"servers\": {\"s\": {\"command\": \"run\", \"cwd\": \"d\",},},}", "cd d && run"},
		{"settings.json", `{"mcp": {"servers": {"s": {"url": "https://a.test", "env": {"A": "1"}}}}}`, "https://a.test"},
		{"settings.json", `{"mcpServers": {"s": {"httpUrl": "https://a.test", "headers": {"Key": "$KEY"}}}}`,
			"https://a.test --header 'Key: ${KEY:-$KEY}'"},
		{"a.json", `{"mcpServers": {"s": {"command": "run", "args": ["$KEY"]}}}`, "run '$KEY'"},
		{"a.json", `{"projects": {"/project": {"mcpServers": {"s": {"command": "run"}}}}}`, "run"},
		{"a.json", `{"s": {"command": "run"}}`, "run"},
		{"a.json", `{"command": "run"}`, "run"},
		{"a.json", `{"mcpServers": {"s": {"command": "first"}, "s": {"command": "last"}}}`, "last"},
		{"a.toml", "[mcp_servers.s]\ncommand = 'run'\nargs = ['${A}']\nenv_vars = ['B']", "B='${B:-}' run '$${A}'"},
		{"a.toml", "[mcp_servers.s]\nurl = 'https://a.test'\nbearer_token_env_var = 'T'", "https://a.test --header 'Authorization: Bearer ${T}'"},

		{"a.json", `{"mcpServers": {"s": {"command": "run", "args": ["--api-key", "dummy-key-1"], "env": {"DB": "pg://u:dummy-pass@h/d"}}}}`,
			"DB=pg://u:__REDACTED__@h/d run --api-key __REDACTED__"},
		{"a.json", `{"mcpServers": {"s": {"command": "run-something", "env": {"KEY": "run-something"}}}}`, "KEY=__REDACTED__ run-something"},
	} {
		file, err := read(t, c.file, c.text)
		Must(t, err)
		Equal(t, "the servers", len(file.Servers), 1)
		Must(t, file.Servers[0].Err)
		Equal(t, c.text, file.Servers[0].Describe(), c.want)
	}
}

func TestABadFileIsNamedWithItsLineAndNotQuoted(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.json", "{\"mcpServers\": {\n\"s\": {\"env\": {\"KEY\": dummy-key}}}}", "a.json:2: this is not JSON"},
		{"a.json", "{\n\n“mcpServers”: {}}", "a.json:3"},
		{"a.json", "```json\n{}\n```", "pasted with it"},
		{"a.json", strings.Repeat("[", 100_000), "nested deeper"},
		{"a.toml", "[mcp_servers.s]\nkey = dummy-key", "a.toml:2: this is not TOML"},
	} {
		_, err := read(t, c.file, c.text)
		Fails(t, err, c.want)
		Lacks(t, err.Error(), "dummy")
	}
}

func TestABadEntryLeavesTheOthers(t *testing.T) {
	file, err := read(t, "a.json", `{"mcpServers": {
		"list": {"command": "run", "args": "one two"},
		"neither": {},
		"fine": {"command": "run", "newKey": 1}}}`)
	Must(t, err)
	Fails(t, file.Servers[0].Err, "args must be")
	Fails(t, file.Servers[1].Err, "either a command or a url")
	Must(t, file.Servers[2].Err)
	Equal(t, "the line", file.Servers[2].Line, 4)
}

func TestAFileOfVariables(t *testing.T) {
	dir := Folder(t, map[string]string{
		"good": "\ufeff# keys\r\nexport A=pa$$word#1\r\n\r\nB = \"two\\nlines\" # why\r\nC='$A'\r\nD=\r\nOWN=file",
		"bad":  "A=1\nsecret",
	})
	e := Entry{Env: map[string]string{"OWN": "entry"}}
	Must(t, e.ReadEnvFile(dir+"/good"))
	Equal(t, "the variables", fmt.Sprint(e.Env), "map[A:pa$$word#1 B:two\nlines C:$A D: OWN:entry]")
	Fails(t, e.ReadEnvFile(dir+"/bad"), "bad:2", "NAME=VALUE")
}

func TestAnyValuePassesUnchanged(t *testing.T) {
	dir := t.TempDir()
	Property(t, func(r *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a1 $#{}[]\"'\\/:-,\né"))).Draw(r, "value")
		servers := func(text string) map[string]any {
			return map[string]any{"s": map[string]any{"command": "run", "args": []string{text}}}
		}
		asJSON, _ := json.Marshal(map[string]any{"mcpServers": servers(envvar.Quote(value))})
		asTOML, _ := toml.Marshal(map[string]any{"mcp_servers": servers(value)})

		for name, text := range map[string][]byte{"a.json": asJSON, "a.toml": asTOML} {
			WriteFiles(t, dir, map[string]string{name: string(text)})
			file, err := Read(filepath.Join(dir, name), "")
			if err != nil {
				r.Fatal(err)
			}
			if got, err := envvar.Expand(file.Servers[0].Args[0], envvar.Environment); got != value {
				r.Fatalf("%s gives %q, %v", text, got, err)
			}
		}
	})
}
