// Package transcript is what a model and an agent said to each other, in ATIF,
// Harbor's Agent Trajectory Interchange Format. ATIF readers refuse unknown
// keys, so all that is ours lives under the format's "extra" keys.
package transcript

import (
	"encoding/json"
	"iter"
	"slices"
	"time"
)

// Version is the revision of ATIF that we write.
const Version = "ATIF-v1.6"

// The sources of a step.
const (
	System = "system"
	User   = "user"
	Model  = "agent"
)

// A Transcript is one trial's traffic. Each step from Model is one request.
type Transcript struct {
	Version string  `json:"schema_version" redact:"keep"`
	Session string  `json:"session_id"`
	Agent   Agent   `json:"agent"`
	Steps   []*Step `json:"steps"`
	Notes   string  `json:"notes,omitempty"`
	Final   Final   `json:"final_metrics"`
}

// Agent names the program, the model and every tool that was offered.
type Agent struct {
	Name    string       `json:"name" redact:"keep"`
	Version string       `json:"version"`
	Model   string       `json:"model_name,omitempty" redact:"keep"`
	Tools   []Definition `json:"tool_definitions,omitempty"`
}

// A Definition wraps a tool the way that ATIF asks.
type Definition struct {
	Type string `json:"type" redact:"keep"`
	Tool Tool   `json:"function"`
}

// A Tool is what a model is told about something that it may call.
type Tool struct {
	Name        string          `json:"name" redact:"keep"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parameters,omitempty"`
}

// Text is the part of a model's context that the tool takes up.
func (t Tool) Text() string { return t.Name + "\n" + t.Description + "\n" + string(t.Schema) }

// A Step is one message, with the results of the calls that it made.
type Step struct {
	ID          int         `json:"step_id"`
	Time        time.Time   `json:"timestamp,omitzero"`
	Source      string      `json:"source" redact:"keep"`
	Model       string      `json:"model_name,omitempty" redact:"keep"`
	Message     string      `json:"message"`
	Thinking    string      `json:"reasoning_content,omitempty"`
	Calls       []Call      `json:"tool_calls,omitempty"`
	Observation Observation `json:"observation,omitzero"`
	Metrics     *Metrics    `json:"metrics,omitempty"`
	Extra       StepExtra   `json:"extra,omitzero"`
}

// StepExtra is what ATIF has no field for.
type StepExtra struct {
	Seconds float64  `json:"model_seconds,omitempty"`
	Failed  []string `json:"failed_calls,omitempty" redact:"keep"`  // ids of calls whose result was an error
	Blocked []string `json:"blocked_calls,omitempty" redact:"keep"` // ids of calls that the guard refused
	Cut     bool     `json:"cut_off,omitempty"`                     // the reply broke off or told of no usage, so that is a lower bound
	Terms   Terms    `json:"billing_terms,omitzero" redact:"keep"`
	Cost    *float64 `json:"cost_usd,omitempty"`
	Images  []Image  `json:"images,omitempty" redact:"keep"`
}

// An Image is one that the model was shown, in a file beside the transcript.
type Image struct {
	CallID string `json:"source_call_id,omitempty"` // empty if it came in a message
	File   string `json:"path"`
}

// A Call is a model's request to use a tool. Arguments is a JSON object.
type Call struct {
	ID        string          `json:"tool_call_id" redact:"keep"`
	Name      string          `json:"function_name" redact:"keep"`
	Arguments json.RawMessage `json:"arguments"`
}

// An Observation holds the results that reached the model.
type Observation struct {
	Results []Result `json:"results"`
}

// A Result is a tool's answer to a call.
type Result struct {
	CallID  string `json:"source_call_id" redact:"keep"`
	Content string `json:"content"`
}

// Calls yields every call in order, with the step that made it.
func (t *Transcript) Calls() iter.Seq2[*Step, Call] {
	return func(yield func(*Step, Call) bool) {
		for _, s := range t.Steps {
			for _, c := range s.Calls {
				if !yield(s, c) {
					return
				}
			}
		}
	}
}

// Result returns what a call of this step returned, if the model was told.
func (s *Step) Result(callID string) (string, bool) {
	i := slices.IndexFunc(s.Observation.Results, func(r Result) bool { return r.CallID == callID })
	if i < 0 {
		return "", false
	}
	return s.Observation.Results[i].Content, true
}

// Answer returns the model's last words.
func (t *Transcript) Answer() string {
	for _, s := range slices.Backward(t.Steps) {
		if s.Source == Model {
			return s.Message
		}
	}
	return ""
}
