package logs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"toolfit/internal/support/usererror"
)

const (
	// MaxLine is the longest line that is read.
	MaxLine = 32 << 20
	// maxDocument is the largest file that is read as one value.
	maxDocument = 256 << 20
	// bufferSize holds nearly every line, which is then read in place.
	bufferSize = 256 << 10
	// lowestMarkByte is the lowest byte that starts a byte-order mark: that of UTF-8.
	lowestMarkByte = 0xef
)

// A Reader reads one file after another, with the same buffers. Its zero value is ready for use.
type Reader struct {
	buffered *bufio.Reader
	longLine []byte
}

// Read calls emit for each event of a file.
func (r *Reader) Read(path string, emit func(*Event)) (*Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usererror.Unreadable(path, err)
	}
	defer file.Close()

	in := r.asUTF8(file)
	out := newEmitter(emit)
	start, _ := in.Peek(in.Size())
	for _, f := range formats {
		if f.isDocument != nil && f.isDocument(borrow(bytes.TrimSpace(start))) {
			return &out.log, readDocument(path, in, f.newDecoder(out))
		}
	}

	if err := r.readLines(in, out); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &out.log, nil
}

// asUTF8 buffers a file, and converts it if it starts with a byte-order mark.
func (r *Reader) asUTF8(file io.Reader) *bufio.Reader {
	if r.buffered == nil {
		r.buffered = bufio.NewReaderSize(nil, bufferSize)
	}
	r.buffered.Reset(file)

	start, _ := r.buffered.Peek(1)
	if len(start) == 0 || start[0] < lowestMarkByte {
		return r.buffered
	}
	return bufio.NewReaderSize(transform.NewReader(r.buffered, unicode.BOMOverride(transform.Nop)), bufferSize)
}

func readDocument(path string, in io.Reader, d decoder) error {
	data, err := io.ReadAll(io.LimitReader(in, maxDocument+1))
	if len(data) > maxDocument {
		return usererror.At(path, 0, "an ATIF file may have up to %d MiB; split it", maxDocument>>20)
	}

	d.decode(&record{text: borrow(bytes.TrimSpace(data))})
	d.finish()
	return err
}

func (r *Reader) readLines(in *bufio.Reader, out *emitter) error {
	decoders := newLineDecoders(out)
	for number := 1; ; number++ {
		line, fits, err := r.nextLine(in)
		isLast := err == io.EOF
		if err != nil && !isLast {
			return err
		}

		if fits {
			decoders.decode(number, borrow(bytes.TrimSpace(line)), isLast)
		} else {
			out.log.Oversized++
		}

		if isLast {
			decoders.finish()
			return nil
		}
	}
}

// nextLine returns a line that is valid until the next call, and whether it fits in MaxLine.
// The package lines will not do here, since it makes a copy of every line.
func (r *Reader) nextLine(in *bufio.Reader) (line []byte, fits bool, err error) {
	line, err = in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, true, err
	}

	if r.longLine == nil {
		r.longLine = make([]byte, 0, MaxLine) // only the pages that are written to take up memory
	}
	r.longLine = append(r.longLine[:0], line...)
	fits = true
	for errors.Is(err, bufio.ErrBufferFull) {
		line, err = in.ReadSlice('\n')
		fits = fits && len(r.longLine)+len(line) <= MaxLine
		if fits {
			r.longLine = append(r.longLine, line...)
		}
	}
	return r.longLine, fits, err
}

// borrow views bytes as text without a copy. The text changes when they do.
func borrow(data []byte) Raw { return Raw(unsafe.String(unsafe.SliceData(data), len(data))) }

// lineDecoders are one file's decoders of all formats that have a record on each line.
type lineDecoders struct {
	out *emitter
	all []decoder
	// record is reused, since a local one would be allocated anew for each line.
	record record
}

func newLineDecoders(out *emitter) *lineDecoders {
	var all []decoder
	for _, f := range formats {
		if f.isDocument == nil {
			all = append(all, f.newDecoder(out))
		}
	}
	return &lineDecoders{out: out, all: all}
}

func (l *lineDecoders) decode(number int, line Raw, isLast bool) {
	if line == "" {
		return
	}
	if !l.record.parse(line) {
		if isLast {
			l.out.log.CutOff = true
		} else {
			l.out.log.Broken++
		}
		return
	}

	l.out.event = Event{Place: number}
	if l.record.time != "" {
		l.out.event.Time, _ = time.Parse(time.RFC3339, l.record.time)
	}
	for _, d := range l.all {
		if d.decode(&l.record) {
			return
		}
	}
	l.out.log.Unknown++
}

func (l *lineDecoders) finish() {
	for _, d := range l.all {
		d.finish()
	}
}
