package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/mcpclient"
	. "toolfit/internal/support/testkit"
)

// testServerArgument makes this test binary an MCP server on stdio.
const testServerArgument = "__mcp"

// runTestServer has tools that echo, fail, hang, die and return as much as they are asked for.
func runTestServer() {
	s := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	text := func(text string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	add := func(name, schema, output string, run func(ctx context.Context, args gjson.Result) *mcp.CallToolResult) {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object",` + schema + `}`), Annotations: &mcp.ToolAnnotations{Title: name, IdempotentHint: true}}
		if output != "" {
			tool.OutputSchema = json.RawMessage(output)
		}
		s.AddTool(tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return run(ctx, gjson.ParseBytes(r.Params.Arguments)), nil
		})
	}
	add("echo", `"properties":{"name":{"type":"string"},"age":{"type":"integer"},"ok":{"type":"boolean"},"data":{}},"required":["name"]`, "",
		func(_ context.Context, args gjson.Result) *mcp.CallToolResult {
			result := text(args.Raw)
			result.IsError = args.Get("name").Str == "bad"
			return result
		})
	rows := func(args gjson.Result) string {
		var all strings.Builder
		for n := range args.Get("n").Int() {
			fmt.Fprintf(&all, `,{"id":%d,"big":9007199254740993,"note":"%060d"}`, n, n)
		}
		return `{"total":` + args.Get("n").Raw + `,"rows":[` + all.String()[1:] + `]}`
	}
	add("rows", `"properties":{"n":{"type":"integer"}}`, "", func(_ context.Context, args gjson.Result) *mcp.CallToolResult { return text(rows(args)) })
	add("typed", `"properties":{"n":{"type":"integer"}}`, `{"type":"object","required":["rows"],"additionalProperties":false,
		"properties":{"total":{"$ref":"#/$defs/n"},"rows":{"type":"array"}},"$defs":{"n":{"type":"integer"}}}`,
		func(_ context.Context, args gjson.Result) *mcp.CallToolResult {
			result := text(rows(args))
			result.StructuredContent, result.Content = json.RawMessage(rows(args)), append(result.Content, &mcp.ImageContent{MIMEType: "image/png", Data: make([]byte, 20_000)})
			return result
		})
	var cancelled atomic.Int64
	add("hang", `"properties":{"a":{}}`, "", func(ctx context.Context, _ gjson.Result) *mcp.CallToolResult {
		_ = os.WriteFile("hanging", nil, 0o600)
		<-ctx.Done()
		cancelled.Add(1)
		return text("")
	})
	add("cancelled", `"properties":{}`, "", func(context.Context, gjson.Result) *mcp.CallToolResult { return text(fmt.Sprint(cancelled.Load())) })
	add("die", `"properties":{}`, "", func(context.Context, gjson.Result) *mcp.CallToolResult {
		fmt.Fprintln(os.Stderr, "out of luck with", os.Getenv("API_KEY"))
		os.Exit(7)
		return nil
	})
	_ = s.Run(context.Background(), &mcp.StdioTransport{MaxLineLength: -1})
}

func testServer(t testing.TB) string {
	self, err := os.Executable()
	Must(t, err)
	return self + " " + testServerArgument
}

