package target

import (
	"maps"
	"net/http"
	"strings"

	"toolfit/internal/support/version"
)

// maxIdleConnections is enough for the parallel requests of a platform to keep their connections.
const maxIdleConnections = 16

// newHTTP returns a client that signs its requests.
func (c *Client) newHTTP() *http.Client {
	network := c.Target.Network
	if network == nil {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConnsPerHost = maxIdleConnections
		network = transport
	}
	return &http.Client{Transport: &signer{client: c, network: network}, CheckRedirect: followNoRedirect}
}

// followNoRedirect is so that another host does not get the token, and since a renamed object is another object.
func followNoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// A signer adds the platform's headers and the target's credentials to each request.
type signer struct {
	client  *Client
	network http.RoundTripper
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
	reply, token, err := s.send(r, "")

	// A request that is turned away for its token has done nothing, so even a write can go again.
	if err == nil && reply.StatusCode == http.StatusUnauthorized && s.client.Target.renews() {
		reply.Body.Close()
		reply, _, err = s.send(r, token)
	}
	if err != nil || succeeded(reply) {
		return reply, err
	}

	if failures, ok := r.Context().Value(failureKey{}).(chan *Failure); ok {
		select {
		case failures <- statusFailure(reply):
		default:
		}
	}
	return reply, nil
}

// send sends a copy of the request, with a token other than the refused one. It returns that token too.
func (s *signer) send(r *http.Request, refused string) (reply *http.Response, token string, err error) {
	token, err = s.client.Token(r.Context(), refused)
	if err != nil {
		return nil, "", err
	}

	r = r.Clone(r.Context())
	if refused != "" && r.GetBody != nil {
		r.Body, _ = r.GetBody() // the body is in memory
	}
	maps.Copy(r.Header, s.headers(token))
	if own, ok := r.Context().Value(headerKey{}).(http.Header); ok {
		maps.Copy(r.Header, own)
	}

	reply, err = s.network.RoundTrip(r)
	if err == nil {
		s.client.clock.set(reply.Header)
	}
	return reply, token, err
}

// headers returns those of the platform file, filled in. A password, or a token that none of them carries, goes in Authorization.
func (s *signer) headers(token string) http.Header {
	c := s.client
	pairs := []string{tokenPlaceholder, token}
	for name, text := range c.vars {
		pairs = append(pairs, "{var."+name+"}", text)
	}
	placeholders := strings.NewReplacer(pairs...)

	header := http.Header{"User-Agent": {"packctl/" + version.Number}}
	switch {
	case c.Target.User != "":
		header.Set("Authorization", c.Target.basic())
	case c.Target.renews() && !sendsToken(c.Platform):
		header.Set("Authorization", "Bearer "+token)
	}

	for name, text := range c.Platform.Headers {
		if token != "" || !strings.Contains(text, tokenPlaceholder) {
			header.Set(name, placeholders.Replace(text))
		}
	}
	return header
}

func succeeded(reply *http.Response) bool { return reply.StatusCode < http.StatusMultipleChoices }
