package profile

import (
	"hash/maphash"
	"iter"
	"strings"
	"time"

	"toolfit/internal/profile/logs"
)

// A parsedLog is what is kept of a file: its events without their text.
type parsedLog struct {
	*logs.Log
	threads []*thread // the main one first
}

// items yields those of every thread.
func (l *parsedLog) items() iter.Seq[*item] {
	return func(yield func(*item) bool) {
		for _, t := range l.threads {
			for _, it := range t.items {
				if !yield(it) {
					return
				}
			}
		}
	}
}

// A thread is the events of one context: the main agent's, or a subagent's.
type thread struct {
	isMain bool
	items  []*item
	// requests are those that have usage, once the tokens are attributed.
	requests    []*item
	coversFixed bool // a finding is about all of its fixed context
	timings     map[*logs.Request]*timing

	lastTime      time.Time
	latestRequest *logs.Request
}

// A timing is how many seconds a request took, and then the calls that it made.
type timing struct{ model, tools float64 }

// An item is an event without its text.
type item struct {
	kind    logs.Kind
	failed  bool
	isDiff  bool   // a result that is the difference between files
	intent  intent // of a prompt
	place   int32
	bytes   int32
	tool    string
	piece   string // of the fixed context, for a skill or a reminder
	request *logs.Request
	content uint64 // a hash of a call's arguments or of a result
	shape   uint64 // a hash of a call without its data, or of an error without its numbers
	file    uint64 // a hash of the path that a call names; a result has its call's
	call    *item  // of a result, if the log has it
	copy    *copied

	// Known once the thread's tokens are attributed:
	repeated bool    // an earlier log has counted its making
	tokens   float64 // its size in the context
	carried  int32   // by so many requests
	cost     amount
	turn     int32   // the place in its thread's requests of the first that carried it, or of the request that it is
	dropped  float64 // for a request, the tokens that have left the context since the one before
	covered  float64 // the share of its cost that findings are about
	inLoop   bool
}

// skillFile stands in item.file for any skill's text.
const skillFile = 1

var seed = maphash.MakeSeed()

func hash[T ~string](text T) uint64 { return maphash.String(seed, string(text)) }

// A logBuilder makes a parsedLog from events.
type logBuilder struct {
	threads      []*thread
	threadByName map[string]*thread
	openCalls    map[uint64]*item // those that have no result yet
	copies       *copyFinder      // nil if copies are not looked for
	spareItems   []item
}

func newLogBuilder(copies *copyFinder) *logBuilder {
	return &logBuilder{threadByName: map[string]*thread{}, openCalls: map[uint64]*item{}, copies: copies}
}

func (b *logBuilder) finish(log *logs.Log) *parsedLog {
	return &parsedLog{Log: log, threads: b.threads}
}

func (b *logBuilder) add(e *logs.Event) {
	it := b.newItem()
	*it = item{
		kind:    e.Kind,
		failed:  e.Failed,
		place:   int32(e.Place),
		bytes:   int32(e.Bytes),
		tool:    e.Tool,
		request: e.Request,
	}

	switch e.Kind {
	case logs.Call:
		b.addCall(it, e)
	case logs.Result:
		b.addResult(it, e)
	case logs.Prompt, logs.Reminder:
		it.intent = intentOf(e.Text)
		b.copies.remember(it, e.Text)
	}

	t := b.thread(e.Thread)
	t.items = append(t.items, it)
	t.addTime(e)
	if e.Kind == logs.Reminder || e.Kind == logs.Skill {
		b.splitIntoPieces(t, it, piecesOf(e))
	}
}

// splitIntoPieces makes an item the first of them, and adds one for each other.
func (b *logBuilder) splitIntoPieces(t *thread, it *item, pieces []piece) {
	for i, p := range pieces {
		if i > 0 {
			next := b.newItem()
			*next = item{kind: it.kind, place: it.place}
			t.items = append(t.items, next)
			it = next
		}
		it.piece = p.name
		it.bytes = int32(p.bytes)
	}
}

// itemsAtOnce are allocated together, so that an event seldom costs an allocation.
const itemsAtOnce = 64

func (b *logBuilder) newItem() *item {
	if len(b.spareItems) == 0 {
		b.spareItems = make([]item, itemsAtOnce)
	}
	it := &b.spareItems[0]
	b.spareItems = b.spareItems[1:]
	return it
}

func (b *logBuilder) thread(name string) *thread {
	t := b.threadByName[name]
	if t == nil {
		t = &thread{isMain: name == "", timings: map[*logs.Request]*timing{}}
		b.threadByName[name] = t
		b.threads = append(b.threads, t)
	}
	return t
}

func (b *logBuilder) addCall(call *item, e *logs.Event) {
	b.openCalls[e.Call] = call

	call.content = hash(e.Text)
	call.shape, call.file = shapeOf(e.Tool, e.Text)
	if loadsSkill(e.Tool, e.Text) {
		call.file = skillFile
		call.piece = skillPiece(e.Text)
	}
	b.copies.checkCall(call, e.Text)
}

// maxSkillCall is the size of arguments from which a call does more than show a skill's file.
const maxSkillCall = 400

func loadsSkill(tool string, arguments logs.Raw) bool {
	if strings.EqualFold(tool, "skill") {
		return true
	}
	if len(arguments) >= maxSkillCall || !strings.Contains(string(arguments), "SKILL.md") {
		return false
	}

	role := roleOf(tool)
	return role == roleRead || role == roleShell
}

func (b *logBuilder) addResult(result *item, e *logs.Event) {
	if call, ok := b.openCalls[e.Call]; ok {
		delete(b.openCalls, e.Call)
		call.failed = e.Failed
		result.tool = call.tool
		result.file = call.file
		result.call = call
		if call.file == skillFile {
			result.kind = logs.Skill
			result.piece = call.piece
		}
	}

	result.isDiff = isDiff(e.Text)
	if e.Failed {
		result.shape = kindOfFailure(e.Text)
	}
	if len(e.Text) >= rereadBytes {
		result.content = hash(e.Text)
	}
	b.copies.remember(result, e.Text)
}

// addTime gives each gap between two records to the model or to the tools, by
// what ended it. Waiting for a person's next prompt belongs to neither.
func (t *thread) addTime(e *logs.Event) {
	var gap float64
	if !e.Time.IsZero() && !t.lastTime.IsZero() {
		gap = max(e.Time.Sub(t.lastTime).Seconds(), 0)
	}

	if e.Kind == logs.Asked && e.Request.Seconds > 0 {
		t.addTimedRequest(e, gap)
		return
	}
	if e.Kind == logs.Asked {
		t.latestRequest = e.Request
		t.timings[e.Request] = new(timing)
	}

	switch {
	case t.latestRequest == nil:
	case e.Kind <= logs.Call: // the request or its output
		t.timings[t.latestRequest].model += gap
	case e.Kind == logs.Result:
		t.timings[t.latestRequest].tools += gap
	case t.latestRequest.Seconds > 0: // the next request takes the whole gap
		return
	}
	if e.Time.After(t.lastTime) {
		t.lastTime = e.Time
	}
}

// addTimedRequest takes a request whose length is known, and whose time is that of its start.
func (t *thread) addTimedRequest(e *logs.Event, gap float64) {
	if t.latestRequest != nil {
		t.timings[t.latestRequest].tools += gap
	}

	t.latestRequest = e.Request
	t.timings[e.Request] = &timing{model: e.Request.Seconds}
	t.lastTime = e.Time.Add(time.Duration(e.Request.Seconds * float64(time.Second)))
}
