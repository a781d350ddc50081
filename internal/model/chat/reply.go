package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/openai"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/sse"
)

// endOfStream is the data of a Chat Completions stream's last event.
const endOfStream = "[DONE]"

// DecodeReply reads a whole reply as a stream of one chunk.
func (Protocol) DecodeReply(r io.Reader, stream bool) *wire.Reply {
	var d replyDecoder
	if !stream {
		body, _ := io.ReadAll(r)
		if json.Valid(body) {
			d.chunk(gjson.ParseBytes(body), "message")
			d.finished = d.reply.Started
			d.ended = true
		}
		return d.result()
	}

	for event := range sse.Read(r) {
		data := strings.TrimSpace(event.Data)
		if data == endOfStream {
			d.ended = true
		} else if gjson.Valid(data) {
			d.chunk(gjson.Parse(data), "delta")
		}
	}
	return d.result()
}

// A replyDecoder joins the chunks of a reply. Servers differ in the details,
// and each difference is noted where it is met.
type replyDecoder struct {
	reply    wire.Reply
	finished bool // the model has ended
	ended    bool // and no count is still to come

	text          strings.Builder
	thinking      strings.Builder
	thinkingField string        // the name under which the server sent its reasoning
	details       []wire.Object // OpenRouter's reasoning_details
	calls         []*partialCall
}

func (d *replyDecoder) chunk(chunk gjson.Result, messageField string) {
	fields := chunk.Map()
	if failure := fields["error"]; failure.IsObject() || failure.Str != "" {
		d.reply.Failure = openai.InStream(chunk.Get("{error}"))
	}
	if !fields["choices"].IsArray() && !fields["usage"].IsObject() {
		return
	}

	d.reply.Started = true
	d.reply.ID = cmp.Or(d.reply.ID, fields["id"].Str)
	d.reply.Model = cmp.Or(fields["model"].Str, d.reply.Model)
	d.reply.Terms.SetTier(fields["service_tier"].Str)

	choice := fields["choices"].Get("0")
	d.message(choice.Get(messageField))
	d.finish(choice.Get("finish_reason").Str)

	// Groq and Moonshot have places of their own for the counts.
	for _, usage := range []gjson.Result{fields["usage"], fields["x_groq"].Get("usage"), choice.Get("usage")} {
		if usage.Get("prompt_tokens").Exists() {
			d.reply.Usage = readUsage(usage)
			d.ended = d.ended || d.finished
		}
	}
}

func (d *replyDecoder) message(message gjson.Result) {
	fields := message.Map()
	for _, part := range fields["content"].Array() { // a plain string is a list of one
		d.text.WriteString(part.Str + part.Get("text").Str)
		for _, thought := range part.Get("thinking.#.text").Array() { // Mistral's form
			d.thinking.WriteString(thought.Str)
		}
	}
	if refusal := fields["refusal"].Str; refusal != "" {
		d.text.WriteString(refusal)
		d.reply.Stop = wire.StopRefusal
		d.reply.StopReason = "refusal"
	}

	// Some servers send the same reasoning under both names. DeepSeek wants its field back even if it was empty.
	for _, name := range []string{"reasoning_content", "reasoning"} {
		if thought := fields[name].Str; thought != "" {
			d.thinking.WriteString(thought)
			d.thinkingField = name
			break
		}
	}
	if fields["reasoning_content"].Type == gjson.String {
		d.thinkingField = cmp.Or(d.thinkingField, "reasoning_content")
	}
	for _, detail := range fields["reasoning_details"].Array() {
		d.addDetail(detail)
	}

	for _, piece := range fields["tool_calls"].Array() {
		d.callFor(piece).add(piece)
	}
}

// addDetail joins the pieces of a text or a summary. The signature comes with
// the last, and a provider refuses it unless the text that it signs is whole.
func (d *replyDecoder) addDetail(detail gjson.Result) {
	piece, ok := detail.Value().(wire.Object)
	if !ok {
		return
	}

	field, inPieces := detailTexts[detail.Get("type").Str]
	if !inPieces || !d.continuesDetail(detail) {
		d.details = append(d.details, piece)
		return
	}

	last := d.details[len(d.details)-1]
	soFar, _ := last[field].(string)
	for name, value := range piece {
		if value != nil && value != "" {
			last[name] = value
		}
	}
	last[field] = soFar + detail.Get(field).Str
}

// detailTexts names the field that grows, by the type of the detail.
var detailTexts = map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}

