package pack

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// The limits of one file of objects.
const (
	MaxFile  = 64 << 20
	MaxDepth = 200
)

// A reader parses one file. Unlike json.Unmarshal it knows lines, and refuses a
// repeated key rather than lose one of its values.
type reader struct {
	file    string
	text    string
	decoder *json.Decoder

	// Lines have been counted up to offset, which lies in this line.
	offset int
	line   int
}

// A visitor is given an object of a file, and the line on which it starts.
type visitor func(object value.Object, line int) error

// readObjects visits each object of a file.
func readObjects(file string, visit visitor) error {
	text, err := textfile.Read(file, MaxFile)
	if err != nil {
		return err
	}
	return newReader(file, text).objects(visit)
}

func newReader(file, text string) *reader {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return &reader{file: file, text: text, decoder: decoder, line: 1}
}

// objects reads the whole file, which holds one object or an array of them.
func (r *reader) objects(visit visitor) error {
	// Reading the file has put the replacement character in place of whatever was not UTF-8.
	if bad := strings.Index(r.text, "\ufffd"); bad >= 0 {
		return usererror.At(r.file, r.lineAt(bad),
			`a character here is not UTF-8; save the file as UTF-8, or write \ufffd if that is meant`)
	}

	first, err := r.token()
	if err != nil {
		return err
	}
	if first == json.Delim('[') {
		err = r.until(']', func(token json.Token) error { return r.visitObject(token, visit) })
	} else {
		err = r.visitObject(first, visit)
	}
	if err != nil {
		return err
	}

	if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
		return r.errorf("more follows the first value; put the objects into one array, [{…}, {…}]")
	}
	return nil
}

// visitObject reads the object that starts with a token, and visits it.
func (r *reader) visitObject(first json.Token, visit visitor) error {
	if first != json.Delim('{') {
		return r.errorf("a file holds one object, or an array of objects")
	}

	line := r.currentLine()
	object, err := r.object(1)
	if err != nil {
		return err
	}
	return visit(object, line)
}

// value reads the value that starts with a token.
func (r *reader) value(first json.Token, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, r.errorf("nested deeper than the limit of %d levels", MaxDepth)
	}

	switch first {
	case json.Delim('['):
		return r.list(depth)
	case json.Delim('{'):
		return r.object(depth)
	}
	return first, nil
}

// list reads what follows an opening bracket.
func (r *reader) list(depth int) ([]any, error) {
	list := []any{}
	err := r.until(']', func(token json.Token) error {
		item, err := r.value(token, depth+1)
		list = append(list, item)
		return err
	})
	return list, err
}

// object reads what follows an opening brace.
func (r *reader) object(depth int) (value.Object, error) {
	object := value.Object{}
	err := r.until('}', func(token json.Token) error {
		key, _ := token.(string)
		if _, twice := object[key]; twice {
			return r.errorf("the key %q stands twice in one object; remove one", key)
		}

		first, err := r.token()
		if err != nil {
			return err
		}
		object[key], err = r.value(first, depth+1)
		return err
	})
	return object, err
}

// until calls readItem with the first token of each item, up to a closing bracket or brace.
func (r *reader) until(end json.Delim, readItem func(first json.Token) error) error {
	for {
		token, err := r.token()
		if err != nil {
			return err
		}
		if token == end {
			return nil
		}
		if err := readItem(token); err != nil {
			return err
		}
	}
}

func (r *reader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	switch {
	case err == nil:
		return token, nil
	case strings.TrimSpace(r.text) == "":
		return nil, usererror.At(r.file, 1, "the file is empty; write [] for no objects")
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		lastLine := r.lineAt(len(r.text))
		return nil, usererror.At(r.file, lastLine, "the file ends before its last bracket or quote is closed")
	}
	return nil, r.errorf("not JSON: %v; JSON has no comments, single quotes or trailing commas", err)
}

// errorf returns a mistake at the line that is being read.
func (r *reader) errorf(format string, args ...any) error {
	return usererror.At(r.file, r.currentLine(), format, args...)
}

func (r *reader) currentLine() int { return r.lineAt(int(r.decoder.InputOffset())) }

// lineAt returns the line of an offset. It only counts forwards, so that a file is counted once.
func (r *reader) lineAt(offset int) int {
	offset = min(offset, len(r.text))
	if offset > r.offset {
		r.line += strings.Count(r.text[r.offset:offset], "\n")
		r.offset = offset
	}
	return r.line
}
