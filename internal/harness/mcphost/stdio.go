package mcphost

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/process"
	"toolfit/internal/support/tail"
)

// ConnectCommand is the first argument with which this executable must call Connect.
const ConnectCommand = "__connect"

// Connect is what an agent runs as a stdio server: it joins its own input and
// output to the socket where the real one is.
func Connect(socket string, stdin io.Reader, stdout io.Writer) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	defer conn.Close()

	go func() {
		_, _ = io.Copy(conn, stdin)
		_ = conn.CloseWrite()
	}()
	_, err = io.Copy(stdout, conn)
	return err
}

// socketPath lies in the agent's bin folder, which the agent cannot change.
func socketPath(agent sandbox.Paths, server string) string {
	return filepath.Join(agent.Bin, ".mcp-"+server)
}

// openStdio runs the server anew for each connection.
func (h *Host) openStdio(name string, server *experiment.Server) error {
	return h.openSocket(name, func(conn net.Conn) error { return h.serve(name, server, conn, conn) })
}

// openSocket gives the agent an entry whose connections go to serve.
func (h *Host) openSocket(name string, serve func(net.Conn) error) (err error) {
	h.Entries[name], err = h.listenIn(h.config.Agent, name, serve)
	return err
}

// listenIn puts a socket into a workspace until the host closes. It returns the entry that leads a program there.
func (h *Host) listenIn(workspace *sandbox.Workspace, name string, serve func(net.Conn) error) (mcpconfig.Entry, error) {
	listener, err := net.Listen("unix", socketPath(workspace.Outside, name))
	if err != nil {
		return mcpconfig.Entry{}, err
	}
	context.AfterFunc(h.ctx, func() { listener.Close() })

	h.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			h.running.Go(func() {
				defer conn.Close()
				stopWatching := context.AfterFunc(h.ctx, func() { conn.Close() })
				defer stopWatching()
				h.reportFailure(name, serve(conn))
			})
		}
	})
	return mcpconfig.Entry{Command: workspace.Inside.Self, Args: []string{ConnectCommand, socketPath(workspace.Inside, name)}}, nil
}

func (h *Host) reportFailure(name string, err error) {
	if err != nil && h.ctx.Err() == nil {
		h.fail(fmt.Errorf("the MCP server %s did not start: %w", name, err))
	}
}

// serve runs a server once.
func (h *Host) serve(name string, server *experiment.Server, input io.Reader, output io.Writer) error {
	workspace, command, err := h.config.Prepare(name, server)
	if err != nil {
		return err
	}
	return h.run(workspace, command, input, output)
}

// run runs a program that speaks MCP. It is an error if that ends before it has said anything.
func (h *Host) run(workspace *sandbox.Workspace, command sandbox.Command, input io.Reader, output io.Writer) error {
	// With a pipe of our own as its input, the server's end is noticed while the client is still connected.
	stdin, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	go func() {
		defer feed.Close()
		_, _ = io.Copy(feed, input)
	}()

	answers := &countingWriter{to: output}
	lastWords := tail.New(maxStderr)
	command.Stdin = stdin
	command.Stderr = io.MultiWriter(lastWords, h.Stderr)
	command.Stdout = &messagesOnly{messages: answers, log: command.Stderr}
	code, err := workspace.Run(h.ctx, command)
	if err != nil || answers.bytes > 0 {
		return err
	}

	clues := slices.Concat([]string{lastWords.String()}, command.Argv, process.Environ(command.Env))
	advice := workspace.Advise(strings.Join(clues, " "))
	if scripts := h.config.Arm.ScriptAdvice(lastWords.String()); scripts != "" {
		advice = "\n" + scripts
	}
	return fmt.Errorf("it ended with code %d: %s%s", code, cmp.Or(lastWords.String(), "(it printed nothing)"), advice)
}

type countingWriter struct {
	to    io.Writer
	bytes int
}

// Write never fails: an agent that has hung up is no fault of the server's.
func (c *countingWriter) Write(p []byte) (int, error) {
	c.bytes += len(p)
	_, _ = c.to.Write(p)
	return len(p), nil
}
