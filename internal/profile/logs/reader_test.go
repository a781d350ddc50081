package logs

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

func logFile(t *testing.T, text string) string {
	return filepath.Join(Folder(t, map[string]string{"log": text}), "log")
}

func TestTheEventsOfEachFormat(t *testing.T) {
	names := map[Kind]string{Asked: "asked", Said: "said", Call: "call", Result: "result", Prompt: "prompt"}
	for format, text := range map[string]string{
		ClaudeSession: `{"type":"user","message":{"content":"Go."}}
			{"type":"assistant","message":{"id":"a","content":[{"type":"tool_use","id":"t","name":"mcp__s__t","input":{}}]}}
			{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"x"}]}}
			{"type":"assistant","message":{"id":"b","content":[{"type":"text","text":"Done."}]}}`,
		CodexRollout: `{"type":"response_item","payload":{"type":"message","role":"user","content":"Go."}}
			{"type":"response_item","payload":{"type":"function_call","namespace":"mcp__s","name":"t","call_id":"t"}}
			{"type":"response_item","payload":{"type":"function_call_output","call_id":"t","output":"x"}}
			{"type":"response_item","payload":{"type":"message","role":"assistant","content":"Done."}}`,
		CodexExec: `{"type":"item.started","item":{"id":"t","type":"mcp_tool_call","server":"s","tool":"t"}}
			{"type":"item.completed","item":{"id":"t","type":"mcp_tool_call","server":"s","tool":"t"}}
			{"type":"item.completed","item":{"id":"m","type":"agent_message","text":"Done."}}`,
		ATIF: `{"schema_version":"ATIF-v1.6","steps":[{"source":"user","message":"Go."},
			{"source":"agent","tool_calls":[{"function_name":"mcp__s__t"}],"observation":{"results":[{"content":"x"}]}},
			{"source":"agent","message":"Done."}]}`,
	} {
		var got []string
		found, err := new(Reader).Read(logFile(t, text), func(e *Event) { got = append(got, strings.TrimSpace(names[e.Kind]+" "+e.Tool)) })
		Must(t, err)

		want := "prompt, asked, call mcp__s__t, result, asked, said"
		if format == CodexExec { // it does not show the prompt
			want = strings.TrimPrefix(want, "prompt, ")
		}
		Equal(t, "the format", found[0].Format, format)
		Equal(t, format, strings.Join(got, ", "), want)
	}
}

func TestLongBrokenAndUnknownLines(t *testing.T) {
	result := func(size int) string {
		return `{"type":"user","message":{"content":[{"type":"tool_result","content":"` + strings.Repeat("x", size) + `"}]}}` + "\r\n"
	}
	text := "\ufeff" + `{"type":"new-thing"}` + "\n\nwarning: not JSON\n" + result(15<<20) + result(MaxLine) + result(5) + `{"type":"assist`

	var sizes []int
	found, err := new(Reader).Read(logFile(t, text), func(e *Event) { sizes = append(sizes, e.Place, e.Bytes-2) })
	Must(t, err)
	log := found[0]
	Equal(t, "places and sizes", [4]int(sizes), [4]int{4, 15 << 20, 6, 5})
	Equal(t, "what was passed over", [4]any{log.Unknown, log.Broken, log.Oversized, log.CutOff}, [4]any{1, 1, 1, true})
}

func TestALineAllocatesNothing(t *testing.T) {
	for _, line := range []Raw{
		`{"type":"user","timestamp":"2026-01-01T00:00:00Z","message":{"content":[{"type":"tool_result","content":[{"text":"x"}]}]}}`,
		`{"type":"assistant","message":{"id":"a","content":[{"type":"tool_use","name":"t"}],"usage":{"input_tokens":1}}}`,
		`{"type":"progress","data":{"message":{"type":"user","message":{"content":"Go."}}}}`,
		`{"type":"response_item","payload":{"type":"function_call_output","call_id":"t","output":"x"}}`,
		`{"type":"item.completed","item":{"id":"m","type":"agent_message","text":"Done."}}`,
		`{"type":"new-thing"}`,
	} {
		decoders := newLineDecoders(newEmitter("", func(*Event) {}))
		Equal(t, string(line), testing.AllocsPerRun(10, func() { decoders.decode(1, line, false) }), 0)
	}
}

