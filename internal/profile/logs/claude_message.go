package logs

import (
	"strings"

	"toolfit/internal/model/anthropic"
)

// A claudeReply is the model's message, or as much of it as one record has.
type claudeReply struct{ id, model, stopReason, content, usage Raw }

func parseClaudeReply(message Raw) claudeReply {
	var reply claudeReply
	for key, value := range message.Fields() {
		switch key {
		case "id":
			reply.id = value
		case "model":
			reply.model = value
		case "stop_reason":
			reply.stopReason = value
		case "content":
			reply.content = value
		case "usage":
			reply.usage = value
		}
	}
	return reply
}

// randomIDLength is the length from which an id is random. Shorter ones are counters
// of a proxy's, which mean something only within their session.
const randomIDLength = 16

func claudeRequestID(session string, id, message Raw) uint64 {
	switch {
	case len(id) >= randomIDLength:
		return hash(id)
	case id != "":
		return hash(id)*31 + hash(session)
	}
	return hash(message)*31 + hash(session)
}

// reply reads a record of the model's. One that is not new may still raise the usage.
func (d *claudeDecoder) reply(session string, message Raw, isNew bool) {
	reply := parseClaudeReply(message)
	if reply.model.Inner() == "<synthetic>" { // the agent's own words, as after an outage
		return
	}

	id := claudeRequestID(session, reply.id, message)
	request, known := d.requests[id]
	if !known {
		request = &Request{ID: id, Session: d.intern(session), Model: d.intern(claudeModel(reply.model.Inner()))}
		d.requests[id] = request
		d.latest[d.event.Thread] = request
		delete(d.waiting, d.event.Thread)
	}

	usage, isStandard := claudeBill(reply.usage)
	request.Usage = Larger(request.Usage, usage)
	if !isStandard {
		request.Terms = new(anthropic.TermsOf(strings.Clone(string(reply.usage))))
	}
	if reply.stopReason.Inner() != "" && !d.log.Streamed {
		request.Settled = true
	}

	d.event.Request = request
	if !known {
		d.send(Asked, "")
	}
	if isNew {
		eachBlock(reply.content, d.replyBlock)
	}
}

func (d *claudeDecoder) replyBlock(b block) {
	d.event.Tool = ""
	switch b.kind {
	case "text":
		d.send(Said, b.body)
	case "thinking", "redacted_thinking":
		d.send(Thought, b.body)
	case "tool_use", "server_tool_use", "mcp_tool_use":
		d.event.Tool = d.intern(b.name)
		d.event.Call = hash(b.id)
		isNew := d.markSeen(d.event.Call + d.event.Request.ID)
		if isNew {
			d.send(Call, b.body)
		}
	}
}

func (d *claudeDecoder) userMessage(rec *record) {
	// Nearly always the blocks come first, and then their end need not be sought.
	content := Raw(strings.TrimPrefix(string(rec.message), `{"role":"user","content":`))
	if !content.isArray() {
		content = rec.message.Get("content")
	}
	if content.Inner() != "" {
		d.userText(rec, content)
		return
	}

	eachBlock(content, func(b block) {
		d.event.Call = hash(b.id)
		d.event.Failed = b.failed
		switch b.kind {
		case "tool_result":
			if d.log.Streamed && d.event.Thread != "" {
				d.waiting[d.event.Thread] = true
			}
			d.sendContent(Result, b.body)
		case "text":
			d.userText(rec, b.body)
		default: // a picture, or a document that is counted as one
			d.sendSized(Prompt, "", imageBytes)
		}
	})
}

func (d *claudeDecoder) userText(rec *record, text Raw) {
	kind := kindOfUserText(text.Inner())
	switch {
	case rec.summary:
		kind = Summary
	case rec.meta && kind == Prompt:
		kind = Reminder
	}
	d.send(kind, text)
}

// A block is one part of a message's content.
type block struct {
	kind   string
	id     string
	name   string
	body   Raw
	failed bool
}

func eachBlock(content Raw, use func(block)) {
	var b block
	member := func(key string, value Raw) {
		switch key {
		case "type":
			b.kind = value.Inner()
		case "id", "tool_use_id":
			b.id = value.Inner()
		case "name":
			b.name = value.Inner()
		case "text", "thinking", "input", "content":
			b.body = value
		case "is_error":
			b.failed = value == "true"
		}
	}
	done := func() {
		use(b)
		b = block{}
	}
	content.objects(member, done)
}
