// Package value handles the JSON that packs and platforms hold. Numbers stay as
// they were written, so that none loses a digit on its way through.
package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
)

// An Object is a JSON object.
type Object = map[string]any

// Parse decodes one JSON value.
func Parse(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()

	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return v, nil
}

// Encode returns compact JSON with sorted keys.
func Encode(v any) []byte { return bytes.TrimSuffix(Indent(v, ""), []byte("\n")) }

// Indent returns JSON for people to read, with a newline at its end.
func Indent(v any, indent string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)

	if err := encoder.Encode(v); err != nil {
		return []byte("null\n") // jq can make NaN, which jq itself prints as null
	}
	return out.Bytes()
}

// Text returns a string as it is, null as nothing, and all else as JSON.
func Text(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case json.Number:
		return string(v)
	}
	return string(Encode(v))
}

// Plain returns nil for an empty list or object, which servers trade freely for null.
func Plain(v any) any {
	if list, ok := v.([]any); ok && len(list) == 0 {
		return nil
	}
	if object, ok := v.(Object); ok && len(object) == 0 {
		return nil
	}
	return v
}

// SortedKeys returns a map's keys in order.
func SortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// Map returns a copy of v in which change has replaced each value that is not a list or an object.
// The path that change is given is reused, so change must clone it to keep it.
func Map(v any, at Path, change func(at Path, leaf any) any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Map(item, append(at, strconv.Itoa(i)), change)
		}
		return list

	case Object:
		object := make(Object, len(v))
		for key, item := range v {
			object[key] = Map(item, append(at, key), change)
		}
		return object
	}
	return change(at, v)
}
