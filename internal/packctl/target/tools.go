package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/tail"
)

// stderrKept is how much of the end of a server's standard error is kept, to say why it did not start.
const stderrKept = 200

// JSON-RPC leaves the error codes in this range to implementations.
// The MCP library uses them itself, for a connection that broke.
const (
	lowestLibraryCode  = -32099
	highestLibraryCode = -32000
)

// tools is the transport that calls the platform's MCP server.
type tools struct {
	*Client

	lock    sync.Mutex         // held while a session is opened or dropped
	session *mcp.ClientSession // nil until the first call, and after a failure
	schemas map[string]*schema // by the tools' names
}

// connection returns the way to the server. One that we start writes its complaints to stderr.
func (t *tools) connection(stderr io.Writer, token string) mcp.Transport {
	server := t.Target.MCP
	if server.Command == "" {
		return &mcp.StreamableClientTransport{
			Endpoint:             cmp.Or(server.URL, t.Target.URL+t.Platform.MCP.Path),
			HTTPClient:           t.newHTTP(),
			DisableStandaloneSSE: true,
			MaxRetries:           -1, // none
		}
	}

	return mcpclient.Command(func() *exec.Cmd {
		cmd := exec.Command(server.Command, server.Args...)
		cmd.Stderr = stderr
		cmd.Env = os.Environ()
		for name, text := range server.Env {
			cmd.Env = append(cmd.Env, name+"="+strings.ReplaceAll(text, tokenPlaceholder, token))
		}
		return cmd
	})
}

// exchange runs an exchange with the server, and returns its failure or nil.
func (t *tools) exchange(ctx context.Context, run func(context.Context) error) *Failure {
	httpFailures := make(chan *Failure, 1)
	err := run(context.WithValue(ctx, failureKey{}, httpFailures))
	if err == nil {
		return nil
	}

	if len(httpFailures) > 0 {
		f := <-httpFailures
		f.Message = t.quote(f.Message)
		return f
	}
	rpc, ok := errors.AsType[*jsonrpc.Error](err)
	if ok && (rpc.Code < lowestLibraryCode || rpc.Code > highestLibraryCode) {
		return &Failure{Outcome: Refused, Message: t.quote(rpc.Message)}
	}
	return t.connectionFailure(err)
}

// open returns the session, and first opens one if there is none.
func (t *tools) open(ctx context.Context) (*mcp.ClientSession, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.session != nil {
		return t.session, nil
	}

	token, err := t.Token(ctx, "")
	if err != nil {
		return nil, t.connectionFailure(err)
	}

	stderr := tail.New(stderrKept)
	var opened *mcpclient.Session
	f := t.exchange(ctx, func(ctx context.Context) (err error) {
		opened, err = mcpclient.Open(ctx, t.connection(stderr, token))
		return err
	})
	if f != nil {
		if t.Target.MCP.Command != "" { // a command that did not start will not start next time either
			f.Outcome = Refused
		}
		said := f.Message + " " + t.quote(stderr.String())
		f.Message = strings.TrimSpace("the MCP server cannot be used; is it switched on? " + said)
		return nil, f
	}

	t.session = opened.ClientSession
	t.schemas = map[string]*schema{}
	for _, tool := range opened.Listed {
		t.schemas[tool.Name] = newSchema(tool)
	}
	return t.session, nil
}

func (t *tools) close() { t.drop(t.session) }

// drop closes a session, unless another call has done so already.
func (t *tools) drop(session *mcp.ClientSession) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if session != nil && session == t.session {
		t.session = nil
		session.Close()
	}
}

func (t *tools) send(ctx context.Context, call Call, fill platform.Fill) (reply, error) {
	session, err := t.open(ctx)
	if err != nil {
		return reply{}, err
	}

	r := call.Request
	params := &mcp.CallToolParams{Name: r.Tool, Arguments: json.RawMessage(value.Encode(r.Arguments(fill)))}
	var result *mcp.CallToolResult
	f := t.exchange(ctx, func(ctx context.Context) (err error) {
		result, err = session.CallTool(ctx, params)
		return err
	})
	if f != nil {
		t.drop(session)
		return reply{}, f
	}
	body, err := t.body(result)
	return reply{body: body}, err
}

// body returns a tool's result as JSON, or as plain text if it is not JSON.
func (t *tools) body(result *mcp.CallToolResult) (any, error) {
	var text strings.Builder
	for _, block := range result.Content {
		if block, ok := block.(*mcp.TextContent); ok {
			text.WriteString(block.Text)
		}
	}
	if result.IsError {
		return nil, &Failure{Outcome: Refused, Message: t.quote(cmp.Or(text.String(), "the tool reported an error"))}
	}

	if parsed, err := value.Parse([]byte(text.String())); err == nil {
		return parsed, nil
	}
	if result.StructuredContent != nil || text.Len() == 0 {
		return value.Parse(value.Encode(result.StructuredContent))
	}
	return text.String(), nil
}
