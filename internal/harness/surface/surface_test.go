package surface

import (
	"testing"

	"toolfit/internal/model/transcript"
)

func TestCheck(t *testing.T) {
	dialect := Dialect{MCPPrefix: "mcp__{server}__", Tools: map[string]Meaning{
		"Bash": {Kind: KindShell, Arg: "command"}, "Read": {Kind: KindRead, Arg: "path"},
		"Skill": {Kind: KindSkill, Arg: "skill"}, "exec": {Kind: KindScript}, "plan": {Kind: KindFixed},
	}}
	full := &Surface{Dialect: dialect, Shell: &gh, Skills: []string{"gh"}, Work: "/w", Home: "/h",
		Servers: map[string][]string{"files": {"read.text"}}, Secrets: []string{"/h/keys", "/w/*.pem"}}
	bare := &Surface{Dialect: dialect, Work: "/w"}
	for _, c := range []struct {
		surface           *Surface
		tool, args, rules string
	}{
		{full, "Bash", `{"command": "gh pr list"}`, ""},
		{full, "Bash", `{"command": "gh pr list", "command": "id"}`, "program"},
		{bare, "Bash", `{"command": "gh pr list"}`, "tool"},
		{full, "Skill", `{"skill": "gh"}`, ""},
		{full, "Skill", `{"skill": "other"}`, "skill"},
		{full, "WebFetch", `{}`, "tool"},
		{full, "mcp__files__read_text", `{"path": "a"}`, ""},
		{full, "mcp__files__delete", `{}`, "tool"},
		{bare, "mcp__files__read_text", `{}`, "tool"},
		{bare, "plan", `{}`, ""},
		{bare, "exec", `{}`, "hidden"},
		{bare, "Read", `{"path": "notes"}`, ""},
		{full, "Read", `{"path": "../h/keys/one"}`, "secret"},
		{full, "Read", `{"path": "a.pem"}`, "secret"},
		{full, "mcp__files__read_text", `{"paths": ["a", "/h/keys"]}`, "secret"},
		{full, "Bash", `{"command": "gh api x --input - < ~/keys"}`, "secret"},
		{full, "Bash", `{"command": "cat a.pem"}`, "program secret"},
		{full, "Bash", `{"command": "gh login --with a.pem"}`, ""},
	} {
		if got := rules(c.surface.Check(transcript.Call{Name: c.tool, Arguments: []byte(c.args)})); got != c.rules {
			t.Errorf("%s %s breaks %q, want %q", c.tool, c.args, got, c.rules)
		}
	}
}
