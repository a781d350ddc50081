package profile

import (
	"slices"
	"strings"
	"sync"
)

// mcpPrefix starts the name of an MCP server's tool in a log: mcp__SERVER__TOOL.
const mcpPrefix = "mcp__"

func isMCPTool(name string) bool { return strings.HasPrefix(name, mcpPrefix) }

func splitMCPTool(name string) (server, tool string) {
	server, tool, _ = strings.Cut(strings.TrimPrefix(name, mcpPrefix), "__")
	return server, tool
}

// A role is what a tool is for, as far as its name tells.
type role uint8

const (
	roleRead  role = iota // looks at files
	roleShell             // runs commands
	roleWrite             // makes a file
	roleEdit              // changes one, which takes judgment
	roleSteer             // searches, plans, delegates or drives a screen: each call follows from the last result
	roleOther             // acts on a service
)

// A roleRule gives its role to a tool that has one of the names, or one of the parts in its name.
type roleRule struct {
	role        role
	names       string
	parts       string
	builtInOnly bool // in an MCP server's tool, the same words may name a service's records
}

// roleRules are tried in order.
var roleRules = []roleRule{
	{
		role: roleRead,
		names: "read read_file read_text_file read_multiple_files view view_image grep glob ls " +
			"list_dir list_directory notebookread get_file_contents",
		parts: "symbol",
	},
	{
		role:  roleShell,
		names: "bash shell exec_command shell_command local_shell execute_bash run_shell_command bash_command powershell",
	},
	{role: roleWrite, names: "write write_file create_file"},
	{role: roleEdit, names: "edit multiedit notebookedit apply_patch edit_file replace", parts: "str_replace"},
	{role: roleSteer, parts: "browser navigate click screenshot snapshot computer keystroke search think evaluate"},
	{
		role:        roleSteer,
		names:       "agent skill exec wait write_stdin bashoutput killshell load_tools lsp",
		parts:       "todo task plan fetch question agent message",
		builtInOnly: true,
	},
}

func (r roleRule) matches(name string) bool {
	isPart := func(part string) bool { return strings.Contains(name, part) }
	return slices.Contains(strings.Fields(r.names), name) || slices.ContainsFunc(strings.Fields(r.parts), isPart)
}

// knownRoles remembers the role of each tool, since it is asked for at every call.
var knownRoles sync.Map

func roleOf(tool string) role {
	if known, ok := knownRoles.Load(tool); ok {
		return known.(role)
	}

	guessed := guessRole(tool)
	knownRoles.Store(tool, guessed)
	return guessed
}

func guessRole(tool string) role {
	name := strings.ToLower(tool[strings.LastIndex(tool, "__")+1:])
	name = strings.TrimPrefix(name, "_")

	for _, rule := range roleRules {
		applies := !rule.builtInOnly || !isMCPTool(tool)
		if applies && rule.matches(name) {
			return rule.role
		}
	}
	return roleOther
}
