package protocols

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"toolfit/internal/model/anthropic"
	"toolfit/internal/model/chat"
	"toolfit/internal/model/responses"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

func anyReply(t *rapid.T) *wire.Reply {
	count := rapid.Int64Range(0, 1<<30)
	reply := &wire.Reply{ID: "msg_1", Model: "m", Text: rapid.String().Draw(t, "text"),
		Usage: transcript.Usage{Input: count.Draw(t, "input"), CacheRead: count.Draw(t, "read"), Output: count.Draw(t, "output")}}
	for i := range rapid.IntRange(0, 3).Draw(t, "calls") {
		reply.Calls = append(reply.Calls, transcript.Call{ID: "call_" + string(rune('a'+i)), Name: "shell",
			Arguments: plainjson.Compact(wire.Object{"command": rapid.String().Draw(t, "command")})})
	}
	return reply
}

func TestRepliesSurviveTheWire(t *testing.T) {
	for _, protocol := range All {
		Property(t, func(t *rapid.T) {
			sent, stream := anyReply(t), rapid.Bool().Draw(t, "stream")
			var encoded bytes.Buffer
			protocol.EncodeReply(&encoded, sent, &wire.Request{Stream: stream})
			text := encoded.String()
			if stream && rapid.Bool().Draw(t, "crlf") {
				text = strings.ReplaceAll(text, "\n", "\r\n")
			}
			got := protocol.DecodeReply(strings.NewReader(text), stream)
			if !got.Complete || got.Text != sent.Text || got.Usage != sent.Usage || !reflect.DeepEqual(got.Calls, sent.Calls) {
				t.Fatalf("sent %+v, got %+v", sent, got)
			}
			// Cut anywhere, it is taken for complete only if all its usage came, and never for dearer.
			cut := protocol.DecodeReply(strings.NewReader(text[:rapid.IntRange(0, len(strings.TrimSpace(text))-1).Draw(t, "cut")]), stream)
			if cut.Complete && cut.Usage != sent.Usage || cut.Usage.Total() > sent.Usage.Total()+1 {
				t.Fatalf("a cut reply gave %+v", cut)
			}
		})
	}
}

func TestAConversationReadsBackAsItsBlocks(t *testing.T) {
	for _, protocol := range All {
		name := protocol.Provider().Name
		var encoded bytes.Buffer
		protocol.EncodeReply(&encoded, &wire.Reply{Calls: []transcript.Call{{ID: "call_a", Name: "shell", Arguments: json.RawMessage(`{"n":9007199254740993}`)}}}, &wire.Request{Stream: true})
		c := &wire.Conversation{Model: "m", System: "be brief", Prompt: "go", Tools: []transcript.Tool{{Name: "shell", Schema: json.RawMessage(`{"type":"object"}`)}}}
		c.Messages = protocol.Results(protocol.DecodeReply(&encoded, true), []wire.Block{{CallID: "call_a", Text: "<ok>"}})
		var got []string
		for _, b := range protocol.DecodeRequest(protocol.EncodeRequest(c)).Blocks {
			got = append(got, string(b.Kind)+" "+b.CallID+" "+b.Text)
		}
		Equal(t, name, strings.Join(got, "|"), `system  be brief|user  go|called call_a shell{"n":9007199254740993}|result call_a <ok>`)
	}
}

func TestUsageAsTheProvidersWriteIt(t *testing.T) {
	messages := anthropic.Protocol{}.DecodeReply(strings.NewReader(`event: message_start
data: {"type":"message_start","message":{"id":"m","usage":{"input_tokens":3,"cache_creation_input_tokens":70,"cache_read_input_tokens":900,"cache_creation":{"ephemeral_5m_input_tokens":20,"ephemeral_1h_input_tokens":50},"output_tokens":1}}}

event: ping
data: {"type":"ping"}

data: {"type":"message_delta","delta":{},"usage":{"input_tokens":null,"output_tokens":40}}

data: {"type":"message_stop"}
`), true)
	Equal(t, "Anthropic's", messages.Usage, transcript.Usage{Input: 3, CacheWrite: 70, CacheWriteHour: 50, CacheRead: 900, Output: 40})

	whole := responses.Protocol{}.DecodeReply(strings.NewReader(`{"id":"r","status":"completed","output":[],
		"usage":{"input_tokens":1000,"input_tokens_details":{"cached_tokens":900},"output_tokens":40,"output_tokens_details":{"reasoning_tokens":30}}}`), false)
	Equal(t, "OpenAI's", whole.Usage, transcript.Usage{Input: 100, CacheRead: 900, Output: 40})
}

func TestTheTermsOfABill(t *testing.T) {
	message := func(usage string) string { return `{"content":[],"usage":{"input_tokens":5,` + usage + `}}` }
	for _, c := range []struct{ protocol, reply, want string }{
		{"anthropic", message(`"speed":"standard","service_tier":"standard","inference_geo":"not_available"`), `{}`},
		{"anthropic", message(`"speed":"fast","service_tier":"standard","inference_geo":"us"`), `{"tier":"fast","region":"us"}`},
		{"anthropic", message(`"server_tool_use":{"web_search_requests":2,"web_fetch_requests":3}`), `{"uses":{"web_search":2}}`},
		{
			"anthropic", message(`"iterations":[{"type":"message"},{"type":"advisor_message","model":"big","output_tokens":7},{"type":"new"}]`),
			`{"nested":[{"model":"big","usage":{"input":0,"cache_write":0,"cache_read":0,"output":7}}],"unread":["work of the kind new inside a reply"]}`,
		},
		{"openai", `{"service_tier":"default","output":[{"type":"function_call"}]}`, `{}`},
		{
			"openai", `{"service_tier":"priority","output":[{"type":"web_search_call"},{"type":"web_search_call"}]}`,
			`{"tier":"priority","uses":{"web_search":2}}`,
		},
		{"chat", `{"service_tier":"flex","choices":[]}`, `{"tier":"flex"}`},
	} {
		reply := Find(c.protocol).DecodeReply(strings.NewReader(c.reply), false)
		Equal(t, c.reply, string(plainjson.Compact(reply.Terms)), c.want)
	}
}

