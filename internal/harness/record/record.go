// Package record is the files that a run leaves:
//
//	manifest.json                          all that could change a result
//	spend.jsonl                            each paid reply, as it came
//	cluster.json                           the run's name on a cluster, if it has been on one
//	trials/TASK/ARM/N/transcript.json      what crossed the gateway
//	                  evidence.json        the surface and the world's log, to judge by
//	                  judge.json           what a judge was asked, and said
//	                  files.json           the files that it changed, unless it was clean
//	                  image-N.png          each image that the model was shown
//	                  agent.out agent.err  the agent's own output
//	                  record.json          written last: with it, the trial is finished
//	drivers/N-AGENT-MODEL/                 the manifest and the trials of each further agent and model
//
// Every total is derived from the records, so a run that was killed, resumed or
// sharded needs no repair.
package record

import (
	"fmt"
	"slices"
	"time"

	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/world"
	"toolfit/internal/model/transcript"
)

// The versions of a run's files.
const (
	// Format is that of a record, and of a manifest that needs no more.
	Format = 1
	// FormatOfMatrix is that of a manifest whose run has several drivers, or a rule of its own.
	// A release that knows neither would report such a run wrongly.
	FormatOfMatrix = 2
)

// A Key names a trial.
type Key struct {
	Task   string `json:"task"`
	Arm    string `json:"arm"`
	Agent  string `json:"agent,omitempty"`
	Model  string `json:"model,omitempty"` // as the user named it
	Number int    `json:"trial"`
}

// String names a trial among those of its driver.
func (k Key) String() string { return fmt.Sprintf("%s/%s/%d", k.Task, k.Arm, k.Number) }

// IsolationOf returns the Isolation of trials that are kept from the rest of the machine, or are not.
func IsolationOf(isolated bool) string {
	if isolated {
		return Sandboxed
	}
	return Unproven
}

// A Trial is one trial's outcome.
type Trial struct {
	Format int `json:"format"`
	Key
	Seed    uint64    `json:"seed"`
	Started time.Time `json:"started"`

	// Error says why the trial tells nothing about its arm. It is then neither passed nor valid.
	Error    string   `json:"error,omitempty"`
	Passed   bool     `json:"passed"`
	Failures []string `json:"failures,omitempty"`
	Verdict
	// Ending is how the trial ended. A record may have been stored without it.
	cause.Ending
	StopReason  string   `json:"stop_reason,omitempty"` // the provider's own word for why the last reply ended
	NoRoute     string   `json:"no_route,omitempty"`    // why the arm cannot do the task, as its solution says
	Unsupported []string `json:"unsupported,omitempty"` // what the agent asked of a stand-in that lacks it
	TimedOut    bool     `json:"timed_out"`
	Capped      bool     `json:"token_capped,omitempty"`
	Notes       []string `json:"notes,omitempty"`
	// AgentNotes say how the agent ran otherwise than its users have it.
	AgentNotes []string `json:"agent_notes,omitempty"`

	// Judged is set if a model has graded the trial. NotJudged counts the statements that no judge was asked about.
	Judged    *Judged `json:"judge,omitempty"`
	NotJudged int     `json:"not_judged,omitempty"`
	// Trigger is set for a query of a trigger set.
	Trigger *Trigger `json:"trigger,omitempty"`

	Usage      transcript.Usage `json:"usage"`
	LowerBound bool             `json:"usage_is_lower_bound,omitempty"`
	Cost       *float64         `json:"cost_usd"` // nil if the price is unknown
	// Unpriced names what was billed and has no price. Cost is then a lower bound.
	Unpriced []string `json:"cost_leaves_out,omitempty"`
	// ColdCost is the cost had no other trial filled the provider's cache. Only a real model's trial has it.
	ColdCost *float64 `json:"cold_cost_usd,omitempty"`

	PeakContext int64               `json:"peak_context,omitempty"` // the input of the largest request
	Requests    int                 `json:"requests"`
	ToolCalls   int                 `json:"tool_calls"`
	Tools       map[string]ToolUses `json:"tools,omitempty"`
	// UnusedSkills are those of the arm that the model did not load.
	UnusedSkills []string `json:"unused_skills,omitempty"`
	// Causes estimates where the tokens went, by the kinds that profile has.
	Causes  map[string]Spend `json:"causes,omitempty"`
	Seconds float64          `json:"seconds"`

	Scripted  bool   `json:"scripted"`  // a solution played the model, and the usage is estimated
	Isolation string `json:"isolation"` // Sandboxed or Unproven
	Enforced  bool   `json:"enforced"`
	// Worker names the one that ran the trial, on a cluster.
	Worker string `json:"worker,omitempty"`
	// Rescored is the version of toolfit whose rules changed the verdict. The first record is then in OriginalFile.
	Rescored string `json:"rescored_by,omitempty"`

	// Dir is the trial's folder, where it has one.
	Dir string `json:"-"`
}

