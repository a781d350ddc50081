package mcphost

import (
	"bytes"
	"io"
	"unicode"
)

// messagesOnly passes on the lines of a server's output that start like JSON-RPC. Many servers also
// print a banner or a log there, which agents skip. Those lines go where the server's log goes.
type messagesOnly struct {
	messages, log io.Writer

	start []byte    // of the current line, while it is not known where that goes
	to    io.Writer // where the rest of the current line goes, or nil
}

func (m *messagesOnly) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if m.to == nil {
			m.start = append(m.start, line...)
			if m.to = m.destination(); m.to == nil {
				continue
			}
			line, m.start = m.start, nil
		}

		_, _ = m.to.Write(line) // neither fails
		if bytes.HasSuffix(line, []byte("\n")) {
			m.to = nil
		}
	}
	return len(p), nil
}

// lookAhead is how much of a line is held back to find "jsonrpc" in it. Some servers write
// that member last, so a longer line that starts as JSON counts as a message. No banner is that long.
const lookAhead = 16 << 10

// destination returns nil while the line's start does not tell.
func (m *messagesOnly) destination() io.Writer {
	text := bytes.TrimLeftFunc(m.start, unicode.IsSpace)
	isJSON := bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("[{"))
	isLong := len(m.start) > lookAhead

	switch {
	case isJSON && (isLong || bytes.Contains(text, []byte(`"jsonrpc"`))):
		return m.messages
	case isLong || bytes.HasSuffix(m.start, []byte("\n")):
		return m.log
	}
	return nil
}
