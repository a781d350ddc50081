package mcphost

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"slices"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/mcpcli"
	"toolfit/internal/harness/sandbox"
)

// This file leads the agent to a kept server.

func (h *Host) openKept(name string, server *experiment.Server) error {
	err := h.openSocket(name, func(conn net.Conn) error {
		if server.HasFront() {
			return h.serveFront(name, server, conn)
		}
		h.config.Kept.attach(name, conn, true)
		return nil
	})
	if err != nil || server.CLI == "" {
		return err
	}

	// The agent is told of no server. Its command connects in its place.
	entry := h.Entries[name]
	delete(h.Entries, name)
	agent := h.config.Agent
	return mcpcli.Install(mcpcli.Installation{
		Name:       server.CLI,
		Bin:        agent.Outside.Bin,
		BinInside:  agent.Inside.Bin,
		Self:       agent.Inside.Self,
		Program:    h.config.Arm.Programs[mcpcli.Program],
		ServerArgv: entry.Argv(),
	})
}

// serveFront runs what stands between the agent and the server, for one connection, in a workspace of its own.
func (h *Host) serveFront(name string, server *experiment.Server, conn io.ReadWriter) error {
	mounts := h.config.Arm.ToolMounts.Clone()
	via := slices.Clone(server.Via)
	if len(via) > 0 {
		via[0] = cmp.Or(h.config.Arm.Programs[via[0]], via[0])
		mounts.AddProgram(via[0])
	}
	workspace, err := h.config.Agent.Sibling(mounts)
	if err != nil {
		return err
	}

	entry, err := h.listenIn(workspace, name, func(conn net.Conn) error {
		h.config.Kept.attach(name, conn, true)
		return nil
	})
	if err != nil {
		return fmt.Errorf("the program in front of it cannot be connected to it: %w", err)
	}

	// The relay is nearest to the server, so that a filter sees the tools' own names.
	stdio := *server
	stdio.Type = ""
	stdio.URL = ""
	argv := append(via, withRelay(&stdio, workspace, entry.Argv())...)
	return h.run(workspace, sandbox.Command{Argv: argv, Access: h.config.Access}, conn, conn)
}
