package task

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"mvdan.cc/sh/v3/shell"

	"toolfit/internal/harness/script"
	"toolfit/internal/support/plainjson"
)

// This file is what the controller does for a task in YAML: it calls tools, runs programs and asks the world.

func (d *declared) setUp(ctx context.Context, s *Session) (*starlark.Dict, error) {
	s.values = values{WorkValue: s.setting.WorkInside}
	source := newSource(s.setting.Seed)
	for _, name := range d.params {
		value, err := d.Params[name].draw(source, s.setting.World, s.values)
		if err != nil {
			return nil, d.at([]string{"params", name}, err)
		}
		s.values[name] = value
	}

	if err := d.writeFiles(s); err != nil {
		return nil, err
	}
	for i, step := range d.Setup {
		if err := step.perform(ctx, s); err != nil {
			return nil, d.at(item("setup", i), err)
		}
	}
	return s.values.dict(), nil
}

func (d *declared) writeFiles(s *Session) error {
	for name, data := range d.copies {
		if err := s.writeFile(name, data); err != nil {
			return err
		}
	}

	for _, name := range slices.Sorted(maps.Keys(d.Files)) {
		if name == "" {
			continue
		}
		text, _ := s.values.fill(d.Files[name], asItIs) // its placeholders have been validated
		path, err := s.values.path(name)
		if err == nil {
			err = s.writeFile(path, []byte(text))
		}
		if err != nil {
			return d.at([]string{"files", name}, err)
		}
	}
	return nil
}

func (step SetupStep) validate(known values) error {
	_, err := oneOf(map[string]bool{"call": step.Call != nil, "command": step.Command != nil, "http": step.HTTP != nil})
	switch {
	case err != nil:
	case step.Call != nil:
		err = step.Call.validate(known)
	case step.Command != nil:
		_, err = step.Command.argv(known)
	default:
		_, err = step.HTTP.prepare(known)
	}
	if err != nil {
		return err
	}
	return known.validatePicks(step.Save)
}

func (step SetupStep) perform(ctx context.Context, s *Session) (err error) {
	var outcome Outcome
	switch {
	case step.Call != nil:
		outcome, err = step.Call.perform(ctx, s)
	case step.Command != nil:
		var ran ranCommand
		ran, err = step.Command.perform(ctx, s)
		outcome = Outcome{Text: ran.stdout, OK: ran.code == 0}
		if !outcome.OK {
			outcome.Text = fmt.Sprintf("exit code %d: %s", ran.code, ran.stderr)
		}
	default:
		var answer *worldAnswer
		if answer, err = step.HTTP.perform(ctx, s); err == nil {
			outcome = Outcome{Text: answer.text, OK: answer.status < http.StatusBadRequest}
		}
	}

	switch {
	case err != nil:
		return err
	case !outcome.OK:
		return errors.New("this step has failed: " + outcome.Text)
	}
	return s.values.save(ctx, step.Save, outcome)
}

func (c *ToolCall) validate(known values) error {
	if c.Tool == "" {
		return errors.New("name the tool, like: {tool: list_notes}")
	}
	_, err := known.arguments(c)
	return err
}

func (c *ToolCall) perform(ctx context.Context, s *Session) (Outcome, error) {
	arguments, err := s.values.arguments(c)
	if err != nil {
		return Outcome{}, err
	}
	return s.callTool(ctx, c.Tool, arguments)
}

// argv splits a command that is written as one text before it fills values in, so that each stays one word.
func (c *Command) argv(v values) ([]string, error) {
	words := []string(c.Run)
	if len(words) == 1 {
		var err error
		if words, err = shell.Fields(words[0], func(name string) string { return "$" + name }); err != nil {
			return nil, errors.New("run takes one program and its arguments; for a pipe or several commands write: run: [sh, -c, '...']")
		}
	}
	if len(words) == 0 {
		return nil, errors.New("name the program, like: {run: [git, status]}")
	}
	return v.fillAll(words, asItIs)
}

type ranCommand struct {
	code           int
	stdout, stderr string
}

func (c *Command) perform(ctx context.Context, s *Session) (ranCommand, error) {
	argv, err := c.argv(s.values)
	if err != nil {
		return ranCommand{}, err
	}

	// It runs among files that the agent may have written.
	var stdout, stderr bytes.Buffer
	program := Program{Argv: argv, Stdout: &stdout, Stderr: &stderr, Confined: c.Sandbox == nil || *c.Sandbox}
	code, err := s.setting.Run(ctx, program)
	return ranCommand{code: code, stdout: stdout.String(), stderr: stderr.String()}, err
}

// inURL makes a value safe in a path and in a query.
func inURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func (r *Request) prepare(v values) (call *worldCall, err error) {
	if r.Path == "" || strings.Contains(r.Path, "://") {
		return nil, errors.New("name a path from the world's address, like: {path: /notes}; the address is world in experiment.yaml")
	}

	usual := http.MethodGet
	if r.JSON != nil || r.Body != "" {
		usual = http.MethodPost
	}
	call = &worldCall{method: strings.ToUpper(cmp.Or(r.Method, usual)), headers: map[string]string{}}
	if call.path, err = v.fill(r.Path, inURL); err != nil {
		return nil, err
	}
	if call.body, err = v.fill(r.Body, asItIs); err != nil {
		return nil, err
	}
	for name, value := range r.Headers {
		if call.headers[name], err = v.fill(value, asItIs); err != nil {
			return nil, err
		}
	}

	body, err := v.fillTree(r.JSON)
	if body != nil {
		call.json = script.FromJSON(string(plainjson.Compact(body)))
	}
	return call, err
}

func (r *Request) perform(ctx context.Context, s *Session) (*worldAnswer, error) {
	call, err := r.prepare(s.values)
	if err != nil {
		return nil, err
	}
	return s.ask(ctx, call)
}
