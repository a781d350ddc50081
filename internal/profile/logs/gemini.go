package logs

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/lazyregexp"
)

// The two forms of Gemini CLI's sessions: a record on each line, and the older single document.
const (
	GeminiLines    = "Gemini CLI session"
	GeminiDocument = "Gemini CLI session document"
)

func isGemini(start Raw) bool { return start.Get("sessionId") != "" && start.Get("projectHash") != "" }

// A geminiDecoder reads Gemini CLI's sessions. A message is written again whenever it grows. A record that
// takes messages back is passed over, since they have been paid for.
type geminiDecoder struct {
	*emitter
	session  string
	thread   string
	requests map[uint64]*Request
	seen     map[geminiPart]bool
}

// A geminiPart is something that is sent once, however often it is written.
type geminiPart struct {
	kind Kind
	id   uint64
}

func newGeminiDecoder(out *emitter) decoder {
	return &geminiDecoder{emitter: out, requests: map[uint64]*Request{}, seen: map[geminiPart]bool{}}
}

func (d *geminiDecoder) decode(rec *record) bool {
	switch {
	case rec.kind == "" && isGemini(rec.text):
		d.header(rec.text)
	case d.session == "":
		return false
	case rec.kind != "":
		return d.message(rec.text)
	case rec.text.Get("$set") != "":
		for message := range rec.text.Get("$set", "messages").Items() {
			d.message(message)
		}
	default:
		return rec.text.Get("$patch") != "" || rec.text.Get("$rewindTo") != ""
	}
	return true
}

func (d *geminiDecoder) finish() {}

func (d *geminiDecoder) header(header Raw) {
	d.log.Format = GeminiLines
	d.log.Project = geminiProject(d.path)
	d.session = d.intern(header.Get("sessionId").Inner())
	if header.Get("kind").Inner() == "subagent" {
		d.thread = d.session
	}

	place := 0
	for message := range header.Get("messages").Items() {
		place++
		d.log.Format = GeminiDocument
		d.event = Event{Place: place}
		if !d.message(message) {
			d.log.Unknown++
		}
	}
}

// geminiProject reads the note that Gemini CLI keeps beside its folder of chats.
func geminiProject(log string) string {
	for _, up := range []string{"..", filepath.Join("..", "..")} {
		if root, err := os.ReadFile(filepath.Join(filepath.Dir(log), up, ".project_root")); err == nil {
			return strings.TrimSpace(string(root))
		}
	}
	return ""
}

func (d *geminiDecoder) isNew(kind Kind, id Raw) bool {
	part := geminiPart{kind: kind, id: hash(id)}
	wasSeen := d.seen[part]
	d.seen[part] = true
	return !wasSeen
}

func (d *geminiDecoder) message(message Raw) (isKnown bool) {
	d.event = Event{Place: d.event.Place, Thread: d.thread}
	d.event.Time, _ = time.Parse(time.RFC3339, message.Get("timestamp").Inner())

	switch message.Get("type").Inner() {
	case "user":
		d.prompt(message)
	case "gemini", "model":
		d.reply(message)
	case "info", "warning", "error":
		// Only the user sees these.
	default:
		return false
	}
	return true
}

func (d *geminiDecoder) prompt(message Raw) {
	content := message.Get("content")
	for part := range content.Items() {
		if part.Get("functionResponse") != "" { // its call has it too
			return
		}
	}
	if !d.isNew(Prompt, message.Get("id")) {
		return
	}

	if text, _ := measureContent(content); strings.HasPrefix(text.Inner(), "<session_context>") {
		d.sendContent(Reminder, content)
		return
	}
	d.sendContent(Prompt, content)
}

func (d *geminiDecoder) reply(message Raw) {
	id := message.Get("id")
	key := claudeRequestID(d.session, id, message)
	request, known := d.requests[key]
	if !known {
		request = &Request{ID: key, Session: d.session, Settled: true}
		d.requests[key] = request
	}
	request.Model = d.intern(cmp.Or(message.Get("model").Inner(), request.Model))
	request.Usage = Larger(request.Usage, geminiUsage(message.Get("tokens")))

	d.event.Request = request
	if !known {
		d.send(Asked, "")
		for thought := range message.Get("thoughts").Items() {
			d.send(Thought, thought.Get("description"))
		}
	}
	if content := message.Get("content"); len(content) > len(`""`) && d.isNew(Said, id) {
		d.sendContent(Said, content)
	}
	d.calls(message.Get("toolCalls"))
}

// geminiUsage takes the cached tokens out of the input, and adds the thoughts to the output, as they are billed.
func geminiUsage(tokens Raw) transcript.Usage {
	read := tokens.Get("cached").count()
	return transcript.Usage{
		Input:     max(tokens.Get("input").count()-read, 0) + tokens.Get("tool").count(),
		CacheRead: read,
		Output:    tokens.Get("output").count() + tokens.Get("thoughts").count(),
	}
}

func (d *geminiDecoder) calls(calls Raw) {
	for call := range calls.Items() {
		if id := call.Get("id"); d.isNew(Call, id) {
			d.event.Call = hash(id)
			d.event.Tool = d.intern(geminiTool(call))
			d.send(Call, compacted(call.Get("args")))
		}
	}

	d.event.Request = nil
	d.event.Tool = ""
	for call := range calls.Items() {
		result := call.Get("result")
		if id := call.Get("id"); result.isArray() && d.isNew(Result, id) {
			d.event.Call = hash(id)
			d.result(result, call.Get("status").Inner() == "error")
		}
	}
}

// geminiServerTool is how the tool of an MCP server is shown. Its own name does not say where the server's ends.
var geminiServerTool = lazyregexp.New(`^(\S+) \((.+) MCP Server\)$`)

func geminiTool(call Raw) string {
	if found := geminiServerTool.FindStringSubmatch(call.Get("displayName").Inner()); found != nil {
		return "mcp__" + found[2] + "__" + found[1]
	}
	return call.Get("name").Inner()
}

// geminiExitCode is near the end of the output of a command that failed.
var geminiExitCode = lazyregexp.New(`\\nExit Code: [1-9]`)

func (d *geminiDecoder) result(parts Raw, failed bool) {
	const exitCodeWithin = 150

	var longest Raw
	size := 0
	for part := range parts.Items() {
		response := part.Get("functionResponse", "response")
		text := cmp.Or(response.Get("output"), response.Get("error"), response, part.Get("text"))
		size += cmp.Or(len(text), imageBytes)
		if len(text) > len(longest) {
			longest = text
		}
	}

	d.event.Failed = failed || geminiExitCode.MatchString(string(longest[max(len(longest)-exitCodeWithin, 0):]))
	d.sendSized(Result, longest, size)
}
