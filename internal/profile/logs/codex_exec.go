package logs

// CodexExec is the format of what "codex exec --json" prints.
const CodexExec = "Codex exec stream"

// An execDecoder reads a Codex exec stream, which has usage only as a total for the thread.
type execDecoder struct {
	inferredThread
	started map[string]bool // the ids of this turn's calls
}

func newExecDecoder(out *emitter) decoder {
	return &execDecoder{inferredThread: inferredThread{emitter: out}, started: map[string]bool{}}
}

func (d *execDecoder) decode(rec *record) bool {
	switch rec.kind {
	case "thread.started":
		d.setFormat()
		d.session = d.intern(rec.session)
	case "item.started", "item.completed":
		d.setFormat()
		d.item(rec.payload, rec.kind == "item.completed")
	case "turn.completed":
		d.setFormat()
		clear(d.started)
		d.beginOutput()
		d.hasInput = true
		d.addFinal(d.session, "", codexUsage(rec.usage)) // it is the thread's running total
	case "turn.started", "turn.failed", "item.updated", "error":
		// These add nothing to the context.
	default:
		return false
	}
	return true
}

func (d *execDecoder) finish() {}

func (d *execDecoder) setFormat() {
	d.log.Format = CodexExec
	d.log.TotalsOnly = true
}

// An execCall is an item in which a tool is used, with the tool named as in a rollout.
type execCall struct {
	tool      string
	arguments Raw
	result    Raw
}

func (d *execDecoder) item(item Raw, completed bool) {
	kind := item.Get("type").Inner()
	switch kind {
	case "agent_message":
		d.words(Said, item, completed)
	case "reasoning":
		d.words(Thought, item, completed)
	case "command_execution":
		d.call(item, completed, execCall{
			tool:      "exec_command",
			arguments: `{"cmd":` + item.Get("command") + `}`,
			result:    item.Get("aggregated_output"),
		})
	case "mcp_tool_call":
		d.call(item, completed, execCall{
			tool:      "mcp__" + item.Get("server").Inner() + "__" + item.Get("tool").Inner(),
			arguments: item.Get("arguments"),
			result:    item.Get("result", "content"),
		})
	case "file_change":
		d.call(item, completed, execCall{tool: "apply_patch", arguments: item})
	case "web_search", "collab_tool_call":
		d.call(item, completed, execCall{tool: kind, arguments: item})
	}
}

func (d *execDecoder) words(kind Kind, item Raw, completed bool) {
	if completed {
		d.beginOutput()
		d.send(kind, item.Get("text"))
	}
}

// call sends the call when its item is first seen, and the result when that is completed.
func (d *execDecoder) call(item Raw, completed bool, call execCall) {
	id := item.Get("id").Inner()
	d.event.Call = hash(id)
	if !d.started[id] {
		d.started[d.intern(id)] = true
		d.beginOutput()
		d.event.Tool = d.intern(call.tool)
		d.send(Call, call.arguments)
	}
	if !completed {
		return
	}

	d.hasInput = true
	d.event.Request = nil
	d.event.Tool = ""
	d.event.Failed = item.Get("status").Inner() == "failed"
	d.sendContent(Result, call.result)
}
