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
	}
	root.AddCommand(
		inspectCommand(),
		loginCommand(),
		initCommand(),
		checkCommand(),
		runCommand(),
		recordCommand(),
		reportCommand(),
		showCommand(),
		viewCommand(),
		compareCommand(),
		rescoreCommand(),
		profileCommand(),
		fixCommand(),
		relayCommand(),
		schemaCommand(),
		classifyCommand(),
	)
	return root
}
