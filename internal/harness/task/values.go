package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/suggest"
)

// WorkValue is the name of the value that every task in YAML has: the work folder, as the agent sees it.
const WorkValue = "work"

// values are what {name} stands for in YAML. Each is a string, or anything else that JSON holds.
type values map[string]any

// reference is a placeholder, which here may say what type it gives. It also matches
// the braces that belong to a regular expression's escape, so that those can be passed over.
var reference = lazyregexp.New(`\\[pPx]\{\w+\}|\{\{[A-Za-z_]\w*(?::text|:number)?\}\}|\{([A-Za-z_]\w*)(:text|:number)?\}`)

// Escape returns a text that stands for the one given, once its placeholders are filled in.
func Escape(text string) string { return escape(reference(), text) }

// escape takes the pattern that the text will be filled in by.
func escape(pattern *regexp.Regexp, text string) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, `\`) {
			return match
		}
		return "{" + match + "}"
	})
}

var errUnknownValue = errors.New("there is no parameter")

func textOf(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return string(plainjson.Compact(value))
}

func asItIs(text string) string { return text }

// fill replaces the placeholders in a text. Quote makes a value safe for the text's own language.
func (v values) fill(text string, quote func(string) string) (filled string, err error) {
	filled = reference.ReplaceAllStringFunc(text, func(match string) string {
		name := reference.FindStringSubmatch(match)[1]
		value, known := v[name]
		switch {
		case strings.HasPrefix(match, `\`):
			return match
		case name == "":
			return match[1 : len(match)-1]
		case !known && err == nil:
			err = fmt.Errorf("%w {%s}; %s (for plain braces write {{%[2]s}})",
				errUnknownValue, name, suggest.Clause(name, slices.Collect(maps.Keys(v))))
		}
		return quote(textOf(value))
	})
	return filled, err
}

func (v values) fillAll(texts []string, quote func(string) string) (filled []string, err error) {
	for _, text := range texts {
		one, err := v.fill(text, quote)
		if err != nil {
			return nil, err
		}
		filled = append(filled, one)
	}
	return filled, nil
}

// fillTree returns a copy of some arguments. A text that is one placeholder gives the value with its own type.
func (v values) fillTree(tree any) (any, error) {
	switch tree := tree.(type) {
	case string:
		return v.fillLeaf(tree)
	case []any:
		list := make([]any, len(tree))
		for i, item := range tree {
			var err error
			if list[i], err = v.fillTree(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		return v.fillObject(tree)
	}
	return tree, nil
}

func (v values) fillObject(tree map[string]any) (any, error) {
	object := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		if _, isParam := v[key]; isParam && len(tree) == 1 && tree[key] == nil {
			return nil, fmt.Errorf(`YAML reads {%s} as a mapping; write "{%[1]s}" in quotes`, key)
		}

		name, err := v.fill(key, asItIs)
		if err != nil {
			return nil, err
		}
		if object[name], err = v.fillTree(tree[key]); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func (v values) fillLeaf(text string) (any, error) {
	filled, err := v.fill(text, asItIs)
	parts := reference.FindStringSubmatch(text)
	isOneValue := parts != nil && parts[0] == text && parts[1] != ""

	switch {
	case err != nil || !isOneValue || parts[2] == ":text":
		return filled, err
	case parts[2] == ":number" && json.Valid([]byte(filled)):
		return json.RawMessage(filled), nil
	}
	return v[parts[1]], nil
}

// arguments returns those of a call as a JSON object.
func (v values) arguments(call *ToolCall) (json.RawMessage, error) {
	filled, err := v.fillObject(call.Args)
	return plainjson.Compact(filled), err
}

func (v values) dict() *starlark.Dict { return script.Value(v).(*starlark.Dict) }

// valuesOf returns those that a prompt has shown.
func valuesOf(shown *starlark.Dict) values {
	v := values{}
	for name, value := range shown.Entries() {
		v[script.Text(name)] = script.Text(value)
		switch value.(type) {
		case starlark.Int, starlark.Float, starlark.Bool, *starlark.List, *starlark.Dict:
			data, _ := script.JSON(value) // it was made from JSON
			v[script.Text(name)] = json.RawMessage(data)
		}
	}
	return v
}

// draw returns a parameter's value in one trial.
func (p Param) draw(source *rand.Rand, world map[string]string, earlier values) (any, error) {
	switch {
	case p.Hex > 0:
		return hexDigits(source, uint(p.Hex)), nil
	case p.Int != nil:
		return p.Int[0] + source.IntN(p.Int[1]-p.Int[0]+1), nil
	case p.Choice != nil:
		return p.Choice[source.IntN(len(p.Choice))], nil
	case p.World == "":
		return earlier.fillTree(p.plain)
	}

	value, known := world[p.World]
	if !known {
		return nil, fmt.Errorf("the world has no variable %q; %s", p.World, suggest.Clause(p.World, slices.Collect(maps.Keys(world))))
	}
	return value, nil
}
