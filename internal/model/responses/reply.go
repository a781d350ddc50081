package responses

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/openai"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
)

// DecodeReply has usage only from a stream's last event: the API sends none before.
func (Protocol) DecodeReply(r io.Reader, stream bool) *wire.Reply {
	reply := new(wire.Reply)
	if !stream {
		body, _ := io.ReadAll(r)
		if json.Valid(body) && gjson.GetBytes(body, "output").IsArray() {
			readEnd(reply, gjson.ParseBytes(body))
		}
		return reply
	}

	for event := range wire.Events(r) {
		switch event.Get("type").Str {
		case "response.created":
			readStart(reply, event.Get("response"))
		case "response.output_item.done":
			readItem(reply, event.Get("item"))
		case "response.completed", "response.incomplete", "response.failed":
			readEnd(reply, event.Get("response"))
		case "error":
			reply.Failure = openai.InStream(event)
		}
	}
	return reply
}

func readStart(reply *wire.Reply, response gjson.Result) {
	reply.ID = cmp.Or(response.Get("id").Str, reply.ID)
	reply.Model = cmp.Or(response.Get("model").Str, reply.Model)
	reply.Started = true
}

func readEnd(reply *wire.Reply, response gjson.Result) {
	readStart(reply, response)
	fields := response.Map()
	if len(reply.Items) == 0 {
		for _, item := range fields["output"].Array() {
			readItem(reply, item)
		}
	}

	usage := fields["usage"]
	read := usage.Get("input_tokens_details.cached_tokens").Int()
	written := usage.Get("input_tokens_details.cache_write_tokens").Int()
	reply.Usage = transcript.Usage{
		Input:      max(usage.Get("input_tokens").Int()-read-written, 0),
		CacheRead:  read,
		CacheWrite: written,
		Output:     usage.Get("output_tokens").Int(),
	}

	reply.Terms.SetTier(fields["service_tier"].Str)

	if fields["status"].Str == "failed" {
		reply.Failure = openai.InStream(response.Get("{error}")) // the rest of a response repeats the request
	}
	reply.Complete = reply.Failure == nil

	incomplete := fields["incomplete_details"].Get("reason").Str
	reply.StopReason = cmp.Or(incomplete, reply.StopReason, fields["status"].Str)
	switch incomplete {
	case "":
	case "content_filter":
		reply.Stop = wire.StopRefusal
	default:
		reply.Stop = wire.StopOutputLimit
	}
}

func readItem(reply *wire.Reply, item gjson.Result) {
	reply.Items = append(reply.Items, json.RawMessage(item.Raw))

	kind := item.Get("type").Str
	switch {
	case kind == "message":
		reply.Text += openai.Content(wire.Said, item.Get("content")).Text
		if item.Get(`content.#(type=="refusal")`).Exists() {
			reply.Stop = wire.StopRefusal
			reply.StopReason = "refusal"
		}
	case kind == "reasoning":
		reply.Thinking += openai.Content(wire.Said, item.Get("summary")).Text
	case strings.HasSuffix(kind, "_call"):
		reply.Calls = append(reply.Calls, readCall(item))
	}

	if tool, hasFee := toolsWithFees[kind]; hasFee {
		reply.Terms.SetUses(tool, reply.Terms.Uses[tool]+1)
	}
}

// toolsWithFees are the provider's own tools that are billed beside tokens, by the type of their calls.
var toolsWithFees = map[string]string{
	"web_search_call":       "web_search",
	"file_search_call":      "file_search",
	"code_interpreter_call": "code_interpreter",
	"image_generation_call": "image_generation",
}

// EncodeReply counts cache writes as plain input, which is what this provider bills them as.
func (Protocol) EncodeReply(w io.Writer, reply *wire.Reply, to *wire.Request) {
	items := outputItems(reply, to)
	response := func(status string, items []wire.Object) wire.Object {
		return wire.Object{"id": reply.ID, "object": "response", "model": reply.Model, "status": status, "output": items}
	}

	completed := response("completed", items)
	completed["usage"] = wire.Object{
		"input_tokens":          reply.Usage.Context(),
		"input_tokens_details":  wire.Object{"cached_tokens": reply.Usage.CacheRead},
		"output_tokens":         reply.Usage.Output,
		"output_tokens_details": wire.Object{"reasoning_tokens": 0},
		"total_tokens":          reply.Usage.Total(),
	}
	if !to.Stream {
		_, _ = w.Write(plainjson.Compact(completed))
		return
	}

	wire.WriteEvent(w, "response.created", wire.Object{"response": response("in_progress", []wire.Object{})})
	for i, item := range items {
		wire.WriteEvent(w, "response.output_item.added", wire.Object{"output_index": i, "item": item})
		wire.WriteEvent(w, "response.output_item.done", wire.Object{"output_index": i, "item": item})
	}
	wire.WriteEvent(w, "response.completed", wire.Object{"response": completed})
}

func outputItems(reply *wire.Reply, to *wire.Request) []wire.Object {
	items := []wire.Object{}
	if reply.Text != "" {
		text := wire.Object{"type": "output_text", "text": reply.Text, "annotations": []wire.Object{}}
		items = append(items, wire.Object{"type": "message", "role": "assistant", "content": []wire.Object{text}})
	}
	for _, call := range reply.Calls {
		items = append(items, callItem(call, to.Forms[call.Name]))
	}

	for i, item := range items {
		item["id"] = fmt.Sprintf("%s_%d", reply.ID, i)
		item["status"] = "completed"
	}
	return items
}

func callItem(call transcript.Call, form wire.ToolForm) wire.Object {
	var item wire.Object
	switch form.Type {
	case "custom":
		item = wire.Object{"type": "custom_tool_call", "name": form.Name, "input": gjson.GetBytes(call.Arguments, "input").Str}
	case "tool_search":
		item = wire.Object{"type": "tool_search_call", "execution": "client", "arguments": call.Arguments}
	default:
		item = wire.Object{"type": "function_call", "name": cmp.Or(form.Name, call.Name), "arguments": string(call.Arguments)}
	}

	item["call_id"] = call.ID
	if form.Namespace != "" {
		item["namespace"] = form.Namespace
	}
	return item
}
