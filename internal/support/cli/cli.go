// Package cli is what our commands have in common: their exit codes, and how
// they meet bad usage, a full disk and Ctrl-C.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"toolfit/internal/support/display"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/version"
)

// The exit codes besides 0.
const (
	Failed   = 1
	BadInput = 2
	Refused  = 3 // and nothing was written
)

// echoTime is how long a further signal is taken for the same one. A launcher such as
// npx gets the terminal's Ctrl-C as we do, and passes it on to us too.
const echoTime = 500 * time.Millisecond

// ErrReported is a failure that the command's output has already told of.
var ErrReported = errors.New("failed")

// A Refusal says why a command would not begin its work.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Main runs a command line and returns its exit code.
func Main(root *cobra.Command, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(echoTime, stop) }) // a second Ctrl-C ends us at once

	// An error that comes before the command has begun is one of usage.
	began := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateRequiredFlags()
		began = err == nil
		return err
	}
	root.Version = version.Number
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetArgs(args)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, ErrReported) {
		fmt.Fprintf(os.Stderr, "%s: %s\n", root.Name(), display.Lines(strings.TrimSpace(err.Error())))
	}

	_, refused := errors.AsType[Refusal](err)
	switch {
	case !began:
		fmt.Fprintf(os.Stderr, "See %s --help.\n", cmd.CommandPath())
		return BadInput
	case usererror.Is(err):
		return BadInput
	case refused:
		return Refused
	}
	return Failed
}

// Print gives write standard output, and fails if not all of it got there.
func Print(write func(w io.Writer) error) error {
	out := bufio.NewWriter(os.Stdout)
	writeErr := write(display.InColour(out, os.Stdout))
	flushErr := out.Flush() // what was written before an error is still shown
	return cmp.Or(writeErr, flushErr)
}

// PrintBytes is Print for output that is ready.
func PrintBytes(data []byte) error {
	_, err := os.Stdout.Write(data)
	return err
}

// Show prints a value as JSON if that is the format, and else has text print it.
func Show(format string, value any, text func(io.Writer) error) error {
	if format == "json" {
		return PrintBytes(plainjson.Indented(value))
	}
	return Print(text)
}

// Takes checks a command's arguments, given their names. The last may end in "...".
// A name in brackets may be left out.
func Takes(names ...string) cobra.PositionalArgs {
	takesMore := len(names) > 0 && strings.HasSuffix(names[len(names)-1], "...")
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("%s is missing", strings.TrimSuffix(names[len(args)], "..."))
		case len(args) > len(names) && !takesMore:
			return fmt.Errorf("%q is one argument too many", args[len(names)])
		}
		return nil
	}
}

// Format adds the flag --format. The first choice is the default.
func Format(cmd *cobra.Command, choices ...string) *string {
	c := &choice{value: choices[0], of: choices}
	cmd.Flags().Var(c, "format", strings.Join(choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return &c.value
}

type choice struct {
	value string
	of    []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "FORMAT" }

func (c *choice) Set(text string) error {
	c.value = strings.ToLower(text)
	if !slices.Contains(c.of, c.value) {
		return errors.New(suggest.Clause(text, c.of))
	}
	return nil
}
