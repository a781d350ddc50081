package yamlfile

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "toolfit/internal/support/testkit"
)

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	tricky := []string{"no", "Null", "1.10", "0x1F", "a", "/", "-", " ", ": ", "#", "'", `"`, `\`, "{", "[", "*", "&", "<<", "\n", "\t", "\r", "é", "\u2028"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(tricky), 0, 5), func(parts []string) string { return strings.Join(parts, "") })

	Property(t, func(t *rapid.T) {
		want := map[string]any{"k": map[string]any{"k" + text.Draw(t, "key"): []any{text.Draw(t, "item"), true}}, "v": text.Draw(t, "value")}
		var got map[string]any
		if _, err := Parse("x", Block("", want), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %q: %v", Block("", want), got, err)
		}
	})
}
