// Package chat speaks the Chat Completions API, which most providers and every local server serve.
package chat

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/openai"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/sse"
)

// Protocol implements wire.Protocol.
type Protocol struct{ openai.Shared }

// Provider says where the API is served. It has no route that counts tokens.
func (p Protocol) Provider() wire.Provider {
	provider := p.Shared.Provider()
	provider.Name = "chat"
	provider.Path = "/v1/chat/completions"
	provider.OutputLimitField = "max_tokens"
	provider.EffortField = "reasoning_effort"
	provider.StreamUsageField = "stream_options.include_usage"
	return provider
}

// EncodeRequest sends text as plain strings, the one form that every server takes.
func (Protocol) EncodeRequest(c *wire.Conversation) []byte {
	messages := []json.RawMessage{
		plainjson.Compact(wire.Object{"role": "system", "content": c.System}),
		plainjson.Compact(wire.Object{"role": "user", "content": c.Prompt}),
	}
	request := wire.Object{
		"model":          c.Model,
		"messages":       append(messages, c.Messages...),
		"stream":         true,
		"stream_options": wire.Object{"include_usage": true},
	}

	var tools []wire.Object
	for _, t := range c.Tools {
		function := wire.Object{"name": t.Name, "description": t.Description, "parameters": t.Schema}
		tools = append(tools, wire.Object{"type": "function", "function": function})
	}
	if tools != nil { // an empty list is refused
		request["tools"] = tools
	}
	return plainjson.Compact(request)
}

// Results puts images into a user message after the last result, since a
// tool's message may hold only text and nothing may come between the results.
func (Protocol) Results(reply *wire.Reply, results []wire.Block) []json.RawMessage {
	messages := append([]json.RawMessage{}, reply.Items...)

	var pictures []wire.Object
	for _, result := range results {
		messages = append(messages, plainjson.Compact(wire.Object{"role": "tool", "tool_call_id": result.CallID, "content": result.Text}))
		if len(result.Images) > 0 {
			pictures = append(pictures, wire.Object{"type": "text", "text": "From the result of " + result.CallID + ":"})
		}
		for _, img := range result.Images {
			pictures = append(pictures, wire.Object{"type": "image_url", "image_url": wire.Object{"url": img.DataURL()}})
		}
	}

	if pictures != nil && mistralModel.MatchString(reply.Model) {
		messages = append(messages, plainjson.Compact(wire.Object{"role": "assistant", "content": "I will look at the images."}))
	}
	if pictures != nil {
		messages = append(messages, plainjson.Compact(wire.Object{"role": "user", "content": pictures}))
	}
	return messages
}

// mistralModel matches the names of Mistral's models, whose template lets only the model speak after a tool.
var mistralModel = lazyregexp.New(`(?i)stral|pixtral`)

// DecodeRequest takes every request for cached, since providers of this API cache unasked.
func (Protocol) DecodeRequest(body []byte) *wire.Request {
	top := gjson.Parse(string(body)).Map()
	r := &wire.Request{Model: top["model"].Str, Stream: top["stream"].Bool(), Cached: true}

	for _, entry := range top["tools"].Array() {
		// The definition stands under the tool's type: "function", or "custom" for one that takes free text.
		tool := entry.Map()[cmp.Or(entry.Get("type").Str, "function")]
		r.Tools = append(r.Tools, transcript.Tool{
			Name:        cmp.Or(tool.Get("name").Str, entry.Get("type").Str),
			Description: tool.Get("description").Str,
			Schema:      json.RawMessage(cmp.Or(tool.Get("parameters").Raw, tool.Get("format").Raw)),
		})
	}

	for _, message := range top["messages"].Array() {
		r.Blocks = append(r.Blocks, messageBlocks(message)...)
	}
	return r
}

func messageBlocks(message gjson.Result) []wire.Block {
	fields := message.Map()
	content := openai.Content(wire.User, fields["content"])

	switch fields["role"].Str {
	case "system", "developer":
		content.Kind = wire.System
	case "tool":
		content.Kind = wire.Result
		content.CallID = fields["tool_call_id"].Str
	case "assistant":
		content.Kind = wire.Said
		return assistantBlocks(fields, content)
	}
	return []wire.Block{content}
}

func assistantBlocks(fields map[string]gjson.Result, content wire.Block) (blocks []wire.Block) {
	thinking := cmp.Or(fields["reasoning_content"].Str, fields["reasoning"].Str)
	if thinking != "" || fields["reasoning_details"].IsArray() {
		blocks = append(blocks, wire.Block{Kind: wire.Said, Text: thinking, Opaque: true})
	}
	if content.Text != "" {
		blocks = append(blocks, content)
	}

	for _, entry := range fields["tool_calls"].Array() {
		var pieces partialCall
		pieces.add(entry)
		call := pieces.whole()
		blocks = append(blocks, wire.Block{Kind: wire.Called, CallID: call.ID, Text: call.Name + string(call.Arguments)})
	}
	return blocks
}

// EncodeReply counts cache writes as plain input, as the Responses API does.
func (Protocol) EncodeReply(w io.Writer, reply *wire.Reply, to *wire.Request) {
	var calls []wire.Object
	finish := "stop"
	for _, call := range reply.Calls {
		calls = append(calls, callObject(call))
		finish = "tool_calls"
	}
	usage := wire.Object{
		"prompt_tokens":         reply.Usage.Context(),
		"prompt_tokens_details": wire.Object{"cached_tokens": reply.Usage.CacheRead},
		"completion_tokens":     reply.Usage.Output,
		"total_tokens":          reply.Usage.Total(),
	}
	envelope := func(kind string, choices []wire.Object, usage wire.Object) json.RawMessage {
		return plainjson.Compact(wire.Object{
			"id":      reply.ID,
			"object":  kind,
			"created": 0,
			"model":   reply.Model,
			"choices": choices,
			"usage":   usage,
		})
	}

	message := wire.Object{"role": "assistant", "content": reply.Text}
	if !to.Stream {
		if calls != nil {
			message["tool_calls"] = calls
		}
		choice := wire.Object{"index": 0, "message": message, "finish_reason": finish}
		_, _ = w.Write(envelope("chat.completion", []wire.Object{choice}, usage))
		return
	}

	const chunk = "chat.completion.chunk"
	send := func(delta wire.Object, finish any) {
		choice := wire.Object{"index": 0, "delta": delta, "finish_reason": finish}
		sse.Write(w, "", envelope(chunk, []wire.Object{choice}, nil))
	}
	send(message, nil)
	for i, call := range calls {
		call["index"] = i
		send(wire.Object{"tool_calls": []wire.Object{call}}, nil)
	}
	send(wire.Object{}, finish)
	sse.Write(w, "", envelope(chunk, []wire.Object{}, usage))
	sse.Write(w, "", []byte(endOfStream))
}

func callObject(call transcript.Call) wire.Object {
	function := wire.Object{"name": call.Name, "arguments": string(call.Arguments)}
	return wire.Object{"id": call.ID, "type": "function", "function": function}
}
