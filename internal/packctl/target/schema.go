package target

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/display"
	"toolfit/internal/support/suggest"
)

// A schema says what arguments a tool takes.
type schema struct {
	*jsonschema.Schema
	resolved *jsonschema.Resolved // nil if the schema is beyond the validator
}

func newSchema(tool *mcp.Tool) *schema {
	s := &schema{Schema: &jsonschema.Schema{}}
	if err := json.Unmarshal(value.Encode(tool.InputSchema), s.Schema); err == nil {
		s.resolved, _ = s.Resolve(nil)
	}
	return s
}

// CheckTools holds each tool call of the platform file against the server's schemas.
func (c *Client) CheckTools(ctx context.Context) error {
	const maxLength = 1500 // characters of the list of mismatches, which a model may have to read

	t, ok := c.transport.(*tools)
	if !ok {
		return nil
	}
	err := c.retryRead(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, c.Target.Times.Timeout)
		defer cancel()
		_, err := t.open(ctx)
		return err
	})
	if err != nil {
		return err
	}

	var mismatches []string
	for _, r := range t.requests() {
		mismatches = append(mismatches, t.mismatches(r)...)
	}
	if len(mismatches) == 0 {
		return nil
	}

	slices.Sort(mismatches)
	list := display.Clip(strings.Join(slices.Compact(mismatches), "\n  "), maxLength)
	return fmt.Errorf("the platform file does not fit the MCP server, so nothing was written:\n  %s", list)
}

// requests returns all tool calls of the platform file.
func (t *tools) requests() []*platform.Request {
	requests := []*platform.Request{t.Platform.MCP.Deletes}
	kinds := slices.Clone(t.Platform.Order)
	for _, place := range t.Platform.Ledgers(true) {
		kinds = append(kinds, place.Kind)
	}

	for _, k := range kinds {
		r := t.Routes(k)
		if r == nil {
			continue
		}
		requests = append(requests, r.List, r.Get, r.Create, r.Update, r.Delete, r.Holds)
	}
	return slices.DeleteFunc(requests, func(r *platform.Request) bool { return r == nil })
}

// mismatches says where a tool call does not fit the tool, whatever fills its placeholders.
func (t *tools) mismatches(r *platform.Request) (found []string) {
	s := t.schemas[r.Tool]
	if s == nil {
		return []string{fmt.Sprintf("there is no tool %q; %s", r.Tool, suggest.Clause(r.Tool, value.SortedKeys(t.schemas)))}
	}

	for name, arg := range r.Args {
		property := s.Properties[name]
		switch {
		case property == nil && s.Properties != nil:
			hint := suggest.Clause(name, value.SortedKeys(s.Properties))
			found = append(found, fmt.Sprintf("tool %q has no argument %q; %s", r.Tool, name, hint))
		case property != nil && outsideEnum(property, arg):
			found = append(found, fmt.Sprintf("tool %q does not take %s as its argument %q", r.Tool, value.Encode(arg), name))
		}
	}

	for _, name := range s.Required {
		if _, given := r.Args[name]; !given {
			found = append(found, fmt.Sprintf("tool %q needs the argument %q", r.Tool, name))
		}
	}
	return found
}

// outsideEnum reports whether an argument is none of a property's choices. One with a placeholder cannot be judged yet.
func outsideEnum(property *jsonschema.Schema, arg any) bool {
	if property.Enum == nil || strings.Contains(value.Text(arg), "{") {
		return false
	}
	return !slices.ContainsFunc(property.Enum, func(choice any) bool { return value.Equal(choice, arg) })
}

// Fits reports why a call could not be made as it is, without making it.
func (c *Client) Fits(call Call) error {
	t, ok := c.transport.(*tools)
	if !ok {
		_, _, err := call.Request.Address(c.fill(call))
		return err
	}

	s := t.schemas[call.Request.Tool]
	if s == nil || s.resolved == nil {
		return nil
	}
	// The validator wants numbers as encoding/json decodes them by default.
	var args any
	_ = json.Unmarshal(value.Encode(call.Request.Arguments(c.fill(call))), &args)
	err := s.resolved.Validate(args)
	if err == nil {
		return nil
	}

	// The validator has no types of error. Only its text tells that it does not know the schema's draft.
	text := err.Error()
	if strings.Contains(text, "cannot validate version") {
		return nil
	}
	innermost := text[max(0, strings.LastIndex(text, "validating ")):]
	return fmt.Errorf("tool %q would refuse it: %s", call.Request.Tool, c.quote(innermost))
}
