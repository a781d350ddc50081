package anthropic

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/modelname"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/plainjson"
)

// claudeVersion finds the version in a model's name, which may stand before or after its family.
var claudeVersion = lazyregexp.New(`^claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)\b)?`)

// outputLimit returns the most tokens to allow a reply. The API wants a limit, and refuses one above the model's own.
func outputLimit(model string) int {
	found := claudeVersion.FindStringSubmatch(modelname.Bare(model))
	if found == nil {
		return 32_000
	}

	version, _ := strconv.ParseFloat(found[1]+"."+found[2], 64)
	switch {
	case version >= 5.5:
		return 128_000
	case version >= 4.8:
		return 64_000
	case version >= 3.7:
		return 32_000
	case version >= 3.5:
		return 8192
	}
	return 4096
}

// EncodeRequest sets two marks for the cache: one after the fixed context, and one that moves with the history's end.
func (Protocol) EncodeRequest(c *wire.Conversation) []byte {
	cacheMark := wire.Object{"type": "ephemeral"}

	tools := []wire.Object{}
	for _, tool := range c.Tools {
		tools = append(tools, wire.Object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema})
	}

	messages := append([]json.RawMessage{message("user", []wire.Object{textBlock(c.Prompt)})}, c.Messages...)
	var last struct {
		Role    string        `json:"role"`
		Content []wire.Object `json:"content"`
	}
	if json.Unmarshal(messages[len(messages)-1], &last) == nil {
		last.Content[len(last.Content)-1]["cache_control"] = cacheMark
		messages[len(messages)-1] = plainjson.Compact(last)
	}

	return plainjson.Compact(wire.Object{
		"model":      c.Model,
		"max_tokens": outputLimit(c.Model),
		"stream":     true,
		"tools":      tools,
		"messages":   messages,
		"system":     []wire.Object{{"type": "text", "text": c.System, "cache_control": cacheMark}},
	})
}

func message(role string, content any) json.RawMessage {
	return plainjson.Compact(wire.Object{"role": role, "content": content})
}

func textBlock(text string) wire.Object { return wire.Object{"type": "text", "text": text} }

// Results puts the images of a failed call after the last result, since an
// error may hold only text and nothing may come between the results.
func (Protocol) Results(reply *wire.Reply, results []wire.Block) []json.RawMessage {
	var content, after []wire.Object
	for _, result := range results {
		parts := []wire.Object{textBlock(result.Text)}
		for _, picture := range result.Images {
			source := wire.Object{"type": "base64", "media_type": picture.Type, "data": picture.Data}
			part := wire.Object{"type": "image", "source": source}
			if result.Failed {
				after = append(after, part)
			} else {
				parts = append(parts, part)
			}
		}
		content = append(content, wire.Object{
			"type":        "tool_result",
			"tool_use_id": result.CallID,
			"content":     parts,
			"is_error":    result.Failed,
		})
	}

	// The API sends empty text blocks but does not take them back.
	items := slices.DeleteFunc(slices.Clone(reply.Items), func(item json.RawMessage) bool {
		block := gjson.ParseBytes(item)
		return block.Get("type").Str == "text" && strings.TrimSpace(block.Get("text").Str) == ""
	})
	return []json.RawMessage{message("assistant", items), message("user", append(content, after...))}
}

// AfterToolChange takes out all thinking. Newer models sign it together with
// the tools that were on offer, and refuse a request in which those differ.
func (Protocol) AfterToolChange(messages []json.RawMessage) (kept []json.RawMessage) {
	for _, earlier := range messages {
		var content []json.RawMessage
		for _, item := range gjson.GetBytes(earlier, "content").Array() {
			if kind := item.Get("type").Str; kind != "thinking" && kind != "redacted_thinking" {
				content = append(content, json.RawMessage(item.Raw))
			}
		}
		kept = append(kept, message(gjson.GetBytes(earlier, "role").Str, content))
	}
	return kept
}

// DecodeRequest takes a request for cached if it has a mark anywhere.
func (Protocol) DecodeRequest(body []byte) *wire.Request {
	top := gjson.Parse(string(body)).Map()
	d := requestDecoder{
		request:  &wire.Request{Model: top["model"].Str, Stream: top["stream"].Bool(), Cached: top["cache_control"].Exists()},
		deferred: map[string]transcript.Tool{},
	}

	for _, entry := range top["tools"].Array() {
		d.addTool(entry)
	}
	for _, edit := range top["context_management"].Get("edits.#.type").Array() {
		if !strings.HasPrefix(edit.Str, "clear_thinking") {
			d.request.MayBeTrimmed = true
		}
	}

	d.addContent(wire.System, top["system"])
	for _, entry := range top["messages"].Array() {
		d.addContent(kindOfRole(entry.Get("role").Str), entry.Get("content"))
	}
	return d.request
}

func kindOfRole(role string) wire.BlockKind {
	switch role {
	case "assistant":
		return wire.Said
	case "system":
		return wire.System
	}
	return wire.User
}

type requestDecoder struct {
	request  *wire.Request
	deferred map[string]transcript.Tool // those that the model sees only once a search has found them
}

func (d *requestDecoder) addTool(entry gjson.Result) {
	tool := transcript.Tool{
		Name:        entry.Get("name").Str,
		Description: entry.Get("description").Str,
		Schema:      json.RawMessage(entry.Get("input_schema").Raw),
	}
	if entry.Get("defer_loading").Bool() {
		d.deferred[tool.Name] = tool
	} else {
		d.request.Tools = append(d.request.Tools, tool)
	}
}

func (d *requestDecoder) addContent(kind wire.BlockKind, content gjson.Result) {
	for _, part := range content.Array() { // a plain string is a list of one
		fields := part.Map()
		if fields["cache_control"].Exists() {
			d.request.Cached = true
		}

		block := wire.Block{Kind: kind}
		switch fields["type"].Str {
		case "tool_use":
			block = wire.Block{Kind: wire.Called, CallID: fields["id"].Str, Text: fields["name"].Str + fields["input"].Raw}
		case "tool_result":
			block = wire.Block{Kind: wire.Result, CallID: fields["tool_use_id"].Str, Failed: fields["is_error"].Bool()}
			for _, inner := range fields["content"].Array() {
				d.addPart(&block, inner)
			}
		default:
			d.addPart(&block, part)
		}
		d.request.Blocks = append(d.request.Blocks, block)
	}
}

func (d *requestDecoder) addPart(block *wire.Block, part gjson.Result) {
	text := part.Raw
	switch part.Get("type").Str {
	case "":
		text = part.String()
	case "text":
		text = part.Get("text").Str
	case "thinking":
		text = part.Get("thinking").Str
		block.Opaque = true
	case "image":
		text = wire.ImageText
		block.Images = append(block.Images, wire.Image{Type: part.Get("source.media_type").Str, Data: part.Get("source.data").Str})
	case "tool_reference":
		if tool, ok := d.deferred[part.Get("tool_name").Str]; ok {
			text = tool.Text()
			d.request.Loaded = append(d.request.Loaded, tool)
		}
		block.Opaque = true
	default:
		block.Opaque = true
	}

	if block.Text != "" {
		block.Text += "\n"
	}
	block.Text += text
}
