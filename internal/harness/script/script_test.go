package script

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

// loadBesideOthers loads source as main.star, in a folder with some files for it to name.
func loadBesideOthers(t *testing.T, source string) (*File, error) {
	dir := Folder(t, map[string]string{
		"main.star":     source,
		"lib/text.star": `text = read_file("text.txt")`,
		"lib/text.txt":  "hello",
		"circle.star":   `load("main.star", "x")`,
	})
	return Load(filepath.Join(dir, "main.star"), nil)
}

func TestLibrary(t *testing.T) {
	for expression, want := range map[string]string{
		`re.find("[0-9]+", "a12 b3")`:           "12",
		`re.find("b([0-9])", "a12 b3")`:         "3",
		`re.find("z", "a")`:                     "None",
		`re.find_all("([ab])([0-9])", "a1 b3")`: `[("a", "1"), ("b", "3")]`,
		`re.replace("([0-9])", "<$1>", "a1")`:   "a<1>",
		`re.escape("a.b")`:                      `a\.b`,
		`base64.encode(12)`:                     "MTI=",
		`base64.decode("MTI=")`:                 "12",
		`quote.shell("a b")`:                    "'a b'",
		`quote.html("<")`:                       "&lt;",
		`quote.url("a&b")`:                      "a%26b",
	} {
		f, err := Parse("main.star", "x = "+expression, nil)
		Must(t, err)
		Equal(t, expression, Text(f.Globals["x"]), want)
	}
}

func TestSourcesHoldAllThatWasRead(t *testing.T) {
	f, err := loadBesideOthers(t, "load('lib/text.star', 'text')\nx = text")
	Must(t, err)
	Equal(t, "x", Text(f.Globals["x"]), "hello")
	Equal(t, "the sources", strings.Join(slices.Sorted(maps.Keys(f.Sources)), " "), "lib/text.star lib/text.txt main.star")
}

func TestMistakesInLoading(t *testing.T) {
	for source, want := range map[string][]string{
		"x = 1\ny = = 2":                 {"main.star:2"},
		"x = 1\ny = nothing":             {"main.star:2", "undefined: nothing"},
		"x = 1\ny = re.find('(', '')":    {"main.star:2", "missing closing )"},
		"x = 1\ny = read_file('absent')": {"main.star:2", "absent"},
		"load('circle.star', 'x')":       {"circle.star:1", "in a circle"},
	} {
		_, err := loadBesideOthers(t, source)
		Fails(t, err, want...)
	}
}

func TestGlobals(t *testing.T) {
	f, err := loadBesideOthers(t, `_private = 1
helper = 2
count = helper
cuont = 3
def late(path):
    return read_file(path)
`)
	Must(t, err)

	Must(t, f.Only("count", "cuont", "late"))
	Fails(t, f.Only("count", "late"), "main.star:4", `unknown name "cuont"`)

	var text string
	Must(t, f.Get("absent", &text))
	Fails(t, f.Get("count", &text), "main.star:3")

	_, err = f.Function("late", "a", "b")
	Fails(t, err, "main.star:5", "def late(a, b)")
	_, err = f.Functions("count")
	Fails(t, err, "a dict of functions")

	late, err := f.Function("late", "path")
	Must(t, err)
	_, err = Call(t.Context(), late, Value("lib/text.txt"))
	Fails(t, err, "main.star:6", "outside any function")
}
