// Toolfit runs the same tasks through each surface of a tool, and scores the
// end state, whether the agent stayed inside the surface, and the cost.
package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/arm"
	"toolfit/internal/harness/helper"
	"toolfit/internal/packctl/command"
	"toolfit/internal/support/cli"
)

func main() {
	args := os.Args[1:]
	if filepath.Base(os.Args[0]) == arm.Packctl { // so that trials have it with nothing to install
		os.Exit(command.Main(args))
	}
	if code, isHelper := helper.Main(args); isHelper {
		os.Exit(code)
	}
	os.Exit(cli.Main(rootCommand(), args))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "toolfit",
		Short: "Measure which surface of a tool fits an agent: a CLI with a skill, an MCP server, or a script",
		Long: "Measure which surface of a tool fits an agent: a CLI with a skill, an MCP server, or a script.\n\n" +
			"An experiment is a folder with some tasks and some arms, each of which offers the tool through one surface.\n" +
			"A trial is one try at a task on an arm. It is clean if its end state is right and the agent used only that arm's tools.",
	}

	cobra.EnableCommandSorting = false
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	add("See what you have", inspectCommand(), profileCommand(), loginCommand())
	add("Compare surfaces", initCommand(), checkCommand(), runCommand(), recordCommand())
	add("Read the results", viewCommand(), reportCommand(), showCommand(), compareCommand(), rescoreCommand())
	add("Save tokens", fixCommand(), relayCommand())
	root.AddCommand(schemaCommand(), classifyCommand())
	return root
}
