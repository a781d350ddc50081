package inspect

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "toolfit/internal/support/testkit"
)

func withArgument(schema string) string { return `{"type":"object","properties":{"a":` + schema + `}}` }

func spell(breaks []Break) string {
	var words []string
	for _, b := range breaks {
		words = append(words, strings.TrimSpace(fmt.Sprint(b.Kind, " ", b.Argument, " ", b.Detail)))
	}
	return strings.Join(words, "; ")
}

func TestWhichChangesOfAnArgumentBreakCallers(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"type":"string"}`, `{"type":"string","description":"New words."}`, ""},
		{`{"type":"integer"}`, `{"type":"number"}`, ""},
		{`{"type":"number"}`, `{"type":"integer"}`, "type_narrowed a number"},
		{`{}`, `{"type":"string"}`, "type_narrowed a any type"},
		{`{"type":["string","null"]}`, `{"anyOf":[{"type":"string"},{"type":"null"}]}`, ""},
		{`{"enum":["x","y"]}`, `{"enum":["y","\u0078","z"]}`, ""},
		{`{"enum":["x","y"]}`, `{"enum":["x"]}`, `values_narrowed a "y"`},
		{`{"maximum":10}`, `{"maximum":20}`, ""},
		{`{"maximum":10}`, `{"maximum":5}`, "limit_tightened a maximum 5"},
		{`{}`, `{"minLength":1}`, "limit_tightened a minLength 1"},
		{`{"properties":{"b":{"properties":{"c":{}}}}}`, `{"properties":{}}`, "argument_removed a.b"},
		{`{"properties":{}}`, `{"properties":{"b":{"properties":{"c":{}},"required":["c"]}}}`, ""},
		{`{"items":{"properties":{"b":{}}}}`, `{"items":{"properties":{"b":{}},"required":["b"]}}`, "now_required a[].b"},
	} {
		got := inputBreaks(json.RawMessage(withArgument(c.before)), json.RawMessage(withArgument(c.after)))
		Equal(t, c.before+" to "+c.after, spell(got), c.want)
	}
}

func TestWhichChangesOfAResultBreakCallers(t *testing.T) {
	const before = `{"properties":{"a":{"type":"integer"}},"required":["a"]}`
	for after, want := range map[string]string{
		`{"properties":{"a":{"type":"integer"},"b":{}},"required":["a","b"]}`: "",
		`{"properties":{"a":{"type":"integer"}}}`:                             "output_changed a optional",
		`{"properties":{"a":{"type":"string"}},"required":["a"]}`:             "output_changed a string",
		`{"properties":{}}`: "output_changed a gone",
	} {
		Equal(t, after, spell(outputBreaks(json.RawMessage(before), json.RawMessage(after))), want)
	}
}

func TestComparingReports(t *testing.T) {
	tool := func(name string, tokens int64) *Tool { return &Tool{Name: name, Cost: Cost{Tokens: tokens}} }
	before := &Report{Servers: []*Server{
		{Name: "notes", Status: Listed, Tools: []*Tool{tool("same", 10), tool("grows", 20), tool("goes", 30)}},
		{Name: "down", Status: Listed, Tools: []*Tool{tool("any", 1000)}},
	}}
	after := &Report{Servers: []*Server{
		{Name: "down", Status: Failed},
		{Name: "notes", Status: Listed, Tools: []*Tool{tool("comes", 5), tool("same", 10), tool("grows", 50)}},
	}}

	c := compare(before, after)
	Equal(t, "the totals", [2]int64{c.Before, c.After}, [2]int64{60, 65})
	Equal(t, "the sizes", fmt.Sprint(c.Sizes), "[{notes grows  20 50} {notes comes  0 5} {notes goes  30 0}]")
	Equal(t, "the breaks", spell(c.Breaks), "tool_removed")
	Equal(t, "not compared", fmt.Sprint(c.Unknown), "[down]")
}

func TestASavedReportOfEachFormat(t *testing.T) {
	dir := Folder(t, map[string]string{
		"1.json":     "\ufeff" + `{"format":1,"servers":[{"name":"notes","status":"listed","tools":[{"name":"add","tokens":85}]}]}`,
		"newer.json": `{"format":2,"servers":{}}`,
		"null.json":  `{"format":1,"servers":[null]}`,
	})
	r, err := readReport(dir + "/1.json")
	Must(t, err)
	Equal(t, "the tokens", r.Servers[0].Tools[0].Tokens, 85)

	_, err = readReport(dir + "/newer.json")
	Fails(t, err, "format 2", "upgrade")
	_, err = readReport(dir + "/null.json")
	Fails(t, err, "not a complete report")
}

func anySchema(t *rapid.T, depth int) map[string]any {
	s := map[string]any{}
	keys := []string{"type", "enum", "maximum", "$ref", "required", "properties", "items", "anyOf", "allOf"}
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, depth).Draw(t, "keys") {
		switch key {
		case "type":
			s[key] = rapid.SampledFrom([]any{"string", "integer", "object", []string{"array", "null"}}).Draw(t, key)
		case "enum", "required":
			s[key] = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 0, 2).Draw(t, key)
		case "maximum":
			s[key] = rapid.IntRange(0, 3).Draw(t, key)
		case "$ref":
			s[key] = rapid.SampledFrom([]string{"#", "#/properties/a", "#/nothing"}).Draw(t, key)
		case "properties":
			s[key] = map[string]any{"a": anySchema(t, depth-1), "b": anySchema(t, depth-1)}
		case "items":
			s[key] = anySchema(t, depth-1)
		default:
			s[key] = []any{anySchema(t, depth-1), anySchema(t, depth-1)}
		}
	}
	return s
}

func TestNoSchemaBreaksItsOwnCallers(t *testing.T) {
	Property(t, func(t *rapid.T) {
		schema, _ := json.Marshal(anySchema(t, 4))
		if breaks := append(inputBreaks(schema, schema), outputBreaks(schema, schema)...); breaks != nil {
			t.Fatalf("%s: %s", schema, spell(breaks))
		}
	})
}
