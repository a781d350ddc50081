// Package modelserver asks a model server of the user's own what it can do, so
// that a run which cannot work stops before its first trial. It knows Ollama
// and llama.cpp, and takes the window from any server that lists it as vLLM does.
package modelserver

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"toolfit/internal/harness/window"
	"toolfit/internal/model/chat"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/lazyregexp"
)

// A Kind is the program that serves a model.
type Kind string

// The kinds that we can tell apart.
const (
	Ollama   Kind = "ollama"
	LlamaCpp Kind = "llama.cpp"
	Other    Kind = "other"
)

// Facts are what a server says of itself and of a model. What it does not say is zero.
type Facts struct {
	Kind    Kind   `json:"kind"`
	Version string `json:"version,omitempty"`
	// Local is set if the server is known to run the model itself. Any other may pass requests on to one that charges.
	Local bool `json:"local"`

	Digest       string `json:"digest,omitempty"`
	File         string `json:"file,omitempty"` // llama.cpp has no digest
	Quantisation string `json:"quantisation,omitempty"`
	Window       int64  `json:"window,omitempty"`
	TextOnly     bool   `json:"text_only,omitempty"`
	// Defaults are the sampling settings that hold where a request names none.
	Defaults map[string]float64 `json:"defaults,omitempty"`
}

// IsLocal is Local for facts that may be nil.
func (f *Facts) IsLocal() bool { return f != nil && f.Local }

// WhenFull says what the server does with a request that is too large. The facts may be nil.
func (f *Facts) WhenFull() window.WhenFull {
	switch {
	case !f.IsLocal():
		return window.MayCut
	case f.Kind == Ollama:
		return window.MayHalve
	}
	return window.Refuses
}

// Garbles reports whether the server leaves out a part of a tool's schema that
// gives an argument its shape. Ollama passes on only the keywords that it knows.
func (f *Facts) Garbles(schema json.RawMessage) bool {
	return f.IsLocal() && f.Kind == Ollama && lostKeyword().Match(schema)
}

var lostKeyword = lazyregexp.New(`[{,]\s*"(\$ref|oneOf|allOf|const)"\s*:`)

// AwaitIdle returns once the local server at a base URL has answered a request for one token.
// A server goes on reading a prompt that was abandoned, and the next trial would wait behind it.
func AwaitIdle(ctx context.Context, baseURL, key, model string) error {
	a := api{root: rootOf(baseURL), key: key}
	request := map[string]any{
		"model":      model,
		"max_tokens": 1,
		"messages":   []map[string]string{{"role": "user", "content": "Hello"}},
	}
	if _, err := a.send(ctx, workTime, http.MethodPost, chat.Protocol{}.Provider().Path, request); err != nil {
		return fmt.Errorf("the model's server at %s has stopped answering; restart it (%w)", a, err)
	}
	return nil
}

// RaiseWindow says how to get a larger window. The facts may be nil.
func (f *Facts) RaiseWindow() string {
	switch {
	case !f.IsLocal():
		return "use a model with a larger window, or fewer tools"
	case f.Kind == Ollama:
		return "to raise the window, start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or set num_ctx in the model's Modelfile"
	}
	return "to raise the window, start llama-server with a larger -c"
}

// A Server is one that has been asked about a model.
type Server struct {
	Facts
	// Model is the name to ask it by.
	Model string
	// Slots is how many requests it works on at once, or 0 if that is not known.
	Slots int
	// Sampling is what each request must name, for the model to behave alike on every protocol.
	Sampling wire.Sampling

	api api
}

const (
	// askTime is for a question that a server answers from memory.
	askTime = 10 * time.Second
	// workTime is for loading a large model from a slow disk, or reading a full window on a CPU.
	workTime = 20 * time.Minute
	// maxAnswer leaves room for Ollama's list of a model's tensors.
	maxAnswer = 16 << 20
)

// Own reports whether an address is likely a server of the user's. Hosted providers all use HTTPS.
func Own(baseURL string) bool {
	address, err := url.Parse(baseURL)
	if err != nil {
		return false
	}
	ip := net.ParseIP(address.Hostname())
	return address.Scheme == "http" || address.Hostname() == "localhost" || ip.IsLoopback() || ip.IsPrivate()
}

// Ask finds out which server is at a base URL, and what it can do with a model.
// It asks the model nothing. An error says why no trial could work, and the remedy.
func Ask(ctx context.Context, baseURL, key, model string) (*Server, error) {
	a := api{root: rootOf(baseURL), key: key}
	props, err := a.askLlamaCpp(ctx)
	if unreachable(err) {
		return nil, fmt.Errorf("nothing answers at %s; start the model's server, or correct the address (%w)", a, err)
	}
	if props.Get("role").Str == "router" { // it serves several models, and loads one when it is asked about it
		props, err = a.send(ctx, workTime, http.MethodGet, "/props?model="+url.QueryEscape(model), nil)
		if err != nil {
			return nil, fmt.Errorf("llama.cpp at %s cannot load the model %s: %w", a, model, err)
		}
	}
	if props.Get("default_generation_settings").Exists() {
		return llamaCpp(a, props, model)
	}

	if version, _ := a.get(ctx, "/api/version"); version.Get("version").Exists() {
		if list, _ := a.get(ctx, "/api/tags"); list.Get("models").Exists() {
			return ollama(ctx, a, strings.TrimPrefix(model, OllamaPrefix))
		}
	}

	server := &Server{Facts: Facts{Kind: Other}, Model: model, api: a}
	list, _ := a.get(ctx, "/v1/models")
	for _, entry := range list.Get("data").Array() {
		if entry.Get("id").Str == model {
			server.Window = entry.Get("max_model_len").Int()
		}
	}
	return server, nil
}

// Root returns the server's address, without the /v1 of the model APIs.
func (s *Server) Root() string { return s.api.root }

// rootOf takes off the /v1 under which the model APIs are served.
func rootOf(baseURL string) string {
	return strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/v1")
}
