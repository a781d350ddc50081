package mcphost

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/sandbox"
)

// Prepare makes a workspace for a stdio server, and returns the command that starts it there.
// For a server with a URL, the command is the relay in front of it.
func (c Config) Prepare(name string, server *experiment.Server) (*sandbox.Workspace, sandbox.Command, error) {
	argv, mounts := c.commandLine(name, server)
	workspace, err := c.Agent.Sibling(mounts)
	if err != nil {
		return nil, sandbox.Command{}, err
	}
	if err := c.writeHomeFiles(workspace); err != nil {
		return nil, sandbox.Command{}, err
	}

	command := sandbox.Command{Argv: argv, Env: server.Env, Access: c.Access.WithPortsIn(argv, server.Env)}
	if command.Dir, err = c.startFolder(name, server, workspace); err != nil {
		return nil, sandbox.Command{}, err
	}

	command.Argv = withRelay(server, workspace, argv)
	return workspace, command, nil
}

// withRelay puts the relay before a command line if the entry asks for that, or if the command line is a URL.
func withRelay(server *experiment.Server, workspace *sandbox.Workspace, argv []string) []string {
	flags := server.RelayFlags(workspace.Inside.Work)
	if flags == nil && server.URL == "" {
		return argv
	}

	if flags == nil {
		flags = []string{"--filter-only"}
	}
	if server.Relay == nil {
		flags = append(flags, "--dir", workspace.Inside.Tmp)
	}
	if server.IsSSE() {
		flags = append(flags, "--sse")
	}
	return slices.Concat([]string{workspace.Inside.Self, "relay"}, flags, []string{"--"}, argv)
}

// commandLine also returns all that the command must see.
func (c Config) commandLine(name string, server *experiment.Server) ([]string, *sandbox.Mounts) {
	if server.URL != "" {
		return []string{server.URL}, c.Arm.ToolMounts
	}

	found := c.Arm.Servers[name]
	mounts := found.Mounts.Clone()
	argv := []string{found.Program}
	for _, argument := range server.Args[found.Skipped:] {
		if path := found.PathIn(argument); path != "" {
			argument = path
			mounts.AddProgram(path)
		}
		argv = append(argv, argument)
	}

	// A variable may name a file of settings or credentials, which only the server is to see.
	for _, value := range server.Env {
		if info, err := os.Stat(value); err == nil && filepath.IsAbs(value) && info.Mode().IsRegular() && !mounts.Reserved(value) {
			mounts.Mount(value)
		}
	}
	return argv, mounts
}

// startFolder returns a server's cwd as its workspace has it, or "" for the work folder.
func (c Config) startFolder(name string, server *experiment.Server, workspace *sandbox.Workspace) (string, error) {
	found := c.Arm.Servers[name]
	home, _ := os.UserHomeDir()
	switch {
	case server.URL == "" && found.Dir != "":
		return found.Dir, nil
	case server.URL != "" || server.Cwd == "":
		return "", nil
	case slices.Contains([]string{"~", home, workspace.Inside.Home, c.Agent.Inside.Home}, filepath.Clean(server.Cwd)):
		return workspace.Inside.Home, nil
	case slices.Contains([]string{"/", "/tmp"}, filepath.Clean(server.Cwd)):
		return server.Cwd, nil
	}

	inWork := filepath.Clean("./" + strings.TrimPrefix(server.Cwd, workspace.Inside.Work))
	if info, err := os.Stat(workspace.Locate(inWork)); err != nil || !info.IsDir() || !filepath.IsLocal(inWork) {
		return "", fmt.Errorf("its cwd %s is neither in the work folder nor a folder that a trial may see", server.Cwd)
	}
	return filepath.Join(workspace.Inside.Work, inWork), nil
}

// writeHomeFiles gives a server those of the arm's files that are not in the shared work folder.
func (c Config) writeHomeFiles(workspace *sandbox.Workspace) error {
	for name, content := range c.Settings.Files {
		if !strings.HasPrefix(name, "~/") {
			continue
		}
		if err := workspace.WriteFile(name, experiment.FileText(content)); err != nil {
			return err
		}
	}
	return nil
}
