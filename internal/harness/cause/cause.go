// Package cause names the ways in which a trial can end, and says whose doing each is.
//
// A trial fails only for what the model did on its surface. When the cause is in doubt, it is an error.
package cause

import (
	"errors"
	"fmt"
	"slices"
)

// A Kind is one such way. It is stored in records, so the values never change.
type Kind string

// With these, the agent ended by itself and the check has decided.
const (
	Finished      Kind = "finished"
	WrongEndState Kind = "wrong_end_state"
)

// Triggered ends the trial of a trigger set's query, as soon as the skill is loaded.
const Triggered Kind = "triggered"

// These are the model's doing, and a check cannot see them.
const (
	TimeLimit     Kind = "time_limit"
	TokenCap      Kind = "token_cap"
	RequestCap    Kind = "request_cap"
	ResourceLimit Kind = "resource_limit"
	Repeated      Kind = "repeated"
	Context       Kind = "context"
	Refusal       Kind = "refusal"
	OutputLimit   Kind = "output_limit"
	EmptyReply    Kind = "empty_reply"
	MalformedCall Kind = "malformed_call"
)

// These are errors, which say nothing about an arm.
const (
	ProviderBusy        Kind = "provider_busy"
	ProviderUnreachable Kind = "provider_unreachable"
	ProviderStalled     Kind = "provider_stalled"
	ProviderBrokeOff    Kind = "provider_broke_off"
	ProviderRejected    Kind = "provider_rejected"
	NoAccess            Kind = "no_access"
	InputDropped        Kind = "input_dropped"
	WrongModel          Kind = "wrong_model"
	// NoVerdict is a judge's failure to grade.
	NoVerdict Kind = "no_verdict"
	// Undecided is a trigger set's query that was cut short before the skill was loaded.
	Undecided Kind = "undecided"
	// Harness is any error on our side: the sandbox, the disk, a server, the world, the setup or the check.
	Harness Kind = "harness"
)

// Unseen lists the kinds that a check cannot see, in the order in which reports do.
var Unseen = []Kind{Context, Refusal, OutputLimit, TimeLimit, TokenCap, ResourceLimit, Repeated, RequestCap, EmptyReply, MalformedCall}

// Fails reports whether a trial that ended so has failed, whatever its end
// state. The model did not finish, so the trial's cost is not that of the task.
func (k Kind) Fails() bool {
	return slices.Contains(Unseen, k) && k != EmptyReply && k != MalformedCall
}

// CutsShort reports whether the model was stopped before it had done what it meant to.
func (k Kind) CutsShort() bool { return k.Fails() && k != Refusal && k != Repeated }

var descriptions = map[Kind]string{
	Triggered:     "the skill was loaded",
	TimeLimit:     "the time ran out",
	TokenCap:      "the model reached the cap on tokens",
	RequestCap:    "the model reached the cap on requests",
	ResourceLimit: "the trial passed a limit on the machine's resources",
	Repeated:      "the model repeated itself",
	Context:       "the context outgrew the model's window",
	Refusal:       "the model refused",
	OutputLimit:   "the last reply was cut off at the output limit",
	EmptyReply:    "the last reply was empty",
	MalformedCall: "the last reply held a call that could not be read",
}

// Describe returns a clause that says what happened, for a kind that a check cannot see.
func (k Kind) Describe() string {
	if text, ok := descriptions[k]; ok {
		return text
	}
	return string(k)
}

// An Ending is a Kind with the figures of one trial.
type Ending struct {
	Kind   Kind   `json:"cause,omitempty"`
	Detail string `json:"cause_detail,omitempty"`
}

// Sentence says what happened.
func (e Ending) Sentence() string {
	if e.Detail == "" {
		return e.Kind.Describe()
	}
	return e.Kind.Describe() + " (" + e.Detail + ")"
}

// A Stop is the error with which a trial is ended early for its own doing. The trial is still scored.
type Stop struct{ Ending }

func (s *Stop) Error() string { return s.Sentence() }

// Stopf returns a Stop with a detail.
func Stopf(kind Kind, format string, args ...any) *Stop {
	return &Stop{Ending{kind, fmt.Sprintf(format, args...)}}
}

// A Fault is an error that is not the trial's doing. The trial is not scored.
type Fault struct {
	Kind Kind
	// Lasting is set if the next trial would meet it too, so that the run must stop.
	Lasting bool

	err error
}

func (f *Fault) Error() string { return f.err.Error() }
func (f *Fault) Unwrap() error { return f.err }

// Faultf returns a Fault that may pass.
func Faultf(kind Kind, format string, args ...any) *Fault {
	return &Fault{Kind: kind, err: fmt.Errorf(format, args...)}
}

// Lastingf returns a Fault that the next trial would meet too.
func Lastingf(kind Kind, format string, args ...any) *Fault {
	return &Fault{Kind: kind, Lasting: true, err: fmt.Errorf(format, args...)}
}

// FaultOf returns the Fault in an error. Any other error is the harness's.
func FaultOf(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return &Fault{Kind: Harness, err: err}
}