func TestAmend(t *testing.T) {
	const body = `{"model": "m", "temperature": 1, "n": 1.0e0}`
	effort := wire.Sampling{Effort: "low"}
	all := wire.Sampling{Temperature: new(0.0), TopP: new(0.9), OutputLimit: 5}
	for _, c := range []struct {
		protocol wire.Protocol
		stream   bool
		sampling wire.Sampling
		want     string
	}{
		{anthropic.Protocol{}, true, wire.Sampling{}, body},
		{chat.Protocol{}, false, wire.Sampling{}, body},
		{chat.Protocol{}, true, wire.Sampling{}, `{"model": "m", "temperature": 1, "n": 1.0e0,"stream_options":{"include_usage":true}}`},
		{anthropic.Protocol{}, true, all, `{"model": "m", "temperature": 0, "n": 1.0e0,"top_p":0.9,"max_tokens":5}`},
		{responses.Protocol{}, true, all, `{"model": "m", "temperature": 0, "n": 1.0e0,"top_p":0.9,"max_output_tokens":5}`},
		{anthropic.Protocol{}, false, effort, `{"model": "m", "temperature": 1, "n": 1.0e0,"output_config":{"effort":"low"}}`},
		{responses.Protocol{}, false, effort, `{"model": "m", "temperature": 1, "n": 1.0e0,"reasoning":{"effort":"low"}}`},
		{chat.Protocol{}, false, effort, `{"model": "m", "temperature": 1, "n": 1.0e0,"reasoning_effort":"low"}`},
	} {
		got, err := c.protocol.Provider().Amend(json.RawMessage(body), c.stream, c.sampling)
		Must(t, err)
		Equal(t, c.protocol.Provider().Name, string(got), c.want)
	}
}

func TestTheOutputLimitFollowsTheModel(t *testing.T) {
	for model, want := range map[string]int64{
		"claude-sonnet-5-6":         128_000,
		"anthropic/claude-opus-5.5": 128_000,
		"claude-opus-5":             64_000,
		"claude-sonnet-4-20250514":  32_000,
		"claude-3-5-haiku-latest":   8192,
		"glm-5":                     32_000,
	} {
		request := anthropic.Protocol{}.EncodeRequest(&wire.Conversation{Model: model})
		Equal(t, model, gjson.GetBytes(request, "max_tokens").Int(), want)
	}
}

func TestErrorText(t *testing.T) {
	for _, body := range []string{`{"error":{"message":"no"}}`, `[{"error":{"message":"no"}}]`, `{"error":"no"}`, `{"message":"no"}`, `{"detail":"no"}`, "no\n"} {
		Equal(t, body, wire.ErrorText([]byte(body)), "no")
	}
}

func TestWhoseFailureItIs(t *testing.T) {
	message := func(text string) string { return `{"error":{"message":"` + text + `"}}` }
	for _, c := range []struct {
		protocol string
		status   int
		body     string
		want     wire.FailureKind
	}{
		{"anthropic", 400, message("prompt is too long: 250000 tokens"), wire.Overflow},
		{"anthropic", 413, `{"error":{"type":"request_too_large"}}`, wire.Overflow},
		{"anthropic", 529, message("Overloaded"), wire.Busy},
		{"anthropic", 401, message("invalid x-api-key"), wire.BadKey},
		{"anthropic", 403, message("your key has no access to the 1M context window: prompt is too long"), wire.Forbidden},
		{"anthropic", 400, message("max_tokens is too large for this model's context window"), wire.BadRequest},
		{"anthropic", 400, message("the context window beta is not known"), wire.BadRequest},
		{"anthropic", 400, message("Input is too long for requested model."), wire.Overflow},
		{"anthropic", 400, message("Your credit balance is too low"), wire.NoCredit},
		{"anthropic", 504, "<html>", wire.Busy},
		{"chat", 400, `{"error":{"code":400,"type":"exceed_context_size_error"}}`, wire.Overflow},
		{"openai", 429, `{"error":{"type":"insufficient_quota"}}`, wire.NoCredit},
		{"openai", 400, `{"error":{"code":"context_length_exceeded"}}`, wire.Overflow},
		{"openai", 400, message("Unsupported parameter"), wire.BadRequest},
		{"openai", 429, `{"error":{"message":"over the context limit for a minute","code":"rate_limit_exceeded"}}`, wire.Busy},
		{"chat", 413, `{"error":{"message":"Request too large","code":"rate_limit_exceeded"}}`, wire.Rejected},
		{"chat", 400, "[" + message("The input token count (9) exceeds the maximum") + "]", wire.Overflow},
		{"chat", 400, message("This model's maximum prompt length is 131072"), wire.Overflow},
		{"chat", 400, `{"error":{"code":"tool_use_failed"}}`, wire.MalformedCall},
		{"chat", 500, message("error parsing tool call: raw='{'"), wire.MalformedCall},
		{"chat", 500, message("Context size has been exceeded."), wire.SharedWindow},
		{"chat", 400, message("small does not support tools"), wire.NoTools},
		{"chat", 404, message("no such model"), wire.NotFound},
	} {
		Equal(t, c.body, Find(c.protocol).Classify(c.status, []byte(c.body)).Kind, c.want)
	}
}
