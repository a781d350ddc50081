package yamlfile_test

import (
	"fmt"
	"testing"

	. "toolfit/internal/support/testkit"
	"toolfit/internal/support/yamlfile"
)

func TestYAMLTextKeepsItsSpelling(t *testing.T) {
	type entry struct {
		A    string           `json:"a"`
		B    *string          `json:"b"`
		List yamlfile.Strings `json:"list"`
	}
	var got map[string]entry
	_, err := yamlfile.Parse("f", "x: &x {a: 1.10, b: &n 010, list: [0x10, True]}\ny: {a: 2.0, <<: *x, list: 1e3}", &got)
	Must(t, err)
	Equal(t, "the values", fmt.Sprintln(got["x"].A, *got["x"].B, got["x"].List, got["y"].A, *got["y"].B, got["y"].List), "1.10 010 [0x10 True] 2.0 010 [1e3]\n")
}
