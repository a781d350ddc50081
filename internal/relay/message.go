package relay

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"toolfit/internal/support/lazyregexp"
)

// The methods that the relay looks into.
const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodProgress    = "notifications/progress"
	methodListChanged = "notifications/tools/list_changed"
	methodList        = "tools/list"
	methodCall        = "tools/call"
	methodTaskResult  = "tasks/result"
)

// ownErrorData is the data of the errors that come from a relay, and not from the server.
const ownErrorData = `{"from":"toolfit-relay"}`

// idKey tells ids apart as JSON-RPC does: 1 from "1", but not one spelling from another.
func idKey(id gjson.Result) string { return id.Type.String() + id.String() }

// revision returns the protocol's, from a request that names it. Those before 2026-07-28 do not.
func revision(params gjson.Result) string {
	return params.Get(`_meta.io\.modelcontextprotocol/protocolVersion`).Str
}

// A clientMessage is a message for the server, with the members that say what it is.
type clientMessage struct {
	text   string
	id     gjson.Result
	method string
	params gjson.Result
}

func parseClientMessage(text string) clientMessage {
	members := gjson.GetMany(text, "id", "method", "params")
	return clientMessage{text: text, id: members[0], method: members[1].Str, params: members[2]}
}

func (m clientMessage) isRequest() bool { return m.method != "" && m.id.Exists() }

func (m clientMessage) tool() string { return m.params.Get("name").Str }

// An envelope is a JSON-RPC message of our own. A result, or the params of a request,
// is set afterwards: it may be large, and encoding/json would scan and copy it again.
type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Error   *jsonrpc.Error  `json:"error,omitempty"`
}

const rpcVersion = "2.0"

// rawID returns an id as it was spelt, or null if there is none.
func rawID(id string) json.RawMessage {
	if !json.Valid([]byte(id)) {
		return json.RawMessage("null")
	}
	return json.RawMessage(id)
}

func requestMessage(id, method, params string) string {
	return setMember(encode(envelope{Version: rpcVersion, ID: rawID(id), Method: method}), "params", params)
}

func resultMessage(id, result string) string {
	return setMember(encode(envelope{Version: rpcVersion, ID: rawID(id)}), "result", result)
}

func errorMessage(id string, code int64, why string) string {
	failure := &jsonrpc.Error{Code: code, Message: "toolfit relay: " + why, Data: json.RawMessage(ownErrorData)}
	return encode(envelope{Version: rpcVersion, ID: rawID(id), Error: failure})
}

func notification(method string, params any) string {
	return encode(envelope{Version: rpcVersion, Method: method, Params: params})
}

type cancelledParams struct {
	RequestID json.RawMessage `json:"requestId"`
}

type progressParams struct {
	Token    json.RawMessage `json:"progressToken"`
	Progress int             `json:"progress"`
	Total    int             `json:"total"`
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type toolResult struct {
	Content []textContent `json:"content"`
	IsError bool          `json:"isError"`
}

func textBlock(text string) string { return encode(textContent{Type: "text", Text: text}) }

func textResult(text string, failed bool) string {
	return encode(toolResult{Content: []textContent{{Type: "text", Text: text}}, IsError: failed})
}

var (
	idFirst   = lazyregexp.New(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*(-?\d+|"[^"\\]*")`)
	callStart = lazyregexp.New(`^\s*\{(?:\s*"(?:jsonrpc|id)"\s*:[^,]*,)*\s*"(?:method|params)"`)
	idLast    = lazyregexp.New(`"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*$`)
)

// identify tells from its two ends what a message that was too long was. The id is "" if they do not show it.
func identify(e ends) (id string, isReply bool) {
	isReply = !callStart().Match(e.head)
	if match := idFirst.FindStringSubmatch(string(e.head)); match != nil {
		return match[1], isReply
	}
	if match := idLast.FindStringSubmatch(string(e.tail)); match != nil {
		return match[1], isReply
	}
	return "", isReply
}
