// Package signin gives requests to a remote MCP server the user's OAuth token. The
// user signs in once, in the browser, by the MCP SDK's own flow. The tokens are kept
// in a private file, and are refreshed when they run out.
package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// Options say how to sign in. With none of them, a client is registered with the authorisation server as needed.
type Options struct {
	// ClientID is that of a client registered by hand, or the https address of its metadata document.
	ClientID     string
	ClientSecret string
	CallbackPort int      // 0 for any
	Scopes       []string // nil for those that the server asks for

	// Browse takes the user to an address. If it is nil, only a stored sign-in is used.
	Browse func(address string)
}

// ErrNeeded is the error for a server that wants a sign-in which we do not have, and may not or cannot get.
var ErrNeeded = errors.New("it wants a sign-in (401 Unauthorized)")

// Transport returns a RoundTripper for requests to one server. A request with a body must have GetBody.
func Transport(server string, o Options) http.RoundTripper {
	return &transport{Options: o, store: storeFor(server)}
}

type transport struct {
	Options
	store store

	mu       sync.Mutex // held through a refresh or a sign-in, so that requests share it
	loaded   bool
	grant    *grant // nil if there is none
	handler  *auth.AuthorizationCodeHandler
	port     int    // of the callback, which the client was registered with
	resource string // that the last sign-in was for
	failed   time.Time
	failure  error
}

// maxAttempts at one request keep a server that is never satisfied from opening one page after another.
const maxAttempts = 3

// restAfterFailure spares a user who has said no a second page, for the request that a client sends next.
const restAfterFailure = 10 * time.Second

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := t.accessToken(request.Context())
	if err != nil {
		return nil, err
	}

	for attempt := 0; ; attempt++ {
		reply, err := send(request, token)
		if err != nil || !wantsToken(reply) {
			return reply, err
		}

		token, err = t.replace(request, reply, token, attempt)
		if errors.Is(err, ErrNeeded) && isOptional(request) {
			return reply, nil
		}
		reply.Body.Close()
		if err != nil {
			return nil, err
		}
	}
}

// isOptional is true of a session's own event stream and of its end. Some servers refuse those and take all else.
func isOptional(request *http.Request) bool {
	isInSession := request.Header.Get("Mcp-Session-Id") != "" || request.Header.Get("Mcp-Protocol-Version") != ""
	return isInSession && request.Method != http.MethodPost
}

func send(request *http.Request, token string) (*http.Response, error) {
	request = request.Clone(request.Context())
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if request.GetBody != nil {
		request.Body, _ = request.GetBody()
	}
	return http.DefaultTransport.RoundTrip(request)
}

func wantsToken(reply *http.Response) bool {
	if reply.StatusCode != http.StatusForbidden {
		return reply.StatusCode == http.StatusUnauthorized
	}

	challenges, _ := oauthex.ParseWWWAuthenticate(reply.Header.Values("WWW-Authenticate"))
	for _, challenge := range challenges {
		if strings.EqualFold(challenge.Params["error"], "insufficient_scope") {
			return true
		}
	}
	return false
}

// accessToken returns the one to try first, or "".
func (t *transport) accessToken(ctx context.Context) (token string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if !t.loaded {
		if t.grant, err = t.store.read(); err != nil {
			return "", err
		}
		t.loaded = true
	}
	if t.grant != nil && !t.grant.Token.Valid() {
		if t.grant, err = t.store.refresh(ctx, t.grant.accessToken()); err != nil {
			t.loaded = false
			return "", err
		}
	}
	return t.grant.accessToken(), nil
}

// replace returns another token than the one that was refused.
func (t *transport) replace(request *http.Request, refusal *http.Response, refused string, attempt int) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ctx := request.Context()
	if attempt+1 == maxAttempts {
		t.failed = time.Now()
		t.failure = ErrNeeded
		return "", t.failure
	}

	// A refresh cannot widen the scope, which is what a 403 asks for.
	if t.grant.accessToken() == refused && attempt == 0 && refusal.StatusCode == http.StatusUnauthorized {
		refreshed, err := t.store.refresh(ctx, refused)
		if err != nil {
			return "", err
		}
		t.grant = refreshed
	}
	if token := t.grant.accessToken(); token != refused && token != "" {
		return token, nil
	}

	if t.Browse == nil || isOptional(request) {
		return "", ErrNeeded
	}
	if time.Since(t.failed) < restAfterFailure {
		return "", t.failure
	}
	if err := t.signIn(ctx, request, refusal); err != nil {
		t.failed = time.Now()
		t.failure = fmt.Errorf("%w, and signing in failed: %v", ErrNeeded, err)
		return "", t.failure
	}
	return t.grant.accessToken(), nil
}
