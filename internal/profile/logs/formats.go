package logs

// A decoder turns the records of one format into events. Each file gets new decoders.
type decoder interface {
	// decode reports whether the record is of its format. It must not keep the record.
	decode(rec *record) bool
	// finish is called after the file's last record.
	finish()
}

// A format is a kind of log that can be read.
type format struct {
	newDecoder func(out *emitter) decoder
	// isDocument is set for a format whose records may span many lines, and tells such a file by its start.
	isDocument func(start Raw) bool
	// isWhole is set if the decoder takes the whole file as one record, even a broken one.
	isWhole bool
}

// formats lists them all. Each line of a file tells its own format, so it is
// offered to the decoders in this order until one takes it.
var formats = []format{
	{newDecoder: newClaudeDecoder},
	{newDecoder: newRolloutDecoder},
	{newDecoder: newExecDecoder},
	{newDecoder: newGeminiStreamDecoder},
	{newDecoder: newGeminiDecoder, isDocument: isGemini},
	{newDecoder: newOpenCodeDecoder, isDocument: isOpenCode},
	{newDecoder: newSpansDecoder, isDocument: isSpans},
	{newDecoder: newATIFDecoder, isDocument: isATIF, isWhole: true},
}

// A record is a line of a log, with the members that any format needs. They
// are found in one pass, so that no decoder has to search a long line again.
type record struct {
	text Raw // all of it

	kind       string
	subtype    string
	session    string
	time       string
	uuid       string
	parent     string // the uuid of the record before it
	parentCall string // the call that started its subagent
	agent      string

	message  Raw
	payload  Raw // the body, which each type of record has under another name
	usage    Raw
	rendered Raw
	folder   Raw

	sidechain bool // it is a subagent's
	meta      bool // the agent wrote it, and not the user
	summary   bool // a compaction left it
	streamed  bool // it names its session as Claude Code's stream does
}

// parse fills the record from a line, and reports whether that is a whole JSON object.
func (rec *record) parse(line Raw) bool {
	*rec = record{text: line}
	return line.each('{', func(key string, value Raw) bool {
		switch key {
		case "type":
			rec.kind = value.Inner()
		case "subtype":
			rec.subtype = value.Inner()
		case "sessionId", "session_id", "thread_id":
			rec.session = value.Inner()
			rec.streamed = key == "session_id"
		case "timestamp":
			rec.time = value.Inner()
		case "uuid":
			rec.uuid = value.Inner()
		case "parentUuid":
			rec.parent = value.Inner()
		case "parent_tool_use_id", "parentToolUseID":
			rec.parentCall = value.Inner()
		case "agentId":
			rec.agent = value.Inner()
		case "message":
			rec.message = value
		case "payload", "item", "event", "attachment", "data", "modelUsage":
			rec.payload = value
		case "usage":
			rec.usage = value
		case "cwd":
			rec.folder = value
		case "rendered":
			rec.rendered = value
		case "isSidechain":
			rec.sidechain = value == "true"
		case "isMeta", "isSynthetic":
			rec.meta = value == "true"
		case "isCompactSummary":
			rec.summary = value == "true"
		}
		return true
	})
}
