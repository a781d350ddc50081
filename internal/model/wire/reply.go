package wire

import (
	"encoding/json"
	"io"
	"iter"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/sse"
)

// A Reply is what a model answered.
type Reply struct {
	ID       string
	Model    string
	Text     string
	Thinking string
	Calls    []transcript.Call
	Usage    transcript.Usage
	Terms    transcript.Terms
	Items    []json.RawMessage // the content as it came, to be sent back with the next request

	Started  bool // the provider took the request, and so bills it
	Complete bool // it came to its end
	// StopReason is the provider's own word for why the reply ended, and Stop what that means.
	StopReason string
	Stop       Stop
	Failure    *Failure // set if the provider broke off with an error
}

// A Stop says what ended a reply. Unless that was the model, its last call may be partial.
type Stop int

// The stops.
const (
	StopByModel Stop = iota
	StopOutputLimit
	StopWindow
	StopRefusal
)

// NoReason is the message of a failure that came without a word.
const NoReason = "no reason given"

// Events yields the events of a stream that are JSON. The APIs that name their events repeat the name inside the data.
func Events(stream io.Reader) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for event := range sse.Read(stream) {
			if gjson.Valid(event.Data) && !yield(gjson.Parse(event.Data)) {
				return
			}
		}
	}
}

// WriteEvent writes an event that repeats its name inside its data.
func WriteEvent(w io.Writer, name string, fields Object) {
	fields["type"] = name
	sse.Write(w, name, plainjson.Compact(fields))
}
