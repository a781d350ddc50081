// Package flow is the Temporal workflows of a cluster, and the messages that they exchange with clients and workers.
//
//	client --> Survey --> a worker tries the arms, and stores what it has found
//	client --> Run ----> RunTrial, on the queue of trials <--> asks for money
//	                 \-> NextRound, Abandon and Finish, on the workflows' own queue
//
// A message stays in the history for good, so it holds names and figures, and never a file or a key.
// A change to what Run does must keep the history in testdata replaying, or take a new workflow name.
package flow

import (
	"time"

	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
)

// The names by which Temporal knows the workflows and the activities.
const (
	RunWorkflow    = "toolfit-run"
	SurveyWorkflow = "toolfit-survey"

	SurveyActivity    = "Survey"    // takes a store.Start, and returns a Refusal
	TrialActivity     = "RunTrial"  // takes an Order, and returns a Report
	AbandonActivity   = "Abandon"   // takes an Abandoned, and returns a Report
	NextRoundActivity = "NextRound" // takes a Round, and returns the next
	FinishActivity    = "Finish"    // takes a Finished

	AskSignal     = "ask"      // has an Ask
	GrantQuery    = "grant"    // takes an Ask that has been signalled, and returns a Grant
	ProgressQuery = "progress" // takes a Cursor, and returns a Progress
)

// TrialQueue returns the task queue for the trials of the workflows on another. It is
// apart, so that a worker whose jobs are all taken still does the bookkeeping.
func TrialQueue(queue string) string { return queue + "-trials" }

const (
	// MaxAttempts is how often a trial is started, if its workers die. Each may be paid for.
	MaxAttempts = 3
	// HeartbeatTimeout is how long a worker may be silent before it is taken for dead.
	HeartbeatTimeout = 30 * time.Second
	// MaxJobs leaves room for the bookkeeping among the 2,000 activities that Temporal lets a workflow have pending.
	MaxJobs = 1900
	// MaxTrials keeps their order well within a payload.
	MaxTrials = 200_000
)

// A Refusal says why a worker cannot survey a run. The zero value means that it has.
type Refusal struct {
	Reason string `json:"reason,omitempty"`
	// BadInput is set if the mistake is the user's.
	BadInput bool `json:"bad_input,omitempty"`
}

// An Order has a worker run one trial.
type Order struct {
	Start  store.Start `json:"start"`
	Key    record.Key  `json:"key"`
	Ticket int         `json:"ticket"`
	// Paid trials ask before they begin.
	Paid bool `json:"paid,omitempty"`
}

// Attempt names one of the order's, by Temporal's count from 1.
func (o Order) Attempt(number int) store.Attempt {
	return store.Attempt{Start: o.Start, Key: o.Key, Ticket: o.Ticket, Number: number}
}

// A Tally is what an order has cost so far. Since it holds totals, hearing it twice does no harm.
type Tally struct {
	// Dollars has one sum for each attempt. The last is that of the attempt which speaks.
	Dollars   []float64 `json:"dollars"`
	LastReply float64   `json:"last_reply,omitempty"`
	// Halt says why the sums can no longer be trusted.
	Halt string `json:"halt,omitempty"`
}

func (t Tally) attempt() int { return len(t.Dollars) }

// An Ask is a paid trial's wish to begin, or to spend more than its allowance.
type Ask struct {
	Ticket int `json:"ticket"`
	// Serial counts an attempt's asks from 1.
	Serial int   `json:"serial"`
	Tally  Tally `json:"tally"`
}

// A Grant answers an Ask.
type Grant struct {
	Answer schedule.Answer `json:"answer"`
	// Allowance is what the attempt may spend in all before it asks again, or nil if there is no limit.
	Allowance *float64 `json:"allowance,omitempty"`
}

// HandBack is the answer to an attempt that is no longer wanted.
const HandBack schedule.Answer = "hand_back"

// An End is what became of an order.
type End string

// The ends.
const (
	Stored     End = "stored"
	OutOfMoney End = "out_of_money"
	HandedBack End = "handed_back" // it is to be handed out again
)

// A Report is a worker's word on an order.
type Report struct {
	End   End   `json:"end"`
	Tally Tally `json:"tally"`
	// Outcome is set for a trial that is stored.
	Outcome schedule.Outcome `json:"outcome,omitzero"`
	// Misfit says why the worker has handed the order back, if the cause is its own.
	Misfit string `json:"misfit,omitempty"`
	Worker string `json:"worker,omitempty"`
}

// An Abandoned order has had all its attempts.
type Abandoned struct {
	Order Order  `json:"order"`
	Why   string `json:"why"`
}

// A Round is where the rounds of one of a plan's parts stand.
type Round struct {
	Start  store.Start     `json:"start"`
	Part   int             `json:"part"`
	Rounds schedule.Rounds `json:"rounds"`
	Due    schedule.Keys   `json:"due"`
	Notes  []string        `json:"notes,omitempty"`
}

// A Finished start has no trial running.
type Finished struct {
	Start  store.Start  `json:"start"`
	Ending store.Ending `json:"ending"`
}

// A Cursor says how many of a start's finished trials a client has heard of.
type Cursor int

// Progress is where a start stands.
type Progress struct {
	// Finished are the trials after the cursor. If Gap is set, some before them are known only to the store.
	Finished schedule.Keys `json:"finished"`
	Gap      bool          `json:"gap,omitempty"`
	Cursor   Cursor        `json:"cursor"`

	Errors int `json:"errors"`
	// Left counts the trials that are handed out or wait for that. Later rounds may add more.
	Left  int      `json:"left"`
	Spent float64  `json:"spent_usd"`
	Limit float64  `json:"limit_usd"`
	Notes []string `json:"notes,omitempty"`
}
