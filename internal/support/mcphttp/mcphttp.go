// Package mcphttp carries HTTP requests to a remote MCP server. It adds the entry's headers and the
// user's sign-in, and renews a session that has expired. It works below the protocol, so that it serves
// our own client, the relay and the proxy in front of any agent alike.
package mcphttp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/signin"
	"toolfit/internal/support/sse"
)

// A Server is a remote one.
type Server struct {
	URL    string
	Header http.Header
	// SignIn is used unless Header has an Authorization.
	SignIn signin.Options
	// SSE is set if it is known to speak the older transport.
	SSE bool
}

// Open opens a session.
func (s Server) Open(ctx context.Context) (*mcpclient.Session, error) {
	client := s.Client()
	return mcpclient.Open(ctx, mcpclient.HTTP(client, s.URL, s.SSE || SpeaksSSE(ctx, client, s.URL)))
}

// Client returns one whose requests all go to the server.
func (s Server) Client() *http.Client {
	next := http.DefaultTransport
	if s.Header.Get("Authorization") == "" {
		next = signin.Transport(s.URL, s.SignIn)
	}
	return &http.Client{Transport: &renewing{next: withHeaders{header: s.Header, next: next}}, CheckRedirect: stayOnHost}
}

// Proxying returns the RoundTripper for a reverse proxy. It follows redirects itself, since the proxy's client cannot reach the server.
func (s Server) Proxying() http.RoundTripper { return proxying{client: s.Client()} }

type proxying struct{ client *http.Client }

func (p proxying) RoundTrip(in *http.Request) (*http.Response, error) {
	body, err := readBody(in)
	if err != nil {
		return nil, err
	}
	out, err := http.NewRequestWithContext(in.Context(), in.Method, in.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header = in.Header.Clone()
	out.Header.Del("Accept-Encoding") // so that replies come to us decoded

	reply, err := p.client.Do(out)
	if inner, ok := errors.AsType[*url.Error](err); ok { // it would show the URL, which may hold a secret
		err = inner.Err
	}
	return reply, err
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	return io.ReadAll(request.Body)
}

// Plain returns a client for a server that needs no credentials of ours.
func Plain() *http.Client {
	return &http.Client{Transport: &renewing{next: http.DefaultTransport}, CheckRedirect: stayOnHost}
}

type withHeaders struct {
	header http.Header
	next   http.RoundTripper
}

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, values := range w.header {
		request.Header[name] = values
	}
	return w.next.RoundTrip(request)
}

// stayOnHost follows no redirect to another host, since the headers are for this one alone.
func stayOnHost(next *http.Request, via []*http.Request) error {
	const maxRedirects = 3

	first := via[0]
	sameOrigin := next.URL.Host == first.URL.Host && next.URL.Scheme == first.URL.Scheme
	if !sameOrigin || next.Method != first.Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// IsURL reports whether a text is an address on the web.
func IsURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https")
}

// SpeaksSSE reports whether a server whose entry names no transport has the older one. Some clients find that
// out by themselves. We ask only where the path ends in /sse, as that of nearly every such server does.
func SpeaksSSE(ctx context.Context, client *http.Client, address string) bool {
	const firstEventTime = 10 * time.Second

	ctx, cancel := context.WithTimeout(ctx, signin.Patience+firstEventTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !strings.HasSuffix(strings.TrimSuffix(request.URL.Path, "/"), "/sse") {
		return false
	}

	request.Header.Set("Accept", "text/event-stream")
	reply, err := client.Do(request)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	defer time.AfterFunc(firstEventTime, cancel).Stop()

	for event := range sse.Read(reply.Body) {
		if event.Name != "" || event.Data != "" {
			return event.Name == "endpoint"
		}
	}
	return false
}
