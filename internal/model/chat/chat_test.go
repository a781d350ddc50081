package chat

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

// chatStream makes a stream of deltas that ends as it should.
func chatStream(deltas ...string) string {
	var stream strings.Builder
	for _, delta := range deltas {
		stream.WriteString(`data: {"id":"r","choices":[{"index":0,"delta":` + delta + "}]}\n\n")
	}
	return stream.String() + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
}

func decodeChat(text string) *wire.Reply {
	return Protocol{}.DecodeReply(strings.NewReader(text), strings.HasPrefix(text, "data:"))
}

func TestChatCallsAsServersStreamThem(t *testing.T) {
	const both = `a one {"x":1}|b two {"y":2}`
	for name, c := range map[string]struct {
		pieces []string
		want   string
	}{
		"pieces of two calls in turn": {[]string{
			`{"index":0,"id":"a","function":{"name":"one","arguments":""}}`,
			`{"index":1,"id":"b","function":{"name":"two","arguments":"{\"y\""}}`,
			`{"index":0,"function":{"arguments":"{\"x\":1}"}}`,
			`{"index":1,"function":{"arguments":":2}"}}`,
		}, both},
		"the index 0 for every call": {[]string{
			`{"index":0,"id":"a","function":{"name":"one","arguments":"{\"x\":1}"}}`,
			`{"index":0,"id":"b","function":{"name":"two","arguments":"{\"y\":2}"}}`,
		}, both},
		"no index": {[]string{
			`{"id":"a","function":{"name":"one","arguments":"{\"x\""}}`,
			`{"function":{"arguments":":1}"}}`,
			`{"id":"b","function":{"name":"two","arguments":"{\"y\":2}"}}`,
		}, both},
		"neither index nor id": {[]string{
			`{"id":"","function":{"name":"one","arguments":"{\"x\":1}"}}`,
			`{"id":"","function":{"name":"one","arguments":"{\"x\":2}"}}`,
		}, `call_r_0 one {"x":1}|call_r_1 one {"x":2}`},
		"the id and name again in every piece": {[]string{
			`{"index":0,"id":"a","function":{"name":"one","arguments":"{\"x\""}}`,
			`{"index":0,"id":"a","function":{"name":"one","arguments":":1}"}}`,
			`{"index":0,"id":"a","function":{"name":"one","arguments":""}}`,
		}, `a one {"x":1}`},
		"arguments as an object":      {[]string{`{"index":0,"id":"a","function":{"name":"one","arguments":{"x":1}}}`}, `a one {"x":1}`},
		"no arguments":                {[]string{`{"index":0,"id":"a","function":{"name":"one"}}`}, `a one {}`},
		"arguments that are not JSON": {[]string{`{"index":0,"id":"a","function":{"name":"one","arguments":"{x"}}`}, `a one {"input":"{x"}`},
	} {
		var deltas, got []string
		for _, piece := range c.pieces {
			deltas = append(deltas, `{"content":null,"tool_calls":[`+piece+`]}`)
		}
		for _, call := range decodeChat(chatStream(deltas...)).Calls {
			got = append(got, call.ID+" "+call.Name+" "+string(call.Arguments))
		}
		Equal(t, name, strings.Join(got, "|"), c.want)
	}
}

func TestChatReasoningIsReadAndSentBackAsItCame(t *testing.T) {
	piece := func(field string) string { return `{"type":"reasoning.text","index":0,` + field + `}` }
	for name, c := range map[string]struct{ delta, sentBack string }{
		"reasoning_content": {`{"reasoning_content":"hm"}`, `{"content":"yes","reasoning_content":"hm","role":"assistant"}`},
		"reasoning":         {`{"reasoning":"hm"}`, `{"content":"yes","reasoning":"hm","role":"assistant"}`},
		"both":              {`{"reasoning":"hm","reasoning_content":"hm"}`, `{"content":"yes","reasoning_content":"hm","role":"assistant"}`},
		"details": {`{"reasoning":"hm","reasoning_details":[{"signature":"s"}]}`,
			`{"content":"yes","reasoning":"hm","reasoning_details":[{"signature":"s"}],"role":"assistant"}`},
		"details in pieces": {`{"reasoning":"hm","reasoning_details":[` + piece(`"text":"h"`) + "," + piece(`"text":"m"`) + "," + piece(`"signature":"s"`) + `]}`,
			`{"content":"yes","reasoning":"hm","reasoning_details":[{"index":0,"signature":"s","text":"hm","type":"reasoning.text"}],"role":"assistant"}`},
		"a part of the content": {`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]}]}`, `{"content":"yes","role":"assistant"}`},
	} {
		reply := decodeChat(chatStream(c.delta, `{"content":"yes"}`))
		Equal(t, name, reply.Thinking+"|"+reply.Text, "hm|yes")
		Equal(t, name, string(Protocol{}.Results(reply, nil)[0]), c.sentBack)
	}

	empty := decodeChat(chatStream(`{"reasoning_content":""}`))
	Equal(t, "empty reasoning", gjson.GetBytes(empty.Items[0], "reasoning_content").Raw, `""`)

	signed := decodeChat(chatStream(`{"tool_calls":[{"id":"a","function":{"name":"n"},"extra_content":{"google":{"thought_signature":"s"}}}]}`))
	Equal(t, "a call's signature", gjson.GetBytes(signed.Items[0], "tool_calls.0.extra_content.google.thought_signature").Str, "s")
}

