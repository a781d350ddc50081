package task

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/yamlfile"
)

// Schema returns the JSON Schema of a task in YAML. It is made from the types that the file is read into.
func Schema() []byte {
	scalar := func() *jsonschema.Schema { return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}} }
	texts := func() *jsonschema.Schema { return &jsonschema.Schema{Type: "object", AdditionalProperties: scalar()} }
	drawn, _ := jsonschema.For[Param](nil)

	// These types take more in YAML than their Go types tell.
	special := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Scalar]():            scalar(),
		reflect.TypeFor[Param]():             {AnyOf: []*jsonschema.Schema{scalar(), drawn}},
		reflect.TypeFor[Files]():             {AnyOf: []*jsonschema.Schema{{Type: "string"}, texts()}},
		reflect.TypeFor[yamlfile.Strings]():  {AnyOf: []*jsonschema.Schema{scalar(), {Type: "array", Items: scalar()}}},
		reflect.TypeFor[map[string]string](): texts(),
	}
	schema, err := jsonschema.For[File](&jsonschema.ForOptions{TypeSchemas: special})
	if err != nil {
		panic(err) // the types are ours
	}

	schema.Schema = "http://json-schema.org/draft-07/schema#"
	schema.Title = "A toolfit task"
	schema.Properties["format"].Enum = []any{Format}
	return plainjson.Indented(schema)
}
