package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/display"
	"toolfit/internal/support/jsonspan"
	"toolfit/internal/support/mcphttp"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/signin"
)

// An httpServer is a server on Streamable HTTP. The SDK's transport will not do, since
// only a session of the SDK's own can tell it the revision or open its event stream.
type httpServer struct {
	*relay
	life   context.Context
	end    context.CancelCauseFunc
	client *http.Client
	posts  sync.WaitGroup

	listening atomic.Bool // to the server's own stream
	hadStream atomic.Bool

	lock    sync.Mutex
	session string
	version string
	streams map[string]context.CancelFunc // of the current revision, where closing one is how to cancel
}

func newRemoteServer(ctx context.Context, r *relay) server {
	life, end := context.WithCancelCause(ctx)
	s := &httpServer{
		relay:   r,
		life:    life,
		end:     end,
		client:  mcphttp.Server{URL: r.URL, Header: r.Header, SignIn: r.SignIn}.Client(),
		streams: map[string]context.CancelFunc{},
	}
	if r.SSE || mcphttp.SpeaksSSE(ctx, s.client, r.URL) {
		return &sseServer{httpServer: s, connected: make(chan struct{})}
	}
	return s
}

// redact strikes out the sign-in and all that the headers and the URL hold, since any of it may be a credential.
func (s *httpServer) redact(text string) string {
	secrets := append(signin.Secrets(s.URL), s.URL)
	for _, values := range s.Header {
		secrets = append(secrets, values...)
		secrets = append(secrets, strings.Fields(values[0])...)
	}
	if u, err := url.Parse(s.URL); err == nil {
		for _, values := range u.Query() {
			secrets = append(secrets, values...)
		}
	}
	return redact.Secrets(secrets...)(text)
}

func (s *httpServer) run(_ context.Context, clientGone <-chan struct{}) error {
	select {
	case <-clientGone:
		waitAtMost(grace, s.posts.Wait)
	case <-s.life.Done():
	}

	s.end(errEnding)
	s.deleteSession()
	return context.Cause(s.life)
}

func (s *httpServer) deleteSession() {
	header := s.headers()
	if header.Get(mcphttp.SessionHeader) == "" {
		return
	}

	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if reply, err := s.do(ctx, http.MethodDelete, header, ""); err == nil {
		reply.Body.Close()
	}
}

func (s *httpServer) do(ctx context.Context, method string, header http.Header, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header

	reply, err := s.client.Do(request)
	if inner, ok := errors.AsType[*url.Error](err); ok { // it would show the URL, which may hold a secret
		err = inner.Err
	}
	return reply, err
}

// send returns once the message is on its way, so that messages keep their order.
// After "initialize" it waits for the server's first word, which brings the session.
func (s *httpServer) send(message string) {
	if strings.TrimSpace(message) == "" {
		return
	}
	m := parseClientMessage(message)
	if m.method == methodCancelled && s.closeStream(m.params.Get("requestId")) {
		return
	}

	header := s.postHeaders(m)
	ctx, cancel := context.WithCancel(s.life)
	if m.isRequest() && revision(m.params) != "" {
		s.lock.Lock()
		s.streams[idKey(m.id)] = cancel
		s.lock.Unlock()
	}

	sent := make(chan struct{})
	onItsWay := sync.OnceFunc(func() { close(sent) })
	if m.isRequest() && m.method != methodInitialize {
		trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { onItsWay() }}
		ctx = httptrace.WithClientTrace(ctx, trace)
	}

	s.posts.Go(func() {
		defer cancel()
		defer onItsWay()
		s.afterPost(m, s.post(ctx, header, m, onItsWay))
	})
	<-sent
}

// closeStream cancels a request by closing its stream, and reports whether it had one.
func (s *httpServer) closeStream(id gjson.Result) bool {
	s.lock.Lock()
	defer s.lock.Unlock()

	cancel, ok := s.streams[idKey(id)]
	if ok {
		cancel()
	}
	return ok
}

