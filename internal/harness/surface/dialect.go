package surface

import (
	"maps"
	"slices"
	"strings"
)

// The kinds of an agent's own tools.
const (
	KindShell  = "shell"  // runs the command in Arg
	KindRead   = "read"   // reads the file in Arg
	KindWrite  = "write"  // writes Content to the file in Arg
	KindEdit   = "edit"   // changes the file in Arg
	KindSkill  = "skill"  // loads the skill in Arg
	KindSearch = "search" // loads the schemas of MCP tools
	KindFixed  = "fixed"  // cannot be taken from the agent, and so is inside
	KindScript = "script" // calls other tools from code, out of our sight
)

// Kinds lists them all.
var Kinds = []string{KindShell, KindRead, KindWrite, KindEdit, KindSkill, KindSearch, KindFixed, KindScript}

// A Dialect says what an agent's tool calls mean.
type Dialect struct {
	Tools map[string]Meaning `json:"tools"`
	// MCPPrefix starts the name of each tool of the server "{server}".
	MCPPrefix string `json:"mcp_prefix"`
	// ReadsByShell marks an agent that has no tool to read files with, so that
	// a lone cat or sed -n stands in for one.
	ReadsByShell bool `json:"reads_by_shell,omitempty"`
}

// A Meaning is a tool's kind and the names of the arguments that matter.
type Meaning struct {
	Kind    string `json:"kind"`
	Arg     string `json:"arg,omitempty"`
	Content string `json:"content,omitempty"`
}

// Prefix returns how the names of a server's tools start.
func (d Dialect) Prefix(server string) string {
	return strings.ReplaceAll(d.MCPPrefix, "{server}", server)
}

// MCPName returns the name under which a model sees a server's tool. Model
// APIs take few characters in a name, so agents replace the rest.
func (d Dialect) MCPName(server, tool string) string {
	return d.Prefix(server) + strings.Map(underscoreUnlessAllowed, tool)
}

func underscoreUnlessAllowed(r rune) rune {
	isLetter := ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
	isDigit := '0' <= r && r <= '9'
	if isLetter || isDigit || r == '-' {
		return r
	}
	return '_'
}

// Find returns the agent's tool of a kind, or "" if it has none.
func (d Dialect) Find(kind string) (string, Meaning) {
	for _, name := range slices.Sorted(maps.Keys(d.Tools)) {
		if d.Tools[name].Kind == kind {
			return name, d.Tools[name]
		}
	}
	return "", Meaning{}
}

// ToolLabel returns what Label gives for a call of a server's tool.
func ToolLabel(server, tool string) string {
	return server + ": " + strings.Map(underscoreUnlessAllowed, tool)
}
