package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"toolfit/internal/inspect"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/usererror"
)

// startFlags say which of the user's servers are started, and how. Inspect and init share them.
type startFlags struct {
	only    []string
	start   inspect.StartOptions
	headers []string
	signIn  *signInFlags
	yes     bool
}

func addStartFlags(cmd *cobra.Command) *startFlags {
	f := &startFlags{signIn: addSignInFlags(cmd)}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.only, "server", nil, "take only the server `NAME`; may be repeated")
	flags.BoolVarP(&f.yes, "yes", "y", false, "start a project's servers without asking")
	flags.BoolVar(&f.start.InstallScripts, "install-scripts", false, "let packages run their install scripts, or be built from source")
	flags.DurationVar(&f.start.Timeout, "timeout", time.Minute, "how long a server may take to start; its install gets five times that")
	flags.StringArrayVar(&f.headers, "header", nil, "for a URL, a header as `'NAME: VALUE'`, in which ${VARIABLE} is filled in")
	return f
}

func (f *startFlags) options(cmd *cobra.Command) (o inspect.Options, err error) {
	o = inspect.Options{Only: f.only, Start: f.start, Progress: os.Stderr}
	if o.Start.Timeout <= 0 {
		return o, usererror.Errorf("--timeout must be above 0")
	}

	o.Headers = map[string]string{}
	for _, line := range f.headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return o, usererror.Errorf("--header takes 'NAME: VALUE'")
		}
		o.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	if o.Start.SignIn, err = f.signIn.options(); err != nil {
		return o, err
	}

	onTerminal := term.IsTerminal(int(os.Stdin.Fd()))
	if !onTerminal && os.Getenv("BROWSER") == "" {
		o.Start.SignIn.Browse = nil
	}
	o.Approve = func(name, file, command string) bool {
		fmt.Fprintf(os.Stderr, "The project's %s has the server %s:\n  %s\n", display.Line(file), display.Line(name), display.Line(command))
		return f.yes || onTerminal && cli.Confirm(cmd, "It is someone else's code, and would have your rights. Start it?")
	}
	return o, nil
}
