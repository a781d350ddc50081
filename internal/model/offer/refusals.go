package offer

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A Rule is one that some provider holds a tool's schema to. It refuses the whole request for one tool that breaks it.
type Rule string

// The rules.
const (
	RootNotObject Rule = "root_not_object"
	RootBranches  Rule = "root_branches"
	ArgumentName  Rule = "argument_name"
	ArrayNoItems  Rule = "array_without_items"
	OlderDraft    Rule = "older_draft"
	UnknownType   Rule = "unknown_type"
	LostReference Rule = "lost_reference"
)

// A Refusal is a place in a schema that breaks a Rule.
type Refusal struct {
	Rule Rule
	At   string // the names of the arguments that lead there, with dots
}

var types = []any{"object", "array", "string", "number", "integer", "boolean", "null"}

// Refusals returns what in a schema a provider would refuse, if a client sent it as it is.
func Refusals(schema json.RawMessage) (all []Refusal) {
	root := decode(schema)
	if root["type"] != "object" {
		all = append(all, Refusal{Rule: RootNotObject})
	}
	if root["anyOf"] != nil || root["oneOf"] != nil || root["allOf"] != nil {
		all = append(all, Refusal{Rule: RootBranches})
	}
	for _, name := range slices.Sorted(maps.Keys(fields(root["properties"]))) {
		if !isPlainKey(name) {
			all = append(all, Refusal{Rule: ArgumentName, At: name})
		}
	}

	walk(root, "", func(s object, at string) {
		for _, rule := range brokenBy(s, root) {
			all = append(all, Refusal{Rule: rule, At: at})
		}
	})
	return all
}

func brokenBy(s, root object) (rules []Rule) {
	if isArray(s) && s["items"] == nil {
		rules = append(rules, ArrayNoItems)
	}

	isFlag := func(key string) bool {
		_, ok := s[key].(bool)
		return ok
	}
	if list(s["items"]) != nil || slices.ContainsFunc([]string{"required", "exclusiveMinimum", "exclusiveMaximum"}, isFlag) {
		rules = append(rules, OlderDraft)
	}

	named := list(s["type"])
	if name, ok := s["type"].(string); ok {
		named = []any{name}
	}
	isUnknown := func(name any) bool {
		_, isText := name.(string)
		return !isText || !slices.Contains(types, name)
	}
	if slices.ContainsFunc(named, isUnknown) {
		rules = append(rules, UnknownType)
	}

	if ref, _ := s["$ref"].(string); strings.HasPrefix(ref, "#/") && follow(root, ref) == nil {
		rules = append(rules, LostReference)
	}
	return rules
}

// walk visits a schema and then all that it holds, which visit may have changed.
func walk(value any, at string, visit func(s object, at string)) {
	for _, item := range list(value) {
		walk(item, at, visit)
	}
	s, ok := value.(object)
	if !ok {
		return
	}

	visit(s, at)
	for _, key := range nestedKeywords {
		walk(s[key], at, visit)
	}
	for _, key := range namedKeywords {
		named := fields(s[key])
		for _, name := range slices.Sorted(maps.Keys(named)) {
			walk(named[name], strings.TrimPrefix(at+"."+name, "."), visit)
		}
	}
}
