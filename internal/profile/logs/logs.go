// Package logs reads what agents leave behind, in any of their formats, as one
// stream of events. It takes a line at a time, so memory does not grow with a
// file's text, and it counts and passes over all that it does not understand.
//
// Each format has a decoder in a file of its own, and a line in the list formats.
package logs

import (
	"time"

	"toolfit/internal/model/transcript"
)

// A Kind is what an Event is.
type Kind uint8

// The kinds. Those from Said to Call are the model's output.
const (
	Asked Kind = iota // a request to the model
	Said
	Thought
	Call
	Result
	Prompt
	Skill
	Reminder // what the agent adds by itself
	Summary  // what a compaction leaves
	Compaction
	NewTools // the tools that are offered have changed
	NextLog  // the events from here on are of another log in the same file
)

// An Event is one thing that entered a model's context. Text is borrowed from
// the reader's buffer, and must be copied to be kept.
type Event struct {
	Kind    Kind
	Thread  string // "" for the main thread, or else a subagent's name
	Place   int    // a line, or what PlaceUnit says
	Time    time.Time
	Request *Request // the request that this is, or is the output of
	Tool    string
	Call    uint64 // joins a call and its result
	Text    Raw
	Parts   Raw // all of a content that is a list, of which Text is the longest
	Bytes   int // of text; a picture counts as the text that costs the same
	Failed  bool
}

// A Request is one request to a model. It may change until its log has been read to the end.
type Request struct {
	ID      uint64 // the same in each log that repeats it
	Session string
	Model   string
	Usage   transcript.Usage
	Settled bool              // the output count is known to be the final one
	Seconds float64           // if the log says
	Time    time.Time         // zero if the log does not say
	Terms   *transcript.Terms // nil for the standard ones
	// Mark is for a session whose forks repeat its requests without their ids. MarkInParent is what the request would have there.
	Mark, MarkInParent uint64
}

// A Schema is a tool that was offered.
type Schema struct {
	Name  string
	Bytes int
}

// A Log is what is known of a file as a whole, or of one session in a file of several.
type Log struct {
	Format string // "" if it is no log
	Name   string // of its session, in a format that may have several in a file
	// Foreign says what a file is of, if it has tokens that cannot be counted.
	Foreign string
	Project string // the folder that the agent worked in
	// Continued is set if the log starts in the middle of its conversation.
	Continued bool
	// Finals are the file's own totals, by session and model.
	Finals map[string]map[string]transcript.Usage
	// TotalsOnly is set if there is usage only in Finals, and the requests are inferred.
	TotalsOnly bool
	// Streamed is set if output counts are placeholders unless Settled.
	Streamed bool
	// Loose is set if the requests need not share a context.
	Loose bool
	// OnlyInSums counts the tokens that spans claim beyond those of the spans below them.
	OnlyInSums int64
	// Scripted is set if a script played the model's part.
	Scripted bool
	// Unseen counts requests that must have been made, and that only Finals cover.
	Unseen      int
	SystemBytes int
	Schemas     []Schema
	// AlsoCalled are the MCP tools of scripts that called several tools, and are named for none.
	AlsoCalled []string

	// What was passed over:
	Unknown   int  // records of a type that no decoder knows
	Broken    int  // lines that are not JSON
	Oversized int  // lines longer than MaxLine
	CutOff    bool // the file ends in the middle of a record
	Damaged   bool // it could not be unpacked to its end
}

// Larger returns the larger of each count.
func Larger(a, b transcript.Usage) transcript.Usage {
	return transcript.Usage{
		Input:          max(a.Input, b.Input),
		CacheWrite:     max(a.CacheWrite, b.CacheWrite),
		CacheRead:      max(a.CacheRead, b.CacheRead),
		Output:         max(a.Output, b.Output),
		CacheWriteHour: max(a.CacheWriteHour, b.CacheWriteHour),
	}
}

// Beyond returns by how much each of a's counts exceeds b's.
func Beyond(a, b transcript.Usage) transcript.Usage {
	write := max(a.CacheWrite-b.CacheWrite, 0)
	writeHour := max(a.CacheWriteHour-b.CacheWriteHour, 0)
	return transcript.Usage{
		Input:          max(a.Input-b.Input, 0),
		CacheWrite:     write,
		CacheRead:      max(a.CacheRead-b.CacheRead, 0),
		Output:         max(a.Output-b.Output, 0),
		CacheWriteHour: min(writeHour, write),
	}
}
