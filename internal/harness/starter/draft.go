package starter

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/inspect"
	"toolfit/internal/support/display"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// A draft is an experiment in the making. Nothing is written until all of it is there.
type draft struct {
	Options
	env map[string]string // from --env

	subjects  []string // for the description
	armNames  []string
	arms      strings.Builder
	programs  map[string]experiment.Program
	variables map[string]experiment.Borrowed
	typed     []string // the variables that the user must export
	evals     []string
	files     map[string]string
	notes     []string
}

func derive(ctx context.Context, o Options) (*draft, error) {
	d := &draft{
		Options:   o,
		env:       map[string]string{},
		programs:  map[string]experiment.Program{},
		variables: map[string]experiment.Borrowed{},
		files:     map[string]string{},
	}
	for _, setting := range o.Env {
		if !d.takeVariable(setting) {
			d.env[setting] = "${" + setting + "}"
		}
	}

	if !o.Fix.IsZero() && o.MCP == "" && len(o.Inspect.Only) != 1 {
		return nil, usererror.Errorf("a fix is for one server; name it with --server or --mcp")
	}

	found, err := d.survey(ctx)
	if err != nil {
		return nil, err
	}
	if !o.Fix.IsZero() {
		return d, d.addFix(found.Servers)
	}
	if len(found.Servers) > 0 {
		d.addServers(found.Servers)
	}
	if len(found.Skills) > 0 || o.CLI != "" {
		if err := d.addSkills(ctx, found.Skills); err != nil {
			return nil, err
		}
	}

	d.notes = slices.Insert(d.notes, 0, "The arms are "+phrase.Series(d.armNames)+".")
	return d, nil
}

var address = lazyregexp.New(`(?i)^https?://`)

var assignment = lazyregexp.New(`(?s)^([A-Za-z_]\w*)=(.*)$`)

// takeVariable reports whether a word is NAME=VALUE, and adds it to the variables if so.
func (d *draft) takeVariable(word string) bool {
	parts := assignment.FindStringSubmatch(word)
	if parts != nil {
		d.env[parts[1]] = envvar.Quote(parts[2])
	}
	return parts != nil
}

func (d *draft) survey(ctx context.Context) (*inspect.Survey, error) {
	if len(d.From) == 0 && d.MCP == "" && d.Fix.IsZero() {
		return new(inspect.Survey), nil
	}

	o := d.Inspect
	o.Paths = slices.Clone(d.From)
	o.Env = d.env
	if address.MatchString(d.MCP) {
		o.Paths = append(o.Paths, d.MCP)
	} else if d.MCP != "" {
		words, err := shell.Fields(d.MCP, nil)
		for len(words) > 0 && d.takeVariable(words[0]) {
			words = words[1:]
		}
		if err != nil || len(words) == 0 {
			return nil, usererror.Errorf("--mcp takes a server's URL, or its command in quotes, like --mcp 'npx -y PACKAGE'")
		}
		o.Command = words
	}
	if slices.ContainsFunc(d.From, isLog) {
		return nil, usererror.Errorf("logs say nothing of how to start a server; name a client's configuration, or a skill")
	}

	found, err := inspect.Look(ctx, o)
	if err != nil {
		return nil, err
	}
	if len(found.Servers)+len(found.Skills) == 0 {
		return nil, fmt.Errorf("nothing was written, since no server has listed its tools.\n%s", strings.Join(found.Problems, "\n"))
	}
	for _, problem := range found.Problems {
		d.note("Left out: %s", problem)
	}
	return found, nil
}

func isLog(path string) bool {
	return slices.Contains([]string{".jsonl", ".ndjson"}, filepath.Ext(path))
}

func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// addArm takes the arm's settings as lines that start at the margin.
func (d *draft) addArm(name, comment, settings string) {
	if d.Network {
		settings += "network: true\n"
	}

	if d.armNames != nil {
		d.arms.WriteString("\n")
	}
	d.armNames = append(d.armNames, name)
	fmt.Fprintf(&d.arms, "  # %s\n  %s:\n%s", comment, name, prefixLines("    ", settings))
}

func prefixLines(prefix, text string) string {
	var all strings.Builder
	for line := range strings.Lines(text) {
		all.WriteString(strings.TrimRight(prefix+line, " \n") + "\n")
	}
	return all.String()
}

// experiment returns the text of experiment.yaml.
func (d *draft) experiment() string {
	text := fmt.Sprintf("format: %d\n", experiment.Format)
	text += "description: " + yamlfile.Flow(display.Line(phrase.Series(d.subjects))+".") + "\n"

	if len(d.variables) > 0 {
		text += "\n# These credentials are not copied. Each is read from your client's file, unless you export the variable.\n"
		text += "variables:\n" + yamlfile.Block("  ", d.variables)
	}
	if len(d.programs) > 0 {
		text += "\nprograms:\n" + yamlfile.Block("  ", d.programs)
	}
	if d.evals != nil {
		text += "\n# The evals and trigger sets of these skills are tasks, and are read where they are.\n"
		text += "evals: " + yamlfile.Flow(d.evals) + "\n"
		text += "# A model grades the evals. Name it here, or with --judge.\n# judge: claude-haiku-4-5\n"
	}

	if !d.Network {
		text += "\n# A trial has no network. To reach a hosted service from a program, give its arm the line: network: true"
	}
	return text + "\narms:\n" + d.arms.String()
}

// pathFor writes a path of the user's so that it holds from the experiment's folder: relative if
// both lie in the current folder, as they do in a project that is shared, and else absolute.
func (d *draft) pathFor(path string) string {
	path, _ = filepath.Abs(path)
	dir, _ := filepath.Abs(d.Dir)
	here, _ := os.Getwd()

	relative, err := filepath.Rel(dir, path)
	bothHere := strings.HasPrefix(path+"/", here+"/") && strings.HasPrefix(dir+"/", here+"/")
	if err != nil || !bothHere || passesALink(dir, here) {
		return envvar.Quote(path)
	}
	return envvar.Quote(relative)
}

// passesALink reports whether the way from one folder down to another does, so that ".." would lead elsewhere.
func passesALink(dir, top string) bool {
	for ; len(dir) > len(top); dir = filepath.Dir(dir) {
		if _, err := os.Readlink(dir); err == nil {
			return true
		}
	}
	return false
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
