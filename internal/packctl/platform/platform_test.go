package platform_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"toolfit/internal/packctl/platform"
	. "toolfit/internal/support/testkit"
	"toolfit/platforms"
)

const small = `format: 1
name: small
kinds:
  boards:
    id: id
    ids: server
    match: name
    stamp: {in: note}
    list: {http: GET /boards}
    delete: {http: "DELETE /boards/{id}"}
`

func TestMistakes(t *testing.T) {
	for _, c := range [][3]string{
		{"match: name", "mach: name", `f:7: unknown key "mach"; did you mean "match"`},
		{"match: name", "read: '.['", "f:4: add match"},
		{"{in: note}", "{in: note}\n    read: '.['", "f:9: read is not jq"},
		{"{in: note}", "{ledger: true}", "add a ledger"},
		{"{in: note}", "{}", "exactly one"},
		{"{in: note}", "{in: note}\n    ignore: note", "cannot be ignored"},
		{"{in: note}", "{in: note}\n    refs: [{at: up, to: board}]", `did you mean "boards"`},
		{"/boards/{id}", "/boards", "f:10: the request does not say which object"},
		{"GET /boards", "GET https://other.example.com/", "a method in capitals and a path"},
		{"GET /boards", `"GET /{var.org}"`, "org is not among vars"},
	} {
		_, err := platform.Parse("f", strings.Replace(small, c[0], c[1], 1))
		Fails(t, err, c[2])
	}
}

func TestAKeyThatWouldBeIgnored(t *testing.T) {
	for _, c := range [][3]string{
		{"GET /boards}", "GET /boards, batch: 5}", "f:9: batch has no effect here"},
		{"GET /boards}", "GET /boards, send: .}", "f:9: send has no effect here"},
		{"GET /boards}", "GET /boards, args: {a: b}}", "f:9: args has no effect here"},
		{`{id}"}`, `{id}", each: boards}`, "f:10: each has no effect here"},
		{"name: small", "name: small\nheaders: {X-Org: '{org}'}", "f:3: X-Org has no effect here"},
	} {
		text := strings.Replace(small, c[0], c[1], 1)
		_, err := platform.Parse("f", strings.Replace(text, "format: 1", "format: 2", 1))
		Fails(t, err, c[2])

		stored, err := platform.Parse("f", text) // a file of format 1 must still open
		Must(t, err)
		Fails(t, stored.Remarks[0], c[2])
	}
}

func TestAFileExtendsAnother(t *testing.T) {
	dir := Folder(t, map[string]string{
		"base/small.yaml":  small,
		"base/middle.yaml": "format: 2\nextends: small.yaml\nheaders: {A: a}\nkinds:\n  boards: {ignore: seen}",
		"top.yaml": `extends: base/middle.yaml
headers: {B: b}
kinds:
  cards: {id: id, ids: client, stamp: {in: note}, refs: [{at: board, to: boards}], list: {http: GET /cards}}
  boards: {match: title}`,
		"less.yaml":   "extends: gitea\nkinds:\n  hooks:",
		"wrong.yaml":  "extends: base/small.yaml\nkinds:\n  boards:\n    read: '.['",
		"circle.yaml": "extends: circle.yaml",
		"lost.yaml":   "\nextends: gittea",
	})

	p, err := platform.Load("top.yaml", dir)
	Must(t, err)
	boards := p.Order[0]
	Equal(t, "the platform", fmt.Sprint(p.Name, p.Headers, p.Order[1].Name), "smallmap[A:a B:b]cards")
	Equal(t, "the boards", fmt.Sprint(boards.Match, boards.Ignore, boards.List), "[title] [seen] GET /boards")

	copied, err := platform.Load(platform.CopyName, Folder(t, p.Copies()))
	Must(t, err)
	Equal(t, "the copy's fingerprint", copied.Fingerprint, p.Fingerprint)

	less, err := platform.Load("less.yaml", dir)
	Must(t, err)
	Equal(t, "the kinds and the files to copy", fmt.Sprint(len(less.Order), len(less.Copies())), "3 1")

	for file, want := range map[string]string{"wrong.yaml": "wrong.yaml:4: read is not jq", "circle.yaml": "form a circle", "lost.yaml": "lost.yaml:2: no built-in"} {
		_, err := platform.Load(file, dir)
		Fails(t, err, want)
	}
}

func TestValuesCannotLeaveTheirPlaceInAnAddress(t *testing.T) {
	r := &platform.Request{HTTP: "DELETE /a/{id}?q={id}"}
	_, address, err := r.Address(func(string) any { return "../x?y=1&z #" })
	Must(t, err)
	Equal(t, "the address", address, "/a/..%2Fx%3Fy=1&z%20%23?q=..%2Fx%3Fy%3D1%26z+%23")
	_, address, _ = r.Address(func(string) any { return json.Number("5350200") })
	Equal(t, "a number", address, "/a/5350200?q=5350200")
	for _, id := range []any{nil, "", ".."} {
		_, _, err = r.Address(func(string) any { return id })
		Fails(t, err, "cannot stand in a path")
	}
}

func TestTheSchemaTakesOurFiles(t *testing.T) {
	var schema jsonschema.Schema
	Must(t, json.Unmarshal(platform.Schema(), &schema))
	resolved, err := schema.Resolve(nil)
	Must(t, err)
	validate := func(text string) error {
		var file any
		Must(t, yaml.Unmarshal([]byte(text), &file))
		return resolved.Validate(file)
	}
	for _, name := range append(slices.Clone(platforms.Names), "../../../examples/gitea-organisation/platform.yaml") {
		_, text, err := platform.Source(name, ".")
		Must(t, err)
		Must(t, validate(text))
	}
	Fails(t, validate(strings.Replace(small, "ids: server", "ids: servers", 1)), "servers")
}

func FuzzParse(f *testing.F) {
	f.Add(small)
	f.Add(small + "    refs: [{at: [a], to: boards}, null]\n    children: [null]\n    mcp: {}\n" +
		"  other:\nledger: {kind: {}, name: a, text: b}")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := platform.Parse("f", text); err == nil && (len(p.Order) == 0 || len(p.Order[0].Paths.ID) == 0) {
			t.Fatalf("%q was taken for a platform", text)
		}
	})
}
