package command

import (
	"strings"

	"github.com/spf13/cobra"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/support/cli"
	"toolfit/platforms"
)

func platformCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "platform NAME",
		Short:     "Print a built-in platform file: " + strings.Join(platforms.Names, ", "),
		Example:   "  packctl platform gitea > my-pack/platform.yaml",
		Args:      cli.Takes("NAME"),
		ValidArgs: platforms.Names,
		RunE: func(_ *cobra.Command, args []string) error {
			_, text, err := platform.Source(args[0], ".")
			if err != nil {
				return err
			}
			return say("%s", text)
		},
	}
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of platform files, for editors",
		Example: "  packctl schema > platform.schema.json",
		Args:    cli.Takes(),
		RunE: func(*cobra.Command, []string) error {
			return say("%s", platform.Schema())
		},
	}
}
