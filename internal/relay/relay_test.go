package relay

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/jsonspan"
	. "toolfit/internal/support/testkit"
)

// This server pings before it answers, leaves its streams open, talks too much, and is briefly down.
func TestAnAwkwardServerOverHTTP(t *testing.T) {
	ponged := make(chan struct{})
	var gets atomic.Int64
	far := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message := gjson.ParseBytes(body)
		say := func(event string) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, event+"\n\n")
			_ = http.NewResponseController(w).Flush()
		}
		answer := func(result string) {
			say(`data: {"jsonrpc":"2.0","id":` + message.Get("id").Raw + `,"result":` + result + `}`)
		}
		switch method := message.Get("method").Str; {
		case r.Method == http.MethodGet && gets.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Method == http.MethodGet:
			say(`data: {"jsonrpc":"2.0","method":"back"}`)
			<-r.Context().Done()
		case method == "initialize":
			say("event: ping\ndata: keepalive")
			say(`data: {"jsonrpc":"2.0","id":"p","method":"ping"}`)
			<-ponged
			answer(`{"protocolVersion":"2025-11-25"}`)
			<-r.Context().Done()
		case method == "tools/list":
			answer(`{"tools":[{"name":"t","inputSchema":{"properties":{"a":{"x-mcp-header":"A"}}},"outputSchema":{"items":[{"$ref":"#\/$defs\/A"}]}}]}`)
		case method == "tools/call":
			say(`data: {"jsonrpc":"2.0","method":"notifications/message","params":"` + strings.Repeat("x", 5000) + `"}`)
			answer(`{"header":"` + r.Header.Get("Mcp-Param-A") + `"}`)
		case message.Get("id").Str == "p":
			close(ponged)
			fallthrough
		default:
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	t.Cleanup(far.Close)
	in, feed := io.Pipe()
	replies, out := io.Pipe()
	dir := t.TempDir()
	go func() { _ = Run(t.Context(), Options{URL: far.URL, Dir: dir, Max: 4000, Log: io.Discard}, in, out) }()
	defer feed.Close()
	lines := bufio.NewReader(replies)
	exchange := func(message string, parts ...string) {
		t.Helper()
		_, err := fmt.Fprintln(feed, message)
		line, readErr := lines.ReadString('\n')
		Must(t, cmp.Or(err, readErr))
		Contains(t, line, parts...)
	}
	exchange(`{"jsonrpc":"2.0","id":1,"method":"initialize"}`, `"method":"ping"`)
	exchange(`{"jsonrpc":"2.0","id":"p","result":{}}`, "2025-11-25")
	exchange(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, `"back"`)
	exchange(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"t","arguments":{"a":"b"},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`, `"id":2`, `{"header":"b"}`)
	exchange(`{"jsonrpc":"2.0","id":3,"method":"tools/list"}`, `{"items":[{"$ref":"#/anyOf/0/$defs/A"}]}`)
}

func TestWhatIsSavedIsWhole(t *testing.T) {
	const file, resource = "{\"a\": \"0123456789\"}\n", `{"type":"resource","resource":{"uri":"file:///a","text":"0123456789ab"}}`
	for result, want := range map[string][2]string{
		`{"content":[` + textBlock(file) + `],"structuredContent":{"content":` + encode(file) + `}}`: {file, `"_saved":".relay/1-t.json"`},
		`{"content":[` + resource + `]}`:                  {"0123456789ab", "file:///a"},
		`{"content":[` + resource + "," + resource + `]}`: {"[" + resource + ",\n" + resource + "]", "[2 × "},
		`{"content":[` + textBlock(file) + `,{"type":"text","text":"for you","annotations":{"audience": ["user"]}}]}`: {file, `"text":"for you"`},
	} {
		d, err := openDisk(t.TempDir(), 1000)
		Must(t, err)
		short := (&relay{Options: Options{Limit: 10}, disk: d}).shorten("t", jsonspan.Of(result))
		Equal(t, "the file", ReadFile(t, d.dir, strings.Fields(gjson.Get(short, "content.0.text").Str)[3]), want[0])
		Contains(t, short, want[1])
	}
}
