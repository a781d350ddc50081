package histories

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"
)

// The times of a history. A late write lands within the time to settle.
const (
	lateness  = 100 * time.Millisecond
	settle    = 600 * time.Millisecond
	leaseTime = 3 * time.Second
)

// A fault is what becomes of a write. It is answered with the status, or not at all if that is 0.
type fault struct {
	name   string
	lands  landing
	status int
	kills  bool // the run sends nothing more
}

type landing int

const (
	never landing = iota
	atOnce
	late
)

var faults = []fault{
	{name: "429", status: http.StatusTooManyRequests},
	{name: "500", status: http.StatusInternalServerError},
	{name: "500 after", lands: atOnce, status: http.StatusInternalServerError},
	{name: "502", status: http.StatusBadGateway},
	{name: "502 and late", lands: late, status: http.StatusBadGateway},
	{name: "504 and late", lands: late, status: http.StatusGatewayTimeout},
	{name: "lost reply", lands: atOnce},
	{name: "kill", kills: true},
	{name: "kill after", lands: atOnce, kills: true},
	{name: "kill and late", lands: late, kills: true},
}

// A network carries one run's requests to the server, and may spoil them.
type network struct {
	*history
	faulty bool
	dead   bool
}

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	serve := func() *http.Response {
		request := r.Clone(context.WithoutCancel(r.Context()))
		request.Body = io.NopCloser(bytes.NewReader(body))
		reply := httptest.NewRecorder()
		n.Server.ServeHTTP(reply, request)
		return reply.Result()
	}

	time.Sleep(n.latency())
	f, alive := n.decide(r)
	switch {
	case !alive:
		return nil, &net.OpError{Op: "dial", Err: errors.New("the run is dead")}
	case f == nil:
		return serve(), nil
	case f.lands == atOnce:
		_ = serve().Body.Close()
	case f.lands == late:
		n.landLater(serve)
	}

	if f.status == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	return &http.Response{StatusCode: f.status, Header: http.Header{}, Body: http.NoBody, Request: r}, nil
}

// latency lets the requests of two runs come in any order.
func (n *network) latency() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	return time.Duration(n.random.IntN(2000)) * time.Microsecond
}

// decide returns the fault that a request meets, if any. Before a read, it may have the customer edit what is read.
// An edit between a last read and its write is one that no client can notice without a conditional write.
func (n *network) decide(r *http.Request) (_ *fault, alive bool) {
	n.mu.Lock()
	defer n.mu.Unlock()

	kind, _, _ := strings.Cut(r.URL.Path[1:], "/")
	isPacks := slices.Contains(kinds, kind)
	switch {
	case n.dead:
		return nil, false
	case r.Method == http.MethodGet:
		if n.faulty && isPacks && n.alone && n.lateWrites == 0 && n.oneIn(12) {
			n.note("edit during a deploy")
			n.customerEdits(kind)
		}
		return nil, true
	case isPacks:
		n.writers = append(n.writers, n)
	}

	if !n.faulty || !n.oneIn(6) {
		return nil, true
	}
	f := pick(n.history, faults)
	n.note(f.name, r.Method, r.URL.Path)
	n.dead = f.kills
	if f.lands == late {
		n.lateWrites++
	}
	return &f, true
}

func (n *network) landLater(serve func() *http.Response) {
	n.late.Go(func() {
		time.Sleep(lateness)
		_ = serve().Body.Close()

		n.mu.Lock()
		defer n.mu.Unlock()
		n.lateWrites--
	})
}
