package main

import (
	"os"

	"github.com/spf13/cobra"

	"toolfit/internal/model/price"
	"toolfit/internal/profile"
	"toolfit/internal/support/cli"
)

func pricesFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "prices", os.Getenv("TOOLFIT_PRICES"), "a file of prices to add to the built-in ones")
}

func profileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile PATH...",
		Short: "Show where the tokens of agents' logs went, and what would save them",
		Long: "Show where the tokens of agents' logs went, and what would save them.\n\n" +
			"PATH is a file or a folder with Claude Code's or Codex's logs, ATIF, or toolfit's runs.\n" +
			"Nothing else is read, and nothing is sent anywhere.",
		Example: "  toolfit profile ~/.claude/projects\n  toolfit profile session.jsonl --format html > profile.html",
		Args:    cli.Takes("PATH..."),
	}

	var pricesFile string
	format := cli.Format(cmd, "text", "json", "html")
	pricesFlag(cmd, &pricesFile)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		prices, err := price.Load(pricesFile)
		if err != nil {
			return err
		}
		p, err := profile.Paths(cmd.Context(), args, prices)
		if err != nil {
			return err
		}

		if *format == "html" {
			return cli.Print(p.WriteHTML)
		}
		return cli.Show(*format, p, p.Write)
	}
	return cmd
}
