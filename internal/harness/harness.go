// Package harness compares the surfaces of a tool. The packages below it do the
// work; this one holds what they and the other products have to agree on.
//
// A trial is a function from a Spec to a Result. Both are plain data that
// survives JSON and holds no secret, so an Executor may run a trial in this
// process, in a test, or on another machine.
package harness

import (
	"context"
	"errors"
	"time"

	"toolfit/internal/harness/modelserver"
	"toolfit/internal/harness/record"
	"toolfit/internal/model/price"
	"toolfit/internal/model/wire"
)

// An Executor runs trials. It must be safe for concurrent use.
type Executor interface {
	// Run returns an error only if the trial was given up, because ctx ended or
	// for ErrBudget. All other trouble is in the result's record.
	Run(ctx context.Context, spec Spec) (Result, error)
}

// ErrBudget is why a trial is given up when the run's money is spent.
var ErrBudget = errors.New("the budget is spent")

// A Spec is all that decides how one trial goes. What belongs to the machine,
// such as keys, addresses and the sandbox, is the Executor's own.
type Spec struct {
	Key  record.Key `json:"key"`
	Seed uint64     `json:"seed"`

	Experiment string `json:"experiment"` // its folder
	Recipe     string `json:"recipe"`     // a built-in agent's name, or a recipe's path
	Model      Model  `json:"model"`
	// Solution is the key of the task's solution that a scripted model plays. Without one it does nothing.
	Solution string `json:"solution,omitempty"`

	// Judges has the models that grade, by the names that the task has for them. One that is missing is not asked.
	Judges map[string]Model `json:"judges,omitempty"`
	// Servers holds the names of each MCP server's tools, as they were found before the run.
	Servers map[string][]string `json:"servers,omitempty"`
	// Enforced makes the agent refuse a call outside the surface.
	Enforced bool `json:"enforced,omitempty"`

	TimeLimit time.Duration `json:"time_limit_ns"`
	// Drain is how long to wait for the usage of a reply that the time limit cut off.
	Drain time.Duration `json:"drain_ns"`
}

// A Model is who answers a trial's agent, or grades it.
type Model struct {
	Name     string `json:"name"` // as the agent is told
	Protocol string `json:"protocol"`
	// Scripted is set if a solution plays the model. The rest is then unset, but for Billing.
	Scripted bool `json:"scripted"`

	Sampling wire.Sampling      `json:"sampling,omitzero"`
	Window   int64              `json:"window,omitempty"` // in tokens; 0 if it is not known
	Server   *modelserver.Facts `json:"server,omitempty"` // nil for a hosted provider
	Billing  price.Billing      `json:"billing"`
}

// A Result is a finished trial, with credentials struck out.
type Result struct {
	Record *record.Trial `json:"record"`
	// Files are the others of the trial's folder, by name.
	Files map[string][]byte `json:"files,omitempty"`
	// LastToolError is what the last call that failed said.
	LastToolError string `json:"last_tool_error,omitempty"`
	// Lasting says whether the next trial would meet the record's error too.
	Lasting Lasting `json:"lasting,omitempty"`
}

// Lasting is a kind of error that would meet every trial, and so stops a run.
type Lasting string

// The kinds. The zero value is an error that may pass, or none.
const (
	// LastingFault is any such error.
	LastingFault Lasting = "fault"
	// LastingToolsUnseen means that the model's server drops tools, so that earlier trials may not have had theirs either.
	LastingToolsUnseen Lasting = "tools_unseen"
)

// NewRecord returns the record of a trial that has not got anywhere yet.
func (s Spec) NewRecord(isolation string) *record.Trial {
	t := &record.Trial{
		Format:    record.Format,
		Key:       s.Key,
		Seed:      s.Seed,
		Started:   time.Now().UTC(),
		Scripted:  s.Model.Scripted,
		Isolation: isolation,
		Enforced:  s.Enforced,
	}
	if !s.Model.Billing.Free() {
		t.Cost = new(0.0)
	}
	return t
}
