// Package textfile reads text as users save it, on any system.
package textfile

import (
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"toolfit/internal/support/usererror"
)

// SourceLimit is the largest file of settings or Starlark that is read.
const SourceLimit = 4 << 20

// Read returns a file's text without a byte-order mark and with "\n" line
// ends. It refuses a file of more than limit bytes.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", usererror.Unreadable(path, err)
	}
	defer file.Close()

	data, err := io.ReadAll(io.LimitReader(Decode(file), limit+1))
	if err != nil {
		return "", usererror.Unreadable(path, err)
	}
	if int64(len(data)) > limit {
		return "", usererror.At(path, 0, "larger than the limit of %d MB; split it", limit>>20)
	}
	return UnixLines(string(data)), nil
}

// Decode reads UTF-8, or whatever encoding a byte-order mark names.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// UnixLines ends every line with "\n".
func UnixLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}
