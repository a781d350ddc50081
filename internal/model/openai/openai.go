// Package openai is what OpenAI's two APIs, Responses and Chat Completions, have in common.
package openai

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
)

const keyHeader = "Authorization"

// Shared implements those methods of a wire.Protocol that are the same for both.
type Shared struct{}

// Provider returns all but the name, the routes and the fields.
func (Shared) Provider() wire.Provider {
	return wire.Provider{
		BaseURL:    "https://api.openai.com/v1",
		Mount:      "/v1",
		KeyHeader:  keyHeader,
		KeyVar:     "OPENAI_API_KEY",
		URLVar:     "OPENAI_BASE_URL",
		UsualModel: "gpt-5.5",
	}
}

// Authorize sends no header where there is no key, as for a local server.
func (Shared) Authorize(h http.Header, key string) {
	if key != "" {
		h.Set(keyHeader, "Bearer "+key)
	}
}

// Key returns a request's key.
func (Shared) Key(h http.Header) string { return strings.TrimPrefix(h.Get(keyHeader), "Bearer ") }

// AfterToolChange changes nothing: reasoning here holds whatever the tools are.
func (Shared) AfterToolChange(messages []json.RawMessage) []json.RawMessage { return messages }

var codes = wire.Codes{
	"invalid_api_key":           wire.BadKey,
	"model_not_found":           wire.NotFound,
	"context_length_exceeded":   wire.Overflow,
	"exceed_context_size_error": wire.Overflow,      // llama.cpp
	"tool_use_failed":           wire.MalformedCall, // Groq
	"rate_limit_exceeded":       wire.Busy,

	// These come as a 429. The first is their type, and each of the others a code.
	"insufficient_quota":                wire.NoCredit,
	"credit_balance_exhausted":          wire.NoCredit,
	"organization_usage_limit_exceeded": wire.NoCredit,
	"organization_spend_limit_exceeded": wire.NoCredit,
	"project_spend_limit_exceeded":      wire.NoCredit,
	"api_key_spend_limit_exceeded":      wire.NoCredit,

	"content_filter":                wire.Filtered, // Azure
	"bio_policy":                    wire.Filtered,
	"cyber_policy":                  wire.Filtered,
	"misalignment_policy_violation": wire.Filtered,
}

// Classify says what kind of failure an error tells of.
func (Shared) Classify(status int, body []byte) wire.Failure {
	failure := codes.Classify(status, body)

	// Groq answers 413 to a request that is larger than the account may ever send in a minute.
	if status == http.StatusRequestEntityTooLarge && failure.Kind == wire.Busy {
		failure.Kind = wire.Rejected
	}
	return failure
}

// InStream returns the failure that an event or a chunk of a reply tells of.
func InStream(event gjson.Result) *wire.Failure {
	return new(Shared{}.Classify(http.StatusOK, []byte(event.Raw)))
}

// EncodeError writes a refusal.
func (Shared) EncodeError(status int, message string) []byte {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return plainjson.Compact(wire.Object{"error": wire.Object{"type": kind, "message": message, "param": nil, "code": nil}})
}

// Content returns the text and the images of a message's content as a block of some kind.
func Content(kind wire.BlockKind, content gjson.Result) wire.Block {
	block := wire.Block{Kind: kind}
	var texts []string
	for _, part := range content.Array() { // a plain string is a list of one
		picture := part.Get("image_url")
		switch {
		case part.Type == gjson.String:
			texts = append(texts, part.Str)
		case picture.Exists():
			address := picture.Str + picture.Get("url").Str // Chat Completions wraps it in an object
			mediaType, data, _ := strings.Cut(strings.TrimPrefix(address, "data:"), ";base64,")
			block.Images = append(block.Images, wire.Image{Type: mediaType, Data: data})
			texts = append(texts, wire.ImageText)
		default:
			texts = append(texts, part.Get("text").Str+part.Get("refusal").Str)
		}
	}
	block.Text = strings.Join(texts, "\n")
	return block
}
