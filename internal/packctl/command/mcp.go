package command

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/server"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/usererror"
)

// The token that clients must bring when the tools are served over HTTP.
const (
	tokenVariable  = "PACKCTL_MCP_TOKEN"
	minTokenLength = 16 // too long to be guessed
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp --pack DIR --target FILE",
		Short: "Serve status, discover, show, deploy, rollback and uninstall as MCP tools",
		Example: `  packctl mcp --pack my-pack --target staging.yaml --target live.yaml
  ` + tokenVariable + `=$(openssl rand -hex 16) packctl mcp --pack my-pack --target staging.yaml --http 8700`,
		Args: cli.Takes(),
	}

	o := server.Options{Store: review.DefaultStore()}
	var vars varFlag
	vars.addTo(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&o.Packs, "pack", nil, "a pack's folder, `DIR`; may be repeated")
	flags.StringArrayVar(&o.Targets, "target", nil, "a target `FILE`, or a folder of them; may be repeated")
	flags.BoolVar(&o.AllowProduction, "allow-production", false, "let the tools write to production")
	flags.BoolVar(&o.AllowDowngrade, "allow-downgrade", false, "let a deploy to all targets go back to an older version")
	address := flags.String("http", "", "serve on this loopback `PORT` and not on stdio; needs "+tokenVariable)
	requireFlags(cmd, "pack", "target")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		values, err := vars.parse()
		if err != nil {
			return err
		}
		o.Vars = values

		s, err := server.New(o)
		if err != nil {
			return err
		}
		if *address == "" {
			return serveToolsOnStdio(cmd.Context(), s)
		}
		return serveToolsOnHTTP(cmd.Context(), s, *address)
	}
	return cmd
}

func serveToolsOnStdio(ctx context.Context, s *mcp.Server) error {
	err := s.Run(ctx, &mcp.StdioTransport{})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func serveToolsOnHTTP(ctx context.Context, s *mcp.Server, address string) error {
	token := os.Getenv(tokenVariable)
	if len(token) < minTokenLength {
		return usererror.Errorf("--http needs a token of at least %d characters in %s", minTokenLength, tokenVariable)
	}

	listener, err := server.Listen(address)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Serving http://%s/mcp\n", listener.Addr())
	return serve(ctx, listener, server.Handler(s, token))
}

// serve runs until the context ends, and then lets the requests in flight end.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	s := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- s.Serve(listener) }()

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return s.Shutdown(context.WithoutCancel(ctx))
	}
}
