// Package sse reads and writes server-sent events, the streams of the model APIs and of MCP.
package sse

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// An Event is all that stands between two blank lines.
type Event struct {
	Name  string // "" if it has none
	ID    string
	Data  string
	Retry *time.Duration // how long the server asks a client to wait before it connects again

	// Unfinished is set if the stream ended before the blank line.
	Unfinished bool
}

// IsStream reports whether a reply's header announces events.
func IsStream(header http.Header) bool {
	return strings.Contains(header.Get("Content-Type"), "event-stream")
}

// Read yields a stream's events.
func Read(stream io.Reader) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		var data strings.Builder
		for event := range ReadInto(stream, &data) {
			event.Data = data.String()
			data.Reset()
			if !yield(event) {
				return
			}
		}
	}
}

// ReadInto is Read for events of any size. It writes each one's data, in pieces, before it yields the rest.
func ReadInto(stream io.Reader, data io.Writer) iter.Seq[Event] {
	const bufferSize = 64 << 10

	return func(yield func(Event) bool) {
		reader := bufio.NewReaderSize(stream, bufferSize)
		next := builder{data: data}
		for {
			piece, goesOn, err := reader.ReadLine()
			if err != nil {
				break
			}
			if len(piece) > 0 || next.inLine {
				next.add(piece, goesOn)
				continue
			}

			if next.begun && !yield(next.event) {
				return
			}
			next = builder{data: data}
		}

		if next.begun {
			next.event.Unfinished = true
			yield(next.event)
		}
	}
}

// A builder collects the lines of one event.
type builder struct {
	event   Event
	data    io.Writer
	begun   bool
	hasData bool
	inLine  bool   // the next piece continues a line
	field   string // of the current line
}

func (b *builder) add(piece []byte, goesOn bool) {
	b.begun = true
	if !b.inLine {
		field, value, _ := bytes.Cut(piece, []byte(":"))
		piece = bytes.TrimPrefix(value, []byte(" "))
		b.startLine(string(field), piece)
	}

	b.inLine = goesOn
	if b.field == "data" {
		_, _ = b.data.Write(piece)
	}
}

func (b *builder) startLine(field string, value []byte) {
	b.field = field
	switch field {
	case "event":
		b.event.Name = string(value)
	case "id":
		b.event.ID = string(value)
	case "retry":
		if milliseconds, err := strconv.ParseUint(string(value), 10, 16); err == nil {
			b.event.Retry = new(time.Duration(milliseconds) * time.Millisecond)
		}
	case "data":
		if b.hasData {
			_, _ = io.WriteString(b.data, "\n")
		}
		b.hasData = true
	}
}

// Write writes an event whose data is one line. The name may be empty.
func Write(w io.Writer, name string, data []byte) {
	if name != "" {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", data)
}
