package modelserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/wire"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// OllamaPrefix starts the name of a model that the user's Ollama serves.
const OllamaPrefix = "ollama/"

const ollamaCloud = "ollama.com"

// samplingNames are the settings that a manifest records. Ollama and llama.cpp name them alike.
var samplingNames = []string{"temperature", "top_p", "top_k", "min_p", "repeat_penalty", "presence_penalty", "frequency_penalty"}

// OllamaURL reads a value of OLLAMA_HOST as Ollama does: the scheme, the host
// and the port may each be left out.
func OllamaURL(value string) string {
	value = strings.Trim(strings.TrimSpace(value), `"'`)
	if value == ollamaCloud {
		return "https://" + ollamaCloud
	}

	scheme, rest, hasScheme := strings.Cut(value, "://")
	if !hasScheme {
		scheme = "http"
		rest = value
	}
	authority, path, _ := strings.Cut(rest, "/")
	host, port, err := net.SplitHostPort(authority)
	if err != nil {
		host = strings.Trim(authority, "[]")
	}

	switch {
	case port != "":
	case !hasScheme:
		port = "11434"
	case scheme == "https":
		port = "443"
	default:
		port = "80"
	}
	// The same variable tells the server where to listen.
	switch host {
	case "", "0.0.0.0":
		host = "127.0.0.1"
	case "::":
		host = "::1"
	}
	return strings.TrimRight(scheme+"://"+net.JoinHostPort(host, port)+"/"+path, "/")
}

// AskOllama is Ask for an address that must be Ollama's.
func AskOllama(ctx context.Context, root, model string) (*Server, error) {
	return ollama(ctx, api{root: rootOf(root)}, model)
}

func ollama(ctx context.Context, a api, model string) (*Server, error) {
	if strings.TrimSpace(model) == "" {
		return nil, usererror.Errorf("--model %s lacks a name; \"ollama list\" shows the models", OllamaPrefix)
	}
	shown, err := a.show(ctx, model)
	if err != nil {
		return nil, err
	}

	capabilities := shown.Get("capabilities")
	lacks := func(capability string) bool {
		has := slices.ContainsFunc(capabilities.Array(), func(c gjson.Result) bool { return c.Str == capability })
		return capabilities.IsArray() && !has
	}
	if lacks("tools") {
		return nil, fmt.Errorf("the model %s cannot call tools, so it would fail on every surface; "+
			"choose one for which \"ollama show NAME\" lists tools, or give this one a TEMPLATE that has them", model)
	}

	version, _ := a.get(ctx, "/api/version")
	s := &Server{Model: model, api: a, Facts: Facts{
		Kind:         Ollama,
		Version:      version.Get("version").Str,
		Local:        !inCloud(a.root, model, shown),
		Quantisation: shown.Get("details.quantization_level").Str,
		TextOnly:     lacks("vision"),
	}}
	if !s.Local {
		return s, nil
	}

	parameters := parseParameters(shown.Get("parameters").Str)
	s.useParameters(parameters)
	// Ollama does not say how many requests it takes at once. Its default is one.
	parallel, _ := strconv.Atoi(os.Getenv("OLLAMA_NUM_PARALLEL"))
	s.Slots = max(parallel, 1)

	if err := s.load(ctx, int64(parameters["num_ctx"])); err != nil {
		return nil, err
	}
	return s, s.checkTemplate(ctx)
}

func (a api) show(ctx context.Context, model string) (gjson.Result, error) {
	shown, err := a.send(ctx, askTime, http.MethodPost, "/api/show", map[string]string{"model": model})
	if err == nil {
		return shown, nil
	}
	if unreachable(err) {
		return shown, fmt.Errorf("no Ollama answers at %s; start it with \"ollama serve\", or set OLLAMA_HOST to its address (%w)", a, err)
	}
	if !refusedWith(err, http.StatusNotFound) {
		return shown, fmt.Errorf("the Ollama at %s cannot show the model %s: %w", a, model, err)
	}

	list, _ := a.get(ctx, "/api/tags")
	var names []string
	for _, name := range list.Get("models.#.name").Array() {
		names = append(names, strings.TrimSuffix(name.Str, ":latest"))
	}
	missing := fmt.Sprintf("the Ollama at %s has no model %s; get it with \"ollama pull %[2]s\"", a, model)
	if names == nil {
		return shown, errors.New(missing)
	}
	return shown, fmt.Errorf("%s. Of those that it has, %s", missing, suggest.Clause(model, names))
}