func TestChatUsage(t *testing.T) {
	cached := transcript.Usage{Input: 100, CacheRead: 900, Output: 40}
	for fields, want := range map[string]transcript.Usage{
		`"prompt_tokens_details":null`:                                             {Input: 1000, Output: 40},
		`"prompt_tokens_details":{"cached_tokens":900}`:                            cached,
		`"prompt_cache_hit_tokens":900`:                                            cached,
		`"cached_tokens":900`:                                                      cached,
		`"prompt_tokens_details":{"cached_tokens":900,"cache_write_tokens":60}`:    {Input: 40, CacheRead: 900, CacheWrite: 60, Output: 40},
		`"total_tokens":1040,"completion_tokens_details":{"reasoning_tokens":30}`:  {Input: 1000, Output: 40},
		`"total_tokens":1540,"completion_tokens_details":{"reasoning_tokens":500}`: {Input: 1000, Output: 540},
	} {
		usage := `"usage":{"prompt_tokens":1000,"completion_tokens":40,` + fields + `}`
		whole := decodeChat(`{"choices":[{"message":{"content":"a"},"finish_reason":"stop"}],` + usage + `}`)
		streamed := decodeChat(`data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":null}` + "\n\n" + `data: {"choices":[],` + usage + "}\n\n")
		Equal(t, fields, whole.Usage, want)
		Equal(t, fields+", streamed", streamed.Usage, want)
		Equal(t, "both are complete", whole.Complete && streamed.Complete, true)
	}
}

func TestHowAChatReplyEnds(t *testing.T) {
	type ending struct {
		complete       bool
		stopped, error string
	}
	const text = `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n"
	finish := func(reason string) string { return `data: {"choices":[{"finish_reason":"` + reason + `"}]}` + "\n\n" }
	const done = "data: [DONE]\n\n"

	for stream, want := range map[string]ending{
		text + finish("stop") + done:                             {complete: true},
		text + finish("length") + done:                           {complete: true, stopped: "length"},
		text + finish("model_length") + done:                     {complete: true, stopped: "model_length"},
		text + finish("content_filter") + done:                   {complete: true, stopped: "content_filter"},
		text + finish("stop"):                                    {}, // the counts were still to come
		text + done:                                              {},
		text + finish("error") + done:                            {error: "no reason given"},
		text + `data: {"error":{"message":"overloaded"}}`:        {error: "overloaded"},
		text + `data: {"error":"out of memory"}` + "\n\n" + done: {error: "out of memory"},
		`{"error":{"message":"no credit"}}`:                      {error: "no credit"},
		`{"content":[]}`:                                         {},
	} {
		reply := decodeChat(stream)
		got := ending{complete: reply.Complete}
		if reply.Stop != wire.StopByModel {
			got.stopped = reply.StopReason
		}
		if reply.Failure != nil {
			got.error = reply.Failure.Message
		}
		Equal(t, stream, got, want)
	}
}

func TestChatImagesFollowTheLastResult(t *testing.T) {
	picture := wire.Image{Type: "image/png", Data: "AAAA"}
	messages := Protocol{}.Results(decodeChat(chatStream()), []wire.Block{{CallID: "a", Text: "shot", Images: []wire.Image{picture}}, {CallID: "b", Text: "ok"}})
	body := Protocol{}.EncodeRequest(&wire.Conversation{Messages: messages})

	Equal(t, "the roles", gjson.GetBytes(body, "messages.#.role").Raw, `["system","user","assistant","tool","tool","user"]`)
	blocks := Protocol{}.DecodeRequest(body).Blocks
	Equal(t, "the picture", blocks[len(blocks)-1].Images[0], picture)

	messages = Protocol{}.Results(&wire.Reply{Model: "Pixtral-12B"}, []wire.Block{{CallID: "a", Images: []wire.Image{picture}}})
	Equal(t, "the roles for Mistral", gjson.GetBytes(plainjson.Compact(messages), "#.role").Raw, `["tool","assistant","user"]`)
}
