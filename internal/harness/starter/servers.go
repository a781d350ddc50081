package starter

import (
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"toolfit/internal/harness/mcpcli"
	"toolfit/internal/inspect"
	"toolfit/internal/model/offer"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/yamlfile"
)

// This file derives four arms from the user's servers.

// A server is one of the user's, as the experiment has it.
type server struct {
	*inspect.Surveyed
	name    string // in the experiment, and its entry's anchor there
	command string // its name on the arm cli
}

func (d *draft) addServers(found []*inspect.Surveyed) {
	var servers []server
	var names, commands, skills []string
	entries := "mcp:\n"
	for _, surveyed := range found {
		s := server{Surveyed: surveyed, name: unusedName(offer.ServerName(surveyed.Name), names)}
		s.command = d.commandFor(s.name)
		servers = append(servers, s)
		names = append(names, s.name)
		commands = append(commands, s.command)
		skills = append(skills, path.Join("skills", s.command))

		entries += d.anchoredEntry(s)
		d.files[path.Join("skills", s.command, skillfile.Name)] = mcpcli.Skill(s.command, s.Instructions, s.tools())
	}

	shared := d.sharedSettings()
	d.addArm("mcp", "The server as it is. The other arms share this entry.", entries+shared)

	shared += "solution: mcp\n"
	d.addArm("mcp-search", "The same, with each tool's schema loaded only when the model asks for it.",
		references(servers, func(server) string { return "" })+"tool_search: true\n"+shared)
	d.addArm("mcp-relay", "The same behind toolfit relay, which keeps bulk data on disk.",
		references(servers, func(server) string { return "relay: true" })+shared)
	d.addArm("cli", "The same as a shell command, through mcp2cli, with a skill that you may edit.",
		references(servers, func(s server) string { return "cli: " + yamlfile.Flow(s.command) })+
			"skill: "+yamlfile.Flow(skills)+"\nshell: {allow: "+yamlfile.Flow(commands)+"}\n"+shared+d.optionalWithoutUV())

	d.subjects = append(d.subjects, phrase.Series(names)+" as MCP tools, loaded on demand, behind the relay, and as a command")
	d.addServerExamples(servers)
	if len(servers) > 1 {
		d.note("Each arm has all %d servers. To measure one alone, run init again with --server NAME.", len(servers))
	}
}

// anchoredEntry returns a server's lines under the first arm's key mcp, which the other arms refer to.
func (d *draft) anchoredEntry(s server) string {
	return fmt.Sprintf("  %s: &%s\n%s", yamlfile.Flow(s.name), s.name, yamlfile.Block("    ", d.entryOf(s)))
}

// sharedSettings returns the lines that every arm with a server has.
func (d *draft) sharedSettings() string {
	if d.Inspect.Start.InstallScripts {
		return "install_scripts: true\n"
	}
	return ""
}

func (s server) tools() (tools []transcript.Tool) {
	for _, tool := range s.Tools {
		tools = append(tools, tool.Tool)
	}
	return tools
}

// references returns an arm's key mcp, in which each server's entry is the first arm's, with some more.
func references(servers []server, more func(server) string) string {
	text := "mcp:\n"
	for _, s := range servers {
		entry := "*" + s.name
		if more(s) != "" {
			entry = "{<<: " + entry + ", " + more(s) + "}"
		}
		text += "  " + yamlfile.Flow(s.name) + ": " + entry + "\n"
	}
	return text
}

// unusedName also makes a name start as that of a command and of a skill must.
func unusedName(wanted string, taken []string) string {
	wanted = strings.Trim(wanted, "_-")
	if wanted == "" {
		wanted = "server"
	}

	name := wanted
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprint(wanted, n)
	}
	return name
}

// commandFor avoids the names that a shell or a model would take for something else, such as time or git.
func (d *draft) commandFor(server string) string {
	_, err := exec.LookPath(server)
	if err == nil || interp.IsBuiltin(server) || syntax.IsKeyword(server) || server == path.Base(d.CLI) {
		return server + "-cli"
	}
	return server
}

func (d *draft) optionalWithoutUV() string {
	if _, err := exec.LookPath("uv"); err == nil {
		return ""
	}
	d.note("The arm cli is skipped until you install uv (https://docs.astral.sh/uv/), which installs mcp2cli.")
	return "optional: true\n"
}
