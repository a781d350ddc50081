package platform

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"toolfit/internal/support/yamlfile"
)

// Schema returns the JSON Schema of platform files.
func Schema() []byte {
	text := func() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }
	textOrList := &jsonschema.Schema{
		AnyOf: []*jsonschema.Schema{text(), {Type: "array", Items: text()}},
	}
	schema, err := jsonschema.For[Platform](&jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[Query]():            text(),
			reflect.TypeFor[yamlfile.Strings](): textOrList,
		},
	})
	if err != nil {
		panic(err) // the types are ours
	}

	schema.Schema = "http://json-schema.org/draft-07/schema#"
	schema.Title = "A packctl platform"
	schema.Properties["format"].Enum = []any{1, Format}

	kind := schema.Properties["kinds"].AdditionalProperties
	kind.Properties["ids"].Enum = []any{ByName, ByClient, ByUUID, ByServer}
	kind.Types = []string{"null", "object"} // null takes a kind out of the file that this one extends
	kind.Type = ""

	data, _ := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n')
}
