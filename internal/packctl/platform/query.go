package platform

import (
	"fmt"
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/jq"
)

// A Query is a jq program in a platform file. One that is not set returns its input.
type Query struct {
	text    string
	where   string // FILE:LINE, for errors
	program *jq.Program
}

// UnmarshalYAML takes the program's text.
func (q *Query) UnmarshalYAML(decode func(any) error) error { return decode(&q.text) }

// MarshalText returns the program's text.
func (q Query) MarshalText() ([]byte, error) { return []byte(q.text), nil }

// Set reports whether the file has the query.
func (q Query) Set() bool { return q.program != nil }

// Or returns other if q is not set.
func (q Query) Or(other Query) Query {
	if q.Set() {
		return q
	}
	return other
}

// Run returns the query's first result. The query sees current as $current.
func (q Query) Run(input, current any) (any, error) {
	if !q.Set() {
		return input, nil
	}

	result, err := q.program.First(input, current)
	if err != nil {
		// jq quotes the start of the value, which could be the start of a secret.
		what, _, _ := strings.Cut(err.Error(), " (")
		return nil, fmt.Errorf("%s: the jq failed: %s", q.where, what)
	}
	return result, nil
}

// Holds reports whether the query is set and gives something other than false or null.
func (q Query) Holds(input any) (bool, error) {
	if !q.Set() {
		return false, nil
	}

	result, err := q.Run(input, nil)
	if err != nil {
		return false, err
	}
	return result != nil && result != any(false), nil
}

// Paths returns the query's list of paths. A query that is not set has none.
func (q Query) Paths(input value.Object) (value.Paths, error) {
	result, err := q.Run(input, nil)
	if err != nil {
		return nil, err
	}

	var paths value.Paths
	list, _ := result.([]any)
	for _, item := range list {
		if path := pathOf(item); len(path) > 0 {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// pathOf takes a path as a query gives it: a text with dots, or a list of steps.
func pathOf(item any) value.Path {
	steps, isList := item.([]any)
	if !isList {
		return value.ParsePath(value.Text(item))
	}

	var path value.Path
	for _, step := range steps {
		path = append(path, value.Text(step))
	}
	return path
}

// object runs a query that must give an object.
func (q Query) object(input, current value.Object) (value.Object, error) {
	result, err := q.Run(input, current)
	if err != nil {
		return nil, err
	}

	object, ok := result.(value.Object)
	if !ok {
		return nil, fmt.Errorf("%s: the jq must give an object", q.where)
	}
	return object, nil
}
