package mcphttp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/sse"
)

// The headers that tie a request to a session.
const (
	SessionHeader = "Mcp-Session-Id"
	VersionHeader = "Mcp-Protocol-Version"
)

// renewing opens a new session when the server answers 404 for the old one, as the specification asks, and then
// sends the request again. The server has not acted on a request that it refused so. The client keeps its first id.
type renewing struct {
	next     http.RoundTripper
	sessions sync.Map // *session, by the id that the client knows
}

type session struct {
	opening *http.Request // the client's "initialize"
	body    []byte

	mu sync.Mutex
	id string // that the server knows
}

func (r *renewing) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}

	clientsID := request.Header.Get(SessionHeader)
	known, ok := r.sessions.Load(clientsID)
	if !ok {
		return r.open(request, body)
	}

	s := known.(*session)
	used := s.currentID()
	reply, err := r.send(request, body, used)

	// A GET starts no session: some servers answer 404 to every one, and the rest of an old stream is lost anyway.
	if err == nil && reply.StatusCode == http.StatusNotFound && request.Method == http.MethodPost {
		if renewed := r.renew(request, s, used); renewed != "" {
			reply.Body.Close()
			reply, err = r.send(request, body, renewed)
		}
	}
	if err != nil {
		return nil, err
	}

	if reply.StatusCode == http.StatusNotFound && request.Method == http.MethodGet {
		reply.StatusCode = http.StatusMethodNotAllowed // "there is no such stream", which a client survives
	}
	if reply.Header.Get(SessionHeader) != "" {
		reply.Header.Set(SessionHeader, clientsID)
	}
	return reply, nil
}

// open sends a request that belongs to no known session, and remembers it if it starts one.
func (r *renewing) open(request *http.Request, body []byte) (*http.Response, error) {
	reply, err := r.send(request, body, request.Header.Get(SessionHeader))
	if err != nil {
		return nil, err
	}

	if id := reply.Header.Get(SessionHeader); id != "" && gjson.GetBytes(body, "method").Str == "initialize" {
		r.sessions.Store(id, &session{opening: request.Clone(context.Background()), body: body, id: id})
	}
	return reply, nil
}

func (r *renewing) send(request *http.Request, body []byte, sessionID string) (*http.Response, error) {
	request = request.Clone(request.Context())
	if sessionID != "" {
		request.Header.Set(SessionHeader, sessionID)
	}

	request.ContentLength = int64(len(body))
	request.GetBody = func() (io.ReadCloser, error) {
		if len(body) == 0 {
			return http.NoBody, nil
		}
		return io.NopCloser(bytes.NewReader(body)), nil
	}
	request.Body, _ = request.GetBody()
	return r.next.RoundTrip(request)
}

func (s *session) currentID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

// renew returns the id of the session after the expired one, or "". Requests that find it expired together share one.
func (r *renewing) renew(refused *http.Request, s *session, expired string) string {
	const initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.id != expired {
		return s.id
	}

	request := s.opening.Clone(refused.Context())
	reply, err := r.send(request, s.body, "")
	if err != nil {
		return ""
	}
	id := reply.Header.Get(SessionHeader)
	version := agreedVersion(reply)
	if id == "" || version == "" {
		return ""
	}

	request.Header.Set(VersionHeader, version)
	if reply, err = r.send(request, []byte(initialized), id); err != nil {
		return ""
	}
	reply.Body.Close()
	s.id = id
	return id
}

// agreedVersion reads and closes the reply to "initialize".
func agreedVersion(reply *http.Response) string {
	const path = "result.protocolVersion"

	defer reply.Body.Close()
	if !sse.IsStream(reply.Header) {
		var body strings.Builder
		_, _ = io.Copy(&body, reply.Body)
		return gjson.Get(body.String(), path).Str
	}

	for event := range sse.Read(reply.Body) {
		if message := gjson.Parse(event.Data); message.Get("result").Exists() || message.Get("error").Exists() {
			return message.Get(path).Str
		}
	}
	return ""
}
