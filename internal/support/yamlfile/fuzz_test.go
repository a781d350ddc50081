package yamlfile

import (
	"testing"

	"toolfit/internal/support/usererror"
)

// Whatever the text, it is taken, or refused as the user's error.
func FuzzParse(f *testing.F) {
	f.Add("a: &x [1, {b: c}]\nlist: *x\nmore: {<<: {k: 010}}")
	f.Fuzz(func(t *testing.T, text string) {
		var out struct {
			A    any               `json:"a"`
			List Strings           `json:"list"`
			More map[string]string `json:"more"`
		}
		if _, err := Parse("f", text, &out); err != nil && !usererror.Is(err) {
			t.Fatalf("%q: %v", text, err)
		}
	})
}
