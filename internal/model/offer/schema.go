package offer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

type object = map[string]any

// maxKey and badInKey are the Messages API's rule for an argument's name.
const maxKey = 64

var badInKey = lazyregexp.New(`[^a-zA-Z0-9_.-]`)

// fitSchema rewrites the parts of a server's schema that MCP allows and a model
// API refuses, since one such tool fails every request. The result may allow
// more than the original, which the server still enforces. renamed gives the
// server's name for each argument that the model knows by another.
func fitSchema(input json.RawMessage) (schema json.RawMessage, renamed map[string]string) {
	root := decode(input)
	walk(root, "", modernize)
	flatten(root)
	renamed = renameArguments(root)
	schema, _ = json.Marshal(root)
	return schema, renamed
}

// decode keeps the digits of numbers. What is no object counts as an empty one.
func decode(schema json.RawMessage) object {
	var root object
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil || root == nil {
		return object{}
	}
	return root
}

func isPlainKey(name string) bool {
	return name != "" && len(name) <= maxKey && !badInKey.MatchString(name)
}

func isArray(s object) bool { return s["type"] == "array" || slices.Contains(list(s["type"]), "array") }

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// follow returns what a reference that starts with "#/" leads to, or nil.
func follow(root object, ref string) any {
	var target any = root
	for step := range strings.SplitSeq(strings.TrimPrefix(ref, "#/"), "/") {
		if unescaped, err := url.PathUnescape(step); err == nil {
			step = unescaped
		}

		if position, err := strconv.Atoi(step); err == nil && position >= 0 && position < len(list(target)) {
			target = list(target)[position]
		} else {
			target = fields(target)[pointerEscapes.Replace(step)]
		}
	}
	return target
}

// modernize restates older drafts' keywords as draft 2020-12, which Anthropic
// validates against, and gives every array the "items" that OpenAI asks for.
func modernize(s object, _ string) {
	modernizeTuple(s)
	maps.DeleteFunc(s, func(key string, v any) bool { return v == nil && key != "default" && key != "const" })
	if isArray(s) && s["items"] == nil {
		s["items"] = object{}
	}
	if _, isFlag := s["required"].(bool); isFlag {
		delete(s, "required")
	}
	modernizeBound(s, "exclusiveMinimum", "minimum")
	modernizeBound(s, "exclusiveMaximum", "maximum")
}

// modernizeTuple turns a list of "items" into "prefixItems".
func modernizeTuple(s object) {
	tuple, ok := s["items"].([]any)
	if !ok {
		return
	}

	s["items"] = s["additionalItems"]
	delete(s, "additionalItems")
	if len(tuple) > 0 {
		s["prefixItems"] = tuple
	}
}

// modernizeBound turns a flag beside a bound into an exclusive bound.
func modernizeBound(s object, exclusive, bound string) {
	on, isFlag := s[exclusive].(bool)
	if !isFlag {
		return
	}

	delete(s, exclusive)
	if on && s[bound] != nil {
		s[exclusive] = s[bound]
		delete(s, bound)
	}
}

// flatten makes the root a plain object with the arguments of all its branches.
func flatten(root object) {
	f := flattener{root: root, properties: object{}, followed: map[string]bool{}}
	f.gather(root, true)

	for _, key := range []string{"$ref", "allOf", "anyOf", "oneOf", "not", "enum"} {
		delete(root, key)
	}
	root["type"] = "object"
	root["properties"] = f.properties
	if f.required != nil {
		root["required"] = f.required
	}
}

// A flattener collects the arguments of a schema's branches.
type flattener struct {
	root       object
	properties object
	required   []any
	followed   map[string]bool // references
}

// gather takes a branch, which either always applies or is one of several.
func (f *flattener) gather(branch object, always bool) {
	combine := "anyOf"
	if always {
		combine = "allOf"
	}
	for name, schema := range fields(branch["properties"]) {
		if earlier, ok := f.properties[name]; ok && !reflect.DeepEqual(earlier, schema) {
			schema = object{combine: []any{earlier, schema}}
		}
		f.properties[name] = schema
	}

	for _, name := range list(branch["required"]) {
		if _, isName := name.(string); isName && always && !slices.Contains(f.required, name) {
			f.required = append(f.required, name)
		}
	}

	ref, _ := branch["$ref"].(string)
	if strings.HasPrefix(ref, "#/") && !f.followed[ref] {
		f.followed[ref] = true
		f.gather(fields(follow(f.root, ref)), always)
	}

	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		for _, inner := range list(branch[key]) {
			f.gather(fields(inner), always && key == "allOf")
		}
	}
}

func renameArguments(root object) map[string]string {
	const roomForNumber = 4

	properties := fields(root["properties"])
	required := list(root["required"])
	taken := func(name string) bool { return name == "" || properties[name] != nil }

	renamed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if isPlainKey(name) {
			continue
		}

		plain := badInKey.ReplaceAllString(name, "_")
		shown := unused(plain[:min(len(plain), maxKey-roomForNumber)], taken)
		renamed[shown] = name
		properties[shown] = properties[name]
		delete(properties, name)
		if i := slices.Index(required, any(name)); i >= 0 {
			required[i] = shown
		}
	}
	return renamed
}

// unused numbers a name if it is taken.
func unused(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	return free
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func fields(value any) object {
	s, _ := value.(object)
	return s
}

// These keywords hold a schema or a list of them, and those hold schemas by name.
var (
	nestedKeywords = []string{
		"items", "prefixItems", "contains", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
	}
	namedKeywords = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
)
