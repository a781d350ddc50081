// Toolfit-cluster runs the trials of an experiment on many machines, through Temporal and a blob store.
package main

import (
	"context"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/cluster"
	"toolfit/internal/harness/flags"
	"toolfit/internal/harness/run"
	"toolfit/internal/support/cli"
)

func main() {
	root := &cobra.Command{
		Use:   "toolfit-cluster",
		Short: "Run the trials of an experiment on many machines",
		Long: "Run the trials of an experiment on many machines.\n\n" +
			"A cluster is a Temporal server, a store for files, and some workers. Temporal's namespace, TLS and API key come from its\n" +
			"own variables, such as TEMPORAL_NAMESPACE and TEMPORAL_API_KEY, or from its file temporal.toml.",
	}

	address := new(cluster.Address)
	f := root.PersistentFlags()
	f.StringVar(&address.Temporal, "temporal", "", "Temporal's `ADDRESS`, as HOST:PORT (default TEMPORAL_ADDRESS, or localhost:7233)")
	f.StringVar(&address.Store, "store", "", "the store's `URL`: file:///FOLDER, s3://BUCKET or gs://BUCKET (default TOOLFIT_STORE)")
	f.StringVar(&address.Queue, "queue", cluster.DefaultQueue, "the `NAME` of the task queue, which a run shares with its workers")

	root.AddCommand(workerCommand(address), runCommand(address), statusCommand(address), cancelCommand(address), fetchCommand(address))
	os.Exit(cli.Main(root, os.Args[1:]))
}

func workerCommand(address *cluster.Address) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run trials on this machine, with the keys in its environment",
		Long: "Run trials on this machine, with the keys in its environment.\n\n" +
			"Whoever can start a run on this cluster can run any program here, and use those keys.\n" +
			"On SIGTERM or Ctrl-C the worker finishes the trials that it has, and then exits.",
		Example: "  toolfit-cluster worker --temporal temporal.example.com:7233 --store 's3://trials?region=eu-west-1' --jobs 4",
		Args:    cli.Takes(),
	}
	o := cluster.WorkerOptions{Log: os.Stderr}
	cmd.Flags().IntVar(&o.Jobs, "jobs", 1, "trials to run side by side")
	cmd.Flags().BoolVar(&o.NoSandbox, "no-sandbox", false, "run trials with this worker's own rights")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return address.Serve(cmd.Context(), o) }
	return cmd
}

func runCommand(address *cluster.Address) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run EXPERIMENT",
		Short: "Run an experiment on the workers, and print the verdict",
		Long: "Run an experiment on the workers, and print the verdict.\n\n" +
			"It takes the flags of toolfit run, and makes the same folder. Keys and the providers' addresses are the workers' own.\n" +
			"The run goes on if you close this command. The same --out rejoins it, or resumes it once it has ended.",
		Example: "  toolfit-cluster run browser --model claude-sonnet-4-6 --trials 10 --budget 50 --out runs/large",
	}
	flags.ForRun(cmd, func(ctx context.Context, o run.Options) (string, error) { return address.Run(ctx, o) })

	jobs := cmd.Flags().Lookup("jobs")
	jobs.Usage = "the most trials that are handed out at once; each worker runs as many of them as its own --jobs"
	jobs.DefValue = strconv.Itoa(cluster.DefaultJobs)
	_ = jobs.Value.Set(jobs.DefValue)
	cmd.Flags().Lookup("no-sandbox").Usage = "let a real model run on workers that were started with --no-sandbox"
	return cmd
}

func statusCommand(address *cluster.Address) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [RUN]...",
		Short:   "Show the workers, and how far runs have got",
		Long:    "Show the workers, and how far runs have got.\n\nRUN is a run's name or its folder. The default is the latest twenty.",
		Example: "  toolfit-cluster status\n  toolfit-cluster status runs/large --format json",
	}
	format := cli.Format(cmd, "text", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		status, err := address.Status(cmd.Context(), args)
		if err != nil {
			return err
		}
		return cli.Show(*format, status, status.Write)
	}
	return cmd
}

func cancelCommand(address *cluster.Address) *cobra.Command {
	return &cobra.Command{
		Use:     "cancel RUN",
		Short:   "Stop a run, and keep its finished trials",
		Long:    "Stop a run, and keep its finished trials.\n\nRUN is a run's name or its folder. Trials that are under way are cut short.",
		Example: "  toolfit-cluster cancel runs/large",
		Args:    cli.Takes("RUN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return address.Cancel(cmd.Context(), args[0], os.Stdout)
		},
	}
}

func fetchCommand(address *cluster.Address) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fetch RUN",
		Short:   "Download a run's finished trials into a folder, and print its path",
		Long:    "Download a run's finished trials into a folder, and print its path.\n\nRUN is a run's name or its folder.",
		Example: "  toolfit-cluster fetch runs/large --wait\n  toolfit report \"$(toolfit-cluster fetch browser-20270104-093000-k3xq)\"",
		Args:    cli.Takes("RUN"),
	}
	o := cluster.FetchOptions{Progress: os.Stderr}
	cmd.Flags().StringVar(&o.Out, "out", "", "the folder (default the run's own, or runs/NAME)")
	cmd.Flags().BoolVar(&o.Wait, "wait", false, "follow a run that is still going to its end")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Run = args[0]
		dir, err := address.Fetch(cmd.Context(), o)
		if err != nil {
			return err
		}
		return cli.PrintBytes([]byte(dir + "\n"))
	}
	return cmd
}
