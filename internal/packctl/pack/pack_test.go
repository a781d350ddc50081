package pack_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

const manifest = "name: p\nversion: 1.10\nplatform: sample\nvars: {key: {secret: true}}\n"

func load(t testing.TB, files map[string]string) (*pack.Pack, error) {
	all := map[string]string{"pack.yaml": manifest}
	maps.Copy(all, files)
	return pack.Load(Folder(t, all), pack.Options{Vars: map[string]string{"key": "k"}})
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"fields.json", "[\n{\"id\": \"a\",\n \"id\": \"b\"}]", `fields.json:3: the key "id" stands twice`},
		{"fields.json", "[\n{\"id\": \"a\"},\n{\"id\": \"a\"}]", "fields.json:3: fields/a stands twice"},
		{"fields.json", "[\n{\"id\": \"a\"},\n]", "trailing commas"},
		{"fields.json", "{\"id\": \"a\"}\n{\"id\": \"b\"}", "fields.json:2: more follows"},
		{"fields.json", "[\n{\"id\": \"a\"", "fields.json:2: the file ends"},
		{"fields.json", "", "the file is empty"},
		{"fields.json", "\n{\"id\": \"caf\xe9\"}", "fields.json:2: a character here is not UTF-8"},
		{"fields.json", `[[]]`, "one object, or an array of objects"},
		{"fields.json", `{"a": ` + strings.Repeat("[", 5000), "limit of 200 levels"},
		{"fields.json", `{"name": "a"}`, "needs id"},
		{"fields.json", `{"id": "a", "lookup": "b"}`, "lookup refers to lookups/b, which is not in the pack"},
		{"fields.json", `[{"id": "a", "name": "n"}, {"id": "b", "name": "n"}]`, "the same name as fields/a"},
		{"fields.json", `{"id": "a", "label": "${var.kye}"}`, "declare it under vars"},
		{"fields.json", `{"id": "a", "name": "${var.key}"}`, "a secret stands in a field that names"},
		{"fields.json", `{"id": "a", "description": "[packctl:9 x]"}`, "newer packctl"},
		{"fields.json", `{"id": "a", "lookup": "$${var.key}"}`, "lookups/${var.key}, which is not in the pack"},
		{"fields.json", `{"id": "a", "label": {"$file": "assets/no.txt"}}`, `the pack has no file "assets/no.txt"`},
		{"fields.json", `{"id": "a", "label": {"$file": "../pack.yaml"}}`, "the pack has no file"},
		{"fields.json.txt", `[]`, "fields.json.txt: this file would be ignored"},
		{"fields/a.jsonc", `{}`, "a.jsonc: this file would be ignored"},
		{"feilds.yaml", `id: a`, `did you mean "fields"`},
		{"widgets.yaml", `- id: a`, `no kind "widgets"`},
		{"fields.yaml", "- id: a\n- id: b\n  label: 010", "fields.yaml:3: 010 could be a text or a number"},
		{"fields.yaml", "- id: a\n- id: a", "fields.yaml:2: fields/a stands twice"},
		{"fields.yaml", "id: a\nlabel: {{name}}", "fields.yaml:2"},
		{"fields.yaml", "- a", "one object, or a list"},
		{"feilds/a.json", `{}`, `did you mean "fields"`},
		{"pack.yaml", "name: My Pack\nplatform: sample", "pack.yaml:1: name must be"},
		{"pack.yaml", "name: p\nplatform: directs", `pack.yaml:2: no built-in platform "directs" (did you mean "directus"`},
		{"pack.yaml", "format: 3\nname: p\nplatform: sample", "newer packctl"},
		{"pack.yaml", manifest + "requires: [lookups]", "pack.yaml:5: write KIND/ID"},
	} {
		_, err := load(t, map[string]string{c.file: c.text})
		Fails(t, err, c.want)
	}
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	p, err := load(t, map[string]string{
		"pack.yaml":          "\ufeff" + strings.ReplaceAll(manifest, "\n", "\r\n") + "requires: [lookups/theirs]",
		"README.md":          "",
		"fields/.DS_Store":   "",
		"Fields/deep/A.JSON": "\ufeff{\r\n\"id\": \"a\", \"lookup\": \"theirs\"}\r\n",
		"fields/._a.json":    "\x00",
		".git/x.json":        "",
		"lookups.json":       "[]",
	})
	Must(t, err)
	Equal(t, "the pack", p.Version+" "+p.Objects[0].Name().String()+" "+p.Outside[0].String(), "1.10 fields/a lookups/theirs")
}

