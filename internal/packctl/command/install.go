package command

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/review"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/usererror"
)

func discoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover PACK --target FILE",
		Short: "Plan a pack's install or update, and write nothing",
		Example: `  packctl discover my-pack --target staging.yaml
  packctl discover my-pack --target staging.yaml --decide labels/bug=adopt --decide milestones=reuse`,
		Args: cli.Takes("PACK"),
	}

	o := &jobOptions{}
	o.addPlanningFlags(cmd)
	cmd.RunE = o.run
	return cmd
}

func deployCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "deploy PACK --target FILE --plan HASH",
		Short:   "Carry out a reviewed plan, or refuse if anything has changed",
		Example: "  packctl deploy my-pack --target staging.yaml --plan 3f9c1a7b5d2e8046 --decide labels/bug=adopt",
		Args:    cli.Takes("PACK"),
	}

	o := &jobOptions{}
	o.addPlanningFlags(cmd)
	o.addWritingFlags(cmd)
	requireFlags(cmd, "plan")
	cmd.RunE = o.run
	return cmd
}

func uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall PACK --target FILE [--plan HASH]",
		Short: "Remove what a pack created; without --plan, only plan it",
		Example: `  packctl uninstall my-pack --target staging.yaml
  packctl uninstall my-pack --target staging.yaml --plan 3f9c1a7b5d2e8046`,
		Args: cli.Takes("PACK"),
	}

	o := &jobOptions{uninstall: true}
	o.addPlanningFlags(cmd)
	o.addWritingFlags(cmd)
	cmd.RunE = o.run
	return cmd
}

// jobOptions are those of discover, deploy and uninstall.
type jobOptions struct {
	uninstall bool

	format        *string
	vars          varFlag
	targets       []string
	decide        []string
	decisionsFile string

	hash            string
	allowProduction bool
}

func (o *jobOptions) addPlanningFlags(cmd *cobra.Command) {
	o.format = cli.Format(cmd, "text", "json")
	o.vars.addTo(cmd)

	flags := cmd.Flags()
	flags.StringArrayVar(&o.targets, "target", nil, "the target `FILE`")
	flags.StringArrayVar(&o.decide, "decide", nil, "settle a decision, as `KIND/KEY=CHOICE`, KIND=CHOICE or '*=CHOICE'")
	flags.StringVar(&o.decisionsFile, "decisions", "", "a `FILE` with one such decision on each line")
	requireFlags(cmd, "target")
}

func (o *jobOptions) addWritingFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.hash, "plan", "", "the `HASH` of the plan that was reviewed")
	flags.BoolVar(&o.allowProduction, "allow-production", false, "write even if the target is production")
}

// run carries out a plan if --plan is given, even with an empty hash, and else only plans.
func (o *jobOptions) run(cmd *cobra.Command, args []string) error {
	values, err := o.vars.parse()
	if err != nil {
		return err
	}
	target, err := onlyTarget(o.targets)
	if err != nil {
		return err
	}
	job := packctl.Job{
		Pack:          args[0],
		Target:        target,
		Vars:          values,
		Decide:        o.decide,
		DecisionsFile: o.decisionsFile,
		Uninstall:     o.uninstall,
		Store:         review.DefaultStore(),
	}

	if cmd.Flags().Changed("plan") {
		return o.apply(cmd.Context(), job)
	}
	report, err := job.Discover(cmd.Context())
	if err != nil {
		return err
	}
	return o.print(report)
}

// onlyTarget refuses a second --target, which would otherwise replace the first without a word.
func onlyTarget(files []string) (string, error) {
	if len(slices.Compact(files)) > 1 {
		return "", usererror.Errorf("this command works on one tenancy; give --target once")
	}
	return files[0], nil
}

func (o *jobOptions) apply(ctx context.Context, job packctl.Job) error {
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	if onTerminal {
		job.Progress = showProgress
	}
	report, applyErr := job.Apply(ctx, o.hash, o.allowProduction)
	if onTerminal {
		clearProgress()
	}
	if report == nil {
		return applyErr
	}

	// Writing has begun, so the report is printed even if there is an error.
	if err := o.print(report); err != nil {
		return err
	}
	if applyErr == nil && !report.Succeeded() {
		return cli.ErrReported
	}
	return applyErr
}

// showProgress overwrites one line of the terminal. The kind is padded to cover a longer one before it.
func showProgress(done, total int, kind string) {
	fmt.Fprintf(os.Stderr, "\r%d of %d: %-24s", done, total, kind)
}

func clearProgress() { fmt.Fprintf(os.Stderr, "\r%50s\r", "") }

func (o *jobOptions) print(report *review.Report) error {
	if *o.format == "json" {
		return say("%s", report.JSON())
	}
	return say("%s", report.Summary(o.nextStep(report)))
}

// nextStep returns the advice that ends a summary, if there is any.
func (o *jobOptions) nextStep(r *review.Report) string {
	switch {
	case r.Run != nil && r.Run.Error != "":
		return "Once the cause is mended, plan again; what is done stays done."
	case r.Run != nil && r.Succeeded():
		return ""
	case r.Run != nil || len(r.Blocks) > 0:
		return "packctl show has the details."
	case r.Count(plan.Open) > 0:
		return "Next: packctl show for the details, then plan again with --decide KIND/KEY=CHOICE or --decide KIND=CHOICE."
	case !r.HasWork:
		return "There is nothing to do."
	}

	command := "deploy"
	if o.uninstall {
		command = "uninstall"
	}
	flags := "--plan " + r.Plan
	if r.Production {
		flags += " --allow-production"
	}
	return fmt.Sprintf("Next, once it is approved: packctl %s with the same arguments and %s", command, flags)
}
