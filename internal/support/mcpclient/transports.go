package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"os/exec"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/support/tail"
)

// unlimited lifts the SDK's limit on a message's size.
const unlimited = -1

// HTTP returns the transport for a server at a URL. isSSE chooses the older of the two.
func HTTP(client *http.Client, url string, isSSE bool) mcp.Transport {
	own := *client
	own.Transport = echoing{next: client.Transport}
	if isSSE {
		return &mcp.SSEClientTransport{Endpoint: url, HTTPClient: &own, MaxEventSize: unlimited}
	}
	return streamable{&mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &own, MaxEventSize: unlimited}}
}

type streamable struct{ mcp.Transport }

// Stdio is the transport for a server that has a message on each line. Unlike the
// SDK's, it passes over other lines, as agents do, and has no limit on a line's length.
type Stdio struct {
	// Start returns the server's output and its input. Closing the input must lead to the output's end.
	Start func(context.Context) (output io.Reader, input io.WriteCloser, err error)
	// Noise, if set, gets the lines that are no messages.
	Noise io.Writer
}

// Command returns the transport that starts a server as a child process. Its noise goes to the command's Stderr.
func Command(command func() *exec.Cmd) mcp.Transport {
	return Stdio{Noise: command().Stderr, Start: func(context.Context) (io.Reader, io.WriteCloser, error) {
		cmd := command()
		output, stdout := io.Pipe()
		cmd.Stdout = stdout
		cmd.WaitDelay = time.Second // a child of its own may keep the pipes open
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return nil, nil, err
		}
		if err := cmd.Start(); err != nil {
			return nil, nil, err
		}

		input := &childInput{WriteCloser: stdin, cmd: cmd, ended: make(chan struct{})}
		go func() {
			_ = cmd.Wait()
			stdout.Close()
			close(input.ended)
		}()
		return output, input, nil
	}}
}

// childInput ends the child when it is closed.
type childInput struct {
	io.WriteCloser
	cmd   *exec.Cmd
	ended chan struct{}
}

func (c *childInput) Close() error {
	const grace = 5 * time.Second

	c.WriteCloser.Close()
	kill := time.AfterFunc(grace, func() { _ = c.cmd.Process.Kill() })
	defer kill.Stop()
	<-c.ended
	return nil
}

// Connect implements mcp.Transport.
func (s Stdio) Connect(ctx context.Context) (mcp.Connection, error) {
	output, input, err := s.Start(ctx)
	if err != nil {
		return nil, err
	}

	c := &lineConnection{input: input, messages: make(chan jsonrpc.Message), closed: make(chan struct{})}
	go c.readAll(output, s.Noise)
	return c, nil
}

type lineConnection struct {
	input   io.WriteCloser
	writing sync.Mutex
	echoes  sync.Map // the *tail.Buffer for a reply, by the request's id

	messages  chan jsonrpc.Message // closed at the end of the output
	closed    chan struct{}
	closeOnce sync.Once
}

// readAll goes on after Close, so that a server is never stuck in writing.
func (c *lineConnection) readAll(output io.Reader, noise io.Writer) {
	defer close(c.messages)
	lines := bufio.NewReader(output)
	for more := true; more; {
		line, err := lines.ReadBytes('\n')
		more = err == nil

		message, err := jsonrpc.DecodeMessage(bytes.TrimSpace(line))
		if err != nil {
			if noise != nil {
				_, _ = noise.Write(line)
			}
			continue
		}

		c.echo(message, line)
		select {
		case c.messages <- message:
		case <-c.closed:
		}
	}
}

func (c *lineConnection) echo(message jsonrpc.Message, line []byte) {
	reply, isReply := message.(*jsonrpc.Response)
	if !isReply {
		return
	}
	if heard, wanted := c.echoes.LoadAndDelete(reply.ID); wanted {
		_, _ = heard.(*tail.Buffer).Write(line)
	}
}

func (c *lineConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-c.messages:
		if ok {
			return message, nil
		}
	case <-c.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return nil, io.EOF
}

func (c *lineConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if request, ok := message.(*jsonrpc.Request); ok && echoOf(ctx) != nil {
		c.echoes.Store(request.ID, echoOf(ctx))
	}

	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.input.Write(append(data, '\n')); err != nil {
		return io.EOF // the server has gone
	}
	return nil
}

func (c *lineConnection) Close() error {
	c.closeOnce.Do(func() {
		close(c.closed)
		c.input.Close()
	})
	return nil
}

func (c *lineConnection) SessionID() string { return "" }
