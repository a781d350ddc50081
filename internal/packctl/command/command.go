// Package command is packctl's command line. Each command has a function that
// declares it and its flags, and hands the work to another.
package command

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/usererror"
)

// Main runs packctl and returns its exit code.
func Main(args []string) int {
	root := &cobra.Command{
		Use:   "packctl",
		Short: "Install, update and remove a pack of objects in a tenancy, by reviewed plan",
		Long: "Install, update and remove a pack of objects in a tenancy, by reviewed plan.\n\n" +
			"A pack is a folder of objects, such as tables and dashboards. A tenancy is one customer's installation of a service,\n" +
			"and a target file says where it is. To try the commands on one in memory, start with packctl sample.",
		Example: `  packctl discover my-pack --target staging.yaml
  packctl deploy my-pack --target staging.yaml --plan 3f9c1a7b5d2e8046`,
	}
	root.AddCommand(
		validateCommand(),
		discoverCommand(),
		showCommand(),
		deployCommand(),
		statusCommand(),
		rollbackCommand(),
		uninstallCommand(),
		exportCommand(),
		importCommand(),
		skillCommand(),
		mcpCommand(),
		sampleCommand(),
		platformCommand(),
		schemaCommand(),
	)
	return cli.Main(root, args)
}

// varFlag is the flag --var. Its errors never quote a value, which may be a secret.
type varFlag []string

func (v *varFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar((*[]string)(v), "var", nil, "set a variable, as `NAME=VALUE`")
}

func (v *varFlag) parse() (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range *v {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, usererror.Errorf("--var takes NAME=VALUE")
		}
		values[name] = text
	}
	return values, nil
}

func requireFlags(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		_ = cmd.MarkFlagRequired(flag)
	}
}

// say prints to standard output, and fails if not all of it got there.
func say(format string, args ...any) error {
	return cli.Print(func(w io.Writer) error {
		_, err := fmt.Fprintf(w, format, args...)
		return err
	})
}

// objectCounts returns a text such as "3 objects: fields 2, forms 1".
func objectCounts(total int, kinds map[string]int) string {
	text := phrase.Count(total, "object")
	if len(kinds) == 0 {
		return text
	}

	var parts []string
	for _, kind := range value.SortedKeys(kinds) {
		parts = append(parts, fmt.Sprintf("%s %d", kind, kinds[kind]))
	}
	return text + ": " + strings.Join(parts, ", ")
}
