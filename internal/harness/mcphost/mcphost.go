// Package mcphost serves an arm's MCP servers to one trial's agent. The agent
// never starts a server itself: each runs in a workspace of its own or behind a
// proxy, so that its credentials are out of the agent's reach.
package mcphost

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/harness/arm"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/mcphttp"
	"toolfit/internal/support/tail"
)

// maxStderr is how much of what the servers print is kept.
const maxStderr = 1 << 20

// Config says which servers a trial has.
type Config struct {
	Arm *arm.Arm
	// Settings are the arm's, with the trial's variables filled in.
	Settings *experiment.Arm
	// Agent is the agent's workspace. A server's shares its work folder.
	Agent *sandbox.Workspace
	// Access is what every program of the trial may reach.
	Access sandbox.Access
	// Kept, if set, has the servers. Without it, each runs anew for every connection.
	Kept *Kept
}

// A Host is the servers of one trial.
type Host struct {
	// Entries are what the agent's configuration lists in the servers' place.
	Entries map[string]mcpconfig.Entry
	// Ports are those that the agent needs in order to reach them.
	Ports []int
	// Stderr holds what the servers have printed there.
	Stderr *tail.Buffer

	config  Config
	ctx     context.Context
	cancel  context.CancelFunc
	fail    func(error)
	running sync.WaitGroup
}

// Start makes the servers reachable. A stdio server's program starts only when
// a client connects. Start calls fail if a server then does not come up.
func Start(ctx context.Context, config Config, fail func(error)) (*Host, error) {
	h := newHost(ctx, config, fail)
	if kept := config.Kept; kept != nil {
		h.Stderr = kept.inner.Stderr
		stopWatching := context.AfterFunc(kept.failed, func() { fail(kept.Err()) })
		context.AfterFunc(h.ctx, func() { stopWatching() })
	}

	for name, server := range config.Settings.MCP {
		if err := h.open(name, server); err != nil {
			h.Close()
			return nil, fmt.Errorf("the MCP server %s: %w", name, err)
		}
	}
	return h, nil
}

func newHost(ctx context.Context, config Config, fail func(error)) *Host {
	h := &Host{Entries: map[string]mcpconfig.Entry{}, Stderr: tail.New(maxStderr), config: config, fail: fail}
	h.ctx, h.cancel = context.WithCancel(ctx)
	return h
}

func (h *Host) open(name string, server *experiment.Server) error {
	if h.config.Kept != nil {
		return h.openKept(name, server)
	}
	if server.URL == "" {
		return h.openStdio(name, server)
	}

	if !server.HasFront() {
		return h.openHTTP(name, server)
	}

	proxied, err := h.behindProxy(name, server)
	if err != nil {
		return err
	}
	return h.openStdio(name, proxied)
}

// behindProxy returns a remote server as the relay must reach it. The relay is then a stdio server in its place.
func (h *Host) behindProxy(name string, server *experiment.Server) (*experiment.Server, error) {
	if err := h.openHTTP(name, server); err != nil {
		return nil, err
	}

	proxied := *server
	proxied.Type = h.Entries[name].Type
	proxied.URL = h.Entries[name].URL
	return &proxied, nil
}

// Close returns once every server's processes are gone. It may be called again.
func (h *Host) Close() {
	h.cancel()
	h.running.Wait()
}

// Transport connects the controller to a server, by the way that the agent takes.
func (h *Host) Transport(name string) mcp.Transport {
	if entry := h.Entries[name]; entry.URL != "" {
		return mcpclient.HTTP(mcphttp.Plain(), entry.URL, entry.IsSSE())
	}

	return mcpclient.Stdio{Start: func(context.Context) (io.Reader, io.WriteCloser, error) {
		conn, err := net.Dial("unix", socketPath(h.config.Agent.Outside, name))
		if err != nil {
			return nil, nil, err
		}
		context.AfterFunc(h.ctx, func() { conn.Close() })
		return conn, conn, nil
	}}
}
