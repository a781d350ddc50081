package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/flags"
	"toolfit/internal/inspect"
	"toolfit/internal/model/price"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/usererror"
)

// inspectFlags are the flags of inspect, as they were typed.
type inspectFlags struct {
	inspect.Options
	prices string
	start  *startFlags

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
	f := &inspectFlags{format: cli.Format(cmd, "text", "json", "md", "html"), start: addStartFlags(cmd)}
	flags.Prices(cmd, &f.prices)

	set := cmd.Flags()
	set.BoolVar(&f.all, "all", false, "in text, list every tool, skill and finding")
	set.StringVar(&f.tool, "tool", "", "print only the arguments of the tool `NAME`")
	set.StringArrayVar(&f.Logs, "logs", nil, "name what is never used in the logs at `PATH`; may be repeated")

	set.StringVar(&f.Model, "model", "claude-sonnet-4-6", "the `MODEL` whose prices and window count")
	set.IntVar(&f.Requests, "requests", 50, "how many requests, `N`, a typical session makes")
	set.Int64Var(&f.Window, "window", 0, "the window in `TOKENS`, if it is not the model's")

	set.Int64Var(&f.maxTokens, "max-tokens", 0, "exit 1 if a request carries more than `N` tokens, or a server does not start")
	set.StringVar(&f.Against, "against", "", "show what has changed since a report that was saved as `JSON`")
	set.BoolVar(&f.failOnBreak, "fail-on-break", false, "with --against, exit 1 if a change breaks callers")

	return f
}

func (f *inspectFlags) options(cmd *cobra.Command, args []string) (o inspect.Options, err error) {
	if o, err = f.start.options(cmd); err != nil {
		return o, err
	}
	o.Logs = f.Logs
	o.Model = f.Model
	o.Requests = f.Requests
	o.Window = f.Window
	o.Against = f.Against

	o.Paths = args
	if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) && !strings.Contains(args[dash], "://") {
		o.Paths = args[:dash]
		o.Command = args[dash:]
	}

	switch {
	case o.Requests < 1 || o.Window < 0 || f.maxTokens < 0:
		return o, usererror.Errorf("--requests, --window and --max-tokens must be above 0")
	case f.failOnBreak && o.Against == "":
		return o, usererror.Errorf("--fail-on-break needs --against")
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
