package logs

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	. "toolfit/internal/support/testkit"
)

func anyValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, 4-2*min(depth/3, 1)).Draw(t, "kind") {
	case 0:
		return rapid.StringMatching(`[\\"{}\[\],: aé\n]{0,8}`).Draw(t, "text")
	case 1:
		return rapid.Int().Draw(t, "number")
	case 2:
		return nil
	case 3:
		return []any{anyValue(t, depth+1), anyValue(t, depth+1), []any{}}
	}
	return map[string]any{"a": anyValue(t, depth+1), "b": anyValue(t, depth+1)}
}

func TestRawAgreesWithTheStandardLibrary(t *testing.T) {
	Property(t, func(t *rapid.T) {
		value := map[string]any{"x": anyValue(t, 0), "y": anyValue(t, 0)}
		data, _ := json.Marshal(value)
		if rapid.Bool().Draw(t, "indented") {
			data, _ = json.MarshalIndent(value, "", "\t")
		}
		var want map[string]json.RawMessage
		_ = json.Unmarshal(data, &want)
		for key, raw := range want {
			if got := Raw(data).Get(key); string(got) != string(raw) {
				t.Fatalf("%s of %s is %s", key, data, got)
			}
		}

		whole := new(record).parse(Raw(data))
		cut := new(record).parse(Raw(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]))
		if cut || !whole {
			t.Fatalf("%s: whole %t, cut %t", data, whole, cut)
		}
	})
}

func TestCountsAsOtherProgramsSaveThem(t *testing.T) {
	counts := map[Raw]int64{"355": 355, "355.0": 355, `"355"`: 355, "3.55e2": 355, "null": 0, "NaN": 0, "-1": 0, "": 0}
	for text, want := range counts {
		Equal(t, string(text), text.count(), want)
	}
}
