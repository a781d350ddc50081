// Package responses speaks OpenAI's Responses API.
package responses

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/openai"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
)

// Protocol implements wire.Protocol.
type Protocol struct{ openai.Shared }

// Provider says where the API is served.
func (p Protocol) Provider() wire.Provider {
	provider := p.Shared.Provider()
	provider.Name = "openai"
	provider.Path = "/v1/responses"
	provider.Count = "/v1/responses/input_tokens"
	provider.OutputLimitField = "max_output_tokens"
	provider.EffortField = "reasoning.effort"
	return provider
}

// EncodeRequest stores nothing at the provider, so each request carries its history.
func (Protocol) EncodeRequest(c *wire.Conversation) []byte {
	tools := []wire.Object{}
	for _, tool := range c.Tools {
		tools = append(tools, wire.Object{
			"type":        "function",
			"name":        tool.Name,
			"description": tool.Description,
			"parameters":  tool.Schema,
			"strict":      false, // strict mode would refuse most servers' schemas
		})
	}

	prompt := plainjson.Compact(wire.Object{"type": "message", "role": "user", "content": []wire.Object{inputText(c.Prompt)}})
	request := wire.Object{
		"model":        c.Model,
		"instructions": c.System,
		"input":        append([]json.RawMessage{prompt}, c.Messages...),
		"tools":        tools,
		"stream":       true,
		"store":        false,
	}
	if !strings.HasPrefix(c.Model, "gpt-4") { // which does not reason, and refuses this
		request["include"] = []string{"reasoning.encrypted_content"}
	}
	return plainjson.Compact(request)
}

func inputText(text string) wire.Object { return wire.Object{"type": "input_text", "text": text} }

// Results returns a reply's items, and then an item for each result.
func (Protocol) Results(reply *wire.Reply, results []wire.Block) (items []json.RawMessage) {
	for _, item := range reply.Items {
		if sendable, ok := withoutStore(item); ok {
			items = append(items, sendable)
		}
	}

	for _, result := range results {
		items = append(items, plainjson.Compact(wire.Object{
			"type":    "function_call_output",
			"call_id": result.CallID,
			"output":  output(result),
		}))
	}
	return items
}

// withoutStore leaves out what the provider would look up in a store that we do
// not use: an item's id, and reasoning that does not carry its own content.
func withoutStore(item json.RawMessage) (json.RawMessage, bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(item, &fields) != nil {
		return nil, false
	}

	isReasoning := gjson.GetBytes(item, "type").Str == "reasoning"
	if isReasoning && gjson.GetBytes(item, "encrypted_content").Str == "" {
		return nil, false
	}
	if !isReasoning {
		delete(fields, "id")
	}
	delete(fields, "status")
	return plainjson.Compact(fields), true
}

func output(result wire.Block) any {
	if len(result.Images) == 0 {
		return result.Text
	}

	parts := []wire.Object{inputText(result.Text)}
	for _, picture := range result.Images {
		parts = append(parts, wire.Object{"type": "input_image", "image_url": picture.DataURL()})
	}
	return parts
}

// DecodeRequest takes every request for cached, since this provider caches unasked.
func (Protocol) DecodeRequest(body []byte) *wire.Request {
	top := gjson.Parse(string(body)).Map()
	r := &wire.Request{
		Model:        top["model"].Str,
		Stream:       top["stream"].Bool(),
		Cached:       true,
		MayBeTrimmed: top["truncation"].Str == "auto" || top["context_management"].IsArray(),
		Forms:        map[string]wire.ToolForm{},
	}
	r.Tools = toolList{request: r}.read(top["tools"], "")

	if text := top["instructions"].Str; text != "" {
		r.Blocks = append(r.Blocks, wire.Block{Kind: wire.System, Text: text})
	}
	for _, item := range top["input"].Array() {
		addInput(r, item)
	}
	return r
}

func addInput(r *wire.Request, item gjson.Result) {
	fields := item.Map()
	kind := fields["type"].Str

	var block wire.Block
	switch {
	case item.Type == gjson.String:
		block = wire.Block{Kind: wire.User, Text: item.Str}
	case kind == "additional_tools":
		r.Tools = append(r.Tools, toolList{request: r}.read(fields["tools"], "")...)
		return
	case kind == "tool_search_output":
		block = wire.Block{Kind: wire.Result, Opaque: true}
		for _, tool := range (toolList{request: r, found: true}).read(fields["tools"], "") {
			r.Loaded = append(r.Loaded, tool)
			block.Text += tool.Text() + "\n"
		}
	case strings.HasSuffix(kind, "_output"):
		block = openai.Content(wire.Result, fields["output"])
	case strings.HasSuffix(kind, "_call"):
		call := readCall(item)
		block = wire.Block{Kind: wire.Called, Text: call.Name + string(call.Arguments)}
	case kind == "reasoning":
		block = openai.Content(wire.Said, fields["summary"])
		block.Opaque = true
	default:
		block = openai.Content(kindOfRole(fields["role"].Str), fields["content"])
	}

	block.CallID = fields["call_id"].Str
	r.Blocks = append(r.Blocks, block)
}

func kindOfRole(role string) wire.BlockKind {
	switch role {
	case "user":
		return wire.User
	case "system", "developer":
		return wire.System
	}
	return wire.Said
}

// A toolList reads a list of tools, and notes in the request how each is called.
type toolList struct {
	request *wire.Request
	found   bool // by a search, so that the model sees even those that are deferred
}

func (l toolList) read(list gjson.Result, namespace string) (tools []transcript.Tool) {
	for _, entry := range list.Array() {
		fields := entry.Map()
		kind := fields["type"].Str
		name := cmp.Or(fields["name"].Str, kind)
		if kind == "namespace" {
			tools = append(tools, l.read(fields["tools"], name)...)
			continue
		}

		fullName := qualified(namespace, name)
		l.request.Forms[fullName] = wire.ToolForm{Type: kind, Namespace: namespace, Name: name}
		if l.found || !fields["defer_loading"].Bool() {
			tools = append(tools, transcript.Tool{
				Name:        fullName,
				Description: fields["description"].Str,
				Schema:      json.RawMessage(cmp.Or(fields["parameters"].Raw, fields["format"].Raw)),
			})
		}
	}
	return tools
}

// qualified is the one name that we know a tool in a namespace by.
func qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return strings.TrimSuffix(namespace, "__") + "__" + name
}

// readCall also reads the calls of tools that the provider runs, which have no name but their type.
func readCall(item gjson.Result) transcript.Call {
	fields := item.Map()
	name := cmp.Or(fields["name"].Str, strings.TrimSuffix(fields["type"].Str, "_call"))
	call := transcript.Call{
		ID:        cmp.Or(fields["call_id"].Str, fields["id"].Str),
		Name:      qualified(fields["namespace"].Str, name),
		Arguments: wire.Arguments(cmp.Or(fields["arguments"].String(), fields["action"].Raw)),
	}
	if freeText := fields["input"]; freeText.Exists() {
		call.Arguments = plainjson.Compact(wire.Object{"input": freeText.Str})
	}
	return call
}
