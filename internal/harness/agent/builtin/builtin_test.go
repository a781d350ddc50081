package builtin

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/agent"
	"toolfit/internal/model/offer"
	"toolfit/internal/support/mcpconfig"
	. "toolfit/internal/support/testkit"
)

// A rig is an MCP server and a model, both of which answer with fixed JSON.
type rig struct {
	protocol      string
	tools, result string
	search        bool
	replies       []string // and then one that ends the trial

	requests, calls []gjson.Result
}

func (r *rig) run(t *testing.T) *rig {
	server := httptest.NewServer(r)
	defer server.Close()
	trial, err := json.Marshal(agent.Trial{Prompt: "go", Model: "m", Protocol: r.protocol, URL: server.URL, ToolSearch: r.search,
		Servers: map[string]mcpconfig.Entry{"s": {Type: "http", URL: server.URL + "/mcp"}}})
	Must(t, err)
	Must(t, Main(t.Context(), bytes.NewReader(trial), io.Discard))
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	data, _ := io.ReadAll(request.Body)
	body := gjson.ParseBytes(data)
	w.Header().Set("Content-Type", "application/json")
	if request.URL.Path != "/mcp" {
		reply := `{"content":[],"output":[]}`
		if len(r.requests) < len(r.replies) {
			reply = r.replies[len(r.requests)]
		}
		if r.requests = append(r.requests, body); strings.HasPrefix(reply, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		fmt.Fprint(w, reply)
		return
	}
	result := r.result
	switch body.Get("method").Str {
	case "initialize":
		result = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`
	case "tools/list":
		result = `{"tools":[` + r.tools + `]}`
	case "tools/call":
		r.calls = append(r.calls, body.Get("params"))
	default:
		w.WriteHeader(http.StatusAccepted)
		return
	}
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, body.Get("id").Raw, result)
}

const (
	oneTool = `{"name":"t","inputSchema":{"type":"object"}}`
	done    = `{"content":[{"type":"text","text":"done"}]}`
)

// calling is a Messages reply that thinks, and then makes one call.
func calling(name, input string) string {
	return fmt.Sprintf(`{"stop_reason":"tool_use","content":[{"type":"thinking","thinking":"","signature":"before %[1]s"},
		{"type":"redacted_thinking","data":"x"},{"type":"tool_use","id":"id_%[1]s","name":%[1]q,"input":%[2]s}]}`, name, input)
}

func TestSchemasAreFittedToTheAPIs(t *testing.T) {
	const untouched = `{"properties":{"items":{"default":null,"enum":[{"type":"array"}]},"required":{"anyOf":[{"type":"null"}]}},"required":[],"type":"object"}`
	for given, want := range map[string]string{
		untouched:                             untouched,
		`{"type":"object"}`:                   `{"properties":{},"type":"object"}`,
		`{"properties":null,"required":null}`: `{"properties":{},"type":"object"}`,
		`{"properties":{"a":{"anyOf":[{"type":["array","null"]}]}}}`:                                                 `{"properties":{"a":{"anyOf":[{"items":{},"type":["array","null"]}]}},"type":"object"}`,
		`{"properties":{"a":{"type":"array","items":[{"type":"number"}]}}}`:                                          `{"properties":{"a":{"items":{},"prefixItems":[{"type":"number"}],"type":"array"}},"type":"object"}`,
		`{"properties":{"a":{"minimum":0,"exclusiveMinimum":true,"required":true}}}`:                                 `{"properties":{"a":{"exclusiveMinimum":0}},"type":"object"}`,
		`{"oneOf":[{"properties":{"k":{"const":1},"a":{}},"required":["a"]},{"properties":{"k":{"const":2}}}]}`:      `{"properties":{"a":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,
		`{"allOf":[{"$ref":"#/$defs/x"}],"$defs":{"x":{"$ref":"#/$defs/x","properties":{"a":{}},"required":["a"]}}}`: `{"$defs":{"x":{"$ref":"#/$defs/x","properties":{"a":{}},"required":["a"]}},"properties":{"a":{}},"required":["a"],"type":"object"}`,
	} {
		for protocol, key := range map[string]string{"anthropic": "input_schema", "openai": "parameters"} {
			r := (&rig{protocol: protocol, tools: `{"name":"t","inputSchema":` + given + `}`}).run(t)
			Equal(t, given, r.requests[0].Get("tools.2."+key).Raw, want)
		}
	}
}

func TestNamesAreFittedAndTheServerGetsItsOwn(t *testing.T) {
	long := strings.Repeat("long", 32)
	short := offer.ShortName("mcp__s__" + long)
	r := (&rig{protocol: "anthropic", result: done,
		tools: `{"name":"a_b","inputSchema":{}},{"name":"a.b","inputSchema":{}},
			{"name":"` + long + `","inputSchema":{"properties":{"$top":{},"_top":{}},"required":["$top"]}}`,
		replies: []string{calling("mcp__s__a_b_2", "{}"), calling(short, `{"_top":1,"_top_2":9007199254740993}`)}}).run(t)
	Equal(t, "the names", r.requests[0].Get("tools.#.name").Raw, `["read","write","mcp__s__a_b","mcp__s__a_b_2","`+short+`"]`)
	Equal(t, "the length", len(short), 64)
	Equal(t, "the schema", r.requests[0].Get("tools.4.input_schema").Raw, `{"properties":{"_top":{},"_top_2":{}},"required":["_top_2"],"type":"object"}`)
	Equal(t, "the first call", r.calls[0].Get("name").Str, "a.b")
	Equal(t, "the second", r.calls[1].Get("[name,arguments]").Raw, `["`+long+`",{"$top":9007199254740993,"_top":1}]`)
}

func TestThinkingIsNotSentBackUnderOtherTools(t *testing.T) {
	r := (&rig{protocol: "anthropic", tools: oneTool, result: done, search: true,
		replies: []string{calling("read", "{}"), calling("load_tools", `{"names":["mcp__s__t"]}`), calling("mcp__s__t", "{}")}}).run(t)
	const whole = `["thinking","redacted_thinking","tool_use"]`
	for i, want := range []string{`[]`, `[` + whole + `]`, `[["tool_use"],["tool_use"]]`, `[["tool_use"],["tool_use"],` + whole + `]`} {
		Equal(t, "the model's blocks", r.requests[i].Get(`messages.#(role=="assistant")#.content.#.type`).Raw, want)
	}
}

func TestImagesAreFittedToTheAPIs(t *testing.T) {
	picture := func(height int) []byte {
		var b bytes.Buffer
		Must(t, png.Encode(&b, image.NewGray(image.Rect(0, 0, 90, height))))
		return b.Bytes()
	}
	answer := func(failed bool, kind string, data []byte) gjson.Result {
		return (&rig{protocol: "anthropic", tools: oneTool, replies: []string{calling("mcp__s__t", "{}")},
			result: fmt.Sprintf(`{"isError":%t,"content":[{"type":"image","mimeType":%q,"data":%q}]}`, failed, kind, base64.StdEncoding.EncodeToString(data)),
		}).run(t).requests[1].Get("messages.2.content")
	}
	Equal(t, "a mislabelled type", answer(false, "image/jpeg", picture(9)).Get("0.content.1.source.media_type").Str, "image/png")
	Equal(t, "an error's blocks", answer(true, "image/png", picture(9)).Get("[#.type,0.content.#.type]").Raw, `[["tool_result","image"],["text"]]`)

	drawing := answer(false, "image/svg+xml", []byte("<svg/>")).Raw
	Contains(t, drawing, "an image was left out")
	Lacks(t, drawing, "base64")

	page := answer(false, "image/png", picture(9000)).Get("0.content.1.source")
	size, kind, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(page.Get("data").Str)))
	Must(t, err)
	Equal(t, "a long page", fmt.Sprint(size.Width, size.Height), "20 2000")
	Equal(t, "its type", page.Get("media_type").Str, "image/"+kind)
}

func TestACallThatWasCutShortIsNotRun(t *testing.T) {
	const open = `data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"mcp__s__t","input":{}}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"only\":"}}

`
	const end = `data: {"type":"message_delta","delta":{"stop_reason":"max_tokens"}}` + "\n\n"
	for reply, protocol := range map[string]string{
		open + end: "anthropic",
		open + `data: {"type":"content_block_stop","index":0}` + "\n\n" + end: "anthropic",
		`{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},
			"output":[{"type":"function_call","call_id":"a","name":"mcp__s__t","arguments":""}]}`: "openai",
	} {
		r := (&rig{protocol: protocol, tools: oneTool, result: done, replies: []string{reply}}).run(t)
		Equal(t, "calls", len(r.calls), 0)
		Contains(t, r.requests[len(r.requests)-1].Raw, "Not run, since the reply was stopped in this call: max_")
	}
}
