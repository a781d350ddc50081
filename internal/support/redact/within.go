package redact

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/plainjson"
)

// Within redacts, in place, the strings and the raw JSON that can be reached from a pointer. It leaves structure
// as it is, even where a secret happens to be a word of it: fields tagged `redact:"keep"`, and keys that are plain names.
func (f Func) Within(pointer any) { f.value(reflect.ValueOf(pointer)) }

func (f Func) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(f(v.String()))
	case reflect.Pointer:
		if !v.IsNil() {
			f.value(v.Elem())
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("redact") != "keep" {
				f.value(value)
			}
		}
	case reflect.Slice:
		if raw, isJSON := v.Interface().(json.RawMessage); isJSON {
			v.SetBytes(f.json(raw))
			return
		}
		for i := range v.Len() {
			f.value(v.Index(i))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			entry := reflect.New(v.Type().Elem()).Elem() // it cannot be changed where it is
			entry.Set(v.MapIndex(key))
			f.value(entry)
			v.SetMapIndex(key, entry)
		}
	}
}

var (
	// jsonToken is a string, with the colon that makes it a key, or a number.
	jsonToken = lazyregexp.New(`"(?:[^"\\]|\\.)*"(?:\s*:)?|-?\d[\d.eE+-]*`)
	plainName = lazyregexp.New(`^[A-Za-z][a-z_-]*(?:[A-Z][a-z_-]+)*$`)
)

// json redacts the values of valid JSON, and keeps every other byte. A number that is a secret becomes a string.
func (f Func) json(raw json.RawMessage) json.RawMessage {
	if f(string(raw)) == string(raw) {
		return raw
	}

	return json.RawMessage(jsonToken.ReplaceAllStringFunc(string(raw), func(token string) string {
		literal, isKey := strings.CutSuffix(token, ":")
		text := literal
		if literal[0] == '"' {
			text = gjson.Parse(literal).Str
		}

		redacted := f(text)
		if redacted == text || isKey && plainName.MatchString(text) {
			return token
		}
		return string(plainjson.Compact(redacted)) + token[len(literal):]
	}))
}