func anyTranscript(t *rapid.T) *transcript.Transcript {
	text := func() string {
		start := rapid.SampledFrom([]string{"", "", "\xff", "Scripted:", "<skill>", "This session is being continued"}).Draw(t, "start")
		return start + rapid.StringMatching(`[\\"\[<& /aé\n\x01\x{2028}]{0,6}`).Draw(t, "text")
	}
	upTo := func(n int) int { return rapid.IntRange(0, n).Draw(t, "number") }
	id := func() string { return []string{"", "a", "<b>"}[upTo(2)] }
	object := func() json.RawMessage {
		return []json.RawMessage{nil, plainjson.Indented(map[string]any{"a": []any{text(), 1}, "b": struct{}{}})}[upTo(1)]
	}
	metrics := func() transcript.Metrics {
		count := func() int64 { return int64(upTo(99) - 9) }
		cache := transcript.CacheExtra{Write: count(), WriteHour: count()}
		return transcript.Metrics{Prompt: count(), Completion: count(), Cached: count(), Extra: cache}
	}

	trial := &transcript.Transcript{
		Version: transcript.Version,
		Session: text(),
		Agent:   transcript.Agent{Name: text(), Model: text()},
		Notes:   text(),
		Final:   transcript.Final(metrics()),
	}
	for range upTo(2) {
		tool := transcript.Tool{Name: text(), Description: text(), Schema: object()}
		trial.Agent.Tools = append(trial.Agent.Tools, transcript.Definition{Tool: tool})
	}
	for range upTo(6) {
		step := &transcript.Step{
			ID:       upTo(6),
			Time:     []time.Time{{}, time.Unix(1e9, 5).UTC()}[upTo(1)],
			Source:   []string{transcript.System, transcript.User, transcript.Model}[upTo(2)],
			Model:    text(),
			Message:  text(),
			Thinking: text(),
			Metrics:  []*transcript.Metrics{nil, new(metrics())}[upTo(1)],
			Extra:    transcript.StepExtra{Seconds: float64(upTo(9)) / 7, Failed: []string{id()}},
		}
		for range upTo(2) {
			step.Calls = append(step.Calls, transcript.Call{ID: id(), Name: text(), Arguments: object()})
			step.Observation.Results = append(step.Observation.Results, transcript.Result{CallID: id(), Content: text()})
		}
		for range 1 + upTo(1) {
			trial.Steps = append(trial.Steps, step)
		}
	}
	return trial
}

// describeInto returns a function that writes events down. Requests are numbered, since only the equality of ids has a meaning.
func describeInto(out *strings.Builder) func(*Event) {
	numbers := map[uint64]uint64{}
	return func(e *Event) {
		event := *e
		var request Request
		if e.Request != nil {
			request = *e.Request
			if numbers[request.ID] == 0 {
				numbers[request.ID] = uint64(len(numbers) + 1)
			}
			request.ID = numbers[request.ID]
			event.Request = nil
		}
		fmt.Fprintf(out, "%+v %+v\n", event, request)
	}
}

func TestATranscriptGivesWhatItsFileGives(t *testing.T) {
	Property(t, func(t *rapid.T) {
		trial := anyTranscript(t)

		var direct, fromFile strings.Builder
		log := ReadTranscript(trial, describeInto(&direct))
		out := newEmitter("", describeInto(&fromFile))
		newATIFDecoder(out).decode(&record{text: Raw(plainjson.Indented(trial))})

		if direct.String() != fromFile.String() {
			t.Fatalf("the events are\n%s\nand those of the file\n%s", &direct, &fromFile)
		}
		if !reflect.DeepEqual(*log, out.log) {
			t.Fatalf("the log is\n%+v\nand that of the file\n%+v", *log, out.log)
		}
	})
}
