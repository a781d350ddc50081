package graphql

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	. "toolfit/internal/support/testkit"
)

var petSchema = gqlparser.MustLoadSchema(&ast.Source{Input: `
	type Query { a: Int b: Int none: String count: Int! size: Size! tags: [String] pet: Pet gone: Int }
	type Mutation { a: Int }
	enum Size { SMALL LARGE }
	union Pet = Cat | Dog
	type Cat { lives: Int }
	type Dog { tricks: Int }`})

func ask(query string) Reply {
	root := Object{
		"a":    1,
		"b":    Lazy(func() int { return 2 }),
		"pet":  Object{"__typename": "Cat", "lives": 9},
		"gone": func(gjson.Result) (any, error) { return nil, &Error{Type: "NOT_FOUND", Message: "Gone"} },
	}
	return Execute(petSchema, root, gjson.Parse(fmt.Sprintf(`{"query":%q}`, query)))
}

func TestExecute(t *testing.T) {
	for query, want := range map[string]string{
		`{b first: a b}`:                             `{"data":{"b":2,"first":1}}`,
		`{none count size tags}`:                     `{"data":{"none":null,"count":0,"size":"SMALL","tags":[]}}`,
		`{a @skip(if: true) b @skip(if: false)}`:     `{"data":{"b":2}}`,
		`{a @include(if: false) b}`:                  `{"data":{"b":2}}`,
		`{pet{...on Cat{lives} ...on Dog{tricks}}}`:  `{"data":{"pet":{"lives":9}}}`,
		`{__type(name: "Pet"){possibleTypes{name}}}`: `{"data":{"__type":{"possibleTypes":[{"name":"Cat"},{"name":"Dog"}]}}}`,

		`{gone a}`:                `{"data":{"gone":null,"a":1},"errors":[{"type":"NOT_FOUND","path":["gone"],"message":"Gone"}]}`,
		`query A {a} query B {b}`: `{"errors":[{"message":"An operation name is required"}]}`,
	} {
		got, err := json.Marshal(ask(query))
		Must(t, err)
		Equal(t, query, string(got), want)
	}
}

func TestOnlyWhatTheSchemaLacksIsUnknown(t *testing.T) {
	Equal(t, "a field", fmt.Sprint(ask(`{sizes}`).Unknown), `[Cannot query field "sizes" on type "Query".]`)
	Equal(t, "bad syntax", len(ask(`{a`).Unknown), 0)
}