func (d *replyDecoder) continuesDetail(detail gjson.Result) bool {
	if len(d.details) == 0 {
		return false
	}
	last := d.details[len(d.details)-1]
	index, _ := last["index"].(float64)
	signature, _ := last["signature"].(string)
	return last["type"] == detail.Get("type").Str && index == detail.Get("index").Num && signature == ""
}

// callFor returns the call that a piece belongs to. The index should tell, but
// some servers leave it out, and others give every call the index 0.
func (d *replyDecoder) callFor(piece gjson.Result) *partialCall {
	id := piece.Get("id").Str
	index := piece.Get("index")
	named := piece.Get("function.name").Str != ""

	for _, call := range slices.Backward(d.calls) {
		if index.Exists() && index.Int() != call.index {
			continue
		}
		otherID := id != "" && call.id != "" && id != call.id
		nextCall := named && call.name != "" && gjson.Valid(call.arguments.String()) && piece.Get("function.arguments").String() != ""
		if (otherID && named) || nextCall {
			break
		}
		return call
	}

	call := &partialCall{index: index.Int()}
	d.calls = append(d.calls, call)
	return call
}

func (d *replyDecoder) finish(reason string) {
	switch reason {
	case "":
		return
	case "error", "insufficient_system_resource": // the second is DeepSeek's
		d.reply.Failure = cmp.Or(d.reply.Failure, &wire.Failure{Kind: wire.Busy, Message: wire.NoReason})
	case "length":
		d.reply.Stop = wire.StopOutputLimit
	case "model_length": // Mistral's
		d.reply.Stop = wire.StopWindow
	case "content_filter":
		d.reply.Stop = wire.StopRefusal
	}
	d.reply.StopReason = cmp.Or(d.reply.StopReason, reason)
	d.finished = true
}

func readUsage(usage gjson.Result) transcript.Usage {
	prompt := usage.Get("prompt_tokens").Int()
	read := cmp.Or(
		usage.Get("prompt_tokens_details.cached_tokens").Int(),
		usage.Get("prompt_cache_hit_tokens").Int(), // DeepSeek
		usage.Get("cached_tokens").Int(),           // Moonshot
	)
	written := cmp.Or(
		usage.Get("prompt_tokens_details.cache_write_tokens").Int(),
		usage.Get("cache_creation_input_tokens").Int(), // LiteLLM
	)
	// xAI and Gemini bill reasoning as output, and count it only in the total.
	output := max(usage.Get("completion_tokens").Int(), usage.Get("total_tokens").Int()-prompt)

	return transcript.Usage{Input: max(prompt-read-written, 0), CacheRead: read, CacheWrite: written, Output: output}
}

// result also makes the message to send back. It holds the reasoning and the
// calls' signatures as they came, since some providers refuse a call without them.
func (d *replyDecoder) result() *wire.Reply {
	reply := &d.reply
	reply.Text = d.text.String()
	reply.Thinking = d.thinking.String()
	reply.Complete = d.finished && d.ended && reply.Failure == nil

	var calls []wire.Object
	for i, pieces := range d.calls {
		call := pieces.whole()
		call.ID = cmp.Or(call.ID, fmt.Sprintf("call_%s_%d", reply.ID, i))
		reply.Calls = append(reply.Calls, call)

		entry := callObject(call)
		if pieces.extra != nil {
			entry["extra_content"] = pieces.extra
		}
		calls = append(calls, entry)
	}

	message := wire.Object{"role": "assistant", "content": reply.Text}
	if calls != nil {
		message["tool_calls"] = calls
	}
	if d.thinkingField != "" {
		message[d.thinkingField] = reply.Thinking
	}
	if d.details != nil {
		message["reasoning_details"] = d.details
	}
	reply.Items = []json.RawMessage{plainjson.Compact(message)}
	return reply
}

// A partialCall is a call whose pieces are still coming.
type partialCall struct {
	index     int64
	id        string
	name      string
	arguments strings.Builder
	extra     json.RawMessage // holds Gemini's thought signature
}

func (c *partialCall) add(piece gjson.Result) {
	c.id = cmp.Or(c.id, piece.Get("id").Str)
	c.name = cmp.Or(c.name, piece.Get("function.name").Str, piece.Get("custom.name").Str)

	// Arguments should be text that holds JSON. Some servers send the JSON itself.
	c.arguments.WriteString(piece.Get("function.arguments").String())
	c.arguments.WriteString(piece.Get("custom.input").Str)

	if extra := piece.Get("extra_content"); extra.IsObject() {
		c.extra = json.RawMessage(extra.Raw)
	}
}

func (c *partialCall) whole() transcript.Call {
	return transcript.Call{ID: c.id, Name: c.name, Arguments: wire.Arguments(c.arguments.String())}
}