// connect opens a session by a command, in the old revision or, given "", the current one.
func (u *user) connect(revision string, options *mcp.ClientOptions, line string, more ...string) *mcp.ClientSession {
	u.t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(context.Background(),
		&mcp.CommandTransport{Command: u.command(line, more...)}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	Must(u.t, err)
	u.t.Cleanup(func() { session.Close() })
	return session
}

// expectCall checks a call's outcome and some parts of its text.
func expectCall(t testing.TB, session *mcp.ClientSession, succeeds bool, tool, arguments string, parts ...string) string {
	t.Helper()
	text, failed := callTool(t, session, tool, arguments)
	if failed == succeeds {
		t.Errorf("%s %s: failed is %v: %.500s", tool, arguments, failed, text)
	}
	Contains(t, text, parts...)
	return text
}

var savedPath = regexp.MustCompile(`\.relay/[\w-]+\.\w+`)

func TestTheRelayKeepsResultsOnDisk(t *testing.T) {
	t.Parallel()
	Slow(t)
	for _, revision := range []string{"2025-06-18", ""} {
		u := newUser(t, "SECRET=do-not-show")
		s := u.connect(revision, nil, "toolfit relay --max 8 -- "+testServer(t))
		Equal(t, "the revision", s.InitializeResult().ProtocolVersion, cmp.Or(revision, "2026-07-28"))
		expectCall(t, s, true, "rows", `{"n": 2}`, `{"total":2,"rows":[{"id":0,"big":9007199254740993`)
		short := expectCall(t, s, true, "rows", `{"n": 50000}`, "{total: 50000, rows: [50000 × {id, big, note}]}", `.rows[0]: {"id":0,`)
		path := savedPath.FindString(short)
		info, err := os.Stat(u.path(path))
		Must(t, err)
		if len(short) > 2000 || info.Size() < 5e6 || info.Mode().Perm() != 0o600 {
			t.Errorf("%d bytes for a file of %d with mode %v", len(short), info.Size(), info.Mode())
		}
		query := func(succeeds bool, how string, parts ...string) string {
			t.Helper()
			return expectCall(t, s, succeeds, "relay_query", `{"path": "`+path+`", `+how+`}`, parts...)
		}
		query(true, `"jq": ".rows[] | select(.id == 43210)"`, `{"big":9007199254740993,"id":43210,`)
		query(true, `"pattern": "\"id\":43210,"`, "1, at byte ", `"id":43210,`)
		query(true, `"jq": "[$ENV, env]"`, "[{},{}]")
		query(false, `"jq": "input"`, "not jq")
		if revision == "" {
			query(false, `"jq": "def f: . + . | f; \"a\" | f"`, "more than the limit")
		}
		first := query(true, `"jq": ".rows[].id"`, "0\n1\n", "[CUT: this is bytes 0 to 4000 of 288890")
		Contains(t, first[:4000]+query(true, `"jq": ".rows[].id", "offset": 4000`), "\n1020\n1021\n1022\n1023\n")
		query(true, `"lines": "2-"`, "(nothing)")
		expectCall(t, s, true, "echo", `{"name": "x", "_disk": {"args": {"data.row": "`+path+` | .rows[7]"}}}`, `{"name":"x","data":{"row":{"big":9007199254740993,"id":7,`)

		t.Log("structured output fits the schema that the client is shown, and images pass")
		tools, err := s.ListTools(t.Context(), nil)
		Must(t, err)
		var schema jsonschema.Schema
		for _, tool := range tools.Tools {
			if tool.Name == "typed" {
				Must(t, json.Unmarshal(value.Encode(tool.OutputSchema), &schema))
				Equal(t, "the hints", *tool.Annotations, mcp.ToolAnnotations{Title: "typed", IdempotentHint: true})
			}
		}
		resolved, err := schema.Resolve(nil)
		Must(t, err)
		Fails(t, resolved.Validate(map[string]any{"rows": []any{}, "total": "two"}))
		for _, n := range []int{1, 1000} {
			result, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: "typed", Arguments: map[string]int{"n": n}})
			Must(t, err)

			// The SDK gives numbers as json.Number, which the validator takes for text.
			var structured any
			Must(t, json.Unmarshal(value.Encode(result.StructuredContent), &structured))
			Must(t, resolved.Validate(structured))
			Equal(t, "the image's bytes", len(result.Content[1].(*mcp.ImageContent).Data), 20_000)
			Equal(t, "the structure is short", len(value.Encode(result.StructuredContent)) < 1000, true)
		}

		_, err = s.CallTool(t.Context(), &mcp.CallToolParams{Name: "rows", Arguments: map[string]int{"n": 100_000}})
		Fails(t, err, "larger than the relay's limit of 8 MB")
		expectCall(t, s, true, "echo", `{"name": "still here"}`, "still here")
	}
}

