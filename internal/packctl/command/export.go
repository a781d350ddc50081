package command

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"toolfit/internal/packctl/export"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export DIR --platform NAME --target FILE",
		Short: "Make a pack from a tenancy",
		Example: `  packctl export my-pack --platform directus --target dev.yaml --name reporting
  packctl export my-pack --platform directus --target dev.yaml --only 'dashboards/Sales*' --except flows`,
		Args: cli.Takes("DIR"),
	}

	var o export.Options
	var vars varFlag
	vars.addTo(cmd)
	format := cli.Format(cmd, "text", "json")
	flags := cmd.Flags()
	flags.StringVar(&o.Platform, "platform", "", "a built-in platform's `NAME`, or a platform file")
	flags.StringVar(&o.Target, "target", "", "the target `FILE`")
	flags.StringVar(&o.Name, "name", "", "the pack's name")
	flags.StringArrayVar(&o.Only, "only", nil, "take only `KIND[/PATTERN]`, with its parts and what it refers to")
	flags.StringArrayVar(&o.Except, "except", nil, "leave out `KIND[/PATTERN]` and its parts")
	flags.BoolVar(&o.Force, "force", false, "overwrite files that differ, and remove those of objects that are not exported")
	requireFlags(cmd, "platform", "target")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		values, err := vars.parse()
		if err != nil {
			return err
		}
		o.Dir = args[0]
		o.Vars = values

		result, err := export.Run(cmd.Context(), o)
		if err != nil {
			return err
		}
		return showExport(*format, result)
	}
	return cmd
}

func showExport(format string, result *export.Result) error {
	return cli.Show(format, result, func(w io.Writer) error {
		fmt.Fprintf(w, "The pack %s has %s\n", result.Pack, objectCounts(result.Objects, result.Kinds))
		fmt.Fprintf(w, "%d of its %s changed.\n", result.Changed, phrase.Count(result.Files, "file"))
		if len(result.Vars) > 0 {
			fmt.Fprintf(w, "Secrets became variables: %s.\n", phrase.Series(result.Vars))
		}
		for _, note := range result.Notes {
			fmt.Fprintln(w, display.Line(note))
		}
		return nil
	})
}
