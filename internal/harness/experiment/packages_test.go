package experiment

import (
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestParsePyPI(t *testing.T) {
	for spec, want := range map[string]string{
		"mcp-server-git==2026.10.19":  "mcp-server-git==2026.10.19",
		"mcp-server-git@2026.10.19":   "mcp-server-git==2026.10.19",
		"Some_Tool[cli,mcp] == 1.0a1": "Some_Tool[cli,mcp]==1.0a1",
		"tool":                        "",
		"tool>=1.0":                   "",
		"tool==1.*":                   "",
		"tool@latest":                 "",
		"--index-url==1":              "",
		"../tool==1":                  "",
	} {
		got := ""
		if requirement, ok := ParsePyPI(spec); ok {
			got = requirement.Requirement()
		}
		Equal(t, spec, got, want)
	}
}