func TestTheRelayTakesArgumentsFromDisk(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(map[string]string{"secret.json": `"outside"`, "d/.env": "KEY=1", "d/text.json": "\ufeff{\r\n \"b\": 1.50, \"a\": 1}\r\n",
		"d/people.jsonl": `{"name": "a"}` + "\n\n" + `{"name": "bad"}` + "\n" + `{"name": "c"}`, "d/broken.jsonl": "{}\n{,}", "d/f/1.json": `"a"`, "d/f/2.json": `"b"`,
		"d/people.csv": "People\r\n\r\nName;AGE;ok\r\n007;41;TRUE\r\n;;\r\n\"a;b\";;false\r\n", "d/ages.csv": "name,age\na,1\nb,\"1,5\""})
	Must(t, cmp.Or(os.Symlink("../secret.json", u.path("d/out.json")), os.Symlink(".env", u.path("d/env")), os.Symlink(u.dir, u.path("d/up")), syscall.Mkfifo(u.path("d/pipe"), 0o600)))
	var progress atomic.Int64
	s := u.connect("", &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress.Add(1) }},
		"toolfit relay --dir d --tool echo,hang,cancelled -- "+testServer(t))
	disk := func(succeeds bool, order string, parts ...string) string {
		t.Helper()
		return expectCall(t, s, succeeds, "echo", `{"_disk": `+order+`}`, parts...)
	}
	disk(true, `{"args": {"data": "text.json"}}`, `{"data":{ "b": 1.50, "a": 1}}`)
	Equal(t, "a file as text", gjson.Get(disk(true, `{"args": {"name": "`+u.path("d/text.json")+`"}}`), "name").Str, ReadFile(t, u.path("d/text.json")))
	disk(true, `{"args": {"*": "people.jsonl | .[2]"}}`, `{"name":"c"}`)
	for _, path := range []string{"../secret.json", u.path("secret.json"), "out.json", "up/secret.json", "up/*.json", ".env", "env", "pipe", "f", "people.jsonl | .[]"} {
		Lacks(t, disk(false, `{"args": {"data": "`+path+`"}}`, "nothing was sent"), `"outside"`, "KEY=")
	}
	expectCall(t, s, false, "relay_query", `{"path": "text.json"}`, "saved result")
	disk(false, `{"eahc": "people.csv"}`, `did you mean "each"`)

	replies := func(text string) string { return ReadFile(t, u.path("d/"+savedPath.FindString(text))) }
	Equal(t, "the replies", replies(disk(false, `{"each": "people.jsonl"}`, "STOPPED at item 1 of 3", `"start": 1, or 2`)),
		`{"item":0,"ok":true,"reply":{"name": "a"}}`+"\n"+`{"item":1,"ok":false,"reply":{"name": "bad"}}`+"\n")
	Lacks(t, replies(disk(true, `{"each": "people.jsonl", "start": 2}`, "All 1 calls")), `"a"`)
	Contains(t, replies(disk(true, `{"each": "people.csv"}`, "All 2")), `{"name":"007","age":41,"ok":true}`, `{"name":"a;b","ok":false}`)
	Contains(t, replies(disk(true, `{"each": "f/*.json", "as": "data"}`, "All 2")), `{"data":"b"}`)
	Contains(t, replies(disk(true, `{"each": "f/*.json", "as": "name"}`, "All 2")), `{"name":"\"b\""}`)
	expectCall(t, s, true, "echo", `{"data": [1], "_disk": {"args": {"data.1": "f/1.json"}}}`, `{"data":[1,"a"]}`)
	disk(false, `{"each": "people.csv | .[]"}`, "not one list")
	disk(false, `{"each": "people.csv | map(.nmae)", "as": "name"}`, "is null")
	disk(false, `{"each": "people.csv", "start": "item 1"}`, "whole number")
	disk(false, `{"each": "ages.csv"}`, "nothing was sent", "ages.csv:3")
	disk(false, `{"each": "broken.jsonl"}`, "nothing was sent", "broken.jsonl:2")

	call := &mcp.CallToolParams{Name: "echo", Arguments: json.RawMessage(`{"_disk": {"each": "people.csv"}}`)}
	call.SetProgressToken(1)
	_, err := s.CallTool(t.Context(), call)
	Must(t, err)
	eventually(t, "progress", func() bool { return progress.Load() == 2 })

	for n, arguments := range []string{`{}`, `{"_disk": {"each": "f/*.json", "as": "a"}}`} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			eventually(t, "the call", func() bool { return os.Remove(u.path("hanging")) == nil })
			cancel()
		}()
		_, err = s.CallTool(ctx, &mcp.CallToolParams{Name: "hang", Arguments: json.RawMessage(arguments)})
		Fails(t, err, "canceled")
		eventually(t, "the server to hear of it", func() bool { text, _ := callTool(t, s, "cancelled", "{}"); return text == fmt.Sprint(n+1) })
	}

	expectCall(t, s, false, "hang", `{"_disk": {"each": "f/*.json", "as": "a"}}`, "was cancelled", "STOPPED at item 0")

	tools, err := s.ListTools(t.Context(), nil)
	Must(t, err)
	Equal(t, "the tools", gjson.GetBytes(value.Encode(tools.Tools), "#.name").Raw, `["cancelled","echo","hang","relay_query"]`)
	_, err = s.CallTool(t.Context(), &mcp.CallToolParams{Name: "die"})
	Fails(t, err, `unknown tool "die"`)
}

