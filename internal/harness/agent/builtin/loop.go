// Package builtin is the plainest agent that can use every surface: it asks the
// model, runs the calls, and asks again. It adds no advice of its own and never
// compacts, so what it costs is close to what the surface costs.
package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/model/protocols"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
)

// Command is the first argument with which this executable must call Main.
const Command = "__agent"

// FellShort is the exit code with which that process says that our MCP client has fallen short, and the arm is not to blame.
const FellShort = 70

const system = `You are an agent that carries out a task with the tools that you are given.
Nobody will answer questions, so work until the task is done or cannot be done, then say so briefly.
Your work folder is %s, and relative paths start there.`

type loop struct {
	agent.Trial
	protocol wire.Protocol
	talk     wire.Conversation
	tools    map[string]*tool
	servers  []server
	stdout   io.Writer

	loaded       []string // the tools whose schemas the model has asked for
	toolsChanged bool     // since the last request
	shortfall    error    // of our MCP client, which ends the trial
}

// Main runs the trial described on stdin, and logs each step as a line of JSON.
func Main(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	var trial agent.Trial
	if err := json.NewDecoder(stdin).Decode(&trial); err != nil {
		return err
	}

	l := &loop{
		Trial:    trial,
		protocol: protocols.Find(trial.Protocol),
		talk:     wire.Conversation{Model: trial.Model, System: fmt.Sprintf(system, trial.Work), Prompt: trial.Prompt},
		stdout:   stdout,
	}
	if err := l.addServers(ctx); err != nil {
		return err
	}

	model := Model{Protocol: l.protocol, URL: l.URL, Key: l.Key}
	for {
		reply, err := model.Ask(ctx, &l.talk)
		if err != nil {
			return err
		}
		l.log(wire.Object{"type": "reply", "text": reply.Text, "calls": reply.Calls, "usage": reply.Usage})
		if len(reply.Calls) == 0 {
			return nil
		}

		l.talk.Messages = append(l.talk.Messages, l.protocol.Results(reply, l.runAll(ctx, reply))...)
		if l.shortfall != nil {
			return l.shortfall
		}

		l.followServers(ctx)
		if l.toolsChanged {
			l.talk.Messages = l.protocol.AfterToolChange(l.talk.Messages)
			l.toolsChanged = false
		}
	}
}

func (l *loop) log(entry wire.Object) { fmt.Fprintf(l.stdout, "%s\n", plainjson.Compact(entry)) }

// runAll runs a reply's calls, one after another, and returns their results.
func (l *loop) runAll(ctx context.Context, reply *wire.Reply) (results []wire.Block) {
	for i, call := range reply.Calls {
		var result wire.Block
		if mayBePartial := reply.Stop != wire.StopByModel && i == len(reply.Calls)-1; mayBePartial {
			result = wire.Block{Text: "Not run, since the reply was stopped in this call: " + reply.StopReason, Failed: true}
		} else {
			result = forModel(l.run(ctx, call))
		}

		result.Kind = wire.Result
		result.CallID = call.ID
		l.log(wire.Object{"type": "result", "call": call.ID, "text": result.Text, "failed": result.Failed})
		results = append(results, result)
	}
	return results
}

func (l *loop) run(ctx context.Context, call transcript.Call) (wire.Block, error) {
	if l.Guard != nil {
		if err := gateway.AskGuard(ctx, l.URL, l.Key, call); err != nil {
			return wire.Block{}, err
		}
	}

	t := l.tools[call.Name]
	switch {
	case t == nil:
		return wire.Block{}, fmt.Errorf("there is no tool named %s", call.Name)
	case t.deferred:
		return wire.Block{}, fmt.Errorf("load %s with load_tools first", call.Name)
	}
	return t.run(ctx, call.Arguments)
}

// forModel turns what a tool returned into a result that every API takes.
func forModel(result wire.Block, err error) wire.Block {
	if err != nil {
		result = wire.Block{Text: err.Error(), Failed: true}
	}
	if len(result.Text) > maxResult {
		result.Text = strings.ToValidUTF8(result.Text[:maxResult], "") + fmt.Sprintf("\n[cut after %d bytes]", maxResult)
	}
	if strings.TrimSpace(result.Text) == "" { // the APIs refuse empty text
		result.Text = "(no output)"
	}
	return result
}
