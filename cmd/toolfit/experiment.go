package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/flags"
	"toolfit/internal/harness/run"
	"toolfit/internal/harness/starter"
	"toolfit/internal/harness/task"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check EXPERIMENT",
		Short: "Try an experiment with no model, and find its mistakes before you pay",
		Long: "Try an experiment with no model. Its arms must start and offer only their own tools,\n" +
			"your secrets must be out of reach, doing nothing must fail each task, and the solutions must pass. It exits with 1 on a fault.",
		Example: "  toolfit check mine\n  toolfit check mine --agent claude-code --model claude-sonnet-4-6",
	}
	options := flags.ForTrials(cmd)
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
	schemas := map[string]func() []byte{"experiment": starter.ExperimentSchema, "task": task.Schema}
	return &cobra.Command{
		Use:     "schema [experiment|task]",
		Short:   "Print the JSON Schema of experiment.yaml or of a task in YAML, for editors",
		Example: "  toolfit schema > mine/experiment.schema.json\n  toolfit schema task > mine/task.schema.json",
		Args:    cli.Takes("[KIND]"),
		RunE: func(_ *cobra.Command, args []string) error {
			kind := append(args, "experiment")[0]
			if schemas[kind] == nil {
				return usererror.Errorf("unknown kind of file %q; %s", kind, suggest.Clause(kind, slices.Collect(maps.Keys(schemas))))
			}
			return cli.PrintBytes(schemas[kind]())
		},
	}
}
