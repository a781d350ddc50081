package inspect

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"toolfit/internal/profile"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/packages"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/usererror"
)

// This file works out what each of the command's arguments is.

var configurationTypes = []string{".json", ".jsonc", ".json5", ".toml"}

func (in *inventory) addPath(path, here string, o Options) error {
	if lower := strings.ToLower(path); strings.HasPrefix(lower, "http://") || strings.HasPrefix(lower, "https://") {
		in.addURL(path, here, o)
		return nil
	}

	info, err := os.Stat(path)
	extension := strings.ToLower(filepath.Ext(path))
	switch {
	case err != nil:
		return in.addCommandLine(path, o.Env, here, err)
	case info.IsDir():
		return in.addFolder(path)
	case strings.EqualFold(filepath.Base(path), skillfile.Name):
		in.addSkills(filepath.Dir(path), "")
	case extension == ".jsonl" || extension == ".ndjson":
		in.logs = append(in.logs, path)
	case info.Mode()&0o111 != 0 && !slices.Contains(configurationTypes, extension):
		absolute, _ := filepath.Abs(path)
		in.addCommand([]string{absolute}, o.Env, here)
	default:
		return in.addFile(path, here)
	}
	return nil
}

func (in *inventory) addFile(path, here string) error {
	project := projectOf(path, here)
	file, err := mcpconfig.Read(path, project)
	if err != nil {
		return err
	}
	if !file.HasRoot && profile.HasLogs(path) {
		in.logs = append(in.logs, path)
		return nil
	}
	if !file.HasRoot {
		return usererror.At(path, 0, "there are no servers here; they stand under the key mcpServers, servers or mcp_servers")
	}

	in.noteFile(path)
	for _, s := range inForce([]*mcpconfig.File{file}) {
		in.addServer(&configured{Server: s, project: project, trusted: true}, "")
	}
	return nil
}

// projectOf returns the folder that a file's servers start in: the project that has it, or the current one for a user's own file.
func projectOf(file, here string) string {
	file, _ = filepath.Abs(file)
	dir := filepath.Dir(file)
	for _, client := range mcpconfig.Clients(filepath.Dir(dir)) {
		if slices.Contains(client.UserFiles, file) {
			return here
		}
		if slices.Contains(client.ProjectFiles, file) {
			return filepath.Dir(dir)
		}
	}

	if filepath.Base(file) == ".mcp.json" {
		return dir
	}
	return here
}

// addFolder takes a skill, a project, a folder of skills or one of logs.
func (in *inventory) addFolder(dir string) error {
	project, _ := filepath.Abs(dir)
	filesBefore := len(in.files)
	if !exists(filepath.Join(dir, skillfile.Name)) {
		in.addClients(project, false)
	}

	switch {
	case len(in.files) > filesBefore, in.addSkills(dir, ""):
	case profile.HasLogs(dir):
		in.logs = append(in.logs, dir)
	default:
		return usererror.At(dir, 0, "there is no client's configuration, no SKILL.md and no log in this folder")
	}
	return nil
}

// addCommandLine takes an argument that is no file, and may be a command in quotes.
func (in *inventory) addCommandLine(line string, env map[string]string, here string, notFound error) error {
	words, err := shell.Fields(line, nil)
	if err != nil || len(words) == 0 {
		return usererror.Unreadable(line, notFound)
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		return usererror.Unreadable(words[0], notFound) // the rest may hold a key
	}

	in.addCommand(words, env, here)
	return nil
}

func (in *inventory) addCommand(argv []string, env map[string]string, here string) {
	entry := mcpconfig.Entry{Command: argv[0], Args: argv[1:]}.Map(envvar.Quote) // the shell has filled in its own
	entry.Env = env
	server := &mcpconfig.Server{Name: commandName(argv), Entry: entry}
	in.addServer(&configured{Server: server, project: here, trusted: true}, "")
}

func (in *inventory) addURL(address, here string, o Options) {
	name := "server"
	if u, err := url.Parse(address); err == nil {
		labels := strings.Split(u.Hostname(), ".")
		if second := labels[max(0, len(labels)-2)]; strings.Trim(second, "0123456789:") != "" {
			name = second
		}
	}

	server := &mcpconfig.Server{Name: name, Entry: mcpconfig.Entry{URL: address, Headers: o.Headers}}
	in.addServer(&configured{Server: server, project: here, trusted: true, browses: true}, "")
}

var (
	interpreter = lazyregexp.New(`^(node|deno|bun|python[\d.]*|ruby|sh|bash|env)$`)
	// decoration is what a program's name has besides its subject.
	decoration = lazyregexp.New(`(\.[cm]?[jt]s|\.py|[@=].*)$|^((mcp|server)[-_]?)+|([-_]?(mcp|server))+$`)
)

// commandName gives a command the short name that a user would. The name counts, since it is part of each tool's.
func commandName(argv []string) string {
	word := argv[0]
	if launch, _ := packages.ParseLaunch(argv); launch != nil {
		word = argv[launch.Words-1]
	} else if i := slices.IndexFunc(argv[1:], isOperand); i >= 0 && interpreter.MatchString(filepath.Base(word)) {
		word = argv[1+i]
	}

	for _, step := range []string{filepath.Base(word), strings.TrimPrefix(filepath.Base(filepath.Dir(word)), "@")} {
		name := decoration.ReplaceAllString(decoration.ReplaceAllString(step, ""), "")
		if name != "" && name != "." && name != "index" && name != "main" {
			return name
		}
	}
	return "server"
}

func isOperand(word string) bool {
	return !strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
}
