// Package mcpclient opens MCP sessions the way that agents do, in any revision of the protocol.
package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/support/plainjson"
)

// The revisions that a session may ask for. The server can then choose an earlier one.
const (
	lastWithInitialize = "2025-11-25"
	current            = "" // the SDK's newest, which starts with "server/discover"
)

// A Session is an open connection, and the tools that the server last listed on it.
type Session struct {
	*mcp.ClientSession
	Listed []*mcp.Tool

	exactSchemas map[string]string
	stale        atomic.Bool // the list may have changed
}

// Open connects to a server and lists its tools. It may connect by the transport a second time.
func Open(ctx context.Context, transport mcp.Transport) (*Session, error) {
	s := new(Session)
	client := mcp.NewClient(&mcp.Implementation{Name: "toolfit", Version: "1"}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { s.stale.Store(true) },
	})
	client.AddReceivingMiddleware(answerForms)

	// Servers that know only "initialize" are still the most common. On stdio some stall or crash on any other opening.
	// Over HTTP they refuse it, and the SDK then goes on with "initialize" if the connection has survived.
	first := lastWithInitialize
	second := current
	_, isStreamable := transport.(streamable)
	if isStreamable {
		first = current
		second = lastWithInitialize
	}

	var err error
	s.ClientSession, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: first})
	if isRefusal(err) || isStreamable && errors.Is(err, mcp.ErrConnectionClosed) {
		s.ClientSession, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: second})
	}
	if err != nil {
		return nil, err
	}

	if err := s.list(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Refresh lists the tools again if they may have changed, and reports whether it has.
func (s *Session) Refresh(ctx context.Context) (bool, error) {
	if !s.stale.Swap(false) {
		return false, nil
	}
	return true, s.list(ctx)
}

func (s *Session) capabilities() *mcp.ServerCapabilities {
	return cmp.Or(s.InitializeResult().Capabilities, new(mcp.ServerCapabilities))
}

func (s *Session) list(ctx context.Context) error {
	var tools []*mcp.Tool
	exact := map[string]string{}
	seenCursors := map[string]bool{}
	for cursor := ""; !seenCursors[cursor]; {
		seenCursors[cursor] = true

		listening, heard := withEcho(ctx)
		page, err := s.ListTools(listening, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil && s.capabilities().Tools == nil && isRefusal(err) { // it has only prompts or resources
			break
		}
		if err != nil {
			return fmt.Errorf("listing its tools: %w", err)
		}

		tools = append(tools, page.Tools...)
		noteSchemas(exact, heard.String())
		cursor = page.NextCursor
	}

	s.Listed = tools
	s.exactSchemas = exact
	return nil
}

// A Shortfall is a call that has no outcome, since this client could not carry it or read the reply.
type Shortfall struct{ Err error }

func (s Shortfall) Error() string { return s.Err.Error() }

// Call calls a tool. An error is the server's doing unless it is a Shortfall.
func (s *Session) Call(ctx context.Context, tool string, arguments any) (*mcp.CallToolResult, error) {
	result, err := s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})

	// Word of a change that this call has made may come after its result.
	if offered := s.capabilities().Tools; offered != nil && offered.ListChanged {
		s.stale.Store(true)
	}
	if err != nil && !isAnswer(err) && !isServerGone(err) {
		return nil, Shortfall{err}
	}
	return result, err
}

// isAnswer reports whether an error is the server's reply, in JSON-RPC or as a status of HTTP.
func isAnswer(err error) bool {
	_, isRPC := errors.AsType[*jsonrpc.Error](err)
	_, isTransports := errors.AsType[*url.Error](err)
	return isRPC && !isTransports && !errors.Is(err, mcp.ErrConnectionClosed)
}

// isRefusal is isAnswer without the statuses that only say that the server is in trouble.
func isRefusal(err error) bool {
	const rejectedByTransport = -32005 // the SDK's own code
	rpc, _ := errors.AsType[*jsonrpc.Error](err)
	return isAnswer(err) && rpc.Code != rejectedByTransport
}

func isServerGone(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed)
}

// Text returns a result's words, as an agent shows them to its model.
func Text(result *mcp.CallToolResult) string {
	var texts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				texts = append(texts, c.Resource.URI+"\n"+c.Resource.Text)
			}
		case *mcp.ResourceLink:
			texts = append(texts, c.Name+": "+c.URI)
		}
	}

	if len(texts) == 0 && result.StructuredContent != nil {
		return string(plainjson.Compact(result.StructuredContent))
	}
	return strings.Join(texts, "\n")
}
