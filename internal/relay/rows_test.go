package relay

import (
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

func TestARowIsSentRightOrNotAtAll(t *testing.T) {
	item := gjson.Parse(`{"properties": {"name": {"type": "string"}, "count": {"type": "integer"}, "price": {"type": "number"},
		"ok": {"type": "boolean"}, "tags": {"type": "array"}}}`)
	for text, want := range map[string]string{
		"name\nA | B\nC | D":                     `[{"name":"A | B"},{"name":"C | D"}]`,
		"title\nA | B\nC | D":                    "f.csv:1: this could be a title above a header in line 2",
		"title\nplain\nA; B\nC; D":               "f.csv:1: this could be a title",
		"title\n\"A | B\"\n\"C | D\"":            `[{"title":"A | B"},{"title":"C | D"}]`,
		"field,label\nname,Full\nx,y":            "f.csv:1: this could be a title",
		"Stock\nname;count\na;1":                 `[{"name":"a","count":1}]`,
		"Stock\nname\na":                         `[{"name":"a"}]`,
		"Stock\n\nx;y\na;1":                      `[{"x":"a","y":"1"}]`,
		"name;count\na;1.500":                    `f.csv:2: count is "1.500", which is not plainly a JSON integer`,
		"name,count\na,1.000":                    "not plainly a JSON integer",
		"name,count\na,1.23457E+15":              "not plainly a JSON integer",
		"name,count\na,true":                     "not plainly a JSON integer",
		"name,count\na,41.0\nb,9007199254740993": `[{"name":"a","count":41},{"name":"b","count":9007199254740993}]`,
		"name;price\na;1.500":                    "not plainly a JSON number",
		"price\n1.500":                           "not plainly a JSON number",
		"name;price\na;1.500\nb;2,5":             "not plainly a JSON number",
		"name;price\na;1,500":                    "not plainly a JSON number",
		"name;price\na;1.500\nb;2.5":             `[{"name":"a","price":1.500},{"name":"b","price":2.5}]`,
		"name;price\na;-2,5":                     `[{"name":"a","price":-2.5}]`,
		"name,price\na,1.500":                    `[{"name":"a","price":1.500}]`,
		"name,ok\na,1":                           "write true or false",
		"name,tags\na,7":                         "not plainly a JSON array",
		"name,ok,tags\na,TRUE,[1]":               `[{"name":"a","ok":true,"tags":[1]}]`,
		"name,count\na,1\nb,2\nTotal,3":          `f.csv:4: the row "Total" looks like a sum`,
		"name,count\na,1\nSubtotal,1\nb,2":       "f.csv:3: the row",
		"name,count\nTotal,3\nShell,2":           `[{"name":"Total","count":3},{"name":"Shell","count":2}]`,
	} {
		got, err := rowsAsJSON("f.csv", text, item)
		if err != nil {
			got = err.Error()
		}
		Contains(t, got, want)
	}
}
