package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/mcphttp"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/signin"
	"toolfit/internal/support/usererror"
)

// signInFlags are those of each command that may open the browser.
type signInFlags struct{ signin.Options }

func addSignInFlags(cmd *cobra.Command) *signInFlags {
	f := new(signInFlags)
	flags := cmd.Flags()
	flags.StringVar(&f.ClientID, "client-id", "", "for OAuth, the `ID` of a client that you have registered yourself")
	flags.StringVar(&f.ClientSecret, "client-secret", "", "for OAuth, your own client's `SECRET`, best written as '${VARIABLE}'")
	flags.IntVar(&f.CallbackPort, "callback-port", 0, "for OAuth, the `PORT` in your own client's address http://localhost:PORT/callback")
	flags.StringSliceVar(&f.Scopes, "scope", nil, "for OAuth, ask for this `SCOPE` and not the server's choice; may be repeated")
	return f
}

func (f *signInFlags) options() (o signin.Options, err error) {
	o = f.Options
	o.Browse = signin.Browser(os.Stderr)
	o.ClientSecret, err = envvar.Expand(o.ClientSecret, envvar.Environment)
	return o, err
}

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login URL",
		Short: "Sign in to a remote MCP server that uses OAuth",
		Long: "Sign in to a remote MCP server that uses OAuth, in your browser.\n\n" +
			"The tokens are kept in a private file and refreshed, so inspect, check, run and relay can then use the server.",
		Example: "  toolfit login https://mcp.example.com/mcp\n  toolfit login --forget https://mcp.example.com/mcp",
		Args:    cli.Takes("URL"),
	}
	flags := addSignInFlags(cmd)
	forget := cmd.Flags().Bool("forget", false, "delete the stored sign-in")
	isSSE := cmd.Flags().Bool("sse", false, "the URL speaks the older SSE transport, though it does not end in /sse")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		address, err := envvar.Expand(args[0], envvar.Environment)
		if err != nil {
			return err
		}
		if !mcphttp.IsURL(address) {
			return usererror.Errorf("the server's URL starts with https:// or http://")
		}
		if *forget {
			return signin.Forget(address)
		}

		options, err := flags.options()
		if err != nil {
			return err
		}
		server := mcphttp.Server{URL: address, SignIn: options, SSE: *isSSE}
		session, err := server.Open(cmd.Context())
		if err != nil {
			return errors.New(redact.Known(append(signin.Secrets(address), redact.Inside(address)...)...)(err.Error()))
		}
		defer session.Close()

		tools := phrase.Count(len(session.Listed), "tool")
		if signin.Secrets(address) == nil {
			fmt.Printf("The server lists its %s without a sign-in.\n", tools)
		} else {
			fmt.Printf("You are signed in, and the server lists %s. The tokens are in %s.\n", tools, display.Line(signin.File(address)))
		}
		return nil
	}
	return cmd
}
