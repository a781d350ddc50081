package value_test

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

func TestNumbersAreEqualExactlyWhenTheirValuesAre(t *testing.T) {
	number := rapid.StringMatching(`-?(0|[12][01]{0,2})(\.[01]{1,3})?([eE][+-]?[0-3])?`)
	Property(t, func(t *rapid.T) {
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		if got := value.Equal(json.Number(a), json.Number(b)); got != (x.Cmp(y) == 0) {
			t.Fatalf("%s and %s: equal is %v", a, b, got)
		}
	})
	Equal(t, "a number and its text", value.Equal(json.Number("1"), "1"), false)
	Equal(t, "jq's numbers", value.Equal([]any{1.5, 3}, []any{json.Number("1.50"), json.Number("3")}), true)
}

func TestPathsLeaveTheirInputAlone(t *testing.T) {
	const text = `{"a":[{"x":1,"y":2},{"x":3}],"b":{"c":null}}`
	parsed, err := value.Parse([]byte(text))
	Must(t, err)
	object := parsed.(value.Object)

	removed := value.ParsePaths([]string{"a.*.x", "none.x"}).Remove(object)
	Equal(t, "removed", string(value.Encode(removed)), `{"a":[{"y":2},{}],"b":{"c":null}}`)

	set := value.ParsePath("a.1.x").Set(object, "n")
	set = value.ParsePath("b.c.d").Set(set, true)
	Equal(t, "set", string(value.Encode(set)), `{"a":[{"x":1,"y":2},{"x":"n"}],"b":{"c":{"d":true}}}`)

	Equal(t, "the input", string(value.Encode(object)), text)
}

func TestPatterns(t *testing.T) {
	object, err := value.Parse([]byte(`{"a":[{"x":1},{"y":2}],"b":null}`))
	Must(t, err)

	for pattern, want := range map[string]string{
		"b":     "b=null",
		"c":     "",
		"a.1.y": "a.1.y=2",
		"a.*.x": "a.0.x=1",
		"**":    "a.0.x=1 a.1.y=2 b=null",
		"a.@":   `a.0.x="x" a.1.y="y"`,
	} {
		var found []string
		value.ParsePath(pattern).Each(object, func(at value.Path, v any) {
			found = append(found, at.String()+"="+string(value.Encode(v)))
		})
		Equal(t, "what "+pattern+" finds", strings.Join(found, " "), want)
	}
}
