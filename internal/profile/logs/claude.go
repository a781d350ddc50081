package logs

import (
	"cmp"
	"slices"
	"strings"

	"toolfit/internal/model/transcript"
)

// The two forms of Claude Code's format.
const (
	ClaudeSession = "Claude Code session"
	ClaudeStream  = "Claude Code stream"
)

// claudeBookkeeping lists the kinds of record that add nothing to the context.
var claudeBookkeeping = []string{
	// A session's names and state.
	"summary", "custom-title", "ai-title", "agent-name", "last-prompt", "pr-link",
	"permission-mode", "queue-operation", "file-history-snapshot", "atis-latch",

	// Notes on requests and calls, whose messages have records of their own.
	"api-request", "api-request-blob", "api-request-shape", "api-request-route",
	"call-started", "tools-used",

	// What a stream tells the program that reads it.
	"rate_limit_event", "tool_progress", "control_request", "control_response",
}

var standardTerms = []string{"", "standard", "not_available", "global"}

// A claudeDecoder reads Claude Code's session logs and its stream-json. Claude Code writes
// a record for each block of a reply, and each repeats the reply's id and its usage so far.
type claudeDecoder struct {
	*emitter
	started  bool // a record of the conversation has been read
	requests map[uint64]*Request
	latest   map[string]*Request // of each thread
	waiting  map[string]bool     // subagents that got a result and show no reply to it
	seen     map[uint64]bool     // records and calls
	chains   map[uint64]string   // the thread of each record of a sidechain that has no name
}

func newClaudeDecoder(out *emitter) decoder {
	return &claudeDecoder{
		emitter:  out,
		requests: map[uint64]*Request{},
		latest:   map[string]*Request{},
		waiting:  map[string]bool{},
		seen:     map[uint64]bool{},
		chains:   map[uint64]string{},
	}
}

func (d *claudeDecoder) decode(rec *record) bool {
	d.event.Thread = d.threadOf(rec)
	d.noteProject(rec.folder)
	if !d.started && rec.uuid != "" {
		d.started = true
		d.log.Continued = rec.parent != ""
	}

	switch rec.kind {
	case "assistant", "user":
		if rec.message == "" {
			return false
		}
		d.message(rec)
	case "progress":
		d.progress(rec)
	case "stream_event":
		d.streamEvent(rec)
	case "result", "cost-state":
		if d.log.Format == GeminiStream {
			return false
		}
		d.totals(rec)
	case "system":
		if rec.subtype == "compact_boundary" {
			d.log.Unseen++ // the request that wrote the summary
			d.send(Compaction, "")
		}
	case "attachment":
		d.attachment(rec)
	default:
		return slices.Contains(claudeBookkeeping, rec.kind)
	}
	return true
}

// finish counts the last requests of subagents, which a stream leaves out.
func (d *claudeDecoder) finish() { d.log.Unseen += len(d.waiting) }

func (d *claudeDecoder) threadOf(rec *record) string {
	thread := d.intern(cmp.Or(rec.agent, rec.parentCall))
	if thread != "" || !rec.sidechain {
		return thread
	}

	// A sidechain without a name goes by the uuid of its first record.
	thread = d.chains[hash(rec.parent)]
	if thread == "" {
		thread = strings.Clone(rec.uuid)
	}
	d.chains[hash(rec.uuid)] = thread
	return thread
}

// markSeen reports whether this is the first time that an id is met.
func (d *claudeDecoder) markSeen(id uint64) (isNew bool) {
	isNew = !d.seen[id]
	d.seen[id] = true
	return isNew
}

func (d *claudeDecoder) message(rec *record) {
	d.log.Streamed = rec.streamed
	d.log.Format = ClaudeSession
	if rec.streamed {
		d.log.Format = ClaudeStream
	}

	isNew := rec.uuid == "" || d.markSeen(hash(rec.uuid))
	switch {
	case rec.kind == "assistant":
		d.reply(rec.session, rec.message, isNew)
	case isNew:
		d.userMessage(rec)
	}
}