func TestTheRelayAndItsServerEndTogether(t *testing.T) {
	t.Parallel()
	u := newUser(t, "API_KEY=server-key-0123")
	_, err := u.connect("", nil, "toolfit relay -- "+testServer(t)).CallTool(t.Context(), &mcp.CallToolParams{Name: "die"})
	Fails(t, err, "the server ended with code 7: out of luck with __REDACTED__")
	Contains(t, u.exits(2, "toolfit relay -- no-such-server").stderr, "no-such-server")

	for n, end := range []func(*os.Process, *os.File) error{
		func(p *os.Process, _ *os.File) error { return p.Kill() },
		func(p *os.Process, _ *os.File) error { return p.Signal(syscall.SIGTERM) },
		func(_ *os.Process, stdin *os.File) error { return stdin.Close() },
	} {
		mark := fmt.Sprintf("sleep 3%d.%d", n+100, os.Getpid())
		cmd := u.command("toolfit relay -- sh -c", `trap "" TERM; $0 $1 & wait`, "sleep", mark[len("sleep "):])
		stdin, feed, err := os.Pipe()
		cmd.Stdin = stdin
		Must(t, cmp.Or(err, cmd.Start()))
		eventually(t, "the server's child", func() bool { return len(processes(t, mark)) >= 3 })
		Must(t, end(cmd.Process, feed))
		_ = cmd.Wait()
		eventually(t, "the server to end", func() bool { return len(processes(t, mark)) == 0 })
		feed.Close()
		stdin.Close()
	}
}

func TestTheRelayPrunes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	old := map[string]string{".relay/notes.txt": "mine"}
	for n := range 600 {
		old[fmt.Sprintf(".relay/%d-old.txt", n+1)] = "x"
	}
	u.write(old)
	expectCall(t, u.connect("", nil, "toolfit relay -- "+testServer(t)), true, "rows", `{"n": 1000}`, ".relay/601-rows.json")
	files := filesIn(t, u.path(".relay"))
	Equal(t, "the files, with the user's own", fmt.Sprint(len(files), files["notes.txt"], files["101-old.txt"], files["102-old.txt"]), "501minex")
}

func TestTheRelayOnDirectus(t *testing.T) {
	t.Parallel()
	d, u := directus(t), newUser(t)
	d.call("PATCH /settings", `{"mcp_enabled": true}`)
	flow := example(t, "directus-reporting")["flows/shipping-quote.json"]
	u.write(map[string]string{"quote.json": flow})
	opened, err := mcpclient.Open(t.Context(), &mcp.CommandTransport{Command: u.command("toolfit relay --header", "Authorization: Bearer "+d.token, d.url+"/mcp")})
	Must(t, err)
	s, tools := opened.ClientSession, opened.Listed
	defer s.Close()
	direct := d.call("POST /mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`).Get("result.tools")
	var plain []*mcp.Tool
	Must(t, json.Unmarshal([]byte(direct.Raw), &plain))
	t.Logf("the catalog of %d tools grows from %d to %d bytes", len(plain), len(value.Encode(plain)), len(value.Encode(tools)))
	if added := len(value.Encode(tools)) - len(value.Encode(plain)); added > 1100+100*len(plain) {
		t.Errorf("the relay adds %d bytes", added)
	}

	id := d.call("POST /flows", `{"name": "f", "trigger": "manual"}`).Get("data.id").Str
	arguments := `{"action":"create","_disk":{"args":{"data":"quote.json | .operations[1] | .resolve = null | .flow = \"` + id + `\""}}}`
	expectCall(t, s, true, "operations", arguments, "Saved whole")
	code := gjson.Get(flow, "operations.1.options.code").Str
	if got := d.call("GET /operations").Get("data.0.options.code").Str; got != code || len(code) < 89_000 || len(arguments) >= 300 {
		t.Errorf("%d bytes of %d arrived, for %d of arguments", len(got), len(code), len(arguments))
	}

	d.call("POST /collections", fmt.Sprintf(newTable, "notes"))
	d.call("POST /fields/notes", `{"field": "body", "type": "text"}`)
	var batches []string
	for n := range 500 {
		batches = append(batches, fmt.Sprintf(`{"text": "note %d", "body": %q}`, n, strings.Repeat("word ", 2100)))
	}
	u.write(map[string]string{"notes.jsonl": strings.Join(batches, "\n")})
	expectCall(t, s, true, "items", `{"action": "create", "collection": "notes", "_disk": {"each": "notes.jsonl | . as $all | [range(0; 500; 50) | $all[.:.+50]]", "as": "data"}}`, "All 10 calls")
	short := expectCall(t, s, true, "items", `{"action": "read", "collection": "notes", "query": {"limit": -1}}`, "(5,2", "[500 × ")
	if len(short) > 2000 {
		t.Errorf("the model gets %d bytes", len(short))
	}
	Equal(t, "the record", expectCall(t, s, true, "relay_query", `{"path": "`+savedPath.FindString(short)+`", "jq": ".raw[] | select(.text == \"note 321\") | .id"}`), "322")
}