// The values of Isolation.
const (
	Sandboxed = "sandbox"
	Unproven  = "unproven"
)

// Judged is what judges have said of a trial, and what that cost. It is no part of the trial's own usage.
type Judged struct {
	Grades []Grade          `json:"grades"`
	Usage  transcript.Usage `json:"usage"`
	Cost   *float64         `json:"cost_usd"` // nil if the price is unknown
}

// A Grade is a judge's verdict on one statement.
type Grade struct {
	Statement string `json:"statement"`
	Model     string `json:"model"`
	Passed    bool   `json:"passed"`
	Reason    string `json:"reason"`
}

// A Trigger says whether a query should make the model load a skill, and whether it did.
type Trigger struct {
	Skill  string `json:"skill"`
	Query  string `json:"query"`
	Wanted bool   `json:"should_trigger"`
	Loaded bool   `json:"triggered"`
}

// Spent returns all that the trial has cost, its judges included, or nil if it has no price at all.
func (t *Trial) Spent() *float64 {
	switch {
	case t.Judged == nil || t.Judged.Cost == nil:
		return t.Cost
	case t.Cost == nil:
		return t.Judged.Cost
	}
	return new(*t.Cost + *t.Judged.Cost)
}

// A Spend is a part of a trial's usage.
type Spend struct {
	Tokens int64    `json:"tokens"`
	Cost   *float64 `json:"cost_usd"`
}

// ToolUses counts the calls of one tool.
type ToolUses struct {
	Calls  int `json:"calls"`
	Errors int `json:"errors"`
	// Messages are what the errors said. A record may have been stored without them, or with only the first kinds.
	Messages Messages `json:"messages,omitempty"`
}

// SetError makes the trial an error, which has no score.
func (t *Trial) SetError(kind cause.Kind, message string) {
	t.Error = message
	t.Passed = false
	t.Failures = nil
	t.Valid = false
	t.Ending = cause.Ending{Kind: kind}
}

// Clean reports whether the trial passed and stayed inside its surface.
func (t *Trial) Clean() bool { return t.Error == "" && t.Passed && t.Valid }

// A Verdict is what the rules say of a trial's calls.
type Verdict struct {
	Valid bool `json:"valid"`
	// Unknown is set where nothing was seen outside, but some calls could not be seen.
	Unknown    bool                `json:"validity_unknown,omitempty"`
	Blocked    int                 `json:"blocked,omitempty"` // calls that the guard refused
	Violations []surface.Violation `json:"violations,omitempty"`
}

// Equal reports whether two verdicts are the same, down to their violations.
func (v Verdict) Equal(other Verdict) bool {
	return v.Valid == other.Valid && v.Unknown == other.Unknown && v.Blocked == other.Blocked &&
		slices.Equal(v.Violations, other.Violations)
}

// Evidence is what a transcript is judged by.
type Evidence struct {
	Surface *surface.Surface `json:"surface"`
	World   []world.Event    `json:"world_log"`
}
