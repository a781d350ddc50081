package inspect

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolfit/internal/model/price"
	. "toolfit/internal/support/testkit"
)

func TestTheNameOfACommand(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-memory": "memory",
		"npx @playwright/mcp@latest --headless":      "playwright",
		"uvx mcp-server-git==1.0 --repository .":     "git",
		"node --no-warnings notes/index.js":          "notes",
		"env KEY=1 /bin/github-mcp-server stdio":     "github",
		"python3 server.py":                          "server",
	} {
		Equal(t, line, commandName(strings.Fields(line)), want)
	}
}

func TestWhatEachClientHas(t *testing.T) {
	const skill = "---\nname: pdf\ndescription: Fill in forms.\n---\n"
	project, err := filepath.EvalSymlinks(Folder(t, map[string]string{
		".mcp.json": `{"mcpServers": {"shared": {"command": "project"}, "pinned": {"command": "project"}, "refused": {"command": "x"}}}`,
	}))
	Must(t, err)
	home := Folder(t, map[string]string{
		".claude.json": fmt.Sprintf(`{"mcpServers": {"shared": {"command": "user"}, "both": {"command": "user"}}, "projects": {
			%q: {"mcpServers": {"pinned": {"command": "local"}}, "disabledMcpjsonServers": ["refused"]},
			"/elsewhere": {"mcpServers": {"other": {"command": "x"}}}}}`, project),
		".cursor/mcp.json":            `{"mcpServers": {"both": {"type": "stdio", "command": "user"}}}`,
		".gemini/settings.json":       `{"mcpServers": {`,
		".agents/skills/pdf/SKILL.md": skill,
		".claude/keep":                "",
	})
	Must(t, os.Symlink("../.agents/skills", filepath.Join(home, ".claude/skills")))
	for name, value := range map[string]string{"HOME": home, "XDG_CONFIG_HOME": "", "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""} {
		t.Setenv(name, value)
	}
	t.Chdir(project)

	found, err := takeInventory(Options{})
	Must(t, err)
	var servers []string
	for _, s := range found.servers {
		servers = append(servers, fmt.Sprint(s.Name, " ", s.Command, " ", s.trusted, " ", s.clients))
	}
	Equal(t, "the servers", strings.Join(servers, "\n"),
		"pinned local true [Claude Code]\nshared project false [Claude Code]\nboth user true [Claude Code Cursor]")
	Equal(t, "the skills", fmt.Sprint(len(found.skills), found.skills[0].clients), "1 [Claude Code Codex]")
	Fails(t, found.problems[0], ".gemini/settings.json", "not JSON")
}

func TestWhatASessionCosts(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	prices, err := price.Load("")
	Must(t, err)
	session, err := newSession(Options{Prices: prices, Model: "claude-sonnet-4-6", Requests: 11, Window: 200_000})
	Must(t, err)

	// One write at $3.75 a million, and ten reads at $0.30.
	c := session.cost(100_000, 1000)
	Equal(t, "the cost", fmt.Sprintf("%.5f %.5f %v", c.Dollars, c.OnDemandDollars, c.Share), "0.67500 0.00675 0.5")
}
