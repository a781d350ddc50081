package task

import (
	"context"
	"encoding/json"
	"errors"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// An Action is what a step of a solution does.
type Action int

// The actions. Each says what a Step's Subject is.
const (
	Shell Action = iota // a command
	Read                // a path
	Write               // a path
	Skill               // a skill's name
	Call                // a tool of an MCP server
	Own                 // one of the agent's own tools, which no other agent need have
)

// A Step is one call of a solution, in no agent's terms.
type Step struct {
	Action  Action
	Subject string
	Content string // the text to write, or a tool's arguments as a JSON object
}

// An Actor makes a solution's calls the way that one agent takes them.
type Actor interface {
	// Do makes the calls in one reply of the model, and returns an outcome for each.
	Do(steps ...Step) ([]Outcome, error)
}

// An Outcome is a call's result without the agent's wrapping.
type Outcome struct {
	Text string
	OK   bool
	// Structured is a server's result as JSON, if it gives that beside the text. Only the controller's calls have it.
	Structured string
}

// data returns the outcome as JSON, if it has such a form.
func (o Outcome) data() string {
	if o.Structured != "" && !json.Valid([]byte(o.Text)) {
		return o.Structured
	}
	return o.Text
}

// NoRoute is how a solution says that its arm cannot do the task.
type NoRoute = script.Stop

// Solve plays the solution of that key, and returns its last words.
func (s *Session) Solve(ctx context.Context, key string, actor Actor) (string, error) {
	return s.task.solutions[key].play(ctx, s, actor)
}

// A solution plays the model, and returns its last words.
type solution interface {
	play(ctx context.Context, s *Session, actor Actor) (string, error)
}

type codedSolution struct{ function *starlark.Function }

func (c codedSolution) play(ctx context.Context, s *Session, actor Actor) (string, error) {
	funcs := stepFuncs(func(step Step) (starlark.Value, error) {
		outcomes, err := actor.Do(step)
		if err != nil {
			return nil, err
		}
		return outcomes[0].value(), nil
	})
	funcs["batch"] = func(a script.Args) (starlark.Value, error) {
		if err := a.Unpack(); err != nil {
			return nil, err
		}
		return newBatch(actor), nil
	}
	funcs["no_route"] = func(a script.Args) (starlark.Value, error) {
		var reason string
		if err := a.Unpack("reason", &reason); err != nil {
			return nil, err
		}
		return nil, &NoRoute{Reason: reason}
	}

	words, err := script.Call(ctx, c.function, script.Struct("agent", funcs.With(nil)), s.params)
	if err != nil || words == starlark.None {
		return "", err
	}
	return script.Text(words), nil
}

// newBatch returns a value that collects calls until its send makes them all at once.
func newBatch(actor Actor) starlark.Value {
	var steps []Step
	funcs := stepFuncs(func(step Step) (starlark.Value, error) {
		steps = append(steps, step)
		return starlark.None, nil
	})

	funcs["send"] = func(a script.Args) (starlark.Value, error) {
		if err := a.Unpack(); err != nil {
			return nil, err
		}
		if len(steps) == 0 {
			return starlark.NewList(nil), nil
		}

		outcomes, err := actor.Do(steps...)
		steps = nil

		var results []starlark.Value
		for _, outcome := range outcomes {
			results = append(results, outcome.value())
		}
		return starlark.NewList(results), err
	}
	return script.Struct("batch", funcs.With(nil))
}

// stepFuncs returns a function for each action. Each hands its step to take.
func stepFuncs(take func(Step) (starlark.Value, error)) script.Funcs {
	simple := func(action Action, param string) func(script.Args) (starlark.Value, error) {
		return func(a script.Args) (starlark.Value, error) {
			step := Step{Action: action}
			if err := a.Unpack(param, &step.Subject); err != nil {
				return nil, err
			}
			return take(step)
		}
	}

	return script.Funcs{
		"shell": simple(Shell, "command"),
		"read":  simple(Read, "path"),
		"skill": simple(Skill, "name"),
		"write": func(a script.Args) (starlark.Value, error) {
			step := Step{Action: Write}
			if err := a.Unpack("path", &step.Subject, "content", &step.Content); err != nil {
				return nil, err
			}
			return take(step)
		},
		"call": func(a script.Args) (starlark.Value, error) {
			step, err := callStep(a)
			if err != nil {
				return nil, err
			}
			return take(step)
		},
	}
}

func callStep(a script.Args) (Step, error) {
	if len(a.Positional) != 1 {
		return Step{}, errors.New(`call: write it like call("tool", name = value)`)
	}

	arguments := new(starlark.Dict)
	for _, pair := range a.Named {
		_ = arguments.SetKey(pair[0], pair[1])
	}
	data, err := script.JSON(arguments)
	return Step{Action: Call, Subject: script.Text(a.Positional[0]), Content: string(data)}, err
}

func (o Outcome) value() starlark.Value {
	return script.Struct("result", starlark.StringDict{
		"text": starlark.String(o.Text),
		"ok":   starlark.Bool(o.OK),
		"json": script.FromJSON(o.data()),
	})
}
