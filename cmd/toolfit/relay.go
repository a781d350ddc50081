package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"toolfit/internal/relay"
	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/usererror"
)

// largestMax is the most megabytes that --max takes.
const largestMax = 1 << 14

// relayFlags are the flags of relay, as they were typed.
type relayFlags struct {
	dir          string
	tools        []string
	excluded     []string
	filterOnly   bool
	sse          bool
	signIn       *signInFlags
	limit        int
	maxMegabytes int
	headers      []string
	headersFrom  []string
}

func relayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "relay [--dir DIR] -- SERVER [ARG]...",
		Short: "Stand in front of an MCP server, and keep its bulk data on disk",
		Long: `Stand in front of an MCP server, which is a command or a URL, and keep its bulk data on disk.

A large result is saved in DIR/.relay. The model gets an outline, and reads parts with the added tool relay_query.
Each tool gains the argument _disk: {"args": {"NAME": "FILE"}} takes an argument from a file, and
{"each": "FILE"} repeats the call for each item of a JSON, JSON Lines or CSV file.`,
		Example: `  toolfit relay -- npx -y @modelcontextprotocol/server-filesystem .
  toolfit relay --tool items --header 'Authorization: Bearer ${CMS_TOKEN}' -- https://cms.example.com/mcp`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("SERVER is missing: a command or a URL, after --")
			}
			return nil
		},
	}

	var given relayFlags
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&given.dir, "dir", "",
		"the only folder, `DIR`, that calls may read from and results go to; the default is the current one")
	flags.StringSliceVar(&given.tools, "tool", nil, "offer only this `TOOL` of the server's; may be repeated")
	flags.StringSliceVar(&given.excluded, "exclude-tool", nil, "do not offer this `TOOL`; may be repeated")
	flags.BoolVar(&given.filterOnly, "filter-only", false, "only choose the tools: save no result, and add no tool or argument")
	flags.BoolVar(&given.sse, "sse", false, "the URL speaks the older SSE transport, though it does not end in /sse")
	given.signIn = addSignInFlags(cmd)
	flags.IntVar(&given.limit, "limit", relay.DefaultLimit, "save a result of more `BYTES` than this")
	flags.IntVar(&given.maxMegabytes, "max", relay.DefaultMax>>20, "refuse a message or a file of more `MB` than this")
	flags.StringArrayVar(&given.headers, "header", nil, "for a URL, a header as `'NAME: VALUE'`, in which ${VARIABLE} is filled in")
	flags.StringArrayVar(&given.headersFrom, "header-from", nil,
		"a header with a variable's value, as `NAME=VARIABLE`, for a client that would fill in ${VARIABLE} itself")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := given.options(args)
		if err != nil {
			return err
		}
		return relay.Run(cmd.Context(), options, os.Stdin, os.Stdout)
	}
	return cmd
}

func (f relayFlags) options(server []string) (relay.Options, error) {
	if f.limit < 1 || f.maxMegabytes < 1 || f.maxMegabytes > largestMax {
		return relay.Options{}, usererror.Errorf("--limit must be at least 1, and --max from 1 to %d", largestMax)
	}

	for _, pair := range f.headersFrom {
		name, variable, ok := strings.Cut(pair, "=")
		if !ok {
			return relay.Options{}, usererror.Errorf("--header-from takes NAME=VARIABLE")
		}
		f.headers = append(f.headers, name+": ${"+variable+"}")
	}

	address, err := relayURL(server[0])
	if err != nil {
		return relay.Options{}, err
	}
	urlWithArguments := address != "" && len(server) > 1
	commandWithHeaders := address == "" && f.headers != nil
	if urlWithArguments || commandWithHeaders {
		return relay.Options{}, usererror.Errorf(
			"a URL takes --header before it and nothing after it; a command takes arguments and no --header")
	}

	header, err := cli.Headers(f.headers)
	if err == nil {
		header, err = envvar.ExpandHeader(header)
	}
	if err != nil {
		return relay.Options{}, err
	}
	dir, err := relayDir(f.dir)
	if err != nil {
		return relay.Options{}, err
	}

	signIn, err := f.signIn.options()
	if err != nil {
		return relay.Options{}, err
	}

	return relay.Options{
		Command:    server,
		URL:        address,
		Header:     header,
		SSE:        f.sse,
		SignIn:     signIn,
		Tools:      f.tools,
		Excluded:   f.excluded,
		FilterOnly: f.filterOnly,
		Dir:        dir,
		Limit:      f.limit,
		Max:        f.maxMegabytes << 20,
		Log:        os.Stderr,
	}, nil
}

// relayURL returns the server if it is a URL, and "" if it is a command.
func relayURL(server string) (string, error) {
	if !strings.HasPrefix(strings.ToLower(server), "http://") && !strings.HasPrefix(strings.ToLower(server), "https://") {
		return "", nil
	}
	return envvar.Expand(server, envvar.Environment)
}

// relayDir fills in "~", which no shell has seen in a client's settings. The default is the current
// folder; but desktop clients start servers in / or in the home, which would open everything.
func relayDir(given string) (string, error) {
	home, _ := os.UserHomeDir()
	if given == "~" || strings.HasPrefix(given, "~/") {
		return home + given[1:], nil
	}

	here, err := os.Stat(".")
	if given != "" || err != nil {
		return cmp.Or(given, "."), nil
	}
	for _, wide := range []string{"/", home} {
		if info, err := os.Stat(wide); err == nil && os.SameFile(info, here) {
			cache, err := cachedir.Root()
			return filepath.Join(cache, "relay"), err
		}
	}
	return ".", nil
}
