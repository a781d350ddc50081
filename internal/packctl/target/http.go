package target

import (
	"maps"
	"net/http"
	"strings"

	"toolfit/internal/support/version"
)

// maxIdleConnections is enough for the parallel requests of a platform to keep their connections.
const maxIdleConnections = 16

// newHTTP returns a client that signs its requests and follows no redirect:
// another host must not get the token, and a renamed object is another object.
func (c *Client) newHTTP() *http.Client {
	pairs := []string{tokenPlaceholder, c.Target.Token}
	for name, text := range c.vars {
		pairs = append(pairs, "{var."+name+"}", text)
	}
	placeholders := strings.NewReplacer(pairs...)

	header := http.Header{"User-Agent": {"packctl/" + version.Number}}
	for name, text := range c.Platform.Headers {
		header.Set(name, placeholders.Replace(text))
	}

	network := c.Target.Network
	if network == nil {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConnsPerHost = maxIdleConnections
		network = transport
	}

	return &http.Client{
		Transport:     &signer{network: network, header: header, clock: &c.clock},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// A signer adds the platform's headers to each request, but for those that the request has of its own.
type signer struct {
	network http.RoundTripper
	header  http.Header
	clock   *clock
}

// CloseIdleConnections is what an http.Client calls to close them.
func (s *signer) CloseIdleConnections() {
	if transport, ok := s.network.(*http.Transport); ok {
		transport.CloseIdleConnections()
	}
}

// failureKey holds, in a request's context, a channel for the first reply whose
// status is not a success. The MCP library's errors tell neither status nor headers.
type failureKey struct{}

// headerKey holds, in a request's context, the headers that the platform file gives to that request alone.
type headerKey struct{}

func (s *signer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, s.header)
	if own, ok := r.Context().Value(headerKey{}).(http.Header); ok {
		maps.Copy(r.Header, own)
	}

	reply, err := s.network.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	s.clock.set(reply.Header)
	if succeeded(reply) {
		return reply, nil
	}

	if failures, ok := r.Context().Value(failureKey{}).(chan *Failure); ok {
		select {
		case failures <- statusFailure(reply):
		default:
		}
	}
	return reply, nil
}

func succeeded(reply *http.Response) bool { return reply.StatusCode < http.StatusMultipleChoices }
