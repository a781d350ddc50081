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

func (h *Host) openStdio(name string, server *experiment.Server) error {
	agent := h.config.Agent
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socketPath(agent.Outside, name)})
	if err != nil {
		return err
	}
	context.AfterFunc(h.ctx, func() { listener.Close() })
	h.Entries[name] = mcpconfig.Entry{Command: agent.Inside.Self, Args: []string{ConnectCommand, socketPath(agent.Inside, name)}}

	h.running.Go(func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}

			h.running.Go(func() {
				defer conn.Close()
				if err := h.serve(name, server, conn); err != nil && h.ctx.Err() == nil {
					h.fail(fmt.Errorf("the MCP server %s did not start: %w", name, err))
				}
			})
		}
	})
	return nil
}

// serve runs a server for one connection. It is an error if the server ends before it has said anything.
func (h *Host) serve(name string, server *experiment.Server, conn *net.UnixConn) error {
	workspace, command, err := h.config.Prepare(name, server)
	if err != nil {
		return err
	}

	// With a pipe of our own as its input, the server's end is noticed while the client is still connected.
	stdin, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	go func() {
		defer feed.Close()
		_, _ = io.Copy(feed, conn)
	}()

	answers := &countingWriter{to: conn}
	lastWords := tail.New(maxStderr)
	command.Stdin = stdin
	command.Stderr = io.MultiWriter(lastWords, h.Stderr)
	command.Stdout = &messagesOnly{messages: answers, log: command.Stderr}
	code, err := workspace.Run(h.ctx, command)
	if err != nil || answers.bytes > 0 {
		return err
	}

	clues := slices.Concat([]string{lastWords.String()}, command.Argv, process.Environ(server.Env))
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
