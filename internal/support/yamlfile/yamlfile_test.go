package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Name  string `json:"name"`
	Parts map[string]*struct {
		Count int      `json:"count"`
		On    bool     `json:"on"`
		Tags  Strings  `json:"tags"`
		List  []string `json:"list"`
	} `json:"parts"`
	Free any `json:"free"`
}

func TestMistakes(t *testing.T) {
	bomb := "free:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for text, want := range map[string]string{
		"nmae: x":                            `f:1: unknown key "nmae"; did you mean "name"?`,
		"parts:\n  a:\n    Count: 1":         `f:3: unknown key "Count"; did you mean "count"?`,
		"parts:\n  a:\n    zzzzzz: 1":        `choose from count, list, on, tags`,
		"parts:\n  a:\n    count: many":      `f:3: "parts.a.count" must be a whole number`,
		"parts:\n  a: {list: x}":             `f:2: "parts.a.list" must be a list`,
		"parts: [a]":                         `f:1: "parts" must be keys with values`,
		"name: a\nname: b":                   `f:2: mapping key "name" already defined`,
		"name: *star":                        `f:1: no anchor &star`,
		"name: a\n---\nname: b":              `f:3: a second YAML document`,
		"# nothing":                          `the file is empty`,
		"free: &a {x: 1}\nparts:\n  b: *a\n": `unknown key "x"`,
		bomb:                                 `once aliases are expanded`,
	} {
		if _, err := Parse("f", text, new(sample)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestAsUsersSaveIt(t *testing.T) {
	const clean = "name: |\n  größe\n  two\nparts:\n  a: &a {count: 2, tags: x}\n  b:\n    <<: *a\n    on: true\n"
	var want sample
	doc, err := Parse("f", clean, &want)
	if err != nil || want.Parts["b"].Tags[0] != "x" || doc.Line("parts", "b", "on") != 8 {
		t.Fatalf("%+v, %v", want, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "---\n" + clean + "\n\n"} {
		path := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var got sample
		if _, err := Read(path, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.20q: %+v, %v", text, got, err)
		}
	}
}

func TestAdviceOnSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"\nargs: [-y, ${trial.work}]\n": "the value that has ${trial.work} in quotes",
		"\n```yaml\nargs: []\n```\n":    "were pasted with it; remove them",
		"args:\n\t- a\n":                "use spaces",
	} {
		_, err := Parse("a.yaml", text, new(struct{ Args []string }))
		if err == nil || !strings.HasPrefix(err.Error(), "a.yaml:2") || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
