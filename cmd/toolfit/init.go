package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"toolfit/experiments"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/starter"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/shellword"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Write an experiment from the server, the program or the skill that you have",
		Long: `Write an experiment from the server, the program or the skill that you have.

A server gives four arms: as it is, with schemas on demand, behind the relay, and as a command with a skill.
With the flags of toolfit fix, it gives two: as it is, and with that fix.
A skill or a program gives an arm with the skill and one without. With no flag, init writes a small example.`,
		Example: `  toolfit init mine --mcp 'npx -y @modelcontextprotocol/server-memory'
  toolfit init mine --from .mcp.json --server notes
  toolfit init mine --server notes --relay --limit 4000
  toolfit init mine --from .claude/skills/pdf
  toolfit init mine --cli jq
  toolfit init mine --from github`,
		Args: cli.Takes("DIR"),
	}

	var o starter.Options
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.From, "from", nil,
		"a client's configuration or skills at `PATH`, as for inspect; or one of: "+strings.Join(experiments.Names, ", "))
	flags.StringVar(&o.MCP, "mcp", "", "a server's `COMMAND` in quotes, or its URL")
	flags.StringVar(&o.CLI, "cli", "", "a `PROGRAM`, whose help becomes a skill unless --from names one")
	flags.StringArrayVar(&o.Env, "env", nil, "a variable for --mcp or --cli, as `NAME` or NAME=VALUE; may be repeated")
	flags.BoolVar(&o.Network, "network", false, "open the network to the arms, for a program that calls a hosted service")
	start := addStartFlags(cmd)
	fixToTest := addFixFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		o.Dir = args[0]
		if o.Inspect, err = start.options(cmd); err != nil {
			return err
		}
		if o.Fix, err = fixToTest(); err != nil {
			return err
		}
		notes, err := starter.Init(cmd.Context(), o)
		if err != nil {
			return err
		}

		for _, note := range notes {
			fmt.Fprintln(os.Stderr, display.Line(note))
		}
		fmt.Fprintf(os.Stderr, "The arms are in %s/%s and the tasks in %[1]s/%[3]s. Next: toolfit check %[4]s\n",
			display.Line(o.Dir), experiment.FileName, experiment.TasksDir, display.Line(shellword.Join(o.Dir)))
		return nil
	}
	return cmd
}
