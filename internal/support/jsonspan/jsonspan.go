// Package jsonspan looks into JSON that may be too large to hold. A Value is a
// stretch of a file, and is in memory only if it is small. Each step down into a
// large one reads it once more, which is cheap for the few levels that callers need.
package jsonspan

import (
	"encoding/json"
	"io"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// small is the most bytes of a value that are held in memory.
var small int64 = 256 << 10

// A Value is a stretch of text, which need not be valid JSON. The zero Value is one that is missing.
type Value struct {
	text    string
	section *io.SectionReader // in the place of text
}

// Of returns the value that a text is.
func Of(text string) Value { return Value{text: text} }

// In returns the value that a stretch of a file is.
func In(file io.ReaderAt, start, size int64) Value {
	v := Value{section: io.NewSectionReader(file, start, size)}
	if size <= small {
		return Of(v.Raw())
	}
	return v
}

// Size returns the value's bytes, as it is written.
func (v Value) Size() int {
	if v.section != nil {
		return int(v.section.Size())
	}
	return len(v.text)
}

// Exists is false for a missing value.
func (v Value) Exists() bool { return v.Size() > 0 }

// Reader returns the value as it is written.
func (v Value) Reader() io.Reader {
	if v.section != nil {
		return io.NewSectionReader(v.section, 0, v.section.Size())
	}
	return strings.NewReader(v.text)
}

// Head returns at most the first n bytes.
func (v Value) Head(n int) string {
	n = min(n, v.Size())
	if v.section == nil {
		return v.text[:n]
	}

	var head strings.Builder
	head.Grow(n)
	_, _ = io.CopyN(&head, v.Reader(), int64(n))
	return head.String()
}

// Raw brings the whole value into memory.
func (v Value) Raw() string { return v.Head(v.Size()) }

// Parse is Raw for a value that is to be looked into.
func (v Value) Parse() gjson.Result { return gjson.Parse(v.Raw()) }

const space = " \t\r\n"

func (v Value) startsWith(mark string) bool {
	const maxIndent = 4096
	return strings.HasPrefix(strings.TrimLeft(v.Head(maxIndent), space), mark)
}

// IsObject goes by the value's start, as do IsArray and IsString.
func (v Value) IsObject() bool { return v.startsWith("{") }
func (v Value) IsArray() bool  { return v.startsWith("[") }
func (v Value) IsString() bool { return v.startsWith(`"`) }

// Children yields the members of an object, or the items of an array with no names.
func (v Value) Children() iter.Seq2[gjson.Result, Value] {
	return func(yield func(gjson.Result, Value) bool) {
		switch {
		case !v.IsObject() && !v.IsArray():
		case v.section != nil:
			v.scan(yield)
		default:
			gjson.Parse(v.text).ForEach(func(name, child gjson.Result) bool { return yield(name, Of(child.Raw)) })
		}
	}
}

// Members returns an object's by their names.
func (v Value) Members() map[string]Value {
	members := map[string]Value{}
	if v.IsObject() {
		for name, member := range v.Children() {
			members[name.Str] = member
		}
	}
	return members
}

// Valid reports whether the value is JSON. One that is nested past all reason is not.
func (v Value) Valid() bool {
	// Each level of values that are not small takes a pass over them.
	const maxLargeLevels = 32
	return v.valid(maxLargeLevels)
}

func (v Value) valid(levels int) bool {
	switch {
	case v.section == nil:
		return json.Valid([]byte(v.text))
	case v.IsString():
		return v.WriteText(io.Discard)
	case levels == 0 || !v.IsObject() && !v.IsArray():
		return false
	}
	return v.scan(func(_ gjson.Result, child Value) bool { return child.valid(levels - 1) })
}
