package signin

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"toolfit/internal/support/browser"
	"toolfit/internal/support/display"
	"toolfit/internal/support/loopback"
)

// Patience is how long the user has to sign in.
const Patience = 5 * time.Minute

// Browser returns a Browse that opens the user's browser, or the program in $BROWSER, and also writes the address to a log.
func Browser(log io.Writer) func(address string) {
	return func(address string) {
		fmt.Fprintf(log, "Sign in in your browser. If it does not open, go to:\n%s\n", display.Line(address))

		browser.Open(address)
	}
}

// signIn takes the user through the browser, and stores the grant.
func (t *transport) signIn(ctx context.Context, request *http.Request, refusal *http.Response) (err error) {
	if t.handler == nil {
		if t.handler, err = t.newHandler(); err != nil {
			return err
		}
	}

	// The sign-in is for the server's address, and a query may hold a key.
	plain := request.Clone(ctx)
	plain.URL.RawQuery = ""
	return t.handler.Authorize(ctx, plain, refusal)
}

func (t *transport) newHandler() (*auth.AuthorizationCodeHandler, error) {
	// A client registered by hand is usually given "localhost", as Claude Code has it.
	t.port = t.CallbackPort
	host := "localhost"
	if t.port == 0 {
		port, release, err := loopback.Reserve()
		if err != nil {
			return nil, err
		}
		release()
		t.port = port
		host = "127.0.0.1"
	}
	callback := fmt.Sprintf("http://%s:%d/callback", host, t.port)

	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:              callback,
		AuthorizationCodeFetcher: t.fetchCode,
		NewTokenSource:           t.keep,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true, // it is still compared
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              "toolfit",
			RedirectURIs:            []string{callback},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			TokenEndpointAuthMethod: "none",
		}},
	}
	if t.Scopes != nil {
		config.ScopeFilter = func([]string) []string { return t.Scopes }
	}

	switch {
	case strings.HasPrefix(t.ClientID, "https://"):
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: t.ClientID}
	case t.ClientID != "":
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: t.ClientID}
		if t.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: t.ClientSecret}
		}
	}
	return auth.NewAuthorizationCodeHandler(config)
}

// fetchCode sends the user to the authorisation server, and waits for the browser to come back.
func (t *transport) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, fmt.Errorf("the server's page for signing in has no http or https address: %.100q", args.URL)
	}
	t.resource = page.Query().Get("resource")

	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", t.port))
	if err != nil {
		return nil, err
	}
	answers := make(chan url.Values, 1)
	server := loopback.Serve(listener, callbackHandler(page.Query().Get("state"), answers))
	defer server.Close()
	t.Browse(args.URL)

	select {
	case answer := <-answers:
		if refusal := answer.Get("error"); refusal != "" {
			return nil, fmt.Errorf("the authorisation server says %s %s", refusal, answer.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	case <-time.After(Patience):
		return nil, fmt.Errorf("nobody signed in within %v", Patience)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// callbackHandler passes over requests without the state, since any page can make the browser send one.
func callbackHandler(state string, answers chan<- url.Values) http.HandlerFunc {
	const text = "You can close this page, and go back to toolfit.\n"

	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.NotFound(w, r)
			return
		}

		w.Header().Set("Content-Length", fmt.Sprint(len(text)))
		fmt.Fprint(w, text)
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- r.URL.Query():
		default:
		}
	}
}

// keep stores what the flow has ended in. Refreshing is ours to do.
func (t *transport) keep(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	t.grant = &grant{
		Format:       format,
		Resource:     t.resource,
		ClientID:     config.ClientID,
		ClientSecret: config.ClientSecret,
		TokenURL:     config.Endpoint.TokenURL,
		AuthStyle:    config.Endpoint.AuthStyle,
		Token:        token,
	}
	return oauth2.StaticTokenSource(token), t.store.write(t.grant)
}
