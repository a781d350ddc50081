package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "toolfit/internal/support/testkit"
)

// wordServer has one tool, which says hello after it has done something more.
func wordServer(before func(*mcp.CallToolRequest)) func(*http.Request) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "words"}, nil)
	tool := &mcp.Tool{Name: "word", Description: "Say a word."}
	mcp.AddTool(server, tool, func(_ context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		before(r)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello"}}}, nil, nil
	})
	return func(*http.Request) *mcp.Server { return server }
}

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Cleanup(server.CloseClientConnections)
	return server.URL
}

// forgetful forgets its session after each call, as a server does that is restarted or has timed one out.
func forgetful(calls *atomic.Int64) http.Handler {
	var current atomic.Pointer[mcp.StreamableHTTPHandler]
	var restart func(*mcp.CallToolRequest)
	restart = func(r *mcp.CallToolRequest) {
		if r != nil {
			calls.Add(1)
		}
		current.Store(mcp.NewStreamableHTTPHandler(wordServer(restart), nil))
	}
	restart(nil)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) })
}

// polled hangs up each call's stream, so that the result comes on one that the client resumes.
func polled(calls *atomic.Int64) http.Handler {
	hangUp := func(r *mcp.CallToolRequest) {
		calls.Add(1)
		r.Extra.CloseSSEStream(mcp.CloseSSEStreamArgs{RetryAfter: 20 * time.Millisecond})
	}
	return mcp.NewStreamableHTTPHandler(wordServer(hangUp), &mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)})
}

func olderTransport(calls *atomic.Int64) http.Handler {
	return mcp.NewSSEHandler(wordServer(func(*mcp.CallToolRequest) { calls.Add(1) }), nil)
}

func lastRevision(calls *atomic.Int64) http.Handler {
	return mcp.NewStreamableHTTPHandler(wordServer(func(*mcp.CallToolRequest) { calls.Add(1) }), &mcp.StreamableHTTPOptions{Stateless: true})
}

// usesTheWord calls the server twice in each of a direct arm and a relayed one.
func usesTheWord(address string) map[string]string {
	return note(fmt.Sprintf("  mcp: {mcp: {words: {url: %q}}}\n  relayed: {mcp: {words: {url: %[1]q, relay: true}}, solution: mcp}", address),
		solvedBy("", `agent.call("word").text + agent.call("word").text == "hellohello"`))
}

func TestRemoteServersOfEachHabit(t *testing.T) {
	t.Parallel()
	for path, handler := range map[string]func(*atomic.Int64) http.Handler{
		"forgetful": forgetful, "polled": polled, "sse": olderTransport, "stateless": lastRevision,
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int64
			address := serve(t, handler(&calls)) + "/" + path
			u := newUser(t)
			Equal(t, "the tools", u.run("toolfit inspect --format json "+address).json("servers.0.tools.0.name").Str, "word")
			Equal(t, "calls by inspect", calls.Load(), 0)

			relayed := u.connect("2025-11-25", nil, "toolfit relay -- "+address)
			expectCall(t, relayed, true, "word", "{}", "hello")
			expectCall(t, relayed, true, "word", "{}", "hello")
			Equal(t, "calls through the relay", calls.Load(), 2)

			Slow(t)
			u.write(usesTheWord(address))
			Equal(t, "clean trials", u.run("toolfit run x --trials 1 --format json").json("cells.#.clean|@ugly").Raw, "[1,1]")
			Equal(t, "calls in all", calls.Load(), 6)
		})
	}
}

func TestAKeyInAServersAddressIsNotShown(t *testing.T) {
	t.Parallel()
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "nothing is at "+r.URL.String(), http.StatusBadRequest)
	}))
	address += "/s/dummy" + strings.Repeat("1a", 12) + "/mcp?api_key=dummy-in-the-query"

	o := newUser(t).run("toolfit inspect --format json " + address)
	Equal(t, "the status", o.json("servers.0.status").Str, "failed")
	Lacks(t, o.all(), "dummy")
}