func TestYAMLAndFilesOfTheirOwnLoadAsJSONDoes(t *testing.T) {
	bodies := func(files map[string]string) string {
		p, err := load(t, files)
		Must(t, err)
		return string(value.Encode([]any{p.Objects[0].Body, p.Objects[1].Body}))
	}

	want := bodies(map[string]string{"fields.json": `[
		{"id": "a", "n": [1.50, 9007199254740993, 123456789012345678901234567890, 1e3, -0], "on": "yes", "day": "2026-01-05", "none": null},
		{"id": "b", "label": "one k\ntwo\n", "x": {"$$file": "plain"}, "zip": "010"}]`})
	Contains(t, want, `{"$file":"plain"}`)

	Equal(t, "the objects", want, bodies(map[string]string{
		"fields.yml": "\ufeffid: a\r\nn: [1.50, 9007199254740993, 123456789012345678901234567890, 1e3, -0]\r\non: yes\r\nday: 2026-01-05\r\nnone:\r\n" +
			"---\r\n- id: b\r\n  label: {$file: assets/label.json}\r\n  x: {$$file: plain}\r\n  zip: !!str 010\r\n",
		"assets/label.json": "\ufeffone ${var.key}\r\ntwo\r\n",
		"target.yaml":       "url: http://localhost",
		"fields/README.md":  "",
	}))
}

func TestInFormat1TheFileKeyIsPlain(t *testing.T) {
	p, err := load(t, map[string]string{"pack.yaml": "format: 1\n" + manifest, "fields.json": `{"id": "a", "x": {"$file": "y"}}`})
	Must(t, err)
	Equal(t, "the value", string(value.Encode(p.Objects[0].Body["x"])), `{"$file":"y"}`)
}

func TestMistakesInRows(t *testing.T) {
	const table = `{"collection": "t", "schema": {}, "fields": [{"field": "code", "schema": {"is_primary_key": true}},
		{"field": "title"}, {"field": "made", "meta": {"special": ["date-created"]}}]}`

	for rows, want := range map[string]string{
		`{"collection": "t", "code": "a"}`:                            `write items as {"collection": "NAME", "rows"`,
		`{"collection": "t", "rows": [{"title": "x"}]}`:               "row 1 of t needs its key, code",
		`{"collection": "t", "rows": [{"code": "a", "titel": "x"}]}`:  `did you mean "title"`,
		`{"collection": "t", "rows": [{"code": "a", "made": "x"}]}`:   "the server fills in made of t",
		`{"collection": "t", "rows": [{"code": "a"}, {"code": "a"}]}`: "items/t.a stands twice",
	} {
		_, err := load(t, map[string]string{"pack.yaml": strings.Replace(manifest, "sample", "directus", 1), "collections.json": table, "items.json": rows})
		Fails(t, err, want)
	}
}

func TestAUUIDThatIsLeftOutIsAlwaysTheSame(t *testing.T) {
	p, err := load(t, map[string]string{
		"pack.yaml":       strings.Replace(manifest, "sample", "directus", 1),
		"dashboards.json": `{"name": "Sales", "panels": [{"name": "Total"}]}`,
	})
	Must(t, err)
	Equal(t, "the dashboard's id", p.Objects[0].Key, "f1ab9ae1-cfe2-4868-8cf4-9ca51f5a2980")
	Equal(t, "the panel's reference", p.Objects[1].Links[0].To, p.Objects[0].Name())
}

func TestAnyTextSurvivesEscaping(t *testing.T) {
	Property(t, func(r *rapid.T) {
		piece := rapid.SampledFrom([]string{"$", "{var.", "key", "}", "${var.key}", "é", "\r\n", `"`})
		text := strings.Join(rapid.SliceOf(piece).Draw(r, "text"), "")
		p, err := load(t, map[string]string{"fields.json": string(value.Encode(value.Object{"id": "a", "label": pack.Escape(text)}))})
		if err != nil || p.Objects[0].Body["label"] != text {
			r.Fatalf("%q: %v", text, err)
		}
	})
}

func FuzzObjects(f *testing.F) {
	f.Add(`[{"id": "a", "label": [1.0, {"b": null}]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		plain := !strings.HasPrefix(text, "\ufeff") && !strings.HasPrefix(text, "\xff\xfe") && !strings.HasPrefix(text, "\xfe\xff")
		if _, err := load(t, map[string]string{"fields.json": text}); err == nil && plain && !json.Valid([]byte(text)) {
			t.Fatalf("%q was taken for JSON", text)
		}
	})
}
