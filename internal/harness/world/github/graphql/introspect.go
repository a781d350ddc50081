package graphql

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
)

// An introspector describes a schema, as the fields __schema and __type do.
type introspector struct{ schema *ast.Schema }

func addIntrospection(schema *ast.Schema, root Object) {
	in := introspector{schema: schema}
	root["__schema"] = Lazy(in.describeSchema)
	root["__type"] = func(args gjson.Result) (any, error) {
		return in.describeNamed(args.Get("name").Str), nil
	}
}

func (in introspector) describeSchema() Object {
	return Object{
		"queryType":    in.describeNamed(in.schema.Query.Name),
		"mutationType": in.describeNamed(in.schema.Mutation.Name),
		"types":        List(slices.Sorted(maps.Keys(in.schema.Types)), in.describeNamed),
	}
}

func (in introspector) describeType(t *ast.Type) Object {
	switch {
	case t.NonNull:
		nullable := &ast.Type{NamedType: t.NamedType, Elem: t.Elem}
		return Object{"kind": "NON_NULL", "ofType": in.describeType(nullable)}
	case t.Elem != nil:
		return Object{"kind": "LIST", "ofType": in.describeType(t.Elem)}
	}
	return in.describeNamed(t.NamedType)
}

// describeNamed returns nil for a type that the schema lacks.
func (in introspector) describeNamed(name string) Object {
	def := in.schema.Types[name]
	if def == nil {
		return nil
	}

	fieldsKey := "fields"
	if def.Kind == ast.InputObject {
		fieldsKey = "inputFields"
	}
	return Object{
		"kind":    string(def.Kind),
		"name":    def.Name,
		fieldsKey: in.describeFields(def),
		"enumValues": List(def.EnumValues, func(value *ast.EnumValueDefinition) Object {
			return Object{"name": value.Name}
		}),
		// Types refer to each other, so these wait until they are asked for.
		"interfaces": Lazy(func() []any { return List(def.Interfaces, in.describeNamed) }),
		"possibleTypes": Lazy(func() []any {
			return List(in.schema.PossibleTypes[def.Name], func(member *ast.Definition) Object {
				return in.describeNamed(member.Name)
			})
		}),
	}
}

// describeFields leaves out those of introspection itself.
func (in introspector) describeFields(def *ast.Definition) []any {
	var fields []any
	for _, field := range def.Fields {
		if strings.HasPrefix(field.Name, "__") {
			continue
		}
		described := in.nameAndType(field.Name, field.Type)
		described["args"] = List(field.Arguments, func(arg *ast.ArgumentDefinition) Object {
			return in.nameAndType(arg.Name, arg.Type)
		})
		fields = append(fields, described)
	}
	return fields
}

func (in introspector) nameAndType(name string, t *ast.Type) Object {
	return Object{
		"name": name,
		"type": Lazy(func() Object { return in.describeType(t) }),
	}
}
