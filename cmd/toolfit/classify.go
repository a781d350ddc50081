package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/surface"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
)

func classifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "classify --allow PROGRAM [--strict] COMMAND",
		Short: "Say whether a shell command stays inside a surface",
		Long: "Say whether a shell command stays inside a surface: exit 0 if it does, 1 if not.\n" +
			"COMMAND is one argument, so quote it. It is parsed and never run.",
		Example: "  toolfit classify --allow gh 'gh api repos/o/r/readme --jq .content | base64 -d'",
		Args:    cli.Takes("COMMAND"),
	}

	var shell surface.Shell
	flags := cmd.Flags()
	flags.StringSliceVar(&shell.Allow, "allow", nil, "a program of the surface; repeat for more")
	flags.StringArrayVar(&shell.Deny, "deny", nil, "a command that is outside all the same, like 'gh auth token'")
	flags.BoolVar(&shell.Strict, "strict", false, "also rule out chains, pipes and redirections")
	format := cli.Format(cmd, "text", "json")
	_ = cmd.MarkFlagRequired("allow")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		violations := append([]surface.Violation{}, shell.Classify(args[0])...) // a list in JSON, even when empty
		verdict := classification{Valid: len(violations) == 0, Violations: violations}
		if err := cli.Show(*format, verdict, verdict.write); err != nil {
			return err
		}
		if !verdict.Valid {
			return cli.ErrReported
		}
		return nil
	}
	return cmd
}

type classification struct {
	Valid      bool                `json:"valid"`
	Violations []surface.Violation `json:"violations"`
}

func (c classification) write(w io.Writer) error {
	const maxShown = 200
	if c.Valid {
		fmt.Fprintln(w, "inside")
		return nil
	}

	fmt.Fprintln(w, "outside")
	for _, v := range c.Violations {
		text := display.Clip(display.Line(v.Text), maxShown)
		fmt.Fprintf(w, "  %s at %d-%d: %s (%s)\n", v.Rule, v.Start, v.End, text, display.Line(v.Pattern))
	}
	return nil
}
