package signin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/usererror"
)

// format is the version of a stored sign-in.
const format = 1

// A grant is a sign-in, with all that refreshing it takes.
type grant struct {
	Format       int              `json:"format"`
	Resource     string           `json:"resource"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Token        *oauth2.Token    `json:"token"`
}

func (g *grant) accessToken() string {
	if g == nil {
		return ""
	}
	return g.Token.AccessToken
}

// A store is the path of one server's file. It is "" for a user who has no home.
type store string

// storeFor keeps sign-ins apart from the cache, which users delete and share.
func storeFor(server string) store {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return store(filepath.Join(dir, "toolfit", "sign-ins", fingerprint.Of(server)+".json"))
}

// File returns where a server's sign-in is kept.
func File(server string) string { return string(storeFor(server)) }

// Forget deletes a server's sign-in.
func Forget(server string) error {
	err := os.Remove(File(server))
	if errors.Is(err, fs.ErrNotExist) {
		return usererror.Errorf("there is no sign-in for this URL; write it as you did to sign in")
	}
	return err
}

// Secrets returns the credentials of a server's stored sign-in.
func Secrets(server string) []string {
	g, _ := storeFor(server).read()
	if g == nil {
		return nil
	}
	return []string{g.Token.AccessToken, g.Token.RefreshToken, g.ClientSecret}
}

// read returns nil if there is no sign-in.
func (s store) read() (*grant, error) {
	data, err := os.ReadFile(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, usererror.Unreadable(string(s), err)
	}

	g := new(grant)
	err = json.Unmarshal(data, g)
	switch {
	case g.Format > format:
		return nil, usererror.At(string(s), 0, "this sign-in is of format %d, and this toolfit reads up to %d; upgrade toolfit",
			g.Format, format)
	case err != nil || g.Token == nil:
		return nil, usererror.At(string(s), 0, "this sign-in cannot be read; remove the file, and sign in again")
	}
	return g, nil
}

func (s store) write(g *grant) error {
	if s == "" {
		return errors.New("there is no folder to keep the sign-in in; set HOME")
	}
	if err := os.MkdirAll(filepath.Dir(string(s)), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(string(s), plainjson.Indented(g), 0o600)
}

// refresh returns a grant with another access token than the worn one, or nil if the user must sign in.
// A refresh token may be good for only one use, so processes take turns, and look first at what the last has stored.
func (s store) refresh(ctx context.Context, worn string) (*grant, error) {
	const (
		pollInterval = 20 * time.Millisecond
		timeLimit    = 30 * time.Second
	)
	if g, err := s.read(); g == nil {
		return nil, err
	}

	// A refresh that is given up halfway could lose the only good token.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeLimit)
	defer cancel()
	lock := flock.New(string(s) + ".lock")
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return nil, err
	}
	defer lock.Close()

	g, err := s.read()
	if g == nil || g.Token.AccessToken != worn && g.Token.Valid() {
		return g, err
	}
	if g.Token.RefreshToken == "" {
		return nil, nil
	}

	token, err := g.refreshRequest().Token(ctx)
	if refusal, answered := errors.AsType[*oauth2.RetrieveError](err); answered {
		status := refusal.Response.StatusCode
		if status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			return nil, nil
		}
		err = errors.New(refusal.Response.Status) // its body may repeat the token
	}
	if err != nil {
		return nil, fmt.Errorf("the sign-in could not be refreshed: %w", err)
	}

	token.RefreshToken = cmp.Or(token.RefreshToken, g.Token.RefreshToken)
	g.Token = token
	return g, s.write(g)
}

// refreshRequest is not made by oauth2.Config, which cannot send the resource that MCP requires.
func (g *grant) refreshRequest() *clientcredentials.Config {
	return &clientcredentials.Config{
		ClientID:     g.ClientID,
		ClientSecret: g.ClientSecret,
		TokenURL:     g.TokenURL,
		AuthStyle:    g.AuthStyle,
		EndpointParams: url.Values{
			"grant_type":    {"refresh_token"},
			"refresh_token": {g.Token.RefreshToken},
			"resource":      {g.Resource},
		},
	}
}
