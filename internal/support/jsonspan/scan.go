package jsonspan

import (
	"bufio"
	"io"

	"github.com/tidwall/gjson"
)

const bufferSize = 64 << 10

// scan yields the children of a large object or array. It reports whether
// it came to the end, and found the punctuation between them in order.
func (v Value) scan(yield func(gjson.Result, Value) bool) bool {
	s := &scanner{of: v.section, reader: bufio.NewReaderSize(v.Reader(), bufferSize)}
	opening := byte('[')
	closing := byte(']')
	if v.IsObject() {
		opening = '{'
		closing = '}'
	}
	indent, _ := s.reader.ReadSlice(opening)
	s.at = int64(len(indent))

	for count := 0; ; count++ {
		child, mark := s.next()
		if count == 0 && !child.Exists() {
			return mark == closing && s.atEnd()
		}

		var name gjson.Result
		if opening == '{' {
			if mark != ':' || !child.IsString() || !child.Valid() {
				return false
			}
			name = child.Parse()
			child, mark = s.next()
		}

		if !yield(name, child) {
			return false
		}
		if mark != ',' {
			return mark == closing && s.atEnd()
		}
	}
}

// A scanner cuts the inside of an object or array at its punctuation.
type scanner struct {
	of     io.ReaderAt
	reader *bufio.Reader
	at     int64
	kept   []byte // the start of what is being read
}

// next returns what stands before the next comma, colon or closing bracket of this level, and that mark. At the end the mark is 0.
func (s *scanner) next() (Value, byte) {
	var (
		inText textState
		depth  int
		size   int64 // from the value's first byte
		filled int64 // of that, up to the last byte that is not space
	)
	s.kept = s.kept[:0]
	for {
		b, err := s.reader.ReadByte()
		if err != nil {
			return Value{}, 0
		}
		s.at++

		isText := inText.step(b)
		switch {
		case isText:
		case depth == 0 && (b == ',' || b == ':' || b == '}' || b == ']'):
			return s.value(s.at-1-size, filled), b
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			depth--
		}

		isFilled := isText || !isSpace(b)
		if size == 0 && !isFilled {
			continue
		}
		size++
		if isFilled {
			filled = size
		}
		if size <= small {
			s.kept = append(s.kept, b)
		}
	}
}

func (s *scanner) value(start, size int64) Value {
	if size <= small {
		return Of(string(s.kept[:size]))
	}
	return In(s.of, start, size)
}

func (s *scanner) atEnd() bool {
	for {
		b, err := s.reader.ReadByte()
		if err != nil || !isSpace(b) {
			return err == io.EOF
		}
	}
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

// A textState follows whether the bytes of JSON are inside a string.
type textState struct{ inside, escaped bool }

// step takes the next byte, and reports whether it is part of a string.
func (t *textState) step(b byte) bool {
	switch {
	case t.escaped:
		t.escaped = false
	case b == '"':
		t.inside = !t.inside
		return true
	case b == '\\':
		t.escaped = t.inside
	}
	return t.inside
}
