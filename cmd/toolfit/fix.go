package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"toolfit/internal/fix"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/shellword"
	"toolfit/internal/support/usererror"
)

// addFixFlags adds those that fix and init share. The function gives their value once they are parsed.
func addFixFlags(cmd *cobra.Command) func() (mcpconfig.Fix, error) {
	var f mcpconfig.Fix
	flags := cmd.Flags()
	flags.BoolVar(&f.Relay, "relay", false, "put the server behind the relay")
	flags.IntVar(&f.Limit, "limit", 0, "put the server behind the relay, and save results of more `BYTES` than this")
	flags.StringSliceVar(&f.Tools, "tool", nil, "offer only this `TOOL` of the server's; may be repeated")
	flags.BoolVar(&f.OnDemand, "on-demand", false, "load the tools' schemas only when the model asks for them")

	return func() (mcpconfig.Fix, error) {
		if flags.Changed("limit") && f.Limit < 1 {
			return f, usererror.Errorf("--limit must be 1 or more")
		}
		if flags.Changed("tool") && (len(f.Tools) == 0 || slices.Contains(f.Tools, "")) {
			return f, usererror.Errorf("--tool takes the names of tools, like --tool search,create")
		}
		f.Relay = f.Relay || f.Limit > 0
		return f, nil
	}
}

func fixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix SERVER",
		Short: "Write a fix that profile advises into your client's configuration, or undo it",
		Long: "Write a fix that profile advises into your client's configuration, or undo it.\n\n" +
			"It shows the difference and asks first. Only the server's entry changes; comments and all else stay as they are.",
		Example: "  toolfit fix notes --relay\n" +
			"  toolfit fix notes --tool search,create\n" +
			"  toolfit fix notes --undo",
		Args: cli.Takes("SERVER"),
	}

	var o fix.Options
	var undo, yes bool
	flags := cmd.Flags()
	flags.SortFlags = false
	given := addFixFlags(cmd)
	flags.BoolVar(&undo, "undo", false, "take the server's latest fix out again")
	flags.StringVar(&o.Config, "config", "", "the `FILE` that has the server (default those of all clients, for you and this folder)")
	flags.BoolVarP(&yes, "yes", "y", false, "write without asking")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		wanted, err := given()
		if err != nil {
			return err
		}
		if wanted.IsZero() != undo {
			return usererror.Errorf("name a fix with --relay, --tool or --on-demand, or else give --undo alone")
		}

		o.Server = args[0]
		plan, err := prepareFix(o, wanted)
		if err != nil {
			return err
		}
		return applyFix(cmd, plan, args[0], undo, yes)
	}
	return cmd
}

// prepareFix undoes one if none is wanted.
func prepareFix(o fix.Options, wanted mcpconfig.Fix) (plan *fix.Plan, err error) {
	if o.Project, err = os.Getwd(); err != nil {
		return nil, err
	}
	if o.Program, err = os.Executable(); err != nil {
		return nil, err
	}
	if o.Config != "" {
		if o.Config, err = filepath.Abs(o.Config); err != nil {
			return nil, err
		}
	}

	if wanted.IsZero() {
		return fix.PrepareUndo(o)
	}
	return fix.Prepare(o, wanted)
}

func applyFix(cmd *cobra.Command, plan *fix.Plan, server string, undo, yes bool) error {
	if plan.IsEmpty() {
		fmt.Println("The configuration is like that already.")
		if undo {
			return plan.Apply() // which strikes the fix from the record
		}
		return nil
	}

	fmt.Print(plan.Difference())
	for _, note := range plan.Notes {
		fmt.Println(display.Line(note))
	}
	if !yes && !term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprintln(os.Stderr, "Nothing was written. To write this, add --yes.")
		return nil
	}
	if !yes && !cli.Confirm(cmd, "Write this?") {
		fmt.Fprintln(os.Stderr, "Nothing was written.")
		return nil
	}

	if err := plan.Apply(); err != nil {
		return err
	}
	if undo {
		fmt.Fprintln(os.Stderr, "The fix is undone. Start your agent anew.")
		return nil
	}
	fmt.Fprintf(os.Stderr, "The fix is written. Start your agent anew.\nTo undo it: %s\n"+
		"To see in some days what it did: toolfit profile --split %s\n",
		display.Line(shellword.Join("toolfit", "fix", server, "--undo")), time.Now().Format(time.RFC3339))
	return nil
}
