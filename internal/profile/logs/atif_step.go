package logs

import (
	"cmp"
	"strings"
	"time"

	"toolfit/internal/model/transcript"
)

// An atifStep is a step of ATIF, whether it comes from a file or from a transcript in memory.
type atifStep struct {
	identity     string // the same for two steps only if one repeats the other
	time         time.Time
	source       string
	model        string
	message      Raw
	thinking     Raw
	isCompaction bool
	isCopied     bool // it is history that was carried over from an earlier trajectory
	usage        transcript.Usage
	seconds      float64
	calls        []atifCall
	results      []atifResult
}

type atifCall struct {
	id        Raw
	tool      string
	arguments Raw
}

type atifResult struct {
	callID  Raw
	content Raw
	failed  bool
}

// An atifThread turns the steps of one trajectory into events.
type atifThread struct {
	*emitter
	session string
	name    string
	model   string // the latest that was named
	steps   int
	asked   bool // a request has been made
}

// modelName returns the latest model without its provider.
func (t *atifThread) modelName() string { return t.model[strings.LastIndex(t.model, "/")+1:] }

func (t *atifThread) add(step atifStep) {
	t.steps++
	t.event = Event{Thread: t.name, Place: t.steps, Time: step.time}

	switch {
	case step.isCompaction:
		t.send(Compaction, "")
		t.sendContent(Summary, step.message)
	case step.isCopied:
		t.sendContent(Summary, step.message)
	case step.source == transcript.System && !t.asked:
		t.log.SystemBytes += len(step.message)
	case step.source == transcript.System:
		t.sendContent(Reminder, step.message)
	case step.source == transcript.Model:
		t.reply(step)
		t.results(step.results)
	default:
		if t.asked && kindOfUserText(step.message.Inner()) == Summary {
			t.send(Compaction, "")
		}
		t.sendContent(Prompt, step.message)
	}
}

func (t *atifThread) reply(step atifStep) {
	t.asked = true
	t.model = cmp.Or(step.model, t.model)
	t.event.Request = &Request{
		ID:      hash(t.session + t.name + step.identity),
		Session: t.session,
		Model:   t.intern(t.modelName()),
		Usage:   step.usage,
		Settled: true,
		Seconds: step.seconds,
	}
	t.send(Asked, "")

	if step.thinking.Inner() != "" {
		t.send(Thought, step.thinking)
	}
	if len(step.message) > len("null") {
		t.sendContent(Said, step.message)
	}
	for _, call := range step.calls {
		t.event.Tool = t.intern(call.tool)
		t.event.Call = hash(call.id)
		t.send(Call, call.arguments)
	}
}

func (t *atifThread) results(results []atifResult) {
	t.event.Request = nil
	t.event.Tool = ""
	t.event.Time = time.Time{} // the step's time is that of its request

	for _, result := range results {
		if result.callID.Inner() != "" { // or else it goes with the call that was last named
			t.event.Call = hash(result.callID)
			t.event.Failed = result.failed
		}
		t.sendContent(Result, result.content)
	}
}
