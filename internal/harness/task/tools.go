package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
	"toolfit/internal/support/suggest"
)

// A Catalog has each server's tools, with the schema of their arguments.
type Catalog = map[string]map[string]json.RawMessage

// Servers are a trial's own MCP servers, as the controller reaches them.
type Servers interface {
	Catalog(ctx context.Context) (Catalog, error)
	// Call returns an error only if there is no outcome.
	Call(ctx context.Context, server, tool string, arguments json.RawMessage) (Outcome, error)
}

// FindTool takes a tool as "tool" or "server/tool". It takes the latter as it is, since a server may add tools while it runs.
func FindTool(catalog Catalog, name string) (server, tool string, err error) {
	var owners, known []string
	for _, server := range slices.Sorted(maps.Keys(catalog)) {
		known = slices.AppendSeq(known, maps.Keys(catalog[server]))
		if _, has := catalog[server][name]; has {
			owners = append(owners, server)
		}
	}

	server, tool, _ = strings.Cut(name, "/")
	switch {
	case len(owners) == 1:
		return owners[0], name, nil
	case len(owners) > 1:
		return "", "", fmt.Errorf("several servers have a tool %s; write %q", name, owners[0]+"/"+name)
	case catalog[server] != nil && tool != "":
		return server, tool, nil
	case len(catalog) == 0:
		return "", "", fmt.Errorf("no arm has an MCP server, so %s cannot be called; add one under mcp in experiment.yaml", name)
	}
	return "", "", fmt.Errorf("the servers have no tool %q; %s", name, suggest.Clause(name, known))
}

// call is ctx.call.
func (s *Session) call(a script.Args) (starlark.Value, error) {
	if !s.task.CallsTools {
		return nil, errors.New("call: name the argument ctx and write ctx.call, by which toolfit knows to keep the servers for the check")
	}
	step, err := callStep(a)
	if err != nil {
		return nil, err
	}

	outcome, err := s.callTool(script.Context(a.Thread), step.Subject, json.RawMessage(step.Content))
	return outcome.value(), err
}

func (s *Session) callTool(ctx context.Context, name string, arguments json.RawMessage) (outcome Outcome, err error) {
	s.whileServing(func() {
		var catalog Catalog
		if catalog, err = s.setting.Servers.Catalog(ctx); err != nil {
			return
		}
		var server, tool string
		if server, tool, err = FindTool(catalog, name); err == nil {
			outcome, err = s.setting.Servers.Call(ctx, server, tool, arguments)
		}
	})
	return outcome, err
}

// CheckCalls holds the calls that a task in YAML lists for the controller against the
// servers' own tools. A mistake in the check would else show only once a trial has been paid for.
func (t *Task) CheckCalls(catalog Catalog) error {
	d, isDeclared := t.logic.(*declared)
	if !isDeclared {
		return nil
	}

	for i, step := range d.Setup {
		if err := checkCall(catalog, step.Call); err != nil {
			return d.at(item("setup", i, "call"), err)
		}
	}
	for i, e := range d.Expect {
		if e.Call == nil {
			continue
		}
		if err := checkCall(catalog, &e.Call.ToolCall); err != nil {
			return d.at(item("expect", i, "call"), err)
		}
	}
	return nil
}

func checkCall(catalog Catalog, call *ToolCall) error {
	if call == nil {
		return nil
	}
	server, tool, err := FindTool(catalog, call.Tool)
	if err != nil {
		return err
	}

	schema := gjson.ParseBytes(catalog[server][tool])
	known := slices.Collect(maps.Keys(schema.Get("properties").Map()))
	isClosed := schema.Get("additionalProperties").Type == gjson.False
	for _, name := range slices.Sorted(maps.Keys(call.Args)) {
		_, isNear := suggest.Nearest(name, known)
		if !slices.Contains(known, name) && (isNear || isClosed) {
			return fmt.Errorf("%s has no argument %q; %s", tool, name, suggest.Clause(name, known))
		}
	}
	for _, required := range schema.Get("required").Array() {
		if _, given := call.Args[required.Str]; !given {
			return fmt.Errorf("%s needs the argument %q; add it under args", tool, required.Str)
		}
	}
	return nil
}
