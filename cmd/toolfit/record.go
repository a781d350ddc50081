package main

import (
	"os"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/run"
	"toolfit/internal/support/cli"
)

func recordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record EXPERIMENT RUN [TASK/ARM/N]...",
		Short: "Turn a real model's clean trials into solutions that run with no model",
		Long: `Turn a real model's clean trials into solutions that run with no model.

Seeded values become parameters again, and each solution is proven on other seeds before it is written into the
experiment's folder. With no trial named, one is chosen for each task and arm. Exit 1 if one cannot be replayed.`,
		Example: "  toolfit record mine runs/first\n  toolfit record mine runs/first note/mcp/2",
		Args:    cli.Takes("EXPERIMENT", "RUN", "[TRIAL]..."),
	}

	o := run.RecordOptions{Options: run.Options{Progress: os.Stderr, Jobs: 1}}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Tasks, "task", nil, "only this task; repeat for more")
	flags.StringSliceVar(&o.Arms, "arm", nil, "only this arm; repeat for more")
	flags.StringVar(&o.Agent, "agent", "", "the agent that plays the proofs (default the run's)")
	flags.StringVar(&o.Judge, "judge", "", "a `MODEL` that grades the proofs' prose, which is else left unchecked")
	flags.BoolVar(&o.NoSandbox, "no-sandbox", false, "run the proofs with your own rights")
	format := cli.Format(cmd, "text", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Experiment = args[0]
		o.Run = args[1]
		o.Trials = args[2:]
		recordings, err := run.Record(cmd.Context(), o)
		if err != nil {
			return err
		}

		if err := cli.Show(*format, recordings, recordings.Write); err != nil {
			return err
		}
		if !recordings.Complete() {
			return cli.ErrReported
		}
		return nil
	}
	return cmd
}
