package mcpcli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/display"
	"toolfit/internal/support/skillfile"
)

const (
	// maxDescription keeps the part of the skill that is in every request short.
	maxDescription = 300
	// maxSummary is how much of a tool's description the skill has. The rest is under --help.
	maxSummary = 160
	// maxShapeDepth ends the shape of an argument that holds itself.
	maxShapeDepth = 4
)

// Skill returns the SKILL.md of a server's command. Instructions are the server's own.
func Skill(command, instructions string, listed []transcript.Tool) string {
	tools := Tools{}
	for _, tool := range listed {
		tools[tool.Name] = tool.Schema
	}
	subcommands := tools.subcommands()

	var abilities []string
	var body strings.Builder
	fmt.Fprintf(&body, "Run these in the shell. `%s TOOL --help` says more of one tool and its flags.\n", command)
	fmt.Fprintf(&body, "For a value that no flag carries, such as false, give them all as JSON: `%s TOOL --stdin <<< JSON`\n\n", command)
	for _, tool := range listed {
		abilities = append(abilities, strings.ReplaceAll(subcommands[tool.Name], "-", " "))
		fmt.Fprintf(&body, "- `%s %s%s` %s\n", command, subcommands[tool.Name], usage(tool.Schema), summary(tool.Description))
	}
	if instructions = strings.TrimSpace(instructions); instructions != "" {
		body.WriteString("\n" + instructions + "\n")
	}

	description := fmt.Sprintf("Use the %s command in the shell to: %s.", command, strings.Join(abilities, ", "))
	return skillfile.Text(command, display.Clip(description, maxDescription), body.String())
}

// summary returns the first sentence of a description.
func summary(description string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(description), "\n\n")
	sentence, _, isCut := strings.Cut(display.Squeeze(paragraph), ". ")
	if isCut {
		sentence += "."
	}
	return display.Clip(sentence, maxSummary)
}

func usage(schema json.RawMessage) string {
	var text strings.Builder
	for _, o := range optionsOf(schema) {
		if o.flag == "" {
			continue
		}

		words := strings.TrimSpace(o.flag + " " + placeholder(o.schema, gjson.ParseBytes(schema)))
		if !o.required {
			words = "[" + words + "]"
		}
		text.WriteString(" " + words)
	}
	return text.String()
}

// placeholder stands for a flag's value. That of a list or an object is its shape, which mcp2cli's help leaves out.
func placeholder(schema, root gjson.Result) string {
	described := shape(schema, root, maxShapeDepth)
	switch {
	case described == "boolean":
		return ""
	case strings.ContainsAny(described, "[{"):
		return "'" + strings.ReplaceAll(described, "'", "") + "'"
	case schema.Get("enum").Exists():
		return "'" + strings.NewReplacer(`"`, "", "'", "").Replace(described) + "'"
	}
	return strings.ToUpper(strings.ReplaceAll(described, "|", "_or_"))
}

// shape writes a schema briefly, like [{"name": string, "age"?: integer}].
func shape(schema, root gjson.Result, depth int) string {
	schema = withoutNull(schema)
	hasParts := slices.ContainsFunc([]string{"$ref", "properties", "items"}, func(key string) bool { return schema.Get(key).Exists() })
	if depth <= 0 && hasParts {
		return "..."
	}
	if path, isLocal := strings.CutPrefix(schema.Get("$ref").Str, "#/"); isLocal {
		return shape(root.Get(strings.ReplaceAll(gjson.Escape(path), `\/`, ".")), root, depth-1)
	}

	var parts []string
	switch {
	case schema.Get("enum").Exists():
		for _, value := range schema.Get("enum").Array() {
			parts = append(parts, value.Raw)
		}
	case schema.Get("anyOf").Exists() || schema.Get("oneOf").Exists():
		for _, branch := range append(schema.Get("anyOf").Array(), schema.Get("oneOf").Array()...) {
			parts = append(parts, shape(branch, root, depth-1))
		}
	case schema.Get("type").Str == "array":
		return "[" + shape(schema.Get("items"), root, depth-1) + "]"
	case schema.Get("type").Str == "object":
		return objectShape(schema, root, depth)
	case !schema.Get("type").Exists():
		return "any"
	default:
		for _, kind := range schema.Get("type").Array() {
			parts = append(parts, kind.Str)
		}
	}
	return strings.Join(parts, "|")
}

func objectShape(schema, root gjson.Result, depth int) string {
	var members []string
	for _, o := range optionsOf(json.RawMessage(schema.Raw)) {
		mark := "?"
		if o.required {
			mark = ""
		}
		members = append(members, fmt.Sprintf("%q%s: %s", o.argument, mark, shape(o.schema, root, depth-1)))
	}
	return "{" + strings.Join(members, ", ") + "}"
}
