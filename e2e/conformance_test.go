package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/loopback"
	. "toolfit/internal/support/testkit"
)

// tour uses every feature of server-everything, and returns what came of each.
func tour(u *user, line string) (seen []string) {
	t, ctx := u.t, context.Background()
	var mu sync.Mutex
	heard := map[string]bool{}
	hear := func(what string) { mu.Lock(); defer mu.Unlock(); heard[what] = true }
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		CreateMessageHandler: func(_ context.Context, r *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // the server uses it
			return &mcp.CreateMessageResult{Model: "none", Role: "assistant", Content: r.Params.Messages[0].Content}, nil //nolint:staticcheck // as above
		},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { hear("progress") },
		LoggingMessageHandler:       func(context.Context, *mcp.LoggingMessageRequest) { hear("log") },
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { hear("tools") },
		ResourceUpdatedHandler:      func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { hear("resource") },
	})
	client.AddRoots(&mcp.Root{URI: "file:///work", Name: "work"}) //nolint:staticcheck // as above
	s, err := client.Connect(ctx, &mcp.CommandTransport{Command: u.command(line)}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	Must(t, err)
	defer s.Close()
	changing := regexp.MustCompile(`\d+:\d\d:\d\d\W+[AP]M|"blob":"[^"]*"|[0-9a-f-]{36}|session \w+`)
	note := func(result any, err error) {
		seen = append(seen, changing.ReplaceAllString(fmt.Sprint(string(value.Encode(result)), err), ""))
	}
	eventually(t, "the tools that depend on the client", func() bool { mu.Lock(); defer mu.Unlock(); return heard["tools"] })

	note(s.InitializeResult(), s.Ping(ctx, nil))
	note(s.ListPrompts(ctx, nil))
	note(s.GetPrompt(ctx, &mcp.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Oslo"}}))
	note(s.GetPrompt(ctx, &mcp.GetPromptParams{Name: "none"}))
	note(s.Complete(ctx, &mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "completable-prompt"}, Argument: mcp.CompleteParamsArgument{Name: "department", Value: "E"}}))
	note(s.ListResourceTemplates(ctx, nil))
	resources, err := s.ListResources(ctx, nil)
	note(resources, err)
	for _, resource := range resources.Resources {
		note(s.ReadResource(ctx, &mcp.ReadResourceParams{URI: resource.URI}))
	}
	note(nil, s.Subscribe(ctx, &mcp.SubscribeParams{URI: resources.Resources[0].URI}))
	note(nil, s.SetLoggingLevel(ctx, &mcp.SetLoggingLevelParams{Level: "debug"})) //nolint:staticcheck // as above
	arguments := gjson.Parse(`{"echo": {"message": "é\n<>"}, "get-sum": {"a": 1, "b": "wrong"}, "get-annotated-message": {"messageType": "error", "includeImage": true},
		"get-structured-content": {"location": "Chicago"}, "trigger-long-running-operation": {"duration": 0.1, "steps": 2}, "trigger-sampling-request": {"prompt": "hi"},
		"gzip-file-as-resource": {"data": "data:text/plain,abc", "outputType": "resource"}, "simulate-research-query": {"topic": "x"}}`)
	for tool, err := range s.Tools(ctx, nil) {
		if Must(t, err); tool.Name == "relay_query" || tool.Name == "get-env" {
			continue
		}
		call := &mcp.CallToolParams{Name: tool.Name, Arguments: json.RawMessage(arguments.Get("[" + tool.Name + `,{}]|0`).Raw)}
		call.SetProgressToken(tool.Name)
		note([]any{tool.Name, tool.Title, tool.Description, tool.Annotations}, nil)
		note(s.CallTool(ctx, call))
	}
	eventually(t, "each kind of notification", func() bool { mu.Lock(); defer mu.Unlock(); return len(heard) == 4 })
	return seen
}

func TestTheRelayChangesNothingElse(t *testing.T) {
	t.Parallel()
	Slow(t)
	server := Need(t, "node") + " " + NPM(t, "@modelcontextprotocol/server-everything", "2026.8.31").Bins["mcp-server-everything"]
	u := newUser(t)
	direct := tour(u, server)
	Contains(t, strings.Join(direct, "\n"), "Oslo", "image/png", "structuredContent", "file:///work", "declined", "LLM sampling result", `"isError":true`)
	sameLines(t, tour(u, "toolfit relay -- "+server), direct)
}

// bridge serves a stdio server over HTTP, a process for each session, since the conformance suite tests only URLs.
func bridge(t *testing.T, command func() *exec.Cmd) string {
	var sessions sync.Map
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("Mcp-Session-Id")
		if id == "" {
			id = rand.Text()
			outer := &mcp.StreamableServerTransport{SessionID: id}
			near, _ := outer.Connect(t.Context())
			far, err := (&mcp.CommandTransport{Command: command()}).Connect(t.Context())
			Must(t, err)
			t.Cleanup(func() { near.Close(); far.Close() })
			for _, pair := range [][2]mcp.Connection{{near, far}, {far, near}} {
				go func() {
					for message, err := pair[0].Read(t.Context()); err == nil; message, err = pair[0].Read(t.Context()) {
						_ = pair[1].Write(t.Context(), message)
					}
				}()
			}
			sessions.Store(id, outer)
		}
		if outer, known := sessions.Load(id); known && r.Method != http.MethodDelete {
			outer.(http.Handler).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() { front.CloseClientConnections(); front.Close() })
	return front.URL
}

func TestConformance(t *testing.T) {
	t.Parallel()
	Slow(t)
	u := newUser(t)
	suite := installed(t, "nodejs/bin/node") + " " + NPM(t, "@modelcontextprotocol/conformance", "0.1.16").Bins["conformance"]
	server := u.path("server")
	finish(t, exec.Command("go", "build", "-o", server, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"))
	listening := func(flags string) string {
		port, release, err := loopback.Reserve()
		Must(t, err)
		address := fmt.Sprint("127.0.0.1:", port)
		cmd := u.command("env " + server + " -http " + address + flags)
		Must(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait(); release() })
		eventually(t, "the server", func() bool { conn, err := net.Dial("tcp", address); return err == nil && conn.Close() == nil })
		return "http://" + address
	}
	passed := func(line string) (cases []string) {
		url := bridge(t, func() *exec.Cmd { return u.command(line) })
		for _, found := range regexp.MustCompile(`✓ (\S+):`).FindAllStringSubmatch(u.try(suite+" server --suite all --url "+url).all(), -1) {
			cases = append(cases, found[1])
		}
		t.Logf("%d cases pass: %s", len(cases), line)
		return cases
	}
	direct := passed("env " + server)
	if len(direct) < 20 {
		t.Fatalf("only these pass directly: %v", direct)
	}
	for _, far := range []string{server, listening(" -stateless=false")} {
		relayed := passed("toolfit relay -- " + far)
		if lost := slices.DeleteFunc(slices.Clone(direct), func(name string) bool { return slices.Contains(relayed, name) }); len(lost) > 0 {
			t.Errorf("through the relay to %s, these fail: %v", far, lost)
		}
	}

	t.Log("the current revision over HTTP, whose requests repeat parts of themselves in headers")
	s := u.connect("", nil, "toolfit relay -- "+listening(""))
	Equal(t, "the revision", s.InitializeResult().ProtocolVersion, "2026-07-28")
	_, err := s.ListTools(t.Context(), nil)
	Must(t, err)
	expectCall(t, s, true, "test_x_mcp_header", `{"region": " é "}`, "é")
	_, err = s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "test://static-text"})
	Must(t, err)
}
