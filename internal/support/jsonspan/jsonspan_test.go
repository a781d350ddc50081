package jsonspan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "toolfit/internal/support/testkit"
)

// onDisk returns a text as a value whose parts count as large from a few bytes on.
func onDisk(t *testing.T, text string) Value {
	usual := small
	small = 5
	t.Cleanup(func() { small = usual })
	return In(strings.NewReader("xx"+text+"yy"), 2, int64(len(text)))
}

func describe(v Value) string {
	if !v.IsObject() && !v.IsArray() {
		return v.Raw()
	}
	var parts []string
	for name, child := range v.Children() {
		parts = append(parts, name.Str+"="+describe(child))
	}
	return fmt.Sprint(v.IsObject(), parts)
}

func anyJSON(t *rapid.T, depth int) string {
	pad := rapid.SampledFrom([]string{"", " ", "\r\n\t"})
	text := rapid.Custom(func(t *rapid.T) string {
		pieces := []string{"a", " ", ",", ":", "]", "{", "é", `\"`, `\\`, `\n`, `\/`, `\u00e9`, `\ud83d\ude00`, `\ud83d`}
		return `"` + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "text"), "") + `"`
	})

	kind := rapid.IntRange(0, 1+2*min(depth, 1)).Draw(t, "kind")
	switch kind {
	case 0:
		return rapid.SampledFrom([]string{"1", "-2.5", "null", "true"}).Draw(t, "scalar")
	case 1:
		return text.Draw(t, "string")
	}

	var children []string
	for range rapid.IntRange(0, 3).Draw(t, "children") {
		child := pad.Draw(t, "pad") + anyJSON(t, depth-1) + pad.Draw(t, "pad")
		if kind == 3 {
			child = text.Draw(t, "name") + pad.Draw(t, "pad") + ":" + child
		}
		children = append(children, child)
	}
	brackets := []string{"[%s]", "{%s}"}[kind-2]
	return fmt.Sprintf(brackets, strings.Join(children, ",")+pad.Draw(t, "pad"))
}

func TestALargeValueReadsAsASmallOneDoes(t *testing.T) {
	Property(t, func(r *rapid.T) {
		text := anyJSON(r, 4)
		large := onDisk(t, text)
		Equal(t, "the parts of "+text, describe(large), describe(Of(text)))
		Equal(t, text+" is valid", large.Valid(), true)

		var got, want bytes.Buffer
		large.WriteCompact(&got)
		Must(t, json.Compact(&want, []byte(text)))
		Equal(t, "the compact form", got.String(), want.String())

		var meant string
		if large.IsString() {
			Must(t, json.Unmarshal([]byte(text), &meant))
			got.Reset()
			large.WriteText(&got)
			Equal(t, "the text of "+text, got.String(), meant)
		}

		cut := rapid.IntRange(0, len(text)-1).Draw(r, "cut")
		damaged := text[:cut] + text[cut+1:]
		Equal(t, damaged+" is valid", onDisk(t, damaged).Valid(), json.Valid([]byte(damaged)))
	})
}

func TestWhatIsNotJSON(t *testing.T) {
	deep := strings.Repeat("[", 50_000) + strings.Repeat("]", 50_000)
	for _, text := range []string{`"one" and "two"`, `[1, 2] [3]`, `[1, 2,]`, `{"a": 1, 2: 3}`, `[1, 2, 3}`, `["a": 1]`, `"a \x b"`, deep} {
		Equal(t, text[:5], onDisk(t, text).Valid() || Of(text).Valid(), false)
	}
}
