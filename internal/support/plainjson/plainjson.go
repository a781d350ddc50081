// Package plainjson writes JSON in which <, > and & stay as they are. Go's
// default escapes them, which makes files hard to read and costs a model tokens.
//
// Its functions take our own types, and JSON that has been checked. They panic on anything else.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Compact returns a value on one line, with no line break after it.
func Compact(v any) json.RawMessage { return bytes.TrimSpace(encode(v, "")) }

// Indented returns a value as our files and commands hold it.
func Indented(v any) []byte { return encode(v, " ") }

func encode(v any, indent string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)

	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return out.Bytes()
}
