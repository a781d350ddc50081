// Package offer writes servers' tools and skills as a model is offered them. The builtin
// agent sends these texts and inspect counts them, so the two agree.
package offer

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/lazyregexp"
)

const (
	// MaxName is the longest name for a tool that every model API takes.
	MaxName = 64
	// maxServerName leaves half of that to the tool.
	maxServerName = 32
)

var notInName = lazyregexp.New(`[^A-Za-z0-9_-]`)

// ServerName returns a server's name as it can stand in those of its tools.
func ServerName(name string) string {
	name = notInName.ReplaceAllString(name, "_")
	return name[:min(len(name), maxServerName)]
}

// FullName is what most agents call a server's tool.
func FullName(server, tool string) string {
	return notInName.ReplaceAllString("mcp__"+server+"__"+tool, "_")
}

// ShortName returns a tool's name as it is, or with a hash in place of an end that is too long.
func ShortName(name string) string {
	if len(name) <= MaxName {
		return name
	}

	sum := sha256.Sum256([]byte(name))
	ending := fmt.Sprintf("_%x", sum[:4])
	return name[:MaxName-len(ending)] + ending
}

// A Tool is a server's, in a form that every model API takes.
type Tool struct {
	transcript.Tool
	// renamed gives the server's name for each argument that the model knows by another.
	renamed map[string]string
}

// ServerTool fits a tool to the APIs. Taken says whether a name is in use: "a.b" and "a_b" come to the same one.
func ServerTool(server string, own transcript.Tool, taken func(name string) bool) Tool {
	name := unused(FullName(server, own.Name), func(name string) bool { return taken(ShortName(name)) })
	schema, renamed := fitSchema(own.Schema)
	return Tool{Tool: transcript.Tool{Name: ShortName(name), Description: own.Description, Schema: schema}, renamed: renamed}
}

// Restore gives a call's arguments the server's names again.
func (t Tool) Restore(arguments json.RawMessage) json.RawMessage {
	var given map[string]json.RawMessage
	if len(t.renamed) == 0 || json.Unmarshal(arguments, &given) != nil {
		return arguments
	}
	for shown, name := range t.renamed {
		if value, ok := given[shown]; ok {
			given[name] = value
			delete(given, shown)
		}
	}
	arguments, _ = json.Marshal(given)
	return arguments
}

// Instructions returns what a server's own add to the system prompt.
func Instructions(server, text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("\n\nThe server %s says:\n%s", server, text)
}

// NameSeparator stands between the names of tools that can be loaded on demand.
const NameSeparator = ", "

// Skill returns a skill's entry in the list of all.
func Skill(name, description string) string { return fmt.Sprintf("\n- %s: %s", name, description) }
