package surface

import (
	"fmt"
	"strings"
	"testing"

	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

func TestWhatACallUses(t *testing.T) {
	s := &Surface{Skills: []string{"pdf"}, Servers: map[string][]string{"notes": {"add.note"}}, Dialect: Dialect{
		MCPPrefix: "mcp__{server}__",
		Tools:     map[string]Meaning{"sh": {Kind: KindShell, Arg: "x"}, "open": {Kind: KindRead, Arg: "x"}, "use": {Kind: KindSkill, Arg: "x"}},
	}}

	for call, want := range map[string]string{
		"use /pdf":                           "[pdf] []",
		"use other":                          "[] [skill]",
		"open ~/.claude/skills/pdf/SKILL.md": "[pdf] []",
		"sh cd ~/.agents/skills/pdf; cat SKILL.md": "[pdf] []",
		"open ~/skills/pdf-tools/SKILL.md":         "[] [read]",
		"sh git log | 'head' -n 1":                 "[] [shell git head]",
		"mcp__notes__add_note x":                   "[] [add.note]",
	} {
		name, subject, _ := strings.Cut(call, " ")
		step := &transcript.Step{Calls: []transcript.Call{{ID: "1", Name: name, Arguments: fmt.Appendf(nil, `{"x":%q}`, subject)}}}
		said := &transcript.Transcript{Steps: []*transcript.Step{step}}
		Equal(t, call, fmt.Sprint(s.Used(said)), want)

		step.Extra.Blocked = []string{"1"}
		Equal(t, call+", blocked", fmt.Sprint(s.Used(said)), "[] []")
	}
}
