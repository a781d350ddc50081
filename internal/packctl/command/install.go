package command

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/fleet"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/review"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/usererror"
)

func discoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover PACK --target FILE|FOLDER...",
		Short: "Plan a pack's install or update, and write nothing",
		Example: `  packctl discover my-pack --target staging.yaml
  packctl discover my-pack --target staging.yaml --decide labels/bug=adopt --decide milestones=reuse
  packctl discover my-pack --target customers --decide acme:labels/bug=keep`,
		Args: cli.Takes("PACK", "[FILE]..."),
	}

	o := &jobOptions{}
	o.addPlanningFlags(cmd, "text", "json")
	cmd.RunE = o.run
	return cmd
}

func deployCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "deploy PACK --target FILE|FOLDER... --plan HASH",
		Short:   "Carry out a reviewed plan, or refuse if anything has changed",
		Example: "  packctl deploy my-pack --target staging.yaml --plan 3f9c1a7b5d2e8046 --decide labels/bug=adopt",
		Args:    cli.Takes("PACK", "[FILE]..."),
	}

	o := &jobOptions{}
	o.addPlanningFlags(cmd, "text", "json")
	o.addWritingFlags(cmd)
	o.addRolloutFlags(cmd)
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
	o.addPlanningFlags(cmd, "text", "json")
	o.addWritingFlags(cmd)
	cmd.RunE = o.run
	return cmd
}

func rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback PACK --target FILE [--plan HASH]",
		Short: "Undo the last deploy from this machine; without --plan, only plan it",
		Example: `  packctl rollback my-pack --target staging.yaml
  packctl rollback my-pack --target staging.yaml --plan 3f9c1a7b5d2e8046`,
		Args: cli.Takes("PACK"),
	}

	o := &jobOptions{rollback: true}
	o.addPlanningFlags(cmd, "text", "json")
	o.addWritingFlags(cmd)
	cmd.RunE = o.run
	return cmd
}

// jobOptions are those of the commands that plan.
type jobOptions struct {
	uninstall bool
	rollback  bool

	format        *string
	vars          varFlag
	targets       []string
	decide        []string
	decisionsFile string

	hash    string
	rollout fleet.Options // one target needs only its AllowProduction
}

func (o *jobOptions) addPlanningFlags(cmd *cobra.Command, formats ...string) {
	o.format = cli.Format(cmd, formats...)
	o.vars.addTo(cmd)

	flags := cmd.Flags()
	usage := "a target `FILE`, or a folder of them; may be repeated"
	if o.uninstall || o.rollback {
		usage = "the target `FILE`"
	}
	flags.StringArrayVar(&o.targets, "target", nil, usage)
	flags.StringArrayVar(&o.decide, "decide", nil, "settle a decision, as `KIND/KEY=CHOICE`, KIND=CHOICE or '*=CHOICE'")
	flags.StringVar(&o.decisionsFile, "decisions", "", "a `FILE` with one such decision on each line")
	requireFlags(cmd, "target")
}

func (o *jobOptions) addWritingFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.hash, "plan", "", "the `HASH` of the plan that was reviewed")
	flags.BoolVar(&o.rollout.AllowProduction, "allow-production", false, "write even if the target is production")
}

// job returns the job, but for its target.
func (o *jobOptions) job(packDir string) (packctl.Job, error) {
	values, err := o.vars.parse()
	return packctl.Job{
		Pack:          packDir,
		Vars:          values,
		Decide:        o.decide,
		DecisionsFile: o.decisionsFile,
		Uninstall:     o.uninstall,
		Rollback:      o.rollback,
		Store:         review.DefaultStore(),
	}, err
}

// run carries out a plan if --plan is given, even with an empty hash, and else only plans.
func (o *jobOptions) run(cmd *cobra.Command, args []string) error {
	o.targets = append(o.targets, args[1:]...) // as the shell makes of --target customers/*.yaml
	if fleet.IsSeveral(o.targets) && !o.uninstall && !o.rollback {
		return o.runOnSeveral(cmd, args[0])
	}

	job, err := o.job(args[0])
	if err != nil {
		return err
	}
	job.Target, err = onlyTarget(o.targets)
	if err != nil {
		return err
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
	if fleet.IsSeveral(files) {
		return "", usererror.Errorf("this command works on one tenancy; give --target once, with a file")
	}
	return files[0], nil
}

func (o *jobOptions) apply(ctx context.Context, job packctl.Job) error {
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	if onTerminal {
		job.Progress = showProgress
	}
	report, applyErr := job.Apply(ctx, o.hash, o.rollout.AllowProduction)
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
	if o.rollback {
		command = "rollback"
	}
	flags := "--plan " + r.Plan
	if r.Production {
		flags += " --allow-production"
	}
	return fmt.Sprintf("Next, once it is approved: packctl %s with the same arguments and %s", command, flags)
}
