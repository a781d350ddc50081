package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"toolfit/internal/inspect"
	"toolfit/internal/model/price"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/usererror"
)

// inspectFlags are the flags of inspect, as they were typed.
type inspectFlags struct {
	inspect.Options
	headers []string
	prices  string
	signIn  *signInFlags
	yes     bool

	format      *string
	all         bool
	tool        string
	maxTokens   int64
	failOnBreak bool
}

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [PATH]... [-- COMMAND [ARG]...]",
		Short: "Show what your MCP servers and skills add to every request, and what is wrong with them",
		Long: `Show what your MCP servers and skills add to every request, and what is wrong with them.

PATH is a client's configuration, a project, a folder of skills, a server's URL, or logs. With none, toolfit reads what
Claude Code, Claude Desktop, Cursor, VS Code, Codex and Gemini CLI have in your home and in this folder, and asks before
it starts a server that only the project names. It starts servers as your client does, and never calls a tool.`,
		Example: `  toolfit inspect
  toolfit inspect .mcp.json --logs ~/.claude/projects
  toolfit inspect --tool read_graph -- npx -y @modelcontextprotocol/server-memory
  toolfit inspect --max-tokens 5000 --against saved.json -- node server.js`,
	}
	f := addInspectFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := f.options(cmd, args)
		if err != nil {
			return err
		}
		report, err := inspect.Run(cmd.Context(), options)
		if err != nil {
			return err
		}

		if err := f.print(report); err != nil {
			return err
		}
		return f.gates(cmd, report)
	}
	return cmd
}

func addInspectFlags(cmd *cobra.Command) *inspectFlags {
	f := &inspectFlags{format: cli.Format(cmd, "text", "json", "md", "html"), signIn: addSignInFlags(cmd)}
	pricesFlag(cmd, &f.prices)

	flags := cmd.Flags()
	flags.BoolVar(&f.all, "all", false, "in text, list every tool, skill and finding")
	flags.StringVar(&f.tool, "tool", "", "print only the arguments of the tool `NAME`")
	flags.StringSliceVar(&f.Only, "server", nil, "inspect only the server `NAME`; may be repeated")
	flags.StringArrayVar(&f.Logs, "logs", nil, "name what is never used in the logs at `PATH`; may be repeated")

	flags.StringVar(&f.Model, "model", "claude-sonnet-4-6", "the `MODEL` whose prices and window count")
	flags.IntVar(&f.Requests, "requests", 50, "how many requests, `N`, a typical session makes")
	flags.Int64Var(&f.Window, "window", 0, "the window in `TOKENS`, if it is not the model's")

	flags.Int64Var(&f.maxTokens, "max-tokens", 0, "exit 1 if a request carries more than `N` tokens, or a server does not start")
	flags.StringVar(&f.Against, "against", "", "show what has changed since a report that was saved as `JSON`")
	flags.BoolVar(&f.failOnBreak, "fail-on-break", false, "with --against, exit 1 if a change breaks callers")

	flags.BoolVarP(&f.yes, "yes", "y", false, "start a project's servers without asking")
	flags.BoolVar(&f.Start.InstallScripts, "install-scripts", false, "let packages run their install scripts, or be built from source")
	flags.DurationVar(&f.Start.Timeout, "timeout", time.Minute, "how long a server may take to start; its install gets five times that")
	flags.StringArrayVar(&f.headers, "header", nil, "for a URL, a header as `'NAME: VALUE'`, in which ${VARIABLE} is filled in")
	return f
}

func (f *inspectFlags) options(cmd *cobra.Command, args []string) (o inspect.Options, err error) {
	o = f.Options
	o.Progress = os.Stderr
	o.Paths = args
	if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) && !strings.Contains(args[dash], "://") {
		o.Paths = args[:dash]
		o.Command = args[dash:]
	}

	switch {
	case o.Requests < 1 || o.Window < 0 || f.maxTokens < 0 || o.Start.Timeout <= 0:
		return o, usererror.Errorf("--requests, --window, --max-tokens and --timeout must be above 0")
	case f.failOnBreak && o.Against == "":
		return o, usererror.Errorf("--fail-on-break needs --against")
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
		return f.yes || onTerminal && confirm(cmd, "It is someone else's code, and would have your rights. Start it?")
	}

	o.Prices, err = price.Load(f.prices)
	return o, err
}

func (f *inspectFlags) print(report *inspect.Report) (err error) {
	var view inspect.View = report
	if f.tool != "" {
		if view, err = report.Manual(f.tool); err != nil {
			return err
		}
	}
	return cli.Show(*f.format, view, func(w io.Writer) error { return inspect.Write(w, *f.format, view, f.all) })
}

func (f *inspectFlags) gates(cmd *cobra.Command, report *inspect.Report) error {
	var missed []error
	if why := report.Gate(f.maxTokens); why != "" && cmd.Flags().Changed("max-tokens") {
		missed = append(missed, errors.New(why))
	}
	if f.failOnBreak && len(report.Changes.Breaks) > 0 {
		missed = append(missed, errors.New("callers are broken by "+phrase.Count(len(report.Changes.Breaks), "change")))
	}
	if f.failOnBreak && report.Changes.Unknown != nil {
		missed = append(missed, errors.New("these cannot be compared, since they did not start: "+phrase.Series(report.Changes.Unknown)))
	}
	return errors.Join(missed...)
}
