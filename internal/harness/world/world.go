// Package world is the service that a trial's task acts on. The controller
// starts it, outside the sandbox, and it is the only witness of the end state.
package world

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"toolfit/internal/support/loopback"
)

// A World is one trial's service. The zero value is no service at all.
type World struct {
	// Vars are what arms know as ${world.NAME}, and tasks as ctx.world.NAME.
	Vars map[string]string
	// URL is where setup and check send their requests, with Header added.
	URL    string
	Header http.Header
	// Env is set for every program of the arm. It may use ${world.dir}.
	Env map[string]string
	// Ports are the loopback ports that the sandbox needs.
	Ports []int
	// Dir is a folder of sockets and settings that the sandbox needs, as ${world.dir}.
	Dir string

	// Secrets are struck from all that is stored.
	Secrets []string
	// Private are secrets that must also never reach an arm.
	Private []string
	// PrivateVars are such secrets that came from the user's environment, by their variables' names.
	PrivateVars map[string]string

	// Log holds the requests that the world saw, where it can tell.
	Log Log
	// Health, if set, returns an error if the world has failed.
	Health func() error

	closers []func(context.Context) error
}

// An Event is one request.
type Event struct {
	Method string `json:"method" redact:"keep"`
	Path   string `json:"path"`
	Status int    `json:"status"`
	// Refused marks a write that the credential was not allowed.
	Refused bool `json:"refused,omitempty"`
	// Unsupported says what a stand-in lacks that the real service has.
	Unsupported string `json:"unsupported,omitempty"`
}

// maxEvents bounds a log. Events that bear on the verdict have as much room again.
const maxEvents = 10_000

// A Log is a list of events that is safe for concurrent use.
type Log struct {
	mu     sync.Mutex
	events []Event
}

// Add notes an event.
func (l *Log) Add(e Event) {
	limit := maxEvents
	if e.Refused || e.Unsupported != "" {
		limit *= 2
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.events) < limit {
		l.events = append(l.events, e)
	}
}

// Take returns the events since the last Take.
func (l *Log) Take() []Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	events := l.events
	l.events = nil
	return events
}

// OnClose adds a step to Close. The last one added runs first.
func (w *World) OnClose(step func(context.Context) error) { w.closers = append(w.closers, step) }

// Close ends the world and removes what it made. It returns the first error.
func (w *World) Close(ctx context.Context) (first error) {
	for _, step := range slices.Backward(w.closers) {
		if err := step(ctx); first == nil {
			first = err
		}
	}
	return first
}

// Serve serves a handler on a listener until Close.
func (w *World) Serve(listener net.Listener, handler http.Handler) {
	server := loopback.Serve(listener, handler)
	w.OnClose(func(context.Context) error { return server.Close() })
}

// Listen serves a handler on a new loopback port until Close, and returns its URL.
func (w *World) Listen(handler http.Handler) (string, error) {
	listener, err := loopback.Listen()
	if err != nil {
		return "", err
	}
	w.Serve(listener, handler)
	return "http://" + listener.Addr().String(), nil
}

// Client returns the controller's client.
func (w *World) Client() *http.Client { return &http.Client{Transport: w} }

// RoundTrip adds the controller's credential to a request for the world.
func (w *World) RoundTrip(r *http.Request) (*http.Response, error) {
	if home, err := url.Parse(w.URL); err == nil && home.Host == r.URL.Host {
		r = r.Clone(r.Context())
		for name, values := range w.Header {
			if r.Header.Get(name) == "" {
				r.Header[name] = values
			}
		}
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Status is a ResponseWriter that remembers its status code.
type Status struct {
	http.ResponseWriter
	Code int
}

// WriteHeader notes the code and sends it.
func (s *Status) WriteHeader(code int) {
	s.Code = code
	s.ResponseWriter.WriteHeader(code)
}

// Unwrap gives http.ResponseController the writer inside.
func (s *Status) Unwrap() http.ResponseWriter { return s.ResponseWriter }
