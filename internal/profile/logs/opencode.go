package logs

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"toolfit/internal/model/transcript"
)

// OpenCode is the format of what "opencode export" prints, and of the sessions in OpenCode's database.
const OpenCode = "OpenCode session"

// isOpenCode goes by the start of the text, since the end of the session's own data may lie beyond what is given.
func isOpenCode(start Raw) bool {
	return start.startsLike(`{"info":{"id":"ses_`)
}

// An openCodeDecoder reads records that each have a session and some of its messages.
type openCodeDecoder struct {
	*emitter
	session  string // the one that is billed, which for a subagent is its parent
	thread   string
	messages int
}

func newOpenCodeDecoder(out *emitter) decoder { return &openCodeDecoder{emitter: out} }

func (d *openCodeDecoder) decode(rec *record) bool {
	if !isOpenCode(rec.text) {
		return false
	}

	info := rec.text.Get("info")
	if id := info.Get("id").Inner(); id != d.log.Name {
		d.begin(d.intern(id), info)
	}
	for message := range rec.text.Get("messages").Items() {
		d.message(message.Get("info"), message.Get("parts"))
	}
	return true
}

func (d *openCodeDecoder) finish() {}

func (d *openCodeDecoder) begin(id string, info Raw) {
	d.beginLog(OpenCode, id)
	d.noteProject(info.Get("directory"))
	d.messages = 0
	d.session = d.intern(cmp.Or(info.Get("parentID").Inner(), id))
	d.thread = ""
	if d.session != id {
		d.thread = id
	}
}

func (d *openCodeDecoder) message(info, parts Raw) {
	d.messages++
	d.event = Event{Place: d.messages, Thread: d.thread}
	if created, err := strconv.ParseInt(string(info.Get("time", "created")), 10, 64); err == nil {
		d.event.Time = time.UnixMilli(created)
	}

	switch info.Get("role").Inner() {
	case "user":
		d.prompt(parts)
	case "assistant":
		d.reply(info, parts)
	default:
		d.log.Unknown++
	}
}

func (d *openCodeDecoder) prompt(parts Raw) {
	for part := range parts.Items() {
		kind := part.Get("type").Inner()
		switch {
		case kind == "text" && part.Get("synthetic") == "true":
			d.send(Reminder, part.Get("text"))
		case kind == "text":
			d.sendContent(Prompt, part.Get("text"))
		case kind == "file" && strings.HasPrefix(part.Get("mime").Inner(), "image/"):
			d.sendSized(Prompt, "", imageBytes)
		}
	}
}

// reply reads a message of the model's. It may have several requests, each of which ends in a part with its usage.
func (d *openCodeDecoder) reply(info, parts Raw) {
	var step []Raw
	requests := 0
	for part := range parts.Items() {
		step = append(step, part)
		if part.Get("type").Inner() == "step-finish" {
			d.request(info, part.Get("tokens"), step)
			step = nil
			requests++
		}
	}

	switch {
	case requests > 0: // a tool may end after its request
		d.output(step)
	case len(step) > 0 || openCodeUsage(info.Get("tokens")).Total() > 0:
		d.request(info, info.Get("tokens"), step)
	}

	if info.Get("summary") == "true" {
		d.event.Request = nil
		d.send(Compaction, "")
		for part := range parts.Items() {
			if part.Get("type").Inner() == "text" {
				d.send(Summary, part.Get("text"))
			}
		}
	}
}

func (d *openCodeDecoder) request(info, tokens Raw, parts []Raw) {
	usage := openCodeUsage(tokens)
	model := info.Get("modelID").Inner()
	d.event.Request = &Request{
		ID:      hash(fmt.Sprint(info.Get("time", "created"), model, usage)), // a fork copies these, and makes new ids
		Session: d.session,
		Model:   d.intern(model[strings.LastIndex(model, "/")+1:]),
		Usage:   usage,
		Settled: true,
	}
	d.send(Asked, "")
	d.output(parts)
}

// openCodeUsage adds the reasoning to the output, unless the total shows that it is part of it, as in older versions.
func openCodeUsage(tokens Raw) transcript.Usage {
	usage := transcript.Usage{
		Input:      tokens.Get("input").count(),
		CacheRead:  tokens.Get("cache", "read").count(),
		CacheWrite: tokens.Get("cache", "write").count(),
		Output:     tokens.Get("output").count(),
	}
	if usage.Total() != tokens.Get("total").count() {
		usage.Output += tokens.Get("reasoning").count()
	}
	return usage
}

func (d *openCodeDecoder) output(parts []Raw) {
	var calls []Raw
	for _, part := range parts {
		d.event.Tool = ""
		switch part.Get("type").Inner() {
		case "text":
			d.send(Said, part.Get("text"))
		case "reasoning":
			d.send(Thought, part.Get("text"))
		case "tool":
			d.event.Tool = d.intern(part.Get("tool").Inner())
			d.event.Call = hash(part.Get("callID"))
			d.send(Call, compacted(part.Get("state", "input")))
			calls = append(calls, part)
		}
	}

	asked := d.event
	for _, call := range calls {
		state := call.Get("state")
		d.event = Event{Place: asked.Place, Thread: asked.Thread, Call: hash(call.Get("callID"))}
		d.event.Failed = state.Get("status").Inner() == "error" || state.Get("metadata", "exit").count() > 0
		d.send(Result, cmp.Or(state.Get("output"), state.Get("error")))
	}
	d.event = asked
}
