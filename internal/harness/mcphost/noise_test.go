package mcphost

import (
	"slices"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestNoiseOnAServersOutputGoesToItsLog(t *testing.T) {
	const (
		short  = `{"jsonrpc":"2.0","id":1,"result":{}}` + "\r\n"
		banner = "Server running on stdio\n\n[info] ready\n" + `{"level":30,"msg":"ready"}` + "\n"
	)
	long := `{"result":"` + strings.Repeat("x", 2*lookAhead) + `","jsonrpc":"2.0","id":2}` + "\n"

	for _, size := range []int{1, 7, 1 << 20} {
		var messages, log strings.Builder
		filter := &messagesOnly{messages: &messages, log: &log}
		for piece := range slices.Chunk([]byte(banner+short+banner+long), size) {
			_, err := filter.Write(piece)
			Must(t, err)
		}

		Equal(t, "the messages are whole", messages.String() == short+long, true)
		Equal(t, "the log", log.String(), banner+banner)
	}
}
