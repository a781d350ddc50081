package target

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"toolfit/internal/support/tail"
)

// tokens gives a client its token, and a new one when that has expired.
type tokens struct {
	mu      sync.Mutex
	current *oauth2.Token // nil until one is needed
}

// renews reports whether the target file has a way to a new token.
func (t *Target) renews() bool { return t.OAuth != nil || len(t.TokenCommand) > 0 }

// basic returns the value of the header Authorization for a user and a password.
func (t *Target) basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(t.User+":"+t.Password))
}

// Token returns the token to send. If the server has refused one, it gets another, unless a parallel request has done so already.
func (c *Client) Token(ctx context.Context, refused string) (string, error) {
	if !c.Target.renews() {
		return c.Target.Token, nil
	}

	c.tokens.mu.Lock()
	defer c.tokens.mu.Unlock()
	if current := c.tokens.current; current.Valid() && current.AccessToken != refused {
		return current.AccessToken, nil
	}

	fetch := c.runTokenCommand
	if c.Target.OAuth != nil {
		fetch = c.askForToken
	}
	token, err := fetch(ctx)
	if err != nil {
		return "", err
	}

	c.Hide(token.AccessToken)
	c.tokens.current = token
	return token.AccessToken, nil
}

// A signInFailure is a request that was not sent, for want of a token.
type signInFailure struct{ *Failure }

func (c *Client) signInFailed(outcome Outcome, format string, args ...any) error {
	return signInFailure{&Failure{Outcome: outcome, Message: c.quote(fmt.Sprintf(format, args...))}}
}

func (c *Client) askForToken(ctx context.Context) (*oauth2.Token, error) {
	o := c.Target.OAuth
	config := clientcredentials.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, TokenURL: o.URL, Scopes: strings.Fields(o.Scope)}
	if o.Audience != "" {
		config.EndpointParams = url.Values{"audience": {o.Audience}}
	}

	client := &http.Client{Transport: c.Target.Network, CheckRedirect: followNoRedirect}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err == nil {
		return token, nil
	}

	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return nil, c.signInFailed(Refused, "no token came from %s: %v", o.URL, err)
	}
	status := refusal.Response.StatusCode
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		return nil, c.signInFailed(Busy, "%s is too busy to give a token", o.URL)
	}
	return nil, c.signInFailed(Refused, "%s gave no token (%d %s %s); check oauth in the target file",
		o.URL, status, refusal.ErrorCode, refusal.ErrorDescription)
}

// runTokenCommand runs the command in the target file's folder. What it prints is the token, and so is never shown.
func (c *Client) runTokenCommand(ctx context.Context) (*oauth2.Token, error) {
	words := c.Target.TokenCommand
	stderr := tail.New(stderrKept)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = filepath.Dir(c.Target.File)
	cmd.Stderr = stderr

	printed, err := cmd.Output()
	token := strings.TrimSpace(string(printed))
	c.Hide(token)

	switch {
	case err != nil:
		return nil, c.signInFailed(Refused, "token_command in the target file failed: %v %s", err, stderr)
	case token == "" || strings.ContainsFunc(token, unicode.IsControl):
		return nil, c.signInFailed(Refused, "token_command in the target file must print the token, on one line, and nothing else")
	}
	return &oauth2.Token{AccessToken: token}, nil
}
