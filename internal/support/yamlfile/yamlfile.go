// Package yamlfile reads the YAML files that users write into a struct, by its
// json tags. It remembers the line of every key, so that an error can name it.
package yamlfile

import (
	"errors"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// The limits of a document with its aliases expanded.
const (
	maxNodes = 200_000
	maxDepth = 100
)

// A Document is a decoded file that remembers where its keys were.
type Document struct {
	File string
	// Blank has the path of each key that stands without a value.
	Blank [][]string
	// Respelt has the numbers that are not read as text, and that would be written otherwise than they stand.
	Respelt []Number

	lines map[string]int // by pathKey
}

// A Number is one as it is written, like 010, and as YAML reads it, like 8.
type Number struct {
	Path          []string
	Written, Read string
	IsWhole       bool
}

// Strings is a list that may also be written as its only item.
type Strings []string

// UnmarshalYAML accepts one string or a list of them.
func (s *Strings) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*s = Strings{one}
		return nil
	}
	return decode((*[]string)(s))
}

// Read decodes a file into the struct that out points to. A key that the struct lacks is an error.
func Read(path string, out any) (*Document, error) {
	text, err := textfile.Read(path, textfile.SourceLimit)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, out)
}

// Parse is Read for text that has been read already.
func Parse(name, text string, out any) (*Document, error) {
	d := &Document{File: name, lines: map[string]int{}}
	body, err := d.parse(text)
	if err != nil {
		return nil, err
	}

	check := &checker{Document: d, anchors: map[string]ast.Node{}}
	if err := check.node(body, reflect.TypeOf(out), nil); err != nil {
		return nil, err
	}

	// The parser has refused repeated keys. Those left override one that "<<" brought in.
	if err := yaml.NodeToValue(body, out, yaml.AllowDuplicateMapKey()); err != nil {
		return nil, d.located(err)
	}
	if len(check.anchors) > 0 {
		unshare(reflect.ValueOf(out).Elem())
	}
	return d, nil
}

// parse returns the body of the text's one document.
func (d *Document) parse(text string) (ast.Node, error) {
	bodies, err := d.parseAll(text)
	if err != nil {
		return nil, err
	}
	if len(bodies) > 1 {
		return nil, usererror.At(d.File, lineOf(bodies[1]), "a second YAML document starts here; remove the --- above it")
	}
	return bodies[0], nil
}

// parseAll returns the body of each of the text's documents, of which there must be at least one.
func (d *Document) parseAll(text string) (bodies []ast.Node, err error) {
	tokens := lexer.Tokenize(text)
	if line := tooDeep(tokens); line > 0 {
		return nil, usererror.At(d.File, line, "nested deeper than the limit of %d levels", maxDepth)
	}

	file, err := parser.Parse(tokens, 0)
	if err != nil {
		if before, _, found := strings.Cut(text, ":\u00a0"); found {
			line := 1 + strings.Count(before, "\n")
			return nil, usererror.At(d.File, line, "a no-break space follows the colon, as in text copied from a page; type a plain one")
		}
		return nil, withAdvice(d.located(err), text)
	}

	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			bodies = append(bodies, doc.Body)
		}
	}
	if len(bodies) == 0 {
		return nil, usererror.At(d.File, 1, "the file is empty")
	}
	return bodies, nil
}

// unquotedVariable matches one between brackets, where YAML takes its brace for its own.
var unquotedVariable = lazyregexp.New(`[\[{,:]\s*[^\s"',]*(\$\{[^}]*\})`)

// withAdvice says what to do about a syntax error, if its line shows a common cause.
func withAdvice(err error, text string) error {
	located, ok := errors.AsType[*usererror.Error](err)
	lines := strings.Split(text, "\n")
	if !ok || located.Line < 1 || located.Line > len(lines) {
		return err
	}

	line := lines[located.Line-1]
	variable := unquotedVariable.FindStringSubmatch(line)
	switch {
	case strings.HasPrefix(line, "```"):
		return usererror.At(located.File, located.Line, "the lines of ``` around this were pasted with it; remove them")
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return usererror.At(located.File, located.Line, "this line is indented with a tab, which YAML forbids; use spaces")
	case variable != nil:
		return usererror.At(located.File, located.Line, "%s; put the value that has %s in quotes", located.Message, variable[1])
	}
	return err
}

// tooDeep returns the line at which brackets or dashes nest past the limit, or 0.
// It must come before the parser, whose memory grows with the square of the depth.
func tooDeep(tokens token.Tokens) int {
	var brackets, dashes int
	for _, t := range tokens {
		if t.Prev != nil && t.Prev.Position.Line != t.Position.Line {
			dashes = 0
		}

		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		}
		if brackets+dashes > maxDepth {
			return t.Position.Line
		}
	}
	return 0
}

// Line returns the line of the key at path, or of its nearest parent.
func (d *Document) Line(path ...string) int {
	for length := len(path); length > 0; length-- {
		if line, ok := d.lines[pathKey(path[:length])]; ok {
			return line
		}
	}
	return 1
}

// Has reports whether the document has the key at path.
func (d *Document) Has(path ...string) bool {
	_, has := d.lines[pathKey(path)]
	return has
}

// Errorf returns a user's error at the key that path names.
func (d *Document) Errorf(path []string, format string, args ...any) error {
	return usererror.At(d.File, d.Line(path...), format, args...)
}

// located gives an error of the library its line.
func (d *Document) located(err error) error {
	if known, ok := errors.AsType[yaml.Error](err); ok && known.GetToken() != nil {
		return usererror.At(d.File, known.GetToken().Position.Line, "%s", known.GetMessage())
	}
	return usererror.At(d.File, 0, "%v", err)
}

func pathKey(path []string) string { return strings.Join(path, "\x00") }

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }
