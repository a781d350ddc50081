package graphql

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
)

// maxSelections bounds a reply, since a short query can ask for a huge one.
const maxSelections = 500_000

// An execution writes one operation's data as JSON, with the keys in the query's order.
type execution struct {
	schema *ast.Schema
	vars   map[string]any

	out        bytes.Buffer
	errors     []*Error
	selections int // visited so far
}

func (e *execution) tooLarge() bool { return e.selections > maxSelections }

// A fieldGroup is the selections that share one key in the reply.
type fieldGroup []*ast.Field

// selectionSet joins what they ask of the field's value.
func (g fieldGroup) selectionSet() ast.SelectionSet {
	var set ast.SelectionSet
	for _, field := range g {
		set = append(set, field.SelectionSet...)
	}
	return set
}

// collect adds the fields that apply to a type to their groups.
func (e *execution) collect(def *ast.Definition, set ast.SelectionSet, groups []fieldGroup) []fieldGroup {
	for _, selection := range set {
		e.selections++
		if e.tooLarge() {
			break
		}

		switch s := selection.(type) {
		case *ast.Field:
			if e.included(s.Directives) {
				groups = addToGroup(groups, s)
			}
		case *ast.InlineFragment:
			if e.included(s.Directives) && e.meets(def, s.TypeCondition) {
				groups = e.collect(def, s.SelectionSet, groups)
			}
		case *ast.FragmentSpread:
			if e.included(s.Directives) && e.meets(def, s.Definition.TypeCondition) {
				groups = e.collect(def, s.Definition.SelectionSet, groups)
			}
		}
	}
	return groups
}

func addToGroup(groups []fieldGroup, field *ast.Field) []fieldGroup {
	for i, group := range groups {
		if group[0].Alias == field.Alias {
			groups[i] = append(group, field)
			return groups
		}
	}
	return append(groups, fieldGroup{field})
}

// included obeys @skip and @include.
func (e *execution) included(directives ast.DirectiveList) bool {
	for _, d := range directives {
		if d.Name != "skip" && d.Name != "include" {
			continue
		}
		condition, given := d.ArgumentMap(e.vars)["if"].(bool)
		skipped := d.Name == "skip" && condition
		notIncluded := d.Name == "include" && given && !condition
		if skipped || notIncluded {
			return false
		}
	}
	return true
}

// meets reports whether a type meets a fragment's "on" condition.
func (e *execution) meets(def *ast.Definition, condition string) bool {
	return condition == "" || condition == def.Name || slices.Contains(e.schema.PossibleTypes[condition], def)
}

func (e *execution) writeObject(def *ast.Definition, object Object, set ast.SelectionSet, path []any) {
	e.out.WriteByte('{')
	for i, group := range e.collect(def, set, nil) {
		if i > 0 {
			e.out.WriteByte(',')
		}
		field := group[0]
		fieldPath := append(slices.Clip(path), field.Alias)
		e.out.WriteString(`"` + field.Alias + `":`)

		value, err := e.resolve(def, object, field)
		if err != nil {
			e.addError(err, fieldPath)
			e.out.WriteString("null")
			continue
		}
		e.writeValue(field.Definition.Type, value, group.selectionSet(), fieldPath)
	}
	e.out.WriteByte('}')
}

// resolve returns the value of an object's field.
func (e *execution) resolve(def *ast.Definition, object Object, field *ast.Field) (any, error) {
	if field.Name == "__typename" {
		return def.Name, nil
	}

	value := object[field.Name]
	resolver, ok := value.(Resolver)
	if !ok {
		return value, nil
	}
	args, _ := json.Marshal(field.ArgumentMap(e.vars))
	return resolver(gjson.ParseBytes(args))
}

func (e *execution) addError(err error, path []any) {
	failure := &Error{Path: path, Message: err.Error()}
	if typed, ok := errors.AsType[*Error](err); ok {
		failure.Type = typed.Type
	}
	e.errors = append(e.errors, failure)
}

func (e *execution) writeValue(t *ast.Type, value any, set ast.SelectionSet, path []any) {
	def := e.schema.Types[t.Name()]
	object, isObject := value.(Object)
	missing := value == nil || (isObject && object == nil)

	// A list or a connection that is missing is an empty one, even where it could be null.
	isList := t.Elem != nil
	neverNull := t.NonNull || isList || strings.HasSuffix(def.Name, "Connection")

	switch {
	case missing && !neverNull:
		e.out.WriteString("null")
	case isList:
		items, _ := value.([]any)
		e.writeList(t.Elem, items, set, path)
	case def.IsCompositeType():
		if name, ok := object["__typename"].(string); ok {
			def = e.schema.Types[name]
		}
		e.writeObject(def, object, set, path)
	case missing:
		e.out.WriteString(zeroJSON(def))
	default:
		encoder := json.NewEncoder(&e.out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value)
	}
}

func (e *execution) writeList(itemType *ast.Type, items []any, set ast.SelectionSet, path []any) {
	e.out.WriteByte('[')
	for i, item := range items {
		if i > 0 {
			e.out.WriteByte(',')
		}
		e.writeValue(itemType, item, set, append(slices.Clip(path), i))
	}
	e.out.WriteByte(']')
}

// zeroJSON returns the zero of a scalar, or an enum's first value.
func zeroJSON(def *ast.Definition) string {
	switch {
	case def.Kind == ast.Enum:
		return `"` + def.EnumValues[0].Name + `"`
	case def.Name == "Boolean":
		return "false"
	case def.Name == "Int", def.Name == "Float":
		return "0"
	}
	return `""`
}
