package offer

import (
	"encoding/json"
	"fmt"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestWhatAProviderWouldRefuse(t *testing.T) {
	with := func(argument string) string {
		return `{"type":"object","$defs":{"n":{}},"properties":{"a":` + argument + `}}`
	}
	for schema, want := range map[string]string{
		`{"type":"object"}`: "[]",
		`{"$schema":"http://json-schema.org/draft-07/schema#"}`: "[{root_not_object }]",
		`{"type":"object","oneOf":[{}]}`:                        "[{root_branches }]",
		`{"type":"object","properties":{"$filter":{}}}`:         "[{argument_name $filter}]",

		with(`{"anyOf":[{"type":"string"},{"type":"null"}]}`): "[]",
		with(`{"properties":{"b":{"type":"array"}}}`):         "[{array_without_items a.b}]",
		with(`{"type":"array","items":[{}]}`):                 "[{older_draft a}]",
		with(`{"type":"string","required":true}`):             "[{older_draft a}]",
		with(`{"type":"int"}`):                                "[{unknown_type a}]",
		with(`{"properties":{"type":{"type":"string"}}}`):     "[]",
		with(`{"default":{"type":"int"}}`):                    "[]",
		with(`{"$ref":"#/$defs/n"}`):                          "[]",
		with(`{"$ref":"#/$defs/m"}`):                          "[{lost_reference a}]",
	} {
		Equal(t, schema, fmt.Sprint(Refusals(json.RawMessage(schema))), want)
	}
}
