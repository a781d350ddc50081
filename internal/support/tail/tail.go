// Package tail keeps the end of a program's output, in bounded memory.
package tail

import (
	"strings"
	"sync"
)

// A Buffer is a Writer that forgets its start. It is safe for concurrent use.
type Buffer struct {
	mu    sync.Mutex
	limit int
	data  []byte
}

// New returns a Buffer that keeps about limit bytes.
func New(limit int) *Buffer { return &Buffer{limit: limit} }

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()

	b.data = append(b.data, p...)
	if len(b.data) > 2*b.limit {
		// One byte more than the limit stays, as the sign that something was lost.
		b.data = append(b.data[:0], b.data[len(b.data)-b.limit-1:]...)
	}
	return len(p), nil
}

// String returns what was kept. Where the start was lost it begins at a whole
// word, since half of a credential could not be redacted.
func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data) <= b.limit {
		return strings.TrimSpace(string(b.data))
	}

	text := string(b.data[len(b.data)-b.limit:])
	cut := strings.IndexAny(text, " \n")
	if cut < 0 {
		return "…"
	}
	return "…" + strings.TrimRight(text[cut:], " \n")
}
