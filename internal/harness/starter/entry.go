package starter

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/surface"
	"toolfit/internal/model/protocols"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/packages"
	"toolfit/internal/support/redact"
)

// This file turns a client's entry into one that works in a trial, holds no secret, and leaves the user's data alone.

func (d *draft) entryOf(s server) mcpconfig.Entry {
	e := s.ReplaceSecrets(func(secret mcpconfig.Secret) string { return d.variableFor(s.name, s.origin(secret), secret) })
	e = e.Map(placesOf(s.Project).Replace)
	if e.URL != "" {
		return e
	}

	if needsProject(e) {
		e.Cwd = cmp.Or(e.Cwd, ".")
	}
	base := locate(cmp.Or(e.Cwd, "."), s.Project)
	if e.Cwd != "" {
		e.Cwd = base
	}
	if e.EnvFile != "" {
		e.EnvFile = locate(e.EnvFile, s.Project)
	}
	if strings.Contains(e.Command, "/") {
		e.Command = locate(e.Command, base)
	}

	d.adaptArguments(s, &e, base)
	d.adaptVariables(s, &e, base)
	if usesVariables := envvar.Names(strings.Join(experiment.Texts(e), " ")); !d.Network && slices.ContainsFunc(usesVariables, isUsers) {
		d.note("%s is given a credential or a variable. If it calls a hosted service, run init again with --network.", s.name)
	}
	return e
}

func isUsers(variable string) bool { return envvar.InEnvironment(variable) != "" }

// placesOf fills in the variables by which clients name the project.
func placesOf(project string) *strings.Replacer {
	return strings.NewReplacer(
		"$${", "$${",
		"${workspaceFolder}", project,
		"${workspaceFolderBasename}", filepath.Base(project),
		"${CLAUDE_PROJECT_DIR}", project,
		"${CLAUDE_PLUGIN_ROOT}", cmp.Or(os.Getenv("CLAUDE_PLUGIN_ROOT"), project),
	)
}

// locate leaves a path alone that starts with a variable.
func locate(path, dir string) string {
	if strings.HasPrefix(path, "$") {
		return path
	}
	home, _ := os.UserHomeDir()
	return surface.Locate(path, dir, home)
}

// needsProject reports whether a command finds its code by the folder that it starts in.
func needsProject(e mcpconfig.Entry) bool {
	launch, err := packages.ParseLaunch(e.Argv())
	if project, isProject := errors.AsType[*packages.Project](err); isProject {
		return project.Dir == ""
	}
	runsTask := len(e.Args) > 0 && slices.Contains([]string{"run", "start", "-m"}, e.Args[0])
	return launch == nil && runsTask
}

// dataFile is the name of a file in which a server may keep its state.
var dataFile = lazyregexp.New(`(?i)\.(db|sqlite3?|duckdb|jsonl|ndjson)$`)

// stateSetting is the name of a flag or a variable that says where a server keeps it.
var stateSetting = lazyregexp.New(`(?i)(^|[_-])(memory|state|store|storage|data|database|db|cache|log)s?[_-]?(file|path|dir|folder|$)`)

// pathLike is a path, or the name of a file that has an ending.
var pathLike = lazyregexp.New(`^(/|~/|\.\.?/|\$\{(HOME|userHome)\}/)|^[\w-]+(/[\w.-]+)*\.(db|sqlite3?|duckdb|(nd)?jsonl?|log|txt)$`)

// keepsStateAt reports whether a setting names a place that the server writes to.
func keepsStateAt(name, value string) bool {
	return pathLike.MatchString(value) && (dataFile.MatchString(value) || stateSetting.MatchString(name))
}

// ownState returns the place that stands in for one of the user's. It is in the server's own home, which each trial has anew.
func (d *draft) ownState(s server, path string) string {
	d.note("Each trial starts with empty data: %s gets a place of its own for %s, so that yours is never changed.", s.name, path)
	if filepath.Ext(path) == "" {
		return "${trial.home}"
	}
	return "${trial.home}/" + filepath.Base(path)
}

