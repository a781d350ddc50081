// Package wire is what the model APIs have in common. It shows each as the same
// few things: a request is tools and blocks, and a reply is text, calls and usage.
//
// Each API has a package that implements Protocol. It picks out the fields that
// we need and ignores the rest, so a provider's new features pass by unharmed.
package wire

import (
	"encoding/json"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
)

// A Protocol is one API.
type Protocol interface {
	Provider() Provider

	// Authorize adds a key, and what else every request needs, to a header.
	Authorize(h http.Header, key string)
	// Key returns what Authorize has added.
	Key(h http.Header) string

	// The agent's side:

	EncodeRequest(c *Conversation) []byte
	// Results returns the messages that carry a reply and its calls' results.
	Results(reply *Reply, results []Block) []json.RawMessage
	// AfterToolChange returns the messages in a form that is still taken once the list of tools has changed.
	AfterToolChange(messages []json.RawMessage) []json.RawMessage
	// DecodeReply reads a reply to its end. What came before a break is kept.
	DecodeReply(r io.Reader, stream bool) *Reply
	// Classify says what kind of failure an answer other than 200 tells of.
	Classify(status int, body []byte) Failure

	// The provider's side:

	DecodeRequest(body []byte) *Request
	EncodeReply(w io.Writer, reply *Reply, to *Request)
	EncodeError(status int, message string) []byte
}

// A Provider is where a protocol is usually served, and how users set that.
type Provider struct {
	Name    string // as --protocol takes it
	BaseURL string
	Mount   string // the part of a route that BaseURL already holds

	// The routes.
	Path  string // where a model is asked
	Count string // where a request's tokens are counted, for free; "" if nowhere

	KeyHeader string
	KeyVar    string
	URLVar    string
	// These name the variables for a bearer token in the key's place and for further headers, if users have any.
	BearerVar  string
	HeadersVar string

	// UsualModel is what a scripted run poses as, unless the user names a model.
	UsualModel string

	OutputLimitField string // the field of a request that limits its reply
	EffortField      string // the field that says how hard the model is to think
	StreamUsageField string // the field that makes a stream tell its usage, if one must be set
}

// A Conversation is a request in the making.
type Conversation struct {
	Model    string
	System   string
	Prompt   string
	Tools    []transcript.Tool
	Messages []json.RawMessage // all that followed the prompt
}

// An Object is JSON that is being put together.
type Object = map[string]any

// Arguments returns text if it is a JSON object, as a transcript needs, or else an object that holds it.
func Arguments(text string) json.RawMessage {
	if text == "" {
		return json.RawMessage("{}")
	}
	if json.Valid([]byte(text)) && gjson.Parse(text).IsObject() {
		return json.RawMessage(text)
	}
	return plainjson.Compact(Object{"input": text})
}
