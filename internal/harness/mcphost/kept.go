package mcphost

import (
	"context"
	"fmt"
	"io"
	"sync"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/support/mcpclient"
)

// Kept is a trial's servers where each must run only once, so that its state lasts
// from the task's setup, through all of the agent's connections, to the check.
//
//	controller ---------------------------+
//	agent, or its command --> [front] --> hub --> server
//
// A front is the relay, a filter of tools or a "via" program. The controller sees the server without it.
type Kept struct {
	// inner starts the servers themselves. One with a URL is reached through a relay that changes nothing.
	inner   *Host
	servers map[string]*experiment.Server

	// failed ends, with the cause, once a server has not come up or cannot be reached.
	failed context.Context

	mu   sync.Mutex
	hubs map[string]*hub

	opening  sync.Mutex
	sessions map[string]*mcpclient.Session // the controller's
}

// Keep makes the servers ready. Each starts when it is first needed, and runs until Close.
func Keep(config Config) (*Kept, error) {
	failed, fail := context.WithCancelCause(context.Background())
	k := &Kept{
		inner:    newHost(context.Background(), config, fail),
		servers:  map[string]*experiment.Server{},
		failed:   failed,
		hubs:     map[string]*hub{},
		sessions: map[string]*mcpclient.Session{},
	}

	for name, server := range config.Settings.MCP {
		bare := server.Bare()
		if bare.URL != "" {
			var err error
			if bare, err = k.inner.behindProxy(name, bare); err != nil {
				k.Close()
				return nil, fmt.Errorf("the MCP server %s: %w", name, err)
			}
		}
		k.servers[name] = bare
	}
	return k, nil
}

// attach joins a connection to a server until one of the two ends.
func (k *Kept) attach(name string, conn io.ReadWriteCloser, isAgent bool) {
	k.hub(name).serve(conn, isAgent)
}

// hub starts the server unless it has been started.
func (k *Kept) hub(name string) *hub {
	k.mu.Lock()
	defer k.mu.Unlock()
	if h := k.hubs[name]; h != nil && !h.mayRestart() {
		return h
	}

	stdin, feed := io.Pipe()
	messages, stdout := io.Pipe()
	h := newHub(feed)
	k.hubs[name] = h

	k.inner.running.Go(func() { h.listen(messages) })
	k.inner.running.Go(func() {
		defer stdin.Close()
		defer stdout.Close()
		k.inner.reportFailure(name, k.inner.serve(name, k.servers[name], stdin, stdout))
	})
	return h
}

// Err returns why a server has not come up or cannot be reached, or nil.
func (k *Kept) Err() error { return context.Cause(k.failed) }

// ToolsUsed returns the names of those that the agent has called, directly or through a front or a command.
func (k *Kept) ToolsUsed() (tools []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, h := range k.hubs {
		tools = append(tools, h.toolsUsed()...)
	}
	return tools
}

// Close returns once every server's processes are gone. It may be called again.
func (k *Kept) Close() {
	k.inner.Close()

	k.opening.Lock()
	defer k.opening.Unlock()
	for _, session := range k.sessions {
		session.Close()
	}
}
