package profile

import (
	"strings"
	"testing"

	"toolfit/internal/profile/logs"
	. "toolfit/internal/support/testkit"
)

func TestWhatCountsAsAUse(t *testing.T) {
	long := strings.Repeat("long_", 12)
	u := &Use{tools: map[string]bool{}, skills: map[string]bool{}}
	for _, e := range []logs.Event{
		{Kind: logs.Call, Tool: "mcp__My_Notes__add-note"},
		{Kind: logs.Call, Tool: ("mcp__db__" + long)[:56] + "0a1b2c3d"},
		{Kind: logs.Call, Tool: "exec", Text: `"await tools.mcp__git__status({})"`},
		{Kind: logs.Call, Tool: "Skill", Text: `{"skill":"gh"}`},
		{Kind: logs.Call, Tool: "shell", Text: `{"cmd":"cat skills/pdf/SKILL.md"}`},
		{Kind: logs.Prompt, Text: `"<command-name>/deploy</command-name>"`},
		{Kind: logs.Result, Text: `"skills/listed/SKILL.md mcp__git__reset()"`},
	} {
		u.add(&e)
	}

	for tool, want := range map[string]bool{
		"My Notes/add-note": true, "My Notes/add": false, "db/" + long: true, "git/status": true, "git/reset": false,
	} {
		server, name, _ := strings.Cut(tool, "/")
		Equal(t, tool, u.Tool(server, name), want)
	}
	for skill, want := range map[string]bool{"gh": true, "pdf": true, "deploy": true, "listed": false} {
		Equal(t, skill, u.Skill(skill), want)
	}
}
