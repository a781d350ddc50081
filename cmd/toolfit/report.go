package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/flags"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/rescore"
	"toolfit/internal/report"
	"toolfit/internal/support/cli"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Say which surface fits, from run folders or a trials CSV",
		Long: "Say which surface fits, from run folders or a trials CSV.\n" +
			"Several are merged, as the shards of one run. Each agent and model gets a verdict of its own.",
		Example: "  toolfit report runs/first --against mcp\n" +
			"  toolfit report runs/first --format html > report.html\n" +
			"  toolfit report runs/first --format baseline > baseline.json\n" +
			"  toolfit report shards/* --min-clean 80%",
		Args: cli.Takes("RUN..."),
	}
	show := flags.ForReport(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return show.Print(args...) }
	return cmd
}

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compare RUN RUN",
		Short:   "Show what moved from one run to another, and all that differs between them",
		Example: "  toolfit compare runs/before runs/after\n  toolfit compare baseline.json runs/now --max-cost-rise 10% --max-clean-drop 0",
		Args:    cli.Takes("RUN", "the second RUN"),
	}

	var gates report.Gates
	format := cli.Format(cmd, report.ComparisonFormats...)
	cmd.Flags().Var(&gates.MaxCostRise, "max-cost-rise", "exit 1 if an arm's cost rose by more than this, like 10%, and beyond noise")
	cmd.Flags().Var(&gates.MaxCleanDrop, "max-clean-drop", "exit 1 if an arm's clean rate fell by more than this, like 5%, and beyond noise")
	flags.MinClean(cmd, &gates)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		before, err := report.Of(report.Options{}, args[0])
		if err != nil {
			return err
		}
		after, err := report.Of(report.Options{}, args[1])
		if err != nil {
			return err
		}
		moved, err := report.Compare(before, after)
		if err != nil {
			return err
		}

		badGate := moved.Hold(gates)
		printErr := cli.Print(func(w io.Writer) error { return moved.Write(w, *format) })
		return errors.Join(badGate, printErr, moved.Gates.Err())
	}
	return cmd
}

func rescoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rescore RUN",
		Short: "Judge again, by this release's rules, whether a run's trials stayed inside their surfaces",
		Long: "Judge again, by this release's rules, whether a run's trials stayed inside their surfaces.\n" +
			"A record that changes is kept beside the new one, as " + record.OriginalFile + ".",
		Example: "  toolfit rescore runs/first --dry-run",
		Args:    cli.Takes("RUN"),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "show the changes, and write nothing")
	format := cli.Format(cmd, "text", "json")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		rescoring, err := rescore.Run(args[0], !*dryRun)
		if err != nil {
			return err
		}
		return cli.Show(*format, rescoring, rescoring.Write)
	}
	return cmd
}
