package server

import (
	"github.com/google/jsonschema-go/jsonschema"

	"toolfit/internal/packctl/value"
)

// schemaOf describes those of jobArgs that a tool takes.
func (s *server) schemaOf(tool jobTool) *jsonschema.Schema {
	schema := &jsonschema.Schema{
		Type: "object",
		Properties: map[string]*jsonschema.Schema{
			"pack":   nameSchema(value.SortedKeys(s.packs)),
			"target": s.targetSchema(tool),
		},
		Required:             []string{"pack", "target"},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}, // none
	}
	if tool == status {
		return schema
	}

	decide := &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}}
	schema.Properties["decide"] = decide
	if tool == discover {
		decide.Description = "The person's choices: [TARGET:]KIND[/KEY]=CHOICE"
		return schema
	}

	schema.Properties["plan"] = &jsonschema.Schema{Type: "string"}
	if tool == deploy {
		schema.Required = append(schema.Required, "plan")
	}
	return schema
}

func (s *server) targetSchema(tool jobTool) *jsonschema.Schema {
	names := s.targetNames()
	if !tool.takesAll() || len(names) == 1 {
		return nameSchema(names)
	}

	schema := nameSchema(append(names, allTargets))
	schema.Description = allTargets + " is all"
	return schema
}

// maxNames is how many bytes of names may stand in each schema. Past it, a wrong name gets the list.
const maxNames = 150

// nameSchema describes a text that must be one of the names.
func nameSchema(names []string) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	if len(value.Encode(names)) <= maxNames {
		for _, name := range names {
			schema.Enum = append(schema.Enum, name)
		}
	}
	return schema
}
