// Package graphql executes any query against a schema and a graph of maps.
package graphql

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

// An Object holds its fields' values by name, and its type as "__typename"
// where the schema leaves that open. A value may be a Resolver. A field that
// is not there is null or, where the schema forbids that, its type's zero.
type Object = map[string]any

// A Resolver computes a field from its arguments.
type Resolver = func(args gjson.Result) (any, error)

// List turns items into a field's value.
func List[T any](items []T, view func(T) Object) []any {
	list := []any{}
	for _, item := range items {
		list = append(list, view(item))
	}
	return list
}

// Lazy is a field that has no arguments, and is computed only when asked for.
func Lazy[T any](compute func() T) Resolver {
	return func(gjson.Result) (any, error) { return compute(), nil }
}

// An Error is one of a reply's errors.
type Error struct {
	Type    string `json:"type,omitempty"`
	Path    []any  `json:"path,omitempty"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// A Reply is what a query gets.
type Reply struct {
	Data   json.RawMessage `json:"data,omitempty"`
	Errors []*Error        `json:"errors,omitempty"`
	// Unknown holds the errors that name something which the schema lacks.
	Unknown []string `json:"-"`
}

func errorReply(err *Error) Reply { return Reply{Errors: []*Error{err}} }

// Mutates reports whether a query has a mutation.
func Mutates(query string) bool {
	doc, err := parser.ParseQuery(&ast.Source{Input: query})
	if err != nil {
		return false
	}
	return slices.ContainsFunc(doc.Operations, func(op *ast.OperationDefinition) bool {
		return op.Operation == ast.Mutation
	})
}

// Execute runs a request. Root holds the fields of both Query and Mutation, and gains those of introspection.
func Execute(schema *ast.Schema, root Object, request gjson.Result) Reply {
	checks := rules.NewDefaultRules()
	checks.RemoveRule("OverlappingFieldsCanBeMerged") // gh breaks it, and GitHub lets it
	doc, problems := gqlparser.LoadQueryWithRules(schema, request.Get("query").Str, checks)
	if problems != nil {
		return invalidQuery(problems)
	}

	op := doc.Operations.ForName(request.Get("operationName").Str)
	if op == nil {
		return errorReply(&Error{Message: "An operation name is required"})
	}
	vars, err := validator.VariableValues(schema, op, givenVariables(request))
	if err != nil {
		return invalidVariables(err)
	}

	rootType := schema.Query
	if op.Operation == ast.Mutation {
		rootType = schema.Mutation
	}
	addIntrospection(schema, root)

	e := &execution{schema: schema, vars: vars}
	e.writeObject(rootType, root, op.SelectionSet, nil)
	if e.tooLarge() {
		return errorReply(&Error{Type: "MAX_NODE_LIMIT_EXCEEDED", Message: "This query asks for too many nodes."})
	}
	return Reply{Data: e.out.Bytes(), Errors: e.errors}
}

// unknownNameRules are the validator's rules that a query breaks by naming what the schema lacks.
var unknownNameRules = []string{"FieldsOnCorrectType", "KnownTypeNames", "KnownArgumentNames", "ValuesOfCorrectType"}

func invalidQuery(problems gqlerror.List) Reply {
	var reply Reply
	for _, problem := range problems {
		reply.Errors = append(reply.Errors, &Error{Message: problem.Message})
		if slices.Contains(unknownNameRules, problem.Rule) {
			withoutSuggestion, _, _ := strings.Cut(problem.Message, " Did you mean")
			reply.Unknown = append(reply.Unknown, withoutSuggestion)
		}
	}
	return reply
}

func invalidVariables(err error) Reply {
	message := err.Error()
	reply := errorReply(&Error{Message: message})

	// The validator names no rule for these, so only its words tell.
	if strings.Contains(message, "unknown field") || strings.Contains(message, "is not a valid") {
		reply.Unknown = []string{message}
	}
	return reply
}

// givenVariables returns a request's variables. A number becomes an int, since no argument takes a Float.
func givenVariables(request gjson.Result) map[string]any {
	var given map[string]any
	_ = json.Unmarshal([]byte(request.Get("variables").Raw), &given)

	for name, value := range given {
		if number, ok := value.(float64); ok {
			given[name] = int(number)
		}
	}
	return given
}