// inCloud reports whether Ollama passes a model's requests on to its hosted service.
func inCloud(root, model string, shown gjson.Result) bool {
	_, tag, _ := strings.Cut(strings.ToLower(model), ":")
	return tag == "cloud" || strings.HasSuffix(tag, "-cloud") || strings.HasSuffix(tag, ":cloud") ||
		shown.Get("remote_host").Str != "" || shown.Get("remote_model").Str != "" ||
		strings.Contains(root, "://"+ollamaCloud)
}

// parseParameters reads the numbers among lines like "temperature   0.2".
func parseParameters(text string) map[string]float64 {
	numbers := map[string]float64{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(line, " ")
		if number, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil {
			numbers[name] = number
		}
	}
	return numbers
}

// useParameters pins the settings on which Ollama's routes disagree. Messages
// uses the model's own temperature and top_p, where the other two use 1, and
// only Messages must name an output limit.
func (s *Server) useParameters(parameters map[string]float64) {
	s.Defaults = map[string]float64{"temperature": 0.8, "top_p": 0.9} // Ollama's, for a model that has none
	for _, name := range samplingNames {
		if value, ok := parameters[name]; ok {
			s.Defaults[name] = value
		}
	}

	s.Sampling = wire.Sampling{
		Temperature: new(s.Defaults["temperature"]),
		TopP:        new(s.Defaults["top_p"]),
		OutputLimit: max(int64(parameters["num_predict"]), 0),
	}
}

// load has the model loaded, which keeps that time off the first trial's
// clock. Only then does Ollama tell the window in force.
func (s *Server) load(ctx context.Context, modelsOwnWindow int64) error {
	// A request without a prompt only loads. A proxy in front of Ollama may not pass this route on.
	_, err := s.api.send(ctx, workTime, http.MethodPost, "/api/generate", map[string]any{"model": s.Model, "stream": false})
	if err != nil && !refusedWith(err, http.StatusNotFound) {
		return fmt.Errorf("the Ollama at %s cannot load the model %s: %w", s.api, s.Model, err)
	}

	loaded := s.entry(ctx, "/api/ps")
	s.Window = cmp.Or(loaded.Get("context_length").Int(), modelsOwnWindow)
	s.Digest = loaded.Get("digest").Str
	if s.Digest == "" { // two names for the same weights share one entry there
		s.Digest = s.entry(ctx, "/api/tags").Get("digest").Str
	}
	if s.Window == 0 {
		running, _ := s.api.get(ctx, "/api/ps")
		if models := running.Get("models").Array(); len(models) == 1 {
			s.Window = models[0].Get("context_length").Int()
		}
	}
	return nil
}

// entry finds the model in one of Ollama's lists.
func (s *Server) entry(ctx context.Context, path string) gjson.Result {
	list, _ := s.api.get(ctx, path)
	for _, entry := range list.Get("models").Array() {
		name := entry.Get("name").Str
		if strings.EqualFold(name, s.Model) || strings.EqualFold(name, s.Model+":latest") {
			return entry
		}
	}
	return gjson.Result{}
}

// checkTemplate has Ollama render a conversation in which a tool has been called.
// Some templates, such as Llama 3.1's, show the tools only while the last message
// is the user's, so the model loses them after its first call.
func (s *Server) checkTemplate(ctx context.Context) error {
	type object = map[string]any
	const unused = "a_tool_not_yet_called"
	tool := func(name string) object {
		return object{"type": "function", "function": object{"name": name, "parameters": object{"type": "object"}}}
	}
	call := object{"function": object{"name": "first", "arguments": object{}}}

	answer, _ := s.api.send(ctx, workTime, http.MethodPost, "/api/chat", object{
		"model": s.Model,
		"tools": []object{tool("first"), tool(unused)},
		"messages": []object{
			{"role": "system", "content": "Be brief."},
			{"role": "user", "content": "Begin."},
			{"role": "assistant", "tool_calls": []object{call}},
			{"role": "tool", "content": "Done."},
		},
		"stream":             false,
		"_debug_render_only": true,
		"options":            object{"num_predict": 1}, // for an Ollama that is too old to only render
	})

	rendered := answer.Get("_debug_info.rendered_template").Str
	if rendered != "" && !strings.Contains(rendered, unused) {
		return fmt.Errorf("the model %s would not see its tools once it had called one, since its template shows them only after a message "+
			"of the user's; choose another model, or give this one a TEMPLATE that has them in the system message", s.Model)
	}
	return nil
}
