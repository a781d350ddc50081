package command

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"toolfit/internal/packctl/fleet"
	"toolfit/internal/packctl/review"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/usererror"
)

func (o *jobOptions) addRolloutFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.rollout.AllowDowngrade, "allow-downgrade", false, "with several targets, write even where the pack's version is the older")
	flags.StringVar(&o.rollout.Canary, "canary", "", "with several targets, the `NAME` of the one that goes first, alone")
	flags.IntVar(&o.rollout.Wave, "wave", fleet.DefaultWave, "with several targets, how many are written at a time")
}

func (o *jobOptions) fleet(packDir string) (fleet.Fleet, error) {
	job, err := o.job(packDir)
	if err != nil {
		return fleet.Fleet{}, err
	}
	members, err := fleet.Load(o.targets)
	return fleet.New(job, members), err
}

// runOnSeveral is discover or deploy for several targets.
func (o *jobOptions) runOnSeveral(cmd *cobra.Command, packDir string) error {
	f, err := o.fleet(packDir)
	if err != nil {
		return err
	}

	var rollout *review.Rollout
	switch {
	case !cmd.Flags().Changed("plan"):
		rollout, err = f.Discover(cmd.Context())
	case o.rollout.Wave < 1:
		return usererror.Errorf("--wave must be at least 1")
	default:
		o.rollout.Progress = showEndOfTarget
		rollout, err = f.Deploy(cmd.Context(), o.hash, o.rollout)
	}
	if rollout == nil {
		return err
	}

	printErr := cli.Show(*o.format, rollout.JSON(), func(w io.Writer) error {
		_, err := io.WriteString(w, rollout.Summary(nextStepOfRollout(rollout)))
		return err
	})
	if err == nil && !rollout.Succeeded() {
		err = cli.ErrReported
	}
	return cmp.Or(printErr, err)
}

// showEndOfTarget writes a line for each target, so that a pipeline's log shows the progress too.
func showEndOfTarget(done, total int, part *review.Part) {
	outcome := "done"
	if part.IsPending() {
		outcome = "failed"
	}
	fmt.Fprintf(os.Stderr, "%d/%d %s %s\n", done, total, display.Line(part.Target), outcome)
}

// nextStepOfRollout returns the advice that ends a summary, if there is any.
func nextStepOfRollout(r *review.Rollout) string {
	pending := r.With((*review.Part).IsPending)
	switch {
	case r.Ran && len(pending) > 0:
		return "Once the cause is mended, the same command carries on. If a target has changed, run discover again."
	case r.Ran:
		return ""
	case slices.ContainsFunc(r.Targets, func(p *review.Part) bool { return len(p.Blocks) > 0 }):
		return "packctl show has the details."
	case r.Total().Decisions > 0:
		return "Next: packctl show TARGET for the details, then plan again with --decide KIND/KEY=CHOICE, or TARGET:KIND/KEY=CHOICE for one."
	case len(pending) == 0 && r.Succeeded():
		return "There is nothing to do."
	case len(pending) == 0:
		return ""
	}

	flags := "--plan " + r.Plan
	if slices.ContainsFunc(pending, func(p *review.Part) bool { return p.Production }) {
		flags += " --allow-production"
	}
	if slices.ContainsFunc(pending, func(p *review.Part) bool { return p.Downgrade }) {
		flags += " --allow-downgrade"
	}
	return "Next, once it is approved: packctl deploy with the same arguments and " + flags
}
