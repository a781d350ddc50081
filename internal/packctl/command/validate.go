package command

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/target"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "validate PACK",
		Short:   "Check a pack and its platform file offline",
		Example: "  packctl validate my-pack --var region=eu",
		Args:    cli.Takes("PACK"),
	}

	var vars varFlag
	vars.addTo(cmd)
	format := cli.Format(cmd, "text", "json")
	targetFile := cmd.Flags().String("target", "", "take variables from this target `FILE` too; it is not contacted")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		values, err := vars.parse()
		if err != nil {
			return err
		}
		p, err := validate(args[0], *targetFile, values)
		if err != nil {
			return err
		}
		return showValidPack(*format, p)
	}
	return cmd
}

// validate loads a pack, and checks that its own variables have values. The target file may be empty.
func validate(dir, targetFile string, vars map[string]string) (*pack.Pack, error) {
	options := pack.Options{Vars: vars}
	if targetFile != "" {
		t, err := target.Load(targetFile)
		if err != nil {
			return nil, err
		}
		options.TargetVars = t.Vars
	}

	p, err := pack.Load(dir, options)
	if err != nil {
		return nil, err
	}

	mistakes := slices.Clone(p.Platform.Remarks)
	for _, name := range p.Unset {
		if !slices.Contains(p.Platform.Vars, name) { // the platform's only say where the target is
			mistakes = append(mistakes, pack.MissingVar(name))
		}
	}
	return p, errors.Join(mistakes...)
}

func showValidPack(format string, p *pack.Pack) error {
	kinds := map[string]int{}
	for _, o := range p.Objects {
		kinds[o.Kind.Name]++
	}
	requires := []string{} // not null in JSON
	for _, name := range p.Outside {
		requires = append(requires, name.String())
	}

	result := map[string]any{
		"pack":     p.Name,
		"version":  p.Version,
		"objects":  len(p.Objects),
		"kinds":    kinds,
		"requires": requires,
	}
	return cli.Show(format, result, func(w io.Writer) error {
		fmt.Fprintf(w, "%s %s is a valid pack for %s, with %s\n",
			p.Name, display.Line(p.Version), display.Line(p.Platform.Name), objectCounts(len(p.Objects), kinds))
		if len(requires) > 0 {
			fmt.Fprintf(w, "The target must have %s.\n", display.Line(phrase.Series(requires)))
		}
		return nil
	})
}
