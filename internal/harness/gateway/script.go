package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"toolfit/internal/model/tokens"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
)

// A Script plays the model. It makes its calls through the dialogue and returns
// the model's last words. Its context ends with the trial.
type Script func(ctx context.Context, dialogue *Dialogue) (string, error)

// A Dialogue is a script's side of the conversation with the agent.
type Dialogue struct {
	// Request is the agent's latest.
	Request *wire.Request

	model *scriptedModel
	calls int
}

// Call has the agent run tools, all asked for in one reply, and returns the
// results that a model would get. It gives the calls their ids.
func (d *Dialogue) Call(calls ...transcript.Call) ([]wire.Block, error) {
	for i := range calls {
		d.calls++
		calls[i].ID = fmt.Sprintf("call_%04d", d.calls)
	}

	d.Request = nil
	if d.model.say(&wire.Reply{Calls: calls}) {
		d.Request = d.model.hear()
	}
	if d.Request == nil {
		return nil, errors.New("the trial ended first")
	}

	var results []wire.Block
	for _, call := range calls {
		result, ok := resultOf(d.Request, call.ID)
		if !ok {
			return nil, fmt.Errorf("the agent gave no result for %s, one of %d calls in a reply", call.Name, len(calls))
		}
		results = append(results, result)
	}
	return results, nil
}

// A scriptedModel runs a script in a goroutine of its own, in step with an agent's requests.
type scriptedModel struct {
	ctx      context.Context
	cancel   context.CancelFunc
	requests chan *wire.Request // to the script
	replies  chan *wire.Reply   // from it
	done     chan error

	mu       sync.Mutex
	last     *wire.Reply // the script's latest
	answered int
	cache    cache
}

func startScript(script Script) *scriptedModel {
	m := &scriptedModel{requests: make(chan *wire.Request), replies: make(chan *wire.Reply), done: make(chan error, 1)}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	go m.run(script)
	return m
}

func (m *scriptedModel) run(script Script) {
	defer close(m.done)
	first := m.hear()
	if first == nil {
		return
	}

	words, err := script(m.ctx, &Dialogue{Request: first, model: m})
	if err != nil {
		words = "I stopped: " + err.Error()
	}
	if m.say(&wire.Reply{Text: cmp.Or(words, "Done.")}) {
		m.done <- err
	}
}

// say hands the script's reply to the agent. It returns false if the trial has ended.
func (m *scriptedModel) say(reply *wire.Reply) bool {
	select {
	case m.replies <- reply:
		return true
	case <-m.ctx.Done():
		return false
	}
}

// hear waits for the agent's next request. It returns nil if the trial has ended.
func (m *scriptedModel) hear() *wire.Request {
	select {
	case request := <-m.requests:
		return request
	case <-m.ctx.Done():
		return nil
	}
}

func (m *scriptedModel) stop() error {
	m.cancel()
	return <-m.done
}

// answer moves the script on if the request is the one that it waits for. A
// retry gets the last reply again, and an agent's side questions, which offer
// no tools, get a word.
func (m *scriptedModel) answer(request *wire.Request) *wire.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()

	reply := wire.Reply{Text: "OK"}
	if len(request.Tools) > 0 {
		if m.awaits(request) {
			m.advance(request)
		}
		if m.last != nil {
			reply = *m.last
		}
	}

	m.answered++
	reply.ID = fmt.Sprintf("msg_%04d", m.answered)
	reply.Model = request.Model
	reply.Started = true
	reply.Complete = true

	reply.Usage = m.cache.usage(request)
	reply.Usage.Output = tokens.Count(reply.Text)
	for _, call := range reply.Calls {
		reply.Usage.Output += tokens.Count(call.Name + string(call.Arguments))
	}
	return &reply
}

// awaits reports whether a request is the first, or brings the results of the script's last calls.
func (m *scriptedModel) awaits(request *wire.Request) bool {
	if m.last == nil {
		return true
	}
	if len(m.last.Calls) == 0 {
		return false
	}
	_, answered := resultOf(request, m.last.Calls[0].ID)
	return answered
}

func (m *scriptedModel) advance(request *wire.Request) {
	select {
	case m.requests <- request:
	case <-m.ctx.Done():
	}

	select {
	case m.last = <-m.replies:
	case <-m.ctx.Done():
	}
}

func resultOf(request *wire.Request, callID string) (wire.Block, bool) {
	for _, block := range request.Blocks {
		if block.Kind == wire.Result && block.CallID == callID {
			return block, true
		}
	}
	return wire.Block{}, false
}
