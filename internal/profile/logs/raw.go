package logs

import (
	"bytes"
	"encoding/json"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Raw is a JSON value as it stands in a log. Logs are mostly long strings that
// are only measured, so Raw jumps from quote to quote and decodes nothing
// unasked, which is what makes reading fast. It assumes valid JSON, and on
// anything else gives up without harm.
type Raw string

// endOfString returns the place after the string that starts at i, or -1.
func (r Raw) endOfString(i int) int {
	for {
		distance := strings.IndexByte(string(r[i+1:]), '"')
		if distance < 0 {
			return -1
		}
		i += 1 + distance
		if r[i-1] != '\\' {
			return i + 1
		}

		backslashes := 0
		for r[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 { // they escape each other, and not the quote
			return i + 1
		}
	}
}

// endOfValue returns the place after the value that starts at i, or -1.
func (r Raw) endOfValue(i int) int {
	for depth := 0; i < len(r); i++ {
		switch r[i] {
		case '"':
			end := r.endOfString(i)
			if end < 0 || depth == 0 {
				return end
			}
			i = end - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 { // the bracket closes what the value is in
				return i
			}
			depth--
			if depth == 0 {
				return i + 1
			}
		case ',', ' ', '\n', '\r', '\t':
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

// skipSeparators returns the first place from i that is no space, comma or colon.
func (r Raw) skipSeparators(i int) int {
	for i < len(r) && (r[i] <= ' ' || r[i] == ',' || r[i] == ':') {
		i++
	}
	return i
}

// each calls yield for an object's members or an array's items, and reports whether it met the end.
func (r Raw) each(opening byte, yield func(string, Raw) bool) bool {
	if len(r) == 0 || r[0] != opening {
		return false
	}
	closing := byte(']')
	if opening == '{' {
		closing = '}'
	}

	for i := r.skipSeparators(1); i < len(r); {
		if r[i] == closing {
			return r.skipSeparators(i+1) == len(r)
		}

		key := ""
		if opening == '{' {
			if r[i] != '"' {
				return false
			}
			keyEnd := r.endOfString(i)
			if keyEnd < 0 {
				return false
			}
			key = string(r[i+1 : keyEnd-1])
			i = r.skipSeparators(keyEnd)
		}

		end := r.endOfValue(i)
		if end <= i || !yield(key, r[i:end]) {
			return false
		}
		i = r.skipSeparators(end)
	}
	return false
}

// Fields yields an object's members.
func (r Raw) Fields() iter.Seq2[string, Raw] {
	return func(yield func(string, Raw) bool) { r.each('{', yield) }
}

// Items yields an array's items.
func (r Raw) Items() iter.Seq[Raw] {
	return func(yield func(Raw) bool) {
		r.each('[', func(_ string, item Raw) bool { return yield(item) })
	}
}

// Get returns what a path of keys leads to, or "".
func (r Raw) Get(keys ...string) Raw {
	for key, value := range r.Fields() {
		if key != keys[0] {
			continue
		}
		if len(keys) > 1 {
			return value.Get(keys[1:]...)
		}
		return value
	}
	return ""
}

// objects calls member for each member of each object in an array, and done
// after each object. It reads the text once, where Items and Fields would twice.
// The array may be followed by more text.
func (r Raw) objects(member func(string, Raw), done func()) {
	i := r.skipSeparators(1)
	for i < len(r) && r[i] == '{' {
		i = r.skipSeparators(i + 1)
		for i < len(r) && r[i] == '"' {
			keyEnd := r.endOfString(i)
			if keyEnd < 0 {
				return
			}
			start := r.skipSeparators(keyEnd)
			end := r.endOfValue(start)
			if end <= start {
				return
			}
			member(string(r[i+1:keyEnd-1]), r[start:end])
			i = r.skipSeparators(end)
		}

		done()
		i = r.skipSeparators(i + 1)
	}
}

func (r Raw) isString() bool { return len(r) >= 2 && r[0] == '"' }

func (r Raw) isArray() bool { return len(r) > 0 && r[0] == '[' }

func (r Raw) isWholeObject() bool { return r.each('{', func(string, Raw) bool { return true }) }

// head returns up to n bytes from the start.
func (r Raw) head(n int) string { return string(r[:min(len(r), n)]) }

// Inner returns a string without its quotes but with its escapes, and "" for all else.
func (r Raw) Inner() string {
	if !r.isString() {
		return ""
	}
	return string(r[1 : len(r)-1])
}

// Text returns a string decoded, and any other value as it stands.
func (r Raw) Text() string {
	if !r.isString() {
		return string(r)
	}
	return gjson.Parse(string(r)).Str
}

// maxCount is beyond any true count of tokens, and keeps sums far from overflowing.
const maxCount = 1 << 48

func clampCount[T int64 | float64](n T) int64 { return int64(min(max(n, 0), maxCount)) }

// count returns a count of tokens, or 0 if the value is none.
func (r Raw) count() int64 {
	if r == "" {
		return 0
	}

	n, err := strconv.ParseFloat(strings.Trim(string(r), `"`), 64) // data frames save 355 as 355.0
	if err != nil || math.IsNaN(n) {
		return 0
	}
	return clampCount(n)
}

// compacted returns a value without the file's indentation, which the model never wrote.
func compacted(value Raw) Raw {
	var plain bytes.Buffer
	_ = json.Compact(&plain, []byte(value))
	return Raw(plain.String())
}

// startsLike reports whether a value starts with a text, however it is indented.
func (r Raw) startsLike(start string) bool {
	for i := 0; i < len(r) && start != ""; i++ {
		switch r[i] {
		case start[0]:
			start = start[1:]
		case ' ', '\t', '\r', '\n':
		default:
			return false
		}
	}
	return start == ""
}
