package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"toolfit/internal/harness"
	"toolfit/internal/harness/flags"
	"toolfit/internal/model/price"
	"toolfit/internal/report"
	"toolfit/internal/support/browser"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/viewer"
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show RUN TASK/ARM/N",
		Short:   "Print one trial: why it ended as it did, and all that the model said and was told",
		Example: "  toolfit show runs/first branch/mcp/2\n  toolfit show runs/first branch/mcp/2 --full | less",
		Args:    cli.Takes("RUN", "TASK/ARM/N"),
	}

	var driver harness.Driver
	full := cmd.Flags().Bool("full", false, "cut nothing")
	cmd.Flags().StringVar(&driver.Agent, "agent", "", "the trial's agent, where the run has several")
	cmd.Flags().StringVar(&driver.Model, "model", "", "the trial's model, where the run has several")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		built, err := report.Of(report.Options{}, args[0])
		if err != nil {
			return err
		}
		readings, err := built.Readings(args[1], driver)
		if err != nil {
			return err
		}

		for _, other := range readings[1:] {
			fmt.Fprintln(os.Stderr, display.Line(fmt.Sprintf("%s has this trial too, in %s.", other.Driver(), other.Dir)))
		}
		return cli.Print(func(w io.Writer) error {
			readings[0].Write(w, *full)
			return nil
		})
	}
	return cmd
}

func viewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "view PATH...",
		Short: "Read runs and agents' logs in the browser",
		Long: "Read runs and agents' logs in the browser.\n\n" +
			"PATH is a run, a log, a trials CSV, a baseline, or a folder with runs and logs.\n" +
			"The pages are served on this machine only, to whoever has the URL that is printed. Ctrl-C ends it.",
		Example: "  toolfit view runs\n  toolfit view ~/.claude/projects --port 8400 --no-open",
		Args:    cli.Takes("PATH..."),
	}

	var pricesFile string
	port := cmd.Flags().Uint16("port", 0, "the port to listen on (default a free one)")
	noOpen := cmd.Flags().Bool("no-open", false, "only print the URL")
	flags.Prices(cmd, &pricesFile)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		prices, err := price.Load(pricesFile)
		if err != nil {
			return err
		}
		server, err := viewer.Listen(args, *port, prices)
		if err != nil {
			return err
		}

		fmt.Println(server.URL())
		fmt.Fprintln(os.Stderr, "Anyone on this machine who has that URL can read these files. Ctrl-C ends it.")
		if !*noOpen {
			browser.Open(server.URL())
		}
		return server.Serve(cmd.Context())
	}
	return cmd
}
