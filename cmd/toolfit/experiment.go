package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"toolfit/experiments"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/run"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init DIR",
		Short:   "Write a small experiment that runs at once, to make your own",
		Example: "  toolfit init mine && toolfit check mine && toolfit run mine\n  toolfit init mine --from github",
		Args:    cli.Takes("DIR"),
	}
	from := cmd.Flags().String("from", "", "copy a built-in experiment: "+strings.Join(experiments.Names, ", "))

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := run.Init(args[0], *from); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "The arms are in %s/%s and the tasks in %[1]s/tasks. Next: toolfit check %[1]s\n",
			display.Line(args[0]), experiment.FileName)
		return nil
	}
	return cmd
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check EXPERIMENT",
		Short: "Prove an experiment sound by trying it, with no model tokens",
		Long: "Prove an experiment sound by trying it, with no model tokens: the arms start and offer only their own tools,\n" +
			"planted secrets cannot be read, doing nothing fails, and the solutions pass. Exit 1 on a fault.",
		Example: "  toolfit check mine\n  toolfit check mine --agent claude-code --model claude-sonnet-4-6",
	}
	options := trialFlags(cmd)
	format := cli.Format(cmd, "text", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Experiment = args[0]
		checkup, err := run.Check(cmd.Context(), *options)
		if err != nil {
			return err
		}

		if err := cli.Show(*format, checkup, checkup.Write); err != nil {
			return err
		}
		if checkup.Faults > 0 {
			return cli.ErrReported
		}
		return nil
	}
	return cmd
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of experiment.yaml, for editors",
		Example: "  toolfit schema > mine/experiment.schema.json",
		Args:    cli.Takes(),
		RunE:    func(*cobra.Command, []string) error { return cli.PrintBytes(run.Schema()) },
	}
}
