package mcphost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/phrase"
)

// This file is the controller's own use of kept servers.

// Catalog returns each server's tools, with the schema of their arguments.
func (k *Kept) Catalog(ctx context.Context) (map[string]map[string]json.RawMessage, error) {
	catalog := map[string]map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(k.servers)) {
		session, err := k.session(ctx, name)
		if err != nil {
			return nil, err
		}

		catalog[name] = map[string]json.RawMessage{}
		for _, tool := range session.Listed {
			catalog[name][tool.Name] = session.InputSchema(tool)
		}
	}
	return catalog, nil
}

// Call calls a tool. A refusal by the server comes back as a result that has failed, and an error means that there is no outcome.
func (k *Kept) Call(ctx context.Context, server, tool string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	session, err := k.session(ctx, server)
	if err != nil {
		return nil, err
	}

	result, err := session.Call(ctx, tool, arguments)
	_, fellShort := errors.AsType[mcpclient.Shortfall](err)
	switch {
	case err == nil:
		return result, nil
	case fellShort || k.Err() != nil || k.hasEnded(server):
		return nil, k.explain(server, err)
	}
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: err.Error()}}}, nil
}

func (k *Kept) session(ctx context.Context, name string) (*mcpclient.Session, error) {
	k.opening.Lock()
	defer k.opening.Unlock()
	if k.servers[name] == nil {
		return nil, fmt.Errorf("there is no MCP server %s; the arm has %s", name, phrase.Series(slices.Sorted(maps.Keys(k.servers))))
	}
	if session := k.sessions[name]; session != nil {
		return session, nil
	}

	session, err := mcpclient.Open(ctx, mcpclient.Stdio{Start: func(context.Context) (io.Reader, io.WriteCloser, error) {
		ours, theirs := net.Pipe()
		k.inner.running.Go(func() { k.attach(name, theirs, false) })
		return ours, ours, nil
	}})
	if err != nil {
		return nil, k.explain(name, err)
	}
	k.sessions[name] = session
	return session, nil
}

func (k *Kept) hasEnded(name string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.hubs[name] != nil && k.hubs[name].hasEnded()
}

// explain prefers what the host knows to what the client saw.
func (k *Kept) explain(name string, err error) error {
	if k.hasEnded(name) {
		err = errors.New("it has ended, and its state is lost")
	}
	lastWords := strings.TrimSpace(k.inner.Stderr.String())
	return cmp.Or(k.Err(), fmt.Errorf("the MCP server %s did not answer the controller: %w\n%s", name, err, lastWords))
}
