package logs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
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

// Read calls emit for each event of a file. Most files are one log. In the others, the event NextLog comes between two.
func (r *Reader) Read(path string, emit func(*Event)) ([]*Log, error) {
	path, name := SplitPath(path)
	file, err := os.Open(path)
	if err != nil {
		return nil, usererror.Unreadable(path, err)
	}
	defer file.Close()

	if r.buffered == nil {
		r.buffered = bufio.NewReaderSize(nil, bufferSize)
	}
	r.buffered.Reset(file)

	out := newEmitter(path, emit)
	if name != "" {
		out.emit = func(e *Event) {
			if out.log.Name == name && e.Kind != NextLog {
				emit(e)
			}
		}
	}
	if err := r.read(out); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	found := slices.DeleteFunc(append(out.earlier, &out.log), func(log *Log) bool { return name != "" && log.Name != name })
	if len(found) == 0 {
		return nil, usererror.At(path, 0, "there is no session %q here; profile the whole file to see their names", name)
	}
	return found, nil
}

func (r *Reader) read(out *emitter) error {
	if start, _ := r.buffered.Peek(len(sqliteStart)); bytes.Equal(start, sqliteStart) {
		return r.readDatabase(out.path, out)
	}

	in, done := unpacked(r.buffered, &out.log)
	defer done()
	in = asUTF8(in)

	peeked, _ := in.Peek(in.Size())
	start := borrow(bytes.TrimSpace(peeked))
	if out.log.Foreign = foreignDocument(start); out.log.Foreign != "" {
		return nil
	}

	firstLine, _, _ := strings.Cut(string(start), "\n")
	isIndented := strings.TrimSpace(firstLine) == "{"
	for _, f := range formats {
		if (f.isWhole || isIndented) && f.isDocument != nil && f.isDocument(start) {
			return readDocument(in, out, f)
		}
	}
	return r.readLines(in, out)
}

// asUTF8 converts a file if it starts with a byte-order mark.
func asUTF8(in *bufio.Reader) *bufio.Reader {
	start, _ := in.Peek(1)
	if len(start) == 0 || start[0] < lowestMarkByte {
		return in
	}
	return bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), bufferSize)
}

func readDocument(in io.Reader, out *emitter, f format) error {
	data, err := io.ReadAll(io.LimitReader(in, maxDocument+1))
	if len(data) > maxDocument {
		return usererror.Errorf("a log whose records span several lines may have up to %d MiB; split it", maxDocument>>20)
	}

	d := f.newDecoder(out)
	rest := borrow(bytes.TrimSpace(data))
	if f.isWhole {
		d.decode(&record{text: rest})
		rest = ""
	}
	for rest != "" {
		var rec record
		end := rest.endOfValue(0)
		if end <= 0 || !rec.parse(rest[:end]) {
			out.log.CutOff = true
			break
		}
		if !d.decode(&rec) {
			out.log.Unknown++
		}
		rest = Raw(strings.TrimSpace(string(rest[end:])))
	}

	d.finish()
	if out.log.CutOff && out.log.Format == "" {
		out.log.Foreign = "JSON that is cut off, so that none of it can be read"
	}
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
		if !f.isWhole {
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

	if l.out.log.Format == "" && l.out.log.Foreign == "" {
		l.out.log.Foreign = foreignRecord(&l.record)
	}
	if l.out.log.Foreign != "" {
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
