// Package strictjson decodes settings into a struct, and says in a user's
// words what does not fit. A key that the struct lacks is an error.
package strictjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/suggest"
)

// Decode decodes the JSON of a setting called name into out.
func Decode(name string, data []byte, out any) error {
	if err := checkKeys(name, gjson.ParseBytes(data), reflect.TypeOf(out)); err != nil {
		return err
	}

	err := json.Unmarshal(data, out)
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	if wrong.Field != "" {
		name += "." + wrong.Field
	}
	return fmt.Errorf("%s holds a %s where it needs %s", name, wrong.Value, Shape(wrong.Type))
}

func checkKeys(name string, value gjson.Result, t reflect.Type) error {
	kind := t.Kind()
	if kind == reflect.Pointer {
		return checkKeys(name, value, t.Elem())
	}

	isList := kind == reflect.Slice && value.IsArray()
	isObject := (kind == reflect.Map || kind == reflect.Struct) && value.IsObject()
	if !isList && !isObject {
		return nil
	}

	for key, item := range value.ForEach {
		itemType, err := memberType(name, t, key.Str)
		if err != nil {
			return err
		}
		if err := checkKeys(name, item, itemType); err != nil {
			return err
		}
	}
	return nil
}

func memberType(name string, t reflect.Type, key string) (reflect.Type, error) {
	if t.Kind() != reflect.Struct {
		return t.Elem(), nil
	}

	known := Fields(t)
	if known[key] == nil {
		return nil, fmt.Errorf("unknown key %q in %s; %s", key, name, suggest.Clause(key, slices.Collect(maps.Keys(known))))
	}
	return known[key], nil
}

// Fields returns the types of a struct's fields, by their names in JSON. The map is shared, and must not be changed.
func Fields(t reflect.Type) map[string]reflect.Type {
	if known, ok := fieldsByType.Load(t); ok {
		return known.(map[string]reflect.Type)
	}

	known := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			maps.Copy(known, Fields(field.Type))
		}
		if name != "" && name != "-" {
			known[name] = field.Type
		}
	}
	fieldsByType.Store(t, known)
	return known
}

// fieldsByType saves reading a struct's tags again for each key of a file.
var fieldsByType sync.Map

// Shape says what a user must write for a type.
func Shape(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "keys with values"
	case reflect.Slice:
		return "a list, like [a, b]"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.String:
		return "text"
	}
	return ""
}
