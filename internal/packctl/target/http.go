package target

import (
	"maps"
	"net/http"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/support/version"
)

// maxIdleConnections is enough for the parallel requests of a platform to keep their connections.
const maxIdleConnections = 16

// newHTTP returns a client that signs its requests and follows no redirect:
// another host must not get the token, and a renamed object is another object.
func newHTTP(t *Target, p *platform.Platform) *http.Client {
	header := http.Header{"User-Agent": {"packctl/" + version.Number}}
	for name, text := range p.Headers {
		header.Set(name, t.withToken(text))
	}

	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxIdleConnections

	return &http.Client{
		Transport:     &signer{Transport: transport, header: header},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// A signer adds the platform's headers to each request.
type signer struct {
	*http.Transport
	header http.Header
}

// failureKey holds, in a request's context, a channel for the first reply whose
// status is not a success. The MCP library's errors tell neither status nor headers.
type failureKey struct{}

func (s *signer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, s.header)

	reply, err := s.Transport.RoundTrip(r)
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

func succeeded(reply *http.Response) bool { return reply.StatusCode < http.StatusMultipleChoices }
