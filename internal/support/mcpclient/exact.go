package mcpclient

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"toolfit/internal/support/sse"
	"toolfit/internal/support/tail"
)

// The SDK rounds the numbers of a schema, so that a model would be shown another id than the one that an enum
// holds. The transports therefore echo the bytes of a list's reply, and this file takes the schemas from those.

type echoKey struct{}

// withEcho returns a context whose request has its reply copied into the buffer.
func withEcho(ctx context.Context) (context.Context, *tail.Buffer) {
	const maxPage = 64 << 20
	heard := tail.New(maxPage)
	return context.WithValue(ctx, echoKey{}, heard), heard
}

func echoOf(ctx context.Context) *tail.Buffer {
	heard, _ := ctx.Value(echoKey{}).(*tail.Buffer)
	return heard
}

// noteSchemas takes a reply that is one message, or a stream of events.
func noteSchemas(schemas map[string]string, reply string) {
	messages := []string{reply}
	if !strings.HasPrefix(reply, "{") {
		messages = nil
		for event := range sse.Read(strings.NewReader(reply)) {
			messages = append(messages, event.Data)
		}
	}

	for _, message := range messages {
		for _, tool := range gjson.Get(message, "result.tools").ForEach {
			schemas[tool.Get("name").Str] = tool.Get("inputSchema").Raw
		}
	}
}

// InputSchema returns a listed tool's as JSON, with its numbers as the server wrote them.
func (s *Session) InputSchema(tool *mcp.Tool) json.RawMessage {
	if exact := json.RawMessage(s.exactSchemas[tool.Name]); json.Valid(exact) {
		return exact
	}
	rounded, _ := json.Marshal(tool.InputSchema) // it has just been decoded
	return rounded
}

// echoing is the RoundTripper that echoes.
type echoing struct{ next http.RoundTripper }

func (e echoing) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := e.next.RoundTrip(request)
	if heard := echoOf(request.Context()); heard != nil && err == nil {
		reply.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(reply.Body, heard), reply.Body}
	}
	return reply, err
}
