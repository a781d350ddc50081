// Package mcpcli turns an MCP server into a command, by way of mcp2cli. It knows how that
// program names tools and arguments, so that it can write the command's skill and its calls.
package mcpcli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"toolfit/internal/support/cli"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/process"
	"toolfit/internal/support/shellword"
)

// Program is the package on PyPI, and its command. The rest of this package holds for this Version.
const (
	Program = "mcp2cli"
	Version = "3.8.0"
)

// Command is the first argument with which this executable must call Main.
const Command = "__cli"

// An Installation says where a server's command goes. Only Bin is a path as the controller sees it.
type Installation struct {
	Name           string
	Bin, BinInside string // a folder on the agent's PATH, which it cannot change
	Self           string // this executable
	Program        string
	ServerArgv     []string
}

// Install writes the command, and the settings that mcp2cli calls a baked tool.
func Install(in Installation) error {
	settingsDir := ".cli-" + in.Name
	baked := map[string]any{in.Name: map[string]any{
		"source_type": "mcp_stdio",
		"source":      shellword.Join(in.ServerArgv...),
		"description": "The tools of an MCP server, as commands.",
		"cache_ttl":   0, // a server's list of tools may change
	}}
	if err := os.MkdirAll(filepath.Join(in.Bin, settingsDir), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(in.Bin, settingsDir, "baked.json"), plainjson.Indented(baked), 0o600); err != nil {
		return err
	}

	start := shellword.Join(in.Self, Command, in.Program, filepath.Join(in.BinInside, settingsDir), in.Name)
	path := filepath.Join(in.Bin, in.Name)
	_ = os.Remove(path) // it may be a link to a program of the machine's
	return process.WriteScript(path, "#!/bin/sh\nexec "+start+` "$@"`+"\n")
}

// Main becomes mcp2cli for one server. It returns only if it cannot, with an exit code.
func Main(program, settingsDir, name string, args []string, stderr io.Writer) int {
	if option := refusedOption(args); option != "" {
		fmt.Fprintf(stderr, "%s: unknown option %s; a tool's own options go after its name\n", name, option)
		return cli.BadInput
	}

	argv := append([]string{program, "@" + name}, args...)
	env := append([]string{"MCP2CLI_CONFIG_DIR=" + settingsDir}, os.Environ()...)
	fmt.Fprintln(stderr, syscall.Exec(program, argv, env))
	return cli.Failed
}

// These are the options that may stand before a tool's name. Among the others, one runs
// any program and some reach any address, which would be a way round the arm's shell.
var (
	switches = strings.Fields("-h --help --version --list --verbose --compact --pretty --raw --json " +
		"--list-resources --list-resource-templates --list-prompts")
	valued = strings.Fields("--search --head --top --sort --read-resource --get-prompt --prompt-arg")
)

// refusedOption returns the first option before the tool's name that is not allowed there, or "".
func refusedOption(args []string) string {
	for i := 0; i < len(args) && strings.HasPrefix(args[i], "-"); i++ {
		option, _, hasValue := strings.Cut(args[i], "=")
		switch {
		case slices.Contains(switches, option):
		case !slices.Contains(valued, option):
			return option
		case !hasValue && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			i++
		}
	}
	return ""
}
