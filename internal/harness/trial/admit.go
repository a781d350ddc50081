package trial

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/harness/surface"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
)

// admit holds the tools that the model is really offered against the arm's, before anything is paid for.
func (t *Trial) admit(first *wire.Request) error {
	agent := t.Arm.Agent.Recipe.Name

	var foreign []string
	hasShell := false
	for _, tool := range first.Tools {
		if !t.Surface.Offers(tool.Name) && t.Surface.Server(tool.Name) == "" {
			foreign = append(foreign, tool.Name)
		}
		hasShell = hasShell || t.isShell(tool.Name)
	}

	if len(foreign) > 0 {
		return fmt.Errorf("the model is offered tools that the arm does not have: %s; the launch recipe of %s must take them away, "+
			"or list those that it cannot as fixed", strings.Join(foreign, ", "), agent)
	}
	if t.Surface.Shell != nil && !hasShell {
		shell, _ := t.Surface.Dialect.Find(surface.KindShell)
		return fmt.Errorf("the arm has a shell, but %s does not offer the model its tool %s", agent, shell)
	}

	for _, server := range slices.Sorted(maps.Keys(t.Surface.Servers)) {
		if err := t.admitServer(first, server); err != nil {
			return err
		}
	}
	return nil
}

// admitServer wants all of a server's tools on offer or, where they are loaded on demand, a word of the server.
func (t *Trial) admitServer(first *wire.Request, server string) error {
	prefix := t.Surface.Dialect.Prefix(server)
	offered := 0
	for _, tool := range first.Tools {
		if strings.HasPrefix(tool.Name, prefix) {
			offered++
		}
	}

	wanted := len(t.Surface.Servers[server])
	if offered >= wanted {
		return nil
	}
	if !t.Arm.LoadsToolsOnDemand() {
		return fmt.Errorf("the model is offered %d of the %d tools of the MCP server %s; "+
			"an agent leaves out a tool whose schema it refuses, and toolfit inspect names those", offered, wanted, server)
	}

	// An agent that always defers may name only the server, and none of its tools.
	told := mentions(first, prefix) || t.Arm.Agent.Recipe.Defers && mentions(first, server)
	if !told {
		return fmt.Errorf("the model is not told of the MCP server %s, so it did not load", server)
	}
	return nil
}

func mentions(request *wire.Request, word string) bool {
	inTool := func(tool transcript.Tool) bool { return strings.Contains(tool.Description, word) }
	inBlock := func(block wire.Block) bool { return strings.Contains(block.Text, word) }
	return slices.ContainsFunc(request.Tools, inTool) || slices.ContainsFunc(request.Blocks, inBlock)
}

func (t *Trial) isShell(tool string) bool {
	return t.Surface.Dialect.Tools[tool].Kind == surface.KindShell
}

// guard tells the model what was wrong with a call, and what it may do instead. It returns "" for a call that may run.
func (t *Trial) guard(offered transcript.Agent, call transcript.Call) string {
	var reasons []string
	for _, violation := range t.Surface.CheckOffered(offered, call) {
		if !slices.Contains(reasons, violation.Pattern) {
			reasons = append(reasons, violation.Pattern)
		}
	}
	if len(reasons) == 0 {
		return ""
	}

	why := "Not run, since it is outside the tools for this task: " + strings.Join(reasons, "; ") + "."
	shell := t.Surface.Shell
	if shell == nil || !t.isShell(call.Name) {
		return why
	}

	why += " The shell runs only " + strings.Join(shell.Allow, ", ") + ", without substitutions, variables or loops"
	if shell.Strict {
		why += ", one command a call and without redirection"
	}
	return why + "."
}
