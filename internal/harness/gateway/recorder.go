package gateway

import (
	"crypto/rand"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
)

// A recorder turns requests, each of which repeats its whole history, into a
// transcript that says everything once.
type recorder struct {
	transcript transcript.Transcript
	usage      transcript.Usage
	requests   int
	replies    int
	loop       loop
	images     album

	seed    maphash.Seed
	said    map[uint64]int              // how often each system or user text has been recorded
	tools   map[string]bool             // the names of the tools recorded
	blocked map[string]bool             // the ids of calls that the guard refused
	waiting map[string]*transcript.Step // by the id of a call that has no result yet
}

func newRecorder() recorder {
	return recorder{
		transcript: transcript.Transcript{Version: transcript.Version, Session: rand.Text(), Steps: []*transcript.Step{}},
		loop:       newLoop(),
		seed:       maphash.MakeSeed(),
		said:       map[uint64]int{},
		tools:      map[string]bool{},
		blocked:    map[string]bool{},
		waiting:    map[string]*transcript.Step{},
	}
}

// request records what is new. Strings are cloned, since each is a slice of
// the whole request and would keep it in memory.
func (r *recorder) request(request *wire.Request) {
	r.requests++
	for _, tool := range slices.Concat(request.Tools, request.Loaded) {
		r.tool(tool)
	}

	// Some servers use a call's id again in every reply, so only its last result is new.
	lastResult := map[string]int{}
	for i, block := range request.Blocks {
		if block.Kind == wire.Result {
			lastResult[block.CallID] = i
		}
	}

	// A text is new if this request has it more often than any before it.
	times := map[uint64]int{}
	for i, block := range request.Blocks {
		switch {
		case block.Kind == wire.System, block.Kind == wire.User:
			key := maphash.String(r.seed, block.Text)
			times[key]++
			if times[key] > r.said[key] {
				r.said[key]++
				step := &transcript.Step{Source: string(block.Kind), Time: time.Now(), Message: strings.Clone(block.Text)}
				r.images.add(step, block)
				r.add(step)
			}
		case block.Kind == wire.Result && lastResult[block.CallID] == i:
			r.result(block)
		}
	}
}

func (r *recorder) tool(tool transcript.Tool) {
	if r.tools[tool.Name] {
		return
	}

	tool.Name = strings.Clone(tool.Name)
	tool.Description = strings.Clone(tool.Description)
	r.tools[tool.Name] = true
	r.transcript.Agent.Tools = append(r.transcript.Agent.Tools, transcript.Definition{Type: "function", Tool: tool})
}

func (r *recorder) result(b wire.Block) {
	step := r.waiting[b.CallID]
	if step == nil {
		return
	}

	id := strings.Clone(b.CallID)
	delete(r.waiting, id)
	step.Observation.Results = append(step.Observation.Results, transcript.Result{CallID: id, Content: strings.Clone(b.Text)})
	r.images.add(step, b)
	if b.Failed {
		step.Extra.Failed = append(step.Extra.Failed, id)
	}
	if len(step.Observation.Results) == len(step.Calls) {
		r.loop.note(step)
	}
}

func (r *recorder) reply(reply *wire.Reply, began time.Time) {
	step := &transcript.Step{
		Source:   transcript.Model,
		Time:     began,
		Model:    strings.Clone(reply.Model),
		Message:  reply.Text,
		Thinking: reply.Thinking,
		Calls:    reply.Calls,
		Metrics:  new(reply.Usage.Metrics()),
		Extra: transcript.StepExtra{
			Seconds: time.Since(began).Seconds(),
			Cut:     !reply.Complete || reply.Usage.Total() == 0,
			Terms:   reply.Terms,
		},
	}
	for _, call := range reply.Calls {
		r.waiting[call.ID] = step
	}

	r.usage.Add(reply.Usage)
	r.replies++
	r.add(step)
}

func (r *recorder) add(step *transcript.Step) {
	step.ID = len(r.transcript.Steps) + 1
	step.Time = step.Time.UTC()
	r.transcript.Steps = append(r.transcript.Steps, step)
}

func (r *recorder) finish() *transcript.Transcript {
	for step, call := range r.transcript.Calls() {
		if r.blocked[call.ID] {
			step.Extra.Blocked = append(step.Extra.Blocked, call.ID)
		}
	}
	r.transcript.Final = transcript.Final(r.usage.Metrics())
	return &r.transcript
}
