package yamlfile

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/strictjson"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// A checker holds a document against the type that it will be decoded into,
// since the decoder's own complaints speak of Go types and suggest nothing.
// On its way it notes the line of each key.
type checker struct {
	*Document
	anchors map[string]ast.Node
	visited int
}

func (c *checker) node(n ast.Node, t reflect.Type, path []string) error {
	c.visited++
	if c.visited > maxNodes || len(path) > maxDepth {
		return c.Errorf(path, "more than %d values or %d levels once aliases are expanded", maxNodes, maxDepth)
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}

	switch n := n.(type) {
	case nil, *ast.NullNode:
		c.Blank = append(c.Blank, path)
		return nil
	case *ast.TagNode:
		return c.node(n.Value, t, path)
	case *ast.AnchorNode:
		err := c.node(n.Value, t, path)
		c.anchors[n.Name.GetToken().Value] = n.Value
		return err
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		target, ok := c.anchors[name]
		if !ok {
			return usererror.At(c.File, lineOf(n), "no anchor &%s above this line; quote the value if it is text", name)
		}
		return c.node(target, t, path)
	case *ast.SequenceNode:
		return c.list(n, t, path)
	case *ast.MappingNode:
		return c.mapping(n, t, path)
	}

	c.noteSpelling(n, t, path)
	if !scalarFits(n, t) {
		return c.wrongShape(n, t, path)
	}
	return nil
}

func (c *checker) noteSpelling(n ast.Node, t reflect.Type, path []string) {
	isNumber := n.Type() == ast.IntegerType || n.Type() == ast.FloatType
	isText := t.Kind() == reflect.String || t == reflect.TypeFor[Strings]()
	if !isNumber || isText {
		return
	}

	read := string(plainjson.Compact(n.(ast.ScalarNode).GetValue()))
	if written := n.GetToken().Value; written != read {
		c.Respelt = append(c.Respelt, Number{Path: path, Written: written, Read: read, IsWhole: n.Type() == ast.IntegerType})
	}
}

func (c *checker) list(n *ast.SequenceNode, t reflect.Type, path []string) error {
	switch t.Kind() {
	case reflect.Slice:
		t = t.Elem()
	case reflect.Interface:
	default:
		return c.wrongShape(n, t, path)
	}

	for i, item := range n.Values {
		at := append(slices.Clip(path), strconv.Itoa(i))
		c.lines[pathKey(at)] = lineOf(item)
		n.Values[i] = asWritten(item, t)
		if err := c.node(item, t, at); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) mapping(n *ast.MappingNode, t reflect.Type, path []string) error {
	if kind := t.Kind(); kind != reflect.Struct && kind != reflect.Map && kind != reflect.Interface {
		return c.wrongShape(n, t, path)
	}

	n.Values = mergesFirst(n.Values)
	for _, pair := range n.Values {
		at := path
		valueType := t
		if !pair.Key.IsMergeKey() {
			at = append(slices.Clip(path), pair.Key.GetToken().Value)
			c.lines[pathKey(at)] = lineOf(pair.Key)

			var err error
			if valueType, err = c.memberType(t, at); err != nil {
				return err
			}
		}

		pair.Value = asWritten(pair.Value, valueType)
		if err := c.node(pair.Value, valueType, at); err != nil {
			return err
		}
	}
	return nil
}

// mergesFirst lets a key of the mapping's own win over a merged one, wherever it stands.
func mergesFirst(pairs []*ast.MappingValueNode) []*ast.MappingValueNode {
	var merges, own []*ast.MappingValueNode
	for _, pair := range pairs {
		if pair.Key.IsMergeKey() {
			merges = append(merges, pair)
		} else {
			own = append(own, pair)
		}
	}
	return append(merges, own...)
}

// memberType returns the type of the member of t that the path ends in.
func (c *checker) memberType(t reflect.Type, path []string) (reflect.Type, error) {
	switch t.Kind() {
	case reflect.Interface:
		return t, nil
	case reflect.Map:
		return t.Elem(), nil
	}

	key := path[len(path)-1]
	known := strictjson.Fields(t)
	if known[key] == nil {
		return nil, c.Errorf(path, "unknown key %q; %s", key, suggest.Clause(key, slices.Collect(maps.Keys(known))))
	}
	return known[key], nil
}

// asWritten keeps the spelling of a scalar that is meant as text, or else 1.10 would become "1.1" and 010 "8".
func asWritten(n ast.Node, t reflect.Type) ast.Node {
	if t.Kind() == reflect.Pointer || t == reflect.TypeFor[Strings]() {
		t = t.Elem()
	}

	switch node := n.(type) {
	case *ast.AnchorNode:
		node.Value = asWritten(node.Value, t)
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		if t.Kind() == reflect.String {
			return ast.String(n.GetToken())
		}
	}
	return n
}

// scalarFits leaves types that decode themselves to judge their own scalars.
func scalarFits(n ast.Node, t reflect.Type) bool {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.InterfaceUnmarshaler]()) {
		return true
	}

	switch t.Kind() {
	case reflect.Struct, reflect.Map, reflect.Slice:
		return false
	case reflect.Bool:
		return n.Type() == ast.BoolType
	case reflect.Int, reflect.Int64:
		return n.Type() == ast.IntegerType
	case reflect.Float64:
		return n.Type() == ast.IntegerType || n.Type() == ast.FloatType
	}
	return true
}

func (c *checker) wrongShape(n ast.Node, t reflect.Type, path []string) error {
	want := strictjson.Shape(t)
	if t.Kind() == reflect.String {
		want += "; quote it if it holds brackets or a colon"
	}

	if t == reflect.TypeFor[Strings]() {
		want = "text, or " + want + "; quote it if it holds braces or a colon"
	}
	what := "the file"
	if len(path) > 0 {
		what = strconv.Quote(strings.Join(path, "."))
	}
	return usererror.At(c.File, lineOf(n), "%s must be %s", what, want)
}
