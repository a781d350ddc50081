package wire

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/lazyregexp"
)

// A Failure is a provider's error, in place of a reply or in the middle of one.
type Failure struct {
	Kind    FailureKind
	Message string
}

// A FailureKind says whose doing a failure is, and what may be done about it.
type FailureKind int

const (
	// Rejected is any failure of no other kind. Trying again would not help.
	Rejected FailureKind = iota
	// Busy means that the same request may succeed later.
	Busy
	// BadRequest means that the request may succeed without one of its features.
	BadRequest
	// BadKey means that the provider does not know the key.
	BadKey
	// Forbidden means that the key may not be used for this request.
	Forbidden
	// NoCredit means that the account's money or quota is spent.
	NoCredit
	// NotFound means that the model's name or the address is wrong.
	NotFound
	// NoTools means that the model, or its server, takes no tools.
	NoTools
	// SharedWindow means that requests which ran side by side have used up one window between them.
	SharedWindow
	// Overflow means that the request is too large for the model. That is the arm's doing.
	Overflow
	// MalformedCall means that the server could not read a call that the model wrote. That is the model's doing.
	MalformedCall
	// Filtered means that a safety filter refused what was said. That counts as the model's refusal.
	Filtered
)

// Codes give the kind of failure for each of a protocol's error codes that leaves no doubt.
type Codes map[string]FailureKind

// codePaths are where an error has its code, the most exact first.
var codePaths = []string{"error.details.error_code", "error.code", "code", "error.type"}

// Classify goes by an error's code, then by its status, and by its wording only where neither tells.
// An error inside a stream has the status 200.
func (c Codes) Classify(status int, body []byte) Failure {
	failure := Failure{Message: cmp.Or(ErrorText(body), NoReason)}
	for _, path := range codePaths {
		if kind, known := c[gjson.GetBytes(body, path).Str]; known {
			failure.Kind = kind
			return failure
		}
	}

	// Inside a stream, OpenRouter and llama.cpp give the status as the code.
	if code := gjson.GetBytes(body, "error.code"); status == http.StatusOK && code.Type == gjson.Number {
		status = int(code.Int())
	}
	failure.Kind = kindOf(status, string(body))
	return failure
}

func kindOf(status int, words string) FailureKind {
	switch status {
	case http.StatusUnauthorized:
		return BadKey
	case http.StatusPaymentRequired:
		return NoCredit
	case http.StatusForbidden:
		return Forbidden
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return Busy
	}

	for _, wording := range wordings {
		if wording.pattern.MatchString(words) {
			return wording.kind
		}
	}

	isRedirect := status >= http.StatusMultipleChoices && status < http.StatusBadRequest
	switch {
	case status == http.StatusOK, status >= http.StatusInternalServerError:
		return Busy
	case status == http.StatusRequestEntityTooLarge:
		return Overflow
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, isRedirect:
		return NotFound
	case status == http.StatusBadRequest:
		return BadRequest
	}
	return Rejected
}

// wordings are how servers tell of failures for which they have no code. Local
// servers speak every protocol, so these hold for all. The first that matches counts.
var wordings = []struct {
	kind    FailureKind
	pattern *regexp.Regexp
}{
	// Ollama, llama.cpp and Groq.
	{MalformedCall, anyOf(
		"error parsing tool call",
		"failed to parse input at pos",
		"tool call validation failed",
		"failed to call a function",
	)},
	// llama.cpp.
	{SharedWindow, anyOf("context size has been exceeded")},
	// Ollama, vLLM and llama.cpp.
	{NoTools, anyOf("does not support tools", "--enable-auto-tool-choice", "requires --jinja")},
	// Anthropic answers 400 to both.
	{NoCredit, anyOf("credit balance is too low", "reached your specified.* usage limits")},
	// The room that a request asks for its reply is a setting, even where the error names the window.
	{BadRequest, anyOf(`max_(completion_|output_)?tokens`)},
	{Overflow, anyOf(
		"(prompt|input) is too long",                             // Anthropic and Bedrock
		"exceeds? the (available )?context (size|window|length)", // llama.cpp, OpenAI and Ollama
		"maximum (context|prompt) length",                        // OpenAI's followers, vLLM and xAI
		"context[ _]?(length|window)[ _]?exceeded",               // LiteLLM
		"longer than the (model's context|maximum model) length", // SGLang and vLLM
		"input token count.*exceeds",                             // Gemini
		"reduce the length of the messages",                      // Groq
	)},
}

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
}

var waitInWords = lazyregexp.New(`(?i)try again in ((?:[\d.]+(?:ms|s|m))+)`)

// Wait returns how long the message asks us to wait. Inside a stream, there is no header to say it.
func (f Failure) Wait() (wait time.Duration, asked bool) {
	found := waitInWords.FindStringSubmatch(f.Message)
	if found == nil {
		return 0, false
	}
	wait, err := time.ParseDuration(found[1])
	return wait, err == nil
}

// ErrorText returns the message in a provider's error reply.
func ErrorText(body []byte) string {
	// After the common form come Gemini's, Ollama's own, vLLM's and FastAPI's.
	for _, path := range []string{"error.message", "0.error.message", "error", "message", "detail"} {
		if message := gjson.GetBytes(body, path); message.Str != "" {
			return message.Str
		}
	}
	return strings.TrimSpace(string(body))
}
