package jsonspan

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

func (v Value) buffers(w io.Writer) (*bufio.Reader, *bufio.Writer) {
	size := min(v.Size(), bufferSize)
	return bufio.NewReaderSize(v.Reader(), size), bufio.NewWriterSize(w, size)
}

// WriteText writes what a string stands for, and reports whether it is a proper one. The writer must not fail.
func (v Value) WriteText(w io.Writer) (proper bool) {
	in, out := v.buffers(w)
	defer out.Flush()
	_, _ = in.ReadSlice('"')

	proper = true
	for {
		b, err := in.ReadByte()
		switch {
		case err != nil:
			return false
		case b == '"':
			return proper && (&scanner{reader: in}).atEnd()
		case b == '\\':
			character, known := unescape(in)
			_, _ = out.WriteRune(character)
			proper = proper && known
		default:
			_ = out.WriteByte(b)
			proper = proper && b >= ' '
		}
	}
}

// unescape reads what follows a backslash. If that is no escape, the backslash stands for itself.
func unescape(in *bufio.Reader) (character rune, known bool) {
	const (
		letters  = `"\/bfnrt`
		meanings = "\"\\/\b\f\n\r\t"
		one      = len(`u0000`)
		pair     = len(`u0000\u0000`)
	)

	ahead, _ := in.Peek(pair)
	if len(ahead) > 0 {
		if i := strings.IndexByte(letters, ahead[0]); i >= 0 {
			_, _ = in.Discard(1)
			return rune(meanings[i]), true
		}
	}

	first, ok := codeUnit(ahead)
	if !ok {
		return '\\', false
	}
	if len(ahead) == pair && ahead[one] == '\\' {
		second, _ := codeUnit(ahead[one+1:])
		if joined := utf16.DecodeRune(first, second); joined != utf8.RuneError {
			_, _ = in.Discard(pair)
			return joined, true
		}
	}
	_, _ = in.Discard(one)
	return first, true
}

// codeUnit reads a "u" and four digits.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < len("u0000") || text[0] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[1:len("u0000")]), 16, 16)
	return rune(unit), err == nil
}

// WriteCompact writes the value without the space between its parts. The writer must not fail.
func (v Value) WriteCompact(w io.Writer) {
	in, out := v.buffers(w)
	defer out.Flush()

	var inText textState
	for {
		b, err := in.ReadByte()
		if err != nil {
			return
		}
		if inText.step(b) || !isSpace(b) {
			_ = out.WriteByte(b)
		}
	}
}
