package experiment

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"toolfit/internal/support/yamlfile"
)

// Schema returns the JSON Schema of experiment.yaml, given the worlds that have names.
// It is made from the types that the file is read into, so the two cannot drift apart.
func Schema(worlds []string) []byte {
	text := func() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }
	scalar := func() *jsonschema.Schema { return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}} }

	ownWorld, _ := jsonschema.For[World](nil)
	namedWorld := text()
	for _, name := range worlds {
		namedWorld.Enum = append(namedWorld.Enum, name)
	}

	names := &jsonschema.Schema{AnyOf: []*jsonschema.Schema{text(), {Type: "array", Items: text()}}}
	relay, _ := jsonschema.For[Relay](nil)
	relay.Type = ""
	relay.Types = []string{"boolean", "object"}
	relay.Properties["tools"] = names.CloneSchemas()

	model, _ := jsonschema.For[Model](nil)
	model.Properties["agents"] = names.CloneSchemas()
	model.Properties["headers"].AdditionalProperties = scalar()

	// These types take more in YAML than their Go types tell.
	special := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[World]():             {AnyOf: []*jsonschema.Schema{namedWorld, ownWorld}},
		reflect.TypeFor[Model]():             {AnyOf: []*jsonschema.Schema{text(), model}},
		reflect.TypeFor[Duration]():          {Types: []string{"string", "number"}},
		reflect.TypeFor[yamlfile.Strings]():  names,
		reflect.TypeFor[Relay]():             relay,
		reflect.TypeFor[[]string]():          {Type: "array", Items: scalar()},
		reflect.TypeFor[map[string]string](): {Type: "object", AdditionalProperties: scalar()},
	}
	schema, err := jsonschema.For[Settings](&jsonschema.ForOptions{TypeSchemas: special})
	if err != nil {
		panic(err) // the types are ours
	}

	schema.Schema = "http://json-schema.org/draft-07/schema#"
	schema.Title = "A toolfit experiment"
	schema.Properties["format"].Enum = []any{Format}
	data, _ := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n')
}
