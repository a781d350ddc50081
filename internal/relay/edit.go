package relay

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"toolfit/internal/support/jsonspan"
)

// encode returns a value as JSON on one line, with <, > and & as they are.
func encode(v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(v) != nil {
		return "null"
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func jsonArray(items []string) string { return "[" + strings.Join(items, ",") + "]" }

// oneLine removes line breaks, which in valid JSON stand only between values.
var oneLine = strings.NewReplacer("\n", "", "\r", "")

// memberPath returns sjson's path for a name, whatever is in it. The colon keeps a number from being a position.
func memberPath(name string) string { return ":" + gjson.Escape(name) }

// afterLastItem is sjson's path for a new item of an array.
const afterLastItem = "-1"

func asObject(value string) string {
	if !gjson.Parse(value).IsObject() {
		return "{}"
	}
	return value
}

// setMember returns an object with one member set, unless raw is "". The others keep
// their bytes and their order. A value that is no object counts as an empty one.
func setMember(object, name, raw string) string {
	if raw == "" {
		return object
	}
	edited, _ := sjson.SetRaw(asObject(object), memberPath(name), raw) // an object takes any name
	return edited
}

// deleteMember returns an object without a member. The others keep their bytes and their order.
func deleteMember(object, name string) string {
	edited, _ := sjson.Delete(asObject(object), memberPath(name)) // it fails only on a path with wildcards
	return edited
}

// without brings an object into memory, all but some members that may be large.
func without(object jsonspan.Value, names ...string) string {
	var kept []string
	for name, member := range object.Children() {
		if !slices.Contains(names, name.Str) {
			kept = append(kept, name.Raw+":"+member.Raw())
		}
	}
	return "{" + strings.Join(kept, ",") + "}"
}

// setPath is setMember for a value further down. In an array a step is a position, and one past the end adds an item.
// It goes a step at a time, since sjson would fill an array up to the position with nulls.
func setPath(whole string, path []string, raw string) string {
	if len(path) == 0 {
		return raw
	}

	parsed := gjson.Parse(whole)
	old := parsed.Get(gjson.Escape(path[0]))
	inner := setPath(old.Raw, path[1:], raw)
	if !parsed.IsArray() {
		return setMember(whole, path[0], inner)
	}

	position := afterLastItem
	if old.Exists() {
		position = gjson.Escape(path[0])
	}
	edited, _ := sjson.SetRaw(whole, position, inner) // an array takes both
	return edited
}
