package envvar

import (
	"testing"

	"pgregory.net/rapid"

	. "toolfit/internal/support/testkit"
)

func TestExpand(t *testing.T) {
	t.Setenv("API_KEY", "a${B}$c")
	t.Setenv("EMPTY", "")
	for text, want := range map[string]string{
		"${API_KEY} ${env:API_KEY} ${input:api-key}": "a${B}$c a${B}$c a${B}$c",
		"${UNSET:-x} ${EMPTY:-y} [${EMPTY}]":         "x y []",
		"$API_KEY $${API_KEY} $ {}":                  "$API_KEY ${API_KEY} $ {}",
		"${UNSET} ${API_KEY}":                        "the variable UNSET is not set; export it, or write ${UNSET:-default}",
		"${input:my.pat}":                            "the variable MY_PAT is not set; export it, or write ${input:my.pat:-default}",
		"${world.url}":                               `unknown variable "world.url"; write $${ for a plain ${`,
	} {
		got, err := Expand(text, Environment)
		if err != nil {
			got = err.Error()
		}
		Equal(t, text, got, want)
	}
}

func TestAQuotedTextComesThrough(t *testing.T) {
	Property(t, func(r *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("${}:-A"))).Draw(r, "text")
		got, err := Expand(Quote(text), Environment)
		if got != text || err != nil {
			r.Fatalf("%q became %q (%v)", text, got, err)
		}
	})
}