func (d *draft) adaptArguments(s server, e *mcpconfig.Entry, base string) {
	launchersWords := 0
	launch, err := packages.ParseLaunch(e.Argv())
	if project, isProject := errors.AsType[*packages.Project](err); isProject {
		launchersWords = project.Words
	} else if launch != nil {
		launchersWords = launch.Words
	}

	flag := ""
	for i, word := range e.Args {
		start := ""
		if name, value, hasValue := strings.Cut(word, "="); hasValue && strings.HasPrefix(word, "-") {
			flag = name
			start = name + "="
			word = value
		}

		isLaunchers := i+1 < launchersWords
		switch {
		case !isLaunchers && keepsStateAt(flag, word):
			word = d.ownState(s, word)
		case isLaunchers && s.Packages[strings.TrimSuffix(word, "@latest")] != "":
			name := strings.TrimSuffix(word, "@latest")
			word = name + "@" + s.Packages[name]
		case isLaunchers && strings.HasPrefix(word, "."), !isLaunchers && isPathIn(base, word):
			word = locate(word, base)
			if info, err := os.Stat(word); err == nil && info.IsDir() && !isLaunchers {
				d.note(`%s sees %s read-only. If a task must change files, put "${trial.work}" in its place in experiment.yaml, with the quotes.`,
					s.name, word)
			}
		}
		e.Args[i] = start + word

		flag = ""
		if start == "" && strings.HasPrefix(word, "-") {
			flag = word
		}
	}
}

// isPathIn takes a bare word for a path only if it is a file. A "." then stays, and is a trial's work folder.
func isPathIn(base, word string) bool {
	info, err := os.Stat(locate(word, base))
	return err == nil && word != "" && word != "./" && (!info.IsDir() || strings.Contains(word, "/"))
}

// besideItsCode has the variable by which a well-known server is told not to keep its data in its own package.
var besideItsCode = map[string]string{"@modelcontextprotocol/server-memory": "MEMORY_FILE_PATH"}

func (d *draft) adaptVariables(s server, e *mcpconfig.Entry, base string) {
	for _, name := range sortedKeys(e.Env) {
		switch value := e.Env[name]; {
		case keepsStateAt(name, value):
			e.Env[name] = d.ownState(s, value)
		case strings.Contains(value, "/") && isPathIn(base, value):
			e.Env[name] = locate(value, base)
		}
	}

	for name := range s.Packages {
		variable := besideItsCode[name]
		if variable == "" || e.Env[variable] != "" {
			continue
		}
		if e.Env == nil {
			e.Env = map[string]string{}
		}
		e.Env[variable] = "${trial.home}/data.jsonl"
	}
}

// origin says where a credential can be read again. Its File is "" for one that was typed.
func (s server) origin(secret mcpconfig.Secret) experiment.Borrowed {
	origin := experiment.Borrowed{File: s.File, Server: s.Name, Key: secret.Key}
	if s.Local {
		origin.Project = s.Project
	}
	return origin
}

var notInVariable = lazyregexp.New(`[^A-Z0-9]+`)

// variableFor returns what stands for a credential in the experiment. Owner is the server or the program that it is for.
func (d *draft) variableFor(owner string, origin experiment.Borrowed, secret mcpconfig.Secret) string {
	// The shell has filled in a variable that was typed, and the value leads back to it.
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if origin.File == "" && value == secret.Value && len(value) >= redact.MinLength {
			return "${" + name + "}"
		}
	}

	name := d.variableName(owner, secret)
	if origin.File == "" {
		d.note("The credential for %s is not written down. Before you go on, run: export %s=...", owner, name)
		d.typed = append(d.typed, name)
	} else {
		origin.File = d.pathFor(origin.File)
		d.variables[name] = origin
	}
	return "${" + name + "}"
}

// variableName keeps a variable's own name, unless that means something else here.
func (d *draft) variableName(owner string, secret mcpconfig.Secret) string {
	isFree := func(name string) bool {
		value, isSet := os.LookupEnv(name)
		_, isProviders := protocols.Keys()[name]
		_, isBorrowed := d.variables[name]
		return (!isSet || value == secret.Value) && !isProviders && !isBorrowed && !slices.Contains(d.typed, name)
	}
	if strings.HasPrefix(secret.Key, "env.") && assignment.MatchString(secret.Name+"=") && isFree(secret.Name) {
		return secret.Name
	}

	part := cmp.Or(secret.Name, "secret")
	switch {
	case secret.Key == "url":
		part = "url"
	case strings.EqualFold(part, "Authorization"):
		part = "token"
	}
	name := notInVariable.ReplaceAllString(strings.ToUpper(owner+"_"+part), "_")
	for !isFree(name) {
		name += "_2"
	}
	return name
}
