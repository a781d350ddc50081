package mcpcli

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/shellword"
)

// Tools are a server's, each with the schema of its arguments.
type Tools map[string]json.RawMessage

var wordBreak = lazyregexp.New(`([a-z0-9])([A-Z])`)

func kebab(name string) string {
	return strings.ToLower(strings.ReplaceAll(wordBreak.ReplaceAllString(name, "$1-$2"), "_", "-"))
}

// subcommands returns each tool's. Of those that would be alike, the later ones get a number.
func (tools Tools) subcommands() map[string]string {
	taken := map[string]bool{}
	for name := range tools {
		taken[kebab(name)] = true
	}

	byTool := map[string]string{}
	given := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		word := kebab(name)
		for n := 2; given[kebab(name)] && taken[word]; n++ {
			word = fmt.Sprintf("%s-%d", kebab(name), n)
		}
		taken[word] = true
		given[word] = true
		byTool[name] = word
	}
	return byTool
}

// An option is one of a tool's arguments.
type option struct {
	argument string
	flag     string // "" if it has none of its own, and so is given only through --stdin
	schema   gjson.Result
	required bool
}

func optionsOf(schema json.RawMessage) (options []option) {
	whole := gjson.ParseBytes(schema)
	required := whole.Get("required").Array()

	taken := map[string]bool{"help": true, "stdin": true}
	for name, property := range whole.Get("properties").ForEach {
		o := option{argument: name.Str, schema: withoutNull(property)}
		o.required = slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == name.Str })
		if word := kebab(name.Str); !taken[word] {
			taken[word] = true
			o.flag = "--" + word
		}
		options = append(options, o)
	}
	return options
}

// withoutNull returns the other branch of a schema that is "this or null", as Python's servers write an optional argument.
func withoutNull(schema gjson.Result) gjson.Result {
	branches := slices.DeleteFunc(schema.Get("anyOf").Array(), func(branch gjson.Result) bool { return branch.Get("type").Str == "null" })
	if len(branches) == 1 {
		return branches[0]
	}
	return schema
}

// CommandLine returns the shell command that calls a tool. It uses flags where they carry every value
// unchanged, and else gives all arguments as JSON on standard input.
func (tools Tools) CommandLine(command, tool string, arguments json.RawMessage) string {
	start := []string{command, tools.subcommands()[tool]}
	options := optionsOf(tools[tool])

	words := start
	for name, value := range gjson.ParseBytes(arguments).ForEach {
		i := slices.IndexFunc(options, func(o option) bool { return o.argument == name.Str })
		if i < 0 || options[i].words(value) == nil {
			return shellword.Join(start...) + " --stdin <<< " + shellword.Join(string(arguments))
		}
		words = slices.Concat(words, options[i].words(value))
	}
	return shellword.Join(words...)
}

// words returns nil for a value that the option's flag cannot carry.
func (o option) words(value gjson.Result) []string {
	kind := o.schema.Get("type").Str
	text := value.Raw
	switch {
	case o.flag == "":
		return nil
	case kind == "boolean" && value.Type == gjson.True:
		return []string{o.flag}
	case kind == "string" && value.Type == gjson.String && !strings.Contains(value.Str, "\x00"):
		text = value.Str
	case kind == "integer" && value.Type == gjson.Number && !strings.ContainsAny(text, ".eE"):
	case kind == "number" && value.Type == gjson.Number:
	case kind == "array" && value.IsArray():
	case kind == "object" && value.IsObject():
	default:
		return nil
	}

	if strings.HasPrefix(text, "-") {
		return []string{o.flag + "=" + text}
	}
	return []string{o.flag, text}
}
