package logs

import (
	"hash/maphash"
	"strings"

	"toolfit/internal/model/conversation"
	"toolfit/internal/model/transcript"
)

// imageBytes is the length of a text that costs what a screenshot does.
const imageBytes = 5000

var seed = maphash.MakeSeed()

func hash[T ~string](text T) uint64 { return maphash.String(seed, string(text)) }

// An emitter is where the decoders of one file put what they find.
type emitter struct {
	path    string
	log     Log
	earlier []*Log // of the same file
	// event is reused for every event. A decoder sets the fields that it knows, and then calls send.
	event Event
	emit  func(*Event)
	names map[string]string
}

func newEmitter(path string, emit func(*Event)) *emitter {
	return &emitter{
		path:  path,
		log:   Log{Finals: map[string]map[string]transcript.Usage{}},
		emit:  emit,
		names: map[string]string{},
	}
}

// beginLog starts one of several logs in a file.
func (e *emitter) beginLog(format, name string) {
	if e.log.Format != "" {
		e.earlier = append(e.earlier, new(e.log))
		e.log = Log{Finals: map[string]map[string]transcript.Usage{}}
		e.emit(&Event{Kind: NextLog})
	}
	e.log.Format = format
	e.log.Name = name
}

// noteProject keeps the first folder that a log names.
func (e *emitter) noteProject(folder Raw) {
	if e.log.Project == "" && folder.isString() {
		e.log.Project = strings.Clone(folder.Text())
	}
}

// intern returns a copy of a name that outlives the reader's buffer. Each name is copied once.
func (e *emitter) intern(name string) string {
	kept, ok := e.names[name]
	if !ok {
		kept = strings.Clone(name)
		e.names[kept] = kept
	}
	return kept
}

func (e *emitter) send(kind Kind, text Raw) { e.sendSized(kind, text, len(text)) }

func (e *emitter) sendSized(kind Kind, text Raw, size int) {
	if kind == Asked {
		e.event.Request.Time = e.event.Time
	}

	e.event.Kind = kind
	e.event.Text = text
	e.event.Bytes = size
	e.emit(&e.event)
	e.event.Parts = ""
}

// sendContent takes a string or a list of parts. A Prompt may turn out not to be the user's.
func (e *emitter) sendContent(kind Kind, content Raw) {
	text, size := measureContent(content)
	if content.isArray() {
		e.event.Parts = content
	}
	if kind == Prompt {
		kind = kindOfUserText(text.Inner())
	}
	e.sendSized(kind, text, size)
}

// measureContent returns the longest text of a string or a list of parts, and the size of them all.
func measureContent(content Raw) (longest Raw, size int) {
	if !content.isArray() {
		return content, len(content)
	}

	for part := range content.Items() {
		text, partSize := measurePart(part)
		size += partSize
		if len(text) > len(longest) {
			longest = text
		}
	}
	return longest, size
}

func measurePart(part Raw) (text Raw, size int) {
	for key, value := range part.Fields() {
		if key == "text" {
			return value, len(value)
		}
		if key == "type" && strings.Contains(string(value), "image") {
			return "", imageBytes
		}
	}
	return part, len(part)
}

// kindOfUserText tells what is behind a text that is sent as the user's.
func kindOfUserText(text string) Kind {
	switch conversation.KindOfUserText(text) {
	case conversation.Skill:
		return Skill
	case conversation.Summary:
		return Summary
	case conversation.Reminder:
		return Reminder
	}
	return Prompt
}

// addFinal records a total that the file itself gives. Of several, the largest counts.
func (e *emitter) addFinal(session, model string, usage transcript.Usage) {
	byModel := e.log.Finals[session]
	if byModel == nil {
		byModel = map[string]transcript.Usage{}
		e.log.Finals[e.intern(session)] = byModel
	}
	byModel[e.intern(model)] = Larger(byModel[model], usage)
}
