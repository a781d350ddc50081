package anthropic

import (
	"encoding/json"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
)

// DecodeReply reads a message, or the events that make one up.
func (Protocol) DecodeReply(r io.Reader, stream bool) *wire.Reply {
	d := replyDecoder{open: map[int64]*openBlock{}}
	if stream {
		for event := range wire.Events(r) {
			d.event(event)
		}
		return &d.reply
	}

	body, _ := io.ReadAll(r)
	whole := gjson.ParseBytes(body)
	if json.Valid(body) && whole.Get("content").IsArray() {
		d.start(whole)
		for _, item := range whole.Get("content").Array() {
			d.addItem(json.RawMessage(item.Raw))
		}
		d.end(whole.Get("stop_reason").Str)
	}
	return &d.reply
}

type replyDecoder struct {
	reply wire.Reply
	open  map[int64]*openBlock // by index
}

func (d *replyDecoder) event(event gjson.Result) {
	index := event.Get("index").Int()
	block := d.open[index]

	switch event.Get("type").Str {
	case "message_start":
		d.start(event.Get("message"))
	case "content_block_start":
		d.open[index] = &openBlock{start: event.Get("content_block"), added: map[string][]byte{}}
	case "content_block_delta":
		if block != nil {
			block.add(event.Get("delta"))
		}
	case "content_block_stop":
		if block != nil {
			d.addItem(block.finish())
			delete(d.open, index)
		}
	case "message_delta":
		readUsage(&d.reply, event.Get("usage"))
		if reason := event.Get("delta.stop_reason").Str; reason != "" {
			d.end(reason)
		}
	case "error":
		d.reply.Failure = new(codes.Classify(http.StatusOK, []byte(event.Raw)))
	}
}

func (d *replyDecoder) start(message gjson.Result) {
	d.reply.ID = message.Get("id").Str
	d.reply.Model = message.Get("model").Str
	d.reply.Started = true
	readUsage(&d.reply, message.Get("usage"))
}

func (d *replyDecoder) end(reason string) {
	d.reply.Complete = true
	d.reply.StopReason = reason
	switch reason {
	case "max_tokens":
		d.reply.Stop = wire.StopOutputLimit
	case "model_context_window_exceeded":
		d.reply.Stop = wire.StopWindow
	case "refusal":
		d.reply.Stop = wire.StopRefusal
	case "server_timeout":
		d.reply.Complete = false
		d.reply.Failure = &wire.Failure{Kind: wire.Busy, Message: "the stop reason was " + reason}
	}

	// A call that is stopped midway may never be closed.
	for _, block := range d.open {
		if block.start.Get("type").Str == "tool_use" {
			d.addItem(block.finish())
		}
	}
	clear(d.open)
}

func (d *replyDecoder) addItem(item json.RawMessage) {
	d.reply.Items = append(d.reply.Items, item)

	fields := gjson.ParseBytes(item).Map()
	switch fields["type"].Str {
	case "text":
		d.reply.Text += fields["text"].Str
	case "thinking":
		d.reply.Thinking += fields["thinking"].Str
	case "tool_use", "server_tool_use":
		call := transcript.Call{ID: fields["id"].Str, Name: fields["name"].Str, Arguments: wire.Arguments(fields["input"].Raw)}
		d.reply.Calls = append(d.reply.Calls, call)
	}
}

// An openBlock is a content block whose deltas are still coming.
type openBlock struct {
	start gjson.Result
	added map[string][]byte // by the field that they add to
}

func (b *openBlock) add(delta gjson.Result) {
	for field, value := range delta.Map() {
		if field != "type" && value.Type == gjson.String {
			b.added[field] = append(b.added[field], value.Str...)
		}
	}
}

func (b *openBlock) finish() json.RawMessage {
	whole := wire.Object{}
	for field, value := range b.start.Map() {
		whole[field] = json.RawMessage(value.Raw)
	}

	for field, text := range b.added {
		if field == "partial_json" {
			whole["input"] = wire.Arguments(string(text))
		} else {
			whole[field] = b.start.Get(field).Str + string(text)
		}
	}
	return plainjson.Compact(whole)
}

// EncodeReply writes a scripted reply.
func (Protocol) EncodeReply(w io.Writer, reply *wire.Reply, to *wire.Request) {
	content := []wire.Object{}
	stopReason := "end_turn"
	if reply.Text != "" {
		content = append(content, textBlock(reply.Text))
	}
	for _, call := range reply.Calls {
		content = append(content, wire.Object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.Arguments})
		stopReason = "tool_use"
	}

	if !to.Stream {
		_, _ = w.Write(plainjson.Compact(replyMessage(reply, content, stopReason, reply.Usage.Output)))
		return
	}

	// As with the real API, the output count at the start is only a placeholder.
	wire.WriteEvent(w, "message_start", wire.Object{"message": replyMessage(reply, []wire.Object{}, nil, 1)})
	for index, block := range content {
		streamBlock(w, index, block)
	}
	wire.WriteEvent(w, "message_delta", wire.Object{
		"delta": wire.Object{"stop_reason": stopReason, "stop_sequence": nil},
		"usage": wire.Object{"output_tokens": reply.Usage.Output},
	})
	wire.WriteEvent(w, "message_stop", wire.Object{})
}

func replyMessage(reply *wire.Reply, content []wire.Object, stopReason any, output int64) wire.Object {
	return wire.Object{
		"id":            reply.ID,
		"type":          "message",
		"role":          "assistant",
		"model":         reply.Model,
		"content":       content,
		"stop_reason":   stopReason,
		"stop_sequence": nil,
		"usage": wire.Object{
			"input_tokens":                reply.Usage.Input,
			"cache_creation_input_tokens": reply.Usage.CacheWrite,
			"cache_read_input_tokens":     reply.Usage.CacheRead,
			"output_tokens":               output,
		},
	}
}

// streamBlock sends a block empty, and then all of its content as one delta.
func streamBlock(w io.Writer, index int, block wire.Object) {
	var delta wire.Object
	if input, isCall := block["input"].(json.RawMessage); isCall {
		delta = wire.Object{"type": "input_json_delta", "partial_json": string(input)}
		block["input"] = wire.Object{}
	} else {
		delta = wire.Object{"type": "text_delta", "text": block["text"]}
		block["text"] = ""
	}

	wire.WriteEvent(w, "content_block_start", wire.Object{"index": index, "content_block": block})
	wire.WriteEvent(w, "content_block_delta", wire.Object{"index": index, "delta": delta})
	wire.WriteEvent(w, "content_block_stop", wire.Object{"index": index})
}