var (
	errExpired = errors.New("the server no longer knows this session, and opens no new one")
	errNoReply = errors.New("the server closed the stream without a reply")
)

func (s *httpServer) afterPost(m clientMessage, err error) {
	s.lock.Lock()
	delete(s.streams, idKey(m.id))
	s.lock.Unlock()

	if m.isRequest() { // if it has had its reply, it is no longer pending
		s.failPending(m.id.Raw, s.redact(cmp.Or(err, errNoReply).Error()))
	}

	// The server's own stream starts with the session. It is asked for again if it has ended, as it does with a session that expires.
	opensStream := m.method == methodInitialized || m.isRequest() && s.hadStream.Load()
	if opensStream && err == nil && s.listening.CompareAndSwap(false, true) {
		go func() {
			defer s.listening.Store(false)
			s.hadStream.Store(s.listen(s.life, "", func() bool { return true }))
		}()
	}
}

// post sends a message and passes on what comes back. It calls heard after each message of a stream.
func (s *httpServer) post(ctx context.Context, header http.Header, m clientMessage, heard func()) error {
	reply, err := s.do(ctx, http.MethodPost, header, m.text)
	if errors.Is(err, signin.ErrNeeded) {
		return fmt.Errorf("the server refuses us: %w", err)
	}
	if err != nil {
		return fmt.Errorf("the server cannot be reached: %w", err)
	}
	defer reply.Body.Close()

	session := reply.Header.Get(mcphttp.SessionHeader)
	if session != "" {
		s.lock.Lock()
		s.session = session
		s.lock.Unlock()
	}
	if !isEventStream(reply) {
		return s.readBody(reply, m, header.Get(mcphttp.SessionHeader) != "")
	}

	lastID, pause := s.readEvents(reply.Body, m.id.Raw, heard)
	if lastID != "" && s.isPending(m.id) { // a server may hang up, and have us come back for the rest
		time.Sleep(pause)
		s.listen(ctx, lastID, func() bool { return s.isPending(m.id) })
	}
	return nil
}

// Of an error page, redactedBytes are searched for secrets, so that none is cut in two when shownBytes are shown.
const (
	redactedBytes = 4000
	shownBytes    = 300
)

// readBody passes on a reply that is no stream.
func (s *httpServer) readBody(reply *http.Response, m clientMessage, hadSession bool) error {
	spooled := s.newSpool()
	defer spooled.reset()
	if _, err := io.Copy(withoutLineBreaks{spooled}, io.LimitReader(reply.Body, 2*int64(s.Max))); err != nil {
		return fmt.Errorf("the reply broke off: %w", err)
	}
	if spooled.tooLong() {
		return errors.New(s.tooLarge("reply"))
	}

	body := spooled.since(0)
	isRPC := body.Members()["jsonrpc"].Exists()
	failed := reply.StatusCode >= http.StatusMultipleChoices
	switch {
	case reply.StatusCode == http.StatusNotFound && hadSession:
		return errExpired
	case failed && isRPC && m.isRequest() && body.Valid():
		s.receive(jsonspan.Of(setMember(body.Raw(), "id", m.id.Raw)))
	case failed:
		return fmt.Errorf("the server answered %s: %s", reply.Status, display.Clip(s.redact(body.Head(redactedBytes)), shownBytes))
	case isRPC || isBatch(body):
		s.receive(body)
	case m.isRequest():
		return errors.New("the reply is not MCP; check the URL")
	}
	return nil
}

// maxGreeting is larger than any reply to "initialize". A longer message is not searched for the version.
const maxGreeting = 1 << 20

func (s *httpServer) receive(message jsonspan.Value) {
	s.lock.Lock()
	if s.version == "" && message.Size() < maxGreeting {
		s.version = message.Parse().Get("result.protocolVersion").Str
	}
	s.lock.Unlock()

	s.fromServer(message)
}
