package logs

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// IsLogName reports whether a file is named as a log is, compressed or not.
func IsLogName(name string) bool {
	name = strings.ToLower(filepath.Base(name))
	plain := strings.TrimSuffix(strings.TrimSuffix(name, ".zst"), ".gz")
	return slices.Contains([]string{".jsonl", ".ndjson", ".json"}, filepath.Ext(plain)) || isOpenCodeName(name)
}

func isOpenCodeName(name string) bool {
	return strings.HasPrefix(name, "opencode") && strings.HasSuffix(name, ".db")
}

// The bytes that each kind of file starts with.
var (
	gzipStart   = []byte{0x1f, 0x8b}
	zstdStart   = []byte{0x28, 0xb5, 0x2f, 0xfd}
	sqliteStart = []byte("SQLite format 3\x00")
)

// unpacked returns a file's content, whether or not it is compressed. The caller calls done after reading it.
func unpacked(in *bufio.Reader, log *Log) (content *bufio.Reader, done func()) {
	const maxWindow = 128 << 20 // zstd's own limit, unless it is asked for more

	var plain io.ReadCloser
	var err error
	start, _ := in.Peek(len(zstdStart))
	switch {
	case bytes.HasPrefix(start, gzipStart):
		plain, err = gzip.NewReader(in)
	case bytes.HasPrefix(start, zstdStart):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
			plain = decoder.IOReadCloser()
		}
	default:
		return in, func() {}
	}
	if err != nil {
		log.Damaged = true
		plain = io.NopCloser(bytes.NewReader(nil))
	}
	return bufio.NewReaderSize(untilDamage{plain: plain, log: log}, bufferSize), func() { plain.Close() }
}

// untilDamage ends a compressed file where it can no longer be unpacked, and notes that, so that one file does not stop all.
type untilDamage struct {
	plain io.Reader
	log   *Log
}

func (u untilDamage) Read(into []byte) (int, error) {
	n, err := u.plain.Read(into)
	if err != nil && err != io.EOF {
		u.log.Damaged = true
		err = io.EOF
	}
	return n, err
}

// PlaceUnit names what the places of a format are.
func PlaceUnit(format string) string {
	switch format {
	case ATIF:
		return "step"
	case GeminiDocument, OpenCode:
		return "message"
	case Spans:
		return "span"
	}
	return "line"
}

// SplitPath takes FILE#NAME apart, which is one log in a file of several. Any other path has no name.
func SplitPath(path string) (file, name string) {
	at := strings.LastIndex(path, "#")
	if at < 0 {
		return path, ""
	}
	if _, err := os.Lstat(path); err == nil {
		return path, ""
	}
	return path[:at], path[at+1:]
}