// progress reads a subagent's record that is wrapped in one of its parent's.
func (d *claudeDecoder) progress(rec *record) {
	var inner record
	if !inner.parse(rec.payload.Get("message")) {
		return
	}

	inner.session = rec.session
	inner.agent = cmp.Or(rec.payload.Get("agentId").Inner(), rec.parentCall, "subagent")
	d.decode(&inner)
}

// streamEvent reads an event of the model's API, which a stream with partial messages passes on.
func (d *claudeDecoder) streamEvent(rec *record) {
	switch rec.payload.Get("type").Inner() {
	case "message_start":
		d.log.Format = ClaudeStream
		d.log.Streamed = true
		d.reply(rec.session, rec.payload.Get("message"), true)
	case "message_delta":
		if latest := d.latest[d.event.Thread]; latest != nil {
			latest.Usage = Larger(latest.Usage, claudeUsage(rec.payload.Get("usage")))
			latest.Settled = true
		}
	}
}

func (d *claudeDecoder) totals(rec *record) {
	for model, usage := range rec.payload.Fields() {
		d.log.Format = cmp.Or(d.log.Format, ClaudeStream)
		d.addFinal(rec.session, claudeModel(model), claudeUsage(usage))
	}

	latest := d.latest[""]
	if rec.payload == "" && latest != nil { // older versions give no totals by model
		d.addFinal(rec.session, latest.Model, claudeUsage(rec.usage))
	}
}

func (d *claudeDecoder) attachment(rec *record) {
	for part := range rec.rendered.Items() {
		d.send(Reminder, part.Get("content"))
	}
	if rec.payload.Get("type").Inner() != "prompt_snapshot" {
		return
	}

	d.log.SystemBytes = len(rec.payload.Get("systemPrompt"))
	tools := rec.payload.Get("tools")
	if tools == "" {
		return
	}

	before := d.log.Schemas
	d.log.Schemas = nil
	for tool := range tools.Items() {
		schema := cmp.Or(tool.Get("schema"), tool)
		if schema.Get("defer_loading") != "true" {
			d.log.Schemas = append(d.log.Schemas, Schema{Name: d.intern(tool.Get("name").Inner()), Bytes: len(schema)})
		}
	}
	if before != nil && !slices.Equal(before, d.log.Schemas) {
		d.send(NewTools, "")
	}
}

// claudeModel takes off the mark of a long context, which is no part of a model's name.
func claudeModel(name string) string { return strings.TrimSuffix(name, "[1m]") }

func claudeUsage(raw Raw) transcript.Usage {
	usage, _ := claudeBill(raw)
	return usage
}

// claudeBill also reports whether the counts are all that decides the bill, as they nearly always are.
func claudeBill(raw Raw) (usage transcript.Usage, isStandard bool) {
	isStandard = true
	for key, value := range raw.Fields() {
		switch key {
		case "input_tokens", "inputTokens":
			usage.Input = value.count()
		case "output_tokens", "outputTokens":
			usage.Output = value.count()
		case "cache_read_input_tokens", "cacheReadInputTokens":
			usage.CacheRead = value.count()
		case "cache_creation_input_tokens", "cacheCreationInputTokens":
			usage.CacheWrite = value.count()
		case "cache_creation":
			usage.CacheWriteHour = value.Get("ephemeral_1h_input_tokens").count()
		case "cacheCreationEphemeral1hInputTokens":
			usage.CacheWriteHour = value.count()
		case "service_tier", "speed", "inference_geo":
			isStandard = isStandard && slices.Contains(standardTerms, value.Inner())
		case "server_tool_use":
			isStandard = isStandard && !strings.ContainsAny(string(value), "123456789")
		case "iterations":
			isStandard = isStandard && strings.Count(string(value), `"type"`) <= 1
		}
	}

	usage.CacheWriteHour = min(usage.CacheWriteHour, usage.CacheWrite)
	return usage, isStandard
}
