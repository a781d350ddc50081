package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/suggest"
)

// shownValue is how many bytes of a value a message shows.
const shownValue = 60

// A slot is where in a call's arguments a value goes. Without a path, the value's members are the arguments.
type slot struct {
	path   []string
	schema gjson.Result
}

func newSlot(name string, schema gjson.Result) slot {
	if name == "" || name == "*" {
		return slot{schema: schema}
	}

	path := strings.Split(name, ".")
	if propertyOf(schema, name).Exists() { // any dots are part of its name
		path = []string{name}
	}
	for _, step := range path {
		property := propertyOf(schema, step)
		if !property.Exists() {
			property = schema.Get("items")
		}
		schema = property
	}
	return slot{path: path, schema: schema}
}

func propertyOf(schema gjson.Result, name string) gjson.Result {
	return schema.Get("properties." + gjson.Escape(name))
}

// fill returns the arguments with a value in the slot.
func (s slot) fill(args, value string) (string, error) {
	if s.path != nil {
		return setPath(args, s.path, value), nil
	}
	if !gjson.Parse(value).IsObject() {
		return "", fmt.Errorf("%s is not an object, so it cannot be the arguments; name the one that it is for",
			clip(value, shownValue))
	}

	for name, typed := range gjson.Parse(args).ForEach { // what the model typed wins
		value = setMember(value, name.Str, typed.Raw)
	}
	return value, nil
}

// fromDisk carries out a call that has the argument _disk.
func (r *relay) fromDisk(ctx context.Context, call clientMessage) (string, error) {
	schema := r.schemaOf(ctx, call)
	if r.FilterOnly || r.catalog.hasOwnDiskArgument(call.tool()) {
		r.forwardCall(call, call.text)
		return "", nil
	}

	options, err := r.diskOptions(call)
	if err != nil {
		return "", err
	}
	args := deleteMember(call.params.Get("arguments").Raw, diskArgument)
	for name, source := range options.Get("args").ForEach {
		args, err = r.fillFromFile(ctx, args, newSlot(name.Str, schema), source.Str)
		if err != nil {
			return "", fmt.Errorf("nothing was sent: %w", err)
		}
	}

	if options.Get("each").Exists() {
		l, err := r.newLoop(ctx, call, options, args, newSlot(options.Get("as").Str, schema))
		if err != nil {
			return "", err
		}
		return r.runOnce(ctx, l, options.Get("again").Bool())
	}
	if ctx.Err() == nil {
		r.forwardCall(call, setPath(call.text, []string{"params", "arguments"}, args))
	}
	return "", nil
}

var diskOptionNames = []string{"args", "each", "as", "start", "again"}

// diskOptions returns a call's _disk, once its form is checked.
func (r *relay) diskOptions(call clientMessage) (gjson.Result, error) {
	options := call.params.Get("arguments." + diskArgument)
	if options.Type == gjson.String { // some models send an object as its text
		options = gjson.Parse(options.Str)
	}

	for _, name := range slices.Sorted(maps.Keys(options.Map())) {
		if !slices.Contains(diskOptionNames, name) {
			return options, fmt.Errorf("%s has no %q; %s. The description of %s says more",
				diskArgument, name, suggest.Clause(name, diskOptionNames), r.catalog.queryName())
		}
	}

	isMalformed := options.Type != gjson.Null && !options.IsObject()
	hasMalformedArgs := options.Get("args").Exists() && !options.Get("args").IsObject()
	if isMalformed || hasMalformedArgs {
		return options, errors.New(diskArgument + ` is like {"args": {"NAME": "PATH"}} or {"each": "PATH", "as": "NAME"}`)
	}
	return options, nil
}

func (r *relay) fillFromFile(ctx context.Context, args string, s slot, source string) (string, error) {
	values, err := r.disk.load(ctx, source, s.schema, s.schema.Get("items"))
	if err != nil {
		return "", err
	}
	if len(values) != 1 || values[0] == "null" {
		given := cmp.Or(clip(strings.Join(values, ", "), shownValue), "nothing")
		return "", fmt.Errorf("%s gives %s and not one value; wrap the jq in [ ] for a list", source, given)
	}
	return s.fill(args, values[0])
}
