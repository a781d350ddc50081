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
  packctl export my-pack --platform directus --target dev.yaml --only 'dashboards/Sales*' --except flows
  packctl export my-pack --platform directus --target dev.yaml --with items/countries --with files`,
		Args: cli.Takes("DIR"),
	}

	var o export.Options
	var vars varFlag
	vars.addTo(cmd)
	format := cli.Format(cmd, "text", "json")
	flags := cmd.Flags()
	addDestinationFlags(cmd, &o.Destination)
	targets := flags.StringArray("target", nil, "the target `FILE`")
	flags.StringArrayVar(&o.Only, "only", nil, "take only `KIND[/PATTERN]`, with its parts and what it refers to")
	flags.StringArrayVar(&o.Except, "except", nil, "leave out `KIND[/PATTERN]` and its parts")
	flags.StringArrayVar(&o.With, "with", nil, "also take content, `KIND[/PATTERN]`: the rows of tables, or files that nothing refers to")
	requireFlags(cmd, "target")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		values, err := vars.parse()
		if err != nil {
			return err
		}
		o.Target, err = onlyTarget(*targets)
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

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import DIR --platform NAME --from PATH",
		Short: "Make a pack from another tool's template, snapshot or dump",
		Example: `  packctl import my-pack --platform directus --from templates/simple-website-cms
  packctl import my-pack --platform directus --from snapshot.yaml --name shop`,
		Args: cli.Takes("DIR"),
	}

	var d export.Destination
	format := cli.Format(cmd, "text", "json")
	addDestinationFlags(cmd, &d)
	from := cmd.Flags().String("from", "", "the `PATH` of the folder or the file to import")
	requireFlags(cmd, "from")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		d.Dir = args[0]
		result, layout, err := export.Import(d, *from)
		if err != nil {
			return err
		}
		result.Notes = append(result.Notes, "It was read as "+layout+".")
		return showExport(*format, result)
	}
	return cmd
}

func addDestinationFlags(cmd *cobra.Command, d *export.Destination) {
	flags := cmd.Flags()
	flags.StringVar(&d.Platform, "platform", "", "a built-in platform's `NAME`, or a platform file")
	flags.StringVar(&d.Name, "name", "", "the pack's name")
	flags.BoolVar(&d.Force, "force", false, "overwrite files that differ, and remove those of objects that the pack no longer has")
	requireFlags(cmd, "platform")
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

		if len(result.LeftOut) > 0 {
			fmt.Fprintln(w, "Left out:")
		}
		for _, omission := range result.LeftOut {
			fmt.Fprintln(w, "  "+display.Line(omission.String()))
		}
		return nil
	})
}
