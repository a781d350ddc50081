package profile_test

import (
	"testing"

	"toolfit/internal/model/price"
	"toolfit/internal/profile"
	. "toolfit/internal/support/testkit"
)

func FuzzLogs(f *testing.F) {
	f.Add(`{"type":"user","sessionId":"s","message":{"role":"user","content":"hi"}}
{"type":"assistant","sessionId":"s","message":{"id":"m","model":"x","content":[{"type":"tool_use","id":"t","name":"mcp__a__b","input":{"a":1}}],"usage":{"input_tokens":30,"output_tokens":5}}}
{"type":"user","sessionId":"s","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":"done"}]}}
{"type":"system","subtype":"compact_boundary"}
{"type":"result","usage":{"input_tokens":90,"output_tokens":9}}`)
	f.Add(`{"type":"session_meta","payload":{"id":"s"}}
{"type":"response_item","payload":{"type":"function_call","name":"f","arguments":"{}","call_id":"c"}}
{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":9,"output_tokens":2},"last_token_usage":{"input_tokens":9,"cached_input_tokens":4,"output_tokens":2}}}}
{"type":"turn.completed","usage":{"input_tokens":9,"cached_input_tokens":4,"output_tokens":2}}`)
	f.Add(ReadFile(f, "../../e2e/testdata/format-1/run/trials/note/shell/1/transcript.json"))
	prices, err := price.Load("")
	Must(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := profile.Paths(t.Context(), []string{Folder(t, map[string]string{"log.jsonl": text}) + "/log.jsonl"}, profile.Options{Prices: prices})
		if err != nil {
			return
		}
		var sum int64
		for _, part := range p.Parts {
			sum += part.Tokens
		}
		Equal(t, "the sum of the parts", sum, p.Totals.Input+p.Totals.Output+p.Totals.CacheRead+p.Totals.CacheWrite)
	})
}
