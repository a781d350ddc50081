package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/rescore"
	"toolfit/internal/report"
	"toolfit/internal/support/cli"
)

// reporting holds the flags that run and report share.
type reporting struct {
	format  *string
	against string
	floors  report.Floors
}

func reportFlags(cmd *cobra.Command) *reporting {
	r := &reporting{format: cli.Format(cmd, report.Formats...)}
	cmd.Flags().StringVar(&r.against, "against", "", "the arm that ratios are against (default each task's cheapest clean arm)")
	floorFlag(cmd, &r.floors)
	return r
}

func floorFlag(cmd *cobra.Command, floors *report.Floors) {
	cmd.Flags().Var(floors, "min-clean", "exit 1 if an arm's clean rate is below this, like 80% or mcp=100%; repeat for more")
}

// arms returns those that the flags name.
func (r *reporting) arms() []string { return append(r.floors.Arms(), r.against) }

func build(against string, paths ...string) (*report.Report, error) {
	source, err := report.Load(paths...)
	if err != nil {
		return nil, err
	}
	return report.Build(source, against)
}

func (r *reporting) print(paths ...string) error {
	built, err := build(r.against, paths...)
	if err != nil {
		return err
	}
	if err := cli.Print(func(w io.Writer) error { return built.Write(w, *r.format) }); err != nil {
		return err
	}
	return r.floors.Check(built)
}

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Say which surface fits, from run folders or a trials CSV",
		Long:  "Say which surface fits, from run folders or a trials CSV. Several are merged, as the shards of one run.",
		Example: "  toolfit report runs/first --against mcp\n" +
			"  toolfit report runs/first --format html > report.html\n" +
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
		Example: "  toolfit compare runs/before runs/after\n  toolfit compare baseline.csv runs/now --max-cost-rise 10% --min-clean 100%",
		Args:    cli.Takes("RUN", "the second RUN"),
	}

	var (
		floors report.Floors
		margin report.Share
	)
	format := cli.Format(cmd, "text", "json", "md")
	cmd.Flags().Var(&margin, "max-cost-rise", "exit 1 if an arm's cost rose by more than this, like 10%, and beyond noise")
	floorFlag(cmd, &floors)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		before, err := build("", args[0])
		if err != nil {
			return err
		}
		after, err := build("", args[1])
		if err != nil {
			return err
		}
		moved, err := report.Compare(before, after)
		if err != nil {
			return err
		}

		printErr := cli.Print(func(w io.Writer) error { return moved.Write(w, *format) })
		return errors.Join(printErr, moved.CheckRise(margin), floors.Check(after))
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
