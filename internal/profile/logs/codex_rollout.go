package logs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/lazyregexp"
)

// CodexRollout is the format of the logs that Codex keeps of its sessions.
const CodexRollout = "Codex rollout"

// A rolloutDecoder reads a Codex rollout. That tells of a request's usage after
// its output, as a running total that it may repeat.
type rolloutDecoder struct {
	inferredThread
	forked       bool
	parent       string           // the session that it was forked from
	latestOutput uint64           // a hash that tells requests with equal counts apart
	runningTotal transcript.Usage // as it was last logged
	ownTotal     transcript.Usage // without what a fork took over from its parent
}

func newRolloutDecoder(out *emitter) decoder {
	return &rolloutDecoder{inferredThread: inferredThread{emitter: out}}
}

func (d *rolloutDecoder) decode(rec *record) bool {
	payload := rec.payload
	switch rec.kind {
	case "session_meta":
		d.log.Format = CodexRollout
		d.sessionMeta(payload)
	case "turn_context":
		d.model = d.intern(cmp.Or(payload.Get("model").Inner(), d.model))
	case "response_item":
		d.log.Format = CodexRollout
		d.item(payload)
	case "token_usage_record":
		d.tokenCount(payload.Get("thread_token_usage"), payload.Get("usage"))
	case "event_msg":
		d.log.Format = CodexRollout
		if payload.Get("type").Inner() == "token_count" {
			d.tokenCount(payload.Get("info", "total_token_usage"), payload.Get("info", "last_token_usage"))
		}
	case "compacted":
		d.send(Compaction, "")
		d.send(Summary, payload.Get("message"))
	case "world_state":
		// This adds nothing to the context.
	default:
		return false
	}
	return true
}

func (d *rolloutDecoder) finish() {
	if d.ownTotal.Total() > 0 {
		d.addFinal(d.session, d.model, d.ownTotal)
	}
}

func (d *rolloutDecoder) sessionMeta(meta Raw) {
	if d.session != "" { // a fork repeats its parent's record after its own
		return
	}

	d.session = d.intern(meta.Get("id").Inner())
	d.forked = meta.Get("forked_from_id").Inner() != "" || meta.Get("source", "subagent") != ""
	d.parent = d.intern(cmp.Or(meta.Get("forked_from_id"), meta.Get("source", "subagent", "thread_spawn", "parent_thread_id")).Inner())
	d.noteProject(meta.Get("cwd"))
	d.log.SystemBytes = len(meta.Get("base_instructions"))
}

// tokenCount gives the open request its usage, from the running total and the last request's counts.
func (d *rolloutDecoder) tokenCount(running, last Raw) {
	total := codexUsage(running)
	if total == d.runningTotal || total.Total() == 0 {
		return
	}

	usage := codexUsage(last)
	growth := Beyond(total, d.runningTotal)
	includesParent := d.forked && d.runningTotal.Total() == 0
	startedAnew := total.Total() < d.runningTotal.Total()
	switch {
	case last == "":
		usage = growth
	case includesParent, startedAnew:
		growth = usage
	}

	if d.open == nil {
		d.beginOutput()
	}
	d.open.Usage = usage
	d.open.ID = hash(fmt.Sprint(total, d.latestOutput))
	d.open.Mark = hash(fmt.Sprint(d.session, total))
	if d.parent != "" {
		d.open.MarkInParent = hash(fmt.Sprint(d.parent, total))
	}
	d.open = nil

	d.runningTotal = total
	d.ownTotal.Add(growth)
}

func (d *rolloutDecoder) item(item Raw) {
	kind := item.Get("type").Inner()
	switch {
	case kind == "message":
		d.message(item.Get("role").Inner(), item.Get("content"))
	case kind == "reasoning":
		d.beginOutput()
		d.sendContent(Thought, item.Get("summary"))
	case strings.HasSuffix(kind, "_output"):
		d.result(item)
	case strings.HasSuffix(kind, "_call"):
		d.call(kind, item)
	}
}

func (d *rolloutDecoder) message(role string, content Raw) {
	switch role {
	case "assistant":
		d.beginOutput()
		d.latestOutput = hash(content)
		d.sendContent(Said, content)
	case "user":
		d.hasInput = true
		d.sendContent(Prompt, content)
	default:
		d.hasInput = true
		d.sendContent(Reminder, content)
	}
}

func (d *rolloutDecoder) call(kind string, item Raw) {
	d.beginOutput()

	tool := cmp.Or(item.Get("name").Inner(), strings.TrimSuffix(kind, "_call"))
	namespace := item.Get("namespace").Inner()
	if strings.HasPrefix(namespace, "mcp__") {
		tool = strings.TrimSuffix(namespace, "__") + "__" + tool
	}

	if tool == "exec" {
		tool = d.toolOfScript(item.Get("input"))
	}

	d.event.Tool = d.intern(tool)
	d.event.Call = hash(item.Get("call_id"))
	d.latestOutput = d.event.Call
	d.send(Call, cmp.Or(Raw(item.Get("arguments").Text()), item.Get("input"), item.Get("action")))
}

// toolInScript is a call in the code that Codex has some models write.
var toolInScript = lazyregexp.New(`tools\.(\w+)\(`)

// toolOfScript names a script for the tool that it calls, if it calls only one.
func (d *rolloutDecoder) toolOfScript(script Raw) string {
	var called []string
	for _, found := range toolInScript.FindAllStringSubmatch(string(script), -1) {
		if !slices.Contains(called, found[1]) {
			called = append(called, d.intern(found[1]))
		}
	}
	if len(called) == 1 {
		return called[0]
	}

	for _, tool := range called {
		if strings.HasPrefix(tool, "mcp__") && !slices.Contains(d.log.AlsoCalled, tool) {
			d.log.AlsoCalled = append(d.log.AlsoCalled, tool)
		}
	}
	return "exec"
}

func (d *rolloutDecoder) result(item Raw) {
	output := cmp.Or(item.Get("output"), item.Get("tools"))

	d.hasInput = true
	d.event.Call = hash(item.Get("call_id"))
	d.event.Failed = commandFailed(output)
	d.sendContent(Result, withoutHeading(output))
}

// Codex puts a heading with timings and the exit code before a command's output.
// It is looked for only in the first bytes, since the output may have the same words.
const (
	exitCodeWithin = 200
	headingWithin  = 300
	headingEnd     = `\nOutput:\n`
)

func commandFailed(output Raw) bool {
	heading := output.head(exitCodeWithin)
	if strings.Contains(heading, `"Script failed`) {
		return true
	}
	return strings.Contains(heading, "exited with code") && !strings.Contains(heading, `code 0\n`)
}

func withoutHeading(output Raw) Raw {
	at := strings.Index(output.head(headingWithin), headingEnd)
	if at <= 0 || output[0] != '"' {
		return output
	}
	return `"` + output[at+len(headingEnd):]
}
