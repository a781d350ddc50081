package yamlfile

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// MaxValues is the most bytes of a file that Values is meant for.
const MaxValues = 16 << 20

// A Value is one document of a file that holds data and not settings.
type Value struct {
	Value     any // as encoding/json would decode it, with json.Number for numbers
	Line      int
	ItemLines []int // if it is a list
}

// Values reads each document of a text as JSON would hold it. A number keeps its digits,
// and one that YAML's versions read in different ways, such as 010, is a mistake.
func Values(name, text string) (values []Value, err error) {
	d := &Document{File: name}
	bodies, err := d.parseAll(text)
	if err != nil {
		return nil, err
	}

	r := &valueReader{file: name, anchors: map[string]ast.Node{}, budget: len(text) + maxNodes}
	for _, body := range bodies {
		v := Value{Line: lineOf(body)}
		if v.Value, err = r.read(body, 0); err != nil {
			return nil, err
		}

		items, _ := v.Value.([]any)
		for i := range items {
			line := v.Line
			if list, isPlain := body.(*ast.SequenceNode); isPlain {
				line = lineOf(list.Values[i])
			}
			v.ItemLines = append(v.ItemLines, line)
		}
		values = append(values, v)
	}
	return values, nil
}

type valueReader struct {
	file    string
	anchors map[string]ast.Node
	budget  int // of values: more than the text has bytes, so that only aliases can use it up
}

func (r *valueReader) errorf(n ast.Node, format string, args ...any) error {
	return usererror.At(r.file, lineOf(n), format, args...)
}

func (r *valueReader) read(n ast.Node, depth int) (any, error) {
	if n == nil {
		return nil, nil
	}
	r.budget--
	if r.budget < 0 || depth > maxDepth {
		return nil, r.errorf(n, "too many values, or more than %d levels, once aliases are expanded", maxDepth)
	}

	switch n := n.(type) {
	case *ast.AnchorNode:
		v, err := r.read(n.Value, depth)
		r.anchors[n.Name.GetToken().Value] = n.Value
		return v, err
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		target, ok := r.anchors[name]
		if !ok {
			return nil, r.errorf(n, "no anchor &%s above this line; quote the value if it is text", name)
		}
		return r.read(target, depth+1)
	case *ast.SequenceNode:
		return r.list(n, depth)
	case *ast.MappingNode:
		return r.mapping(n.Values, depth)
	case *ast.MappingValueNode:
		return r.mapping([]*ast.MappingValueNode{n}, depth)
	}
	return r.scalar(n)
}

func (r *valueReader) list(n *ast.SequenceNode, depth int) (_ any, err error) {
	list := make([]any, len(n.Values))
	for i, item := range n.Values {
		if list[i], err = r.read(item, depth+1); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (r *valueReader) mapping(pairs []*ast.MappingValueNode, depth int) (any, error) {
	object := map[string]any{}
	for _, pair := range mergesFirst(pairs) {
		v, err := r.read(pair.Value, depth+1)
		if err != nil {
			return nil, err
		}

		merged, isMapping := v.(map[string]any)
		_, isPlainKey := pair.Key.(ast.ScalarNode)
		switch {
		case pair.Key.IsMergeKey() && isMapping:
			maps.Copy(object, merged)
		case pair.Key.IsMergeKey():
			return nil, r.errorf(pair.Key, "<< takes the alias of one object")
		case !isPlainKey:
			return nil, r.errorf(pair.Key, "a key must be plain text; quote a value that starts with {{")
		default:
			object[pair.Key.GetToken().Value] = v
		}
	}
	return object, nil
}

var jsonNumber = lazyregexp.New(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

func (r *valueReader) scalar(n ast.Node) (any, error) {
	written := n.GetToken().Value
	switch n := n.(type) {
	case *ast.NullNode:
		return nil, nil
	case *ast.BoolNode:
		return n.Value, nil
	case *ast.LiteralNode:
		return n.Value.Value, nil
	case *ast.StringNode:
		if n.Token.Type == token.StringType && jsonNumber.MatchString(written) { // too large for the parser
			return json.Number(written), nil
		}
		return n.Value, nil
	case *ast.TagNode:
		if _, isScalar := n.Value.(ast.ScalarNode); isScalar && written == "!!str" {
			return n.Value.GetToken().Value, nil
		}
		return nil, r.errorf(n, "the tag %s is not known; quote the value if it is text", strings.TrimSpace(written))
	}

	if !jsonNumber.MatchString(written) {
		return nil, r.errorf(n, "%s could be a text or a number; quote it, or write the number as JSON would", written)
	}
	return json.Number(written), nil
}
