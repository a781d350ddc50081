package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/rescore"
	"toolfit/internal/report"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/usererror"
)

// reporting holds the flags that run and report share.
type reporting struct {
	format  *string
	against string
	gates   report.Gates

	floor, margin report.Share
	success       *string
}

func reportFlags(cmd *cobra.Command) *reporting {
	r := &reporting{format: cli.Format(cmd, report.Formats...)}
	f := cmd.Flags()
	f.StringVar(&r.against, "against", "", "the arm that ratios are against (default each task's cheapest clean arm)")
	f.Var(&r.floor, "floor", "the share of its trials in which an arm must succeed to be chosen (default 80%)")
	r.success = f.String("success", "", "what counts as a success: clean, or passed where validity does not matter (default clean)")
	f.Var(&r.margin, "margin", "call arms alike once their costs are shown to be within this (default 10% with --until-decided)")
	minCleanFlag(cmd, &r.gates)
	return r
}

func minCleanFlag(cmd *cobra.Command, gates *report.Gates) {
	cmd.Flags().Var(&gates.MinClean, "min-clean", "exit 1 if an arm's clean rate is below this, like 80% or mcp=100%; repeat for more")
}

// arms returns those that the flags name.
func (r *reporting) arms() []string { return append(r.gates.MinClean.Arms(), r.against) }

// rule returns what the flags say of the verdict.
func (r *reporting) rule() (rule record.Rule, err error) {
	rule.Success = record.Success(strings.ToLower(*r.success))
	if rule.Success != "" && rule.Success != record.SuccessClean && rule.Success != record.SuccessPassed {
		return rule, usererror.Errorf("--success is %q; write clean or passed", *r.success)
	}
	if r.floor.Value > 1 {
		return rule, usererror.Errorf("--floor must be from 0 to 100%%")
	}

	if r.floor.Given {
		rule.Floor = &r.floor.Value
	}
	if r.margin.Given {
		rule.Margin = &r.margin.Value
	}
	return rule, nil
}

func build(o report.Options, paths ...string) (*report.Matrix, error) {
	sources, err := report.Load(paths...)
	if err != nil {
		return nil, err
	}
	return report.Build(sources, o)
}

// printSummary is print for the end of a run, where text is kept to one screen.
func (r *reporting) printSummary(run string) error {
	return r.printWith([]string{run}, func(w io.Writer, built *report.Matrix) error {
		if *r.format != "text" {
			return built.Write(w, *r.format)
		}
		built.WriteSummary(w, run)
		return nil
	})
}

func (r *reporting) print(paths ...string) error {
	return r.printWith(paths, func(w io.Writer, built *report.Matrix) error { return built.Write(w, *r.format) })
}

func (r *reporting) printWith(paths []string, write func(io.Writer, *report.Matrix) error) error {
	rule, err := r.rule()
	if err != nil {
		return err
	}
	built, err := build(report.Options{Against: r.against, Rule: rule}, paths...)
	if err != nil {
		return err
	}

	badGate := built.Hold(r.gates)
	printErr := cli.Print(func(w io.Writer) error { return write(w, built) })
	return errors.Join(badGate, printErr, built.Gates.Err())
}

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
	show := reportFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return show.print(args...) }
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
	minCleanFlag(cmd, &gates)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		before, err := build(report.Options{}, args[0])
		if err != nil {
			return err
		}
		after, err := build(report.Options{}, args[1])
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
		Short: "Apply today's rules of validity to a run's transcripts",
		Long: "Apply today's rules of validity to a run's transcripts.\n" +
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
