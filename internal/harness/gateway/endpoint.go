package gateway

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"toolfit/internal/harness/modelserver"
	"toolfit/internal/model/price"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/redact"
)

// An Endpoint is where a real model is, with what opens it.
type Endpoint struct {
	BaseURL string
	Key     string
	// Header is set on every request, after the key.
	Header http.Header
	// Turns, if set, limits the requests that all trials have there at once.
	Turns *semaphore.Weighted
}

// Credential returns the key, or else the bearer token, or "".
func (e Endpoint) Credential() string {
	return cmp.Or(e.Key, strings.TrimPrefix(e.Header.Get("Authorization"), "Bearer "))
}

// SecretHeaders returns the values of those headers whose names suggest a credential.
func (e Endpoint) SecretHeaders() map[string]string {
	secrets := map[string]string{}
	for name := range e.Header {
		if redact.SecretName(name) || name == "Cookie" {
			secrets[name] = e.Header.Get(name)
		}
	}
	return secrets
}

// addHeaders puts the user's in place of the agent's. The one that lists a request's beta features is added to.
func (e Endpoint) addHeaders(to http.Header) {
	for name, values := range e.Header {
		if name == "Anthropic-Beta" {
			values = []string{strings.Join(slices.Concat(to[name], values), ",")}
		}
		to[name] = values
	}
}

// Upstream is a real provider.
type Upstream struct {
	Endpoint
	// Model is the one that the user named.
	Model string
	// Sampling is written into every request.
	Sampling wire.Sampling
	// Window is the most tokens that the model can take, or 0 if that is not known.
	Window int64
	// Server is nil for a hosted provider.
	Server *modelserver.Facts
}

func (u *Upstream) isOther(asked, answered string) bool {
	return !u.Server.IsLocal() && price.IsOther(asked, answered)
}

// apiVersion is the first step of every route.
const apiVersion = "/v1"

// roots returns what may stand for a route's version, in the order in which to try. Users write a
// base URL both with and without the version, and some servers of OpenAI's APIs have none in their routes.
func (e Endpoint) roots(provider wire.Provider) []string {
	base := strings.TrimRight(e.BaseURL, "/")
	switch {
	case strings.HasSuffix(base, apiVersion):
		return []string{base}
	case provider.Mount == "":
		return []string{base + apiVersion}
	}
	return []string{base, base + apiVersion}
}

// publicAddress returns an address without the password and the query that it may hold.
func publicAddress(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}
