package protocols

import (
	"encoding/json"
	"strings"
	"testing"
)

// Whatever a provider or an agent sends, the decoders return, and a call's arguments can go into a transcript.
func FuzzDecoders(f *testing.F) {
	f.Add(`data: {"type":"message_start","message":{"id":"m","usage":{"input_tokens":1}}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"t","name":"n","input":{}}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"a\":1}"}}

data: {"type":"message_stop"}

`)
	f.Add(`data: {"type":"response.completed","response":{"output":[{"type":"function_call","call_id":"c","name":"n","arguments":"{}"}],"usage":{"input_tokens":2}}}` + "\n\n")
	f.Add(`{"model":"m","tools":[{"name":"n"}],"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"type":"image"}]}]}],"input":[{"role":"user","content":"a"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, protocol := range All {
			protocol.DecodeRequest([]byte(text))
			for _, streamed := range []bool{true, false} {
				if _, err := json.Marshal(protocol.DecodeReply(strings.NewReader(text), streamed).Calls); err != nil {
					t.Fatalf("%q: %v", text, err)
				}
			}
		}
	})
}
