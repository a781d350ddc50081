// Package anthropic speaks the Anthropic Messages API.
package anthropic

import (
	"cmp"
	"net/http"

	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
)

// Protocol implements wire.Protocol.
type Protocol struct{}

const (
	keyHeader     = "X-Api-Key"
	versionHeader = "Anthropic-Version"
	version       = "2023-06-01"
)

// Provider says where the API is served.
func (Protocol) Provider() wire.Provider {
	return wire.Provider{
		Name:             "anthropic",
		BaseURL:          "https://api.anthropic.com",
		Path:             "/v1/messages",
		Count:            "/v1/messages/count_tokens",
		KeyHeader:        keyHeader,
		KeyVar:           "ANTHROPIC_API_KEY",
		URLVar:           "ANTHROPIC_BASE_URL",
		BearerVar:        "ANTHROPIC_AUTH_TOKEN",
		HeadersVar:       "ANTHROPIC_CUSTOM_HEADERS",
		UsualModel:       "claude-sonnet-4-6",
		OutputLimitField: "max_tokens",
		EffortField:      "output_config.effort",
	}
}

// Authorize keeps a version that the agent has named. It sends no header where there is no key.
func (Protocol) Authorize(h http.Header, key string) {
	if key != "" {
		h.Set(keyHeader, key)
	}
	h.Set(versionHeader, cmp.Or(h.Get(versionHeader), version))
}

// Key returns a request's key.
func (Protocol) Key(h http.Header) string { return h.Get(keyHeader) }

// errorTypes are the API's names for the statuses that the gateway answers with.
var errorTypes = map[int]string{
	http.StatusBadRequest:            "invalid_request_error",
	http.StatusUnauthorized:          "authentication_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
}

// codes leaves out the types that cover several kinds: invalid_request_error and api_error.
var codes = wire.Codes{
	"authentication_error":         wire.BadKey,
	"permission_error":             wire.Forbidden,
	"billing_error":                wire.NoCredit,
	"enforced_spend_limit_reached": wire.NoCredit,
	"not_found_error":              wire.NotFound,
	"request_too_large":            wire.Overflow,
	"exceed_context_size_error":    wire.Overflow, // llama.cpp
	"rate_limit_error":             wire.Busy,
	"overloaded_error":             wire.Busy,
	"timeout_error":                wire.Busy,
}

// Classify says what kind of failure an error tells of.
func (Protocol) Classify(status int, body []byte) wire.Failure { return codes.Classify(status, body) }

// EncodeError writes a refusal.
func (Protocol) EncodeError(status int, message string) []byte {
	failure := wire.Object{"type": cmp.Or(errorTypes[status], "api_error"), "message": message}
	return plainjson.Compact(wire.Object{"type": "error", "error": failure})
}
