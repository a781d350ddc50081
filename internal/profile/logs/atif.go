package logs

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"toolfit/internal/model/transcript"
)

// ATIF is the Agent Trajectory Interchange Format, in which toolfit keeps its own trials too.
const ATIF = "ATIF"

func isATIF(start Raw) bool { return strings.HasPrefix(start.Get("schema_version").Inner(), "ATIF") }

// An atifDecoder reads a file of ATIF, which is one record.
type atifDecoder struct{ *emitter }

func newATIFDecoder(out *emitter) decoder { return atifDecoder{emitter: out} }

func (d atifDecoder) decode(rec *record) bool {
	doc := rec.text
	agent := doc.Get("agent")
	session := d.begin(agent.Get("name"), doc.Get("session_id"), doc.Get("notes"))
	d.log.CutOff = !doc.isWholeObject()
	for definition := range agent.Get("tool_definitions").Items() {
		d.addSchema(definition)
	}

	model := d.trajectory(doc, session, "")
	subagents := 0
	for inner := range doc.Get("subagent_trajectories").Items() {
		subagents++
		d.trajectory(inner, session, fmt.Sprint("subagent ", subagents))
	}

	if final := doc.Get("final_metrics"); final != "" {
		d.addFinal(session, model, parseATIFMetrics(final, "total_"))
	}
	return true
}

func (d atifDecoder) finish() {}

// begin notes what a document says of itself, and returns the name of its session.
func (d atifDecoder) begin(agent, sessionID, notes Raw) (session string) {
	d.log.Format = ATIF
	d.log.Scripted = strings.HasPrefix(notes.Inner(), "Scripted:")
	return agent.Inner() + " " + sessionID.Inner()
}

// addSchema measures a tool's definition without the file's indentation.
func (d atifDecoder) addSchema(definition Raw) {
	name := cmp.Or(definition.Get("function", "name"), definition.Get("name"))
	unindented := strings.Join(strings.Fields(string(definition)), " ")
	d.log.Schemas = append(d.log.Schemas, Schema{Name: d.intern(name.Inner()), Bytes: len(unindented)})
}

// trajectory reads the steps of the main agent or of a subagent, and returns the last model that it met.
func (d atifDecoder) trajectory(doc Raw, session, name string) (model string) {
	thread := atifThread{emitter: d.emitter, session: session, name: name, model: doc.Get("agent", "model_name").Inner()}
	for raw := range doc.Get("steps").Items() {
		thread.add(parseATIFStep(raw))
	}
	return thread.modelName()
}

func parseATIFStep(raw Raw) atifStep {
	step := atifStep{identity: string(raw)}
	var calls, observation, extra Raw
	for key, value := range raw.Fields() {
		switch key {
		case "timestamp":
			step.time, _ = time.Parse(time.RFC3339, value.Inner())
		case "source":
			step.source = value.Inner()
		case "model_name":
			step.model = value.Inner()
		case "message":
			step.message = value
		case "reasoning_content":
			step.thinking = value
		case "is_copied_context":
			step.isCopied = value == "true"
		case "metrics":
			step.usage = parseATIFMetrics(value, "")
		case "tool_calls":
			calls = value
		case "observation":
			observation = value
		case "extra":
			extra = value
		}
	}

	step.isCompaction = extra.Get("context_management", "type").Inner() == "compaction"
	step.seconds, _ = strconv.ParseFloat(string(extra.Get("model_seconds")), 64)
	for call := range calls.Items() {
		step.calls = append(step.calls, parseATIFCall(call))
	}

	failedCalls := string(extra.Get("failed_calls"))
	for result := range observation.Get("results").Items() {
		id := result.Get("source_call_id")
		step.results = append(step.results, atifResult{
			callID:  id,
			content: result.Get("content"),
			failed:  strings.Contains(failedCalls, string(id)),
		})
	}
	return step
}

func parseATIFCall(call Raw) atifCall {
	return atifCall{id: call.Get("tool_call_id"), tool: call.Get("function_name").Inner(), arguments: compacted(call.Get("arguments"))}
}

// parseATIFMetrics reads a step's metrics, or with the prefix "total_" the final ones.
func parseATIFMetrics(metrics Raw, prefix string) transcript.Usage {
	extra := metrics.Get("extra")
	return atifUsage(transcript.Metrics{
		Prompt:     metrics.Get(prefix + "prompt_tokens").count(),
		Completion: metrics.Get(prefix + "completion_tokens").count(),
		Cached:     metrics.Get(prefix + "cached_tokens").count(),
		Extra: transcript.CacheExtra{
			Write:     cmp.Or(extra.Get("cache_creation_input_tokens"), extra.Get("total_cache_creation_input_tokens")).count(),
			WriteHour: extra.Get("ephemeral_1h_input_tokens").count(),
		},
	})
}

// atifUsage takes the cached tokens out of the prompt's. No count comes out negative, even if they do not add up.
func atifUsage(metrics transcript.Metrics) transcript.Usage {
	read := clampCount(metrics.Cached)
	unread := max(clampCount(metrics.Prompt)-read, 0)
	write := min(clampCount(metrics.Extra.Write), unread)
	return transcript.Usage{
		Input:          unread - write,
		CacheRead:      read,
		CacheWrite:     write,
		CacheWriteHour: min(clampCount(metrics.Extra.WriteHour), write),
		Output:         clampCount(metrics.Completion),
	}
}
