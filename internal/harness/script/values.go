package script

import (
	"encoding/json"
	"fmt"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"toolfit/internal/support/strictjson"
)

// callJSON calls a function of Starlark's json module.
func callJSON(function string, args ...starlark.Value) (starlark.Value, error) {
	return starlark.Call(new(starlark.Thread), starjson.Module.Members[function], args, nil)
}

// JSON encodes a value.
func JSON(value starlark.Value) ([]byte, error) {
	text, err := callJSON("encode", value)
	if err != nil {
		return nil, messageOnly(err)
	}
	return []byte(text.(starlark.String)), nil
}

// FromJSON decodes text, and returns None if it is not JSON.
func FromJSON(text string) starlark.Value {
	value, _ := callJSON("decode", starlark.String(text), starlark.None) // with a default, it does not fail
	return value
}

// Value converts anything that JSON can hold.
func Value(v any) starlark.Value {
	data, _ := json.Marshal(v)
	return FromJSON(string(data))
}

// Decode converts the value of something called name into out, by its json
// tags. An unknown key is an error.
func Decode(name string, value starlark.Value, out any) error {
	data, err := JSON(value)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return strictjson.Decode(name, data, out)
}

// Text is a string itself, and any other value as str() writes it.
func Text(value starlark.Value) string {
	if s, ok := starlark.AsString(value); ok {
		return s
	}
	return value.String()
}

// Struct makes a value with the given attributes.
func Struct(name string, fields starlark.StringDict) starlark.Value {
	return starlarkstruct.FromStringDict(starlark.String(name), fields)
}

// Args are the arguments of one call of a builtin.
type Args struct {
	*starlark.Thread
	name       string
	Positional starlark.Tuple
	Named      []starlark.Tuple
}

// Unpack is starlark.UnpackArgs.
func (a Args) Unpack(pairs ...any) error {
	return starlark.UnpackArgs(a.name, a.Positional, a.Named, pairs...)
}

// Funcs are builtins by name.
type Funcs map[string]func(Args) (starlark.Value, error)

// With adds the builtins to other named values, which may be nil, and returns them all.
func (funcs Funcs) With(values starlark.StringDict) starlark.StringDict {
	if values == nil {
		values = starlark.StringDict{}
	}
	for name, fn := range funcs {
		values[name] = newBuiltin(name, fn)
	}
	return values
}

func newBuiltin(name string, fn func(Args) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(
		thread *starlark.Thread, _ *starlark.Builtin, positional starlark.Tuple, named []starlark.Tuple,
	) (starlark.Value, error) {
		return fn(Args{Thread: thread, name: name, Positional: positional, Named: named})
	})
}
