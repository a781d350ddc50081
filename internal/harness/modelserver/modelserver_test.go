package modelserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestOllamaURL(t *testing.T) {
	for value, want := range map[string]string{
		"":                        "http://127.0.0.1:11434",
		"0.0.0.0":                 "http://127.0.0.1:11434",
		":8080":                   "http://127.0.0.1:8080",
		"[::]:8080":               "http://[::1]:8080",
		"::1":                     "http://[::1]:11434",
		` "localhost:9" `:         "http://localhost:9",
		"box":                     "http://box:11434",
		"http://box":              "http://box:80",
		"https://box/ollama/":     "https://box:443/ollama",
		"http://127.0.0.1:11434/": "http://127.0.0.1:11434",
	} {
		Equal(t, fmt.Sprintf("%q", value), OllamaURL(value), want)
	}
}

func TestOwn(t *testing.T) {
	for address, want := range map[string]bool{
		"http://box:8000/v1":     true,
		"https://localhost/v1":   true,
		"https://[::1]:8443":     true,
		"https://example.com/v1": false,
	} {
		Equal(t, address, Own(address), want)
	}
}

type routes map[string]string

// serve answers each route with its text, and any other with a 404.
func serve(t *testing.T, layers ...routes) string {
	answers := routes{}
	for _, layer := range layers {
		maps.Copy(answers, layer)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answers[r.URL.RequestURI()] == "" {
			http.Error(w, `{"error":"not found"}`, http.StatusNotFound)
			return
		}
		fmt.Fprint(w, answers[r.URL.RequestURI()])
	}))
	t.Cleanup(server.Close)
	return server.URL
}

var anOllama = routes{
	"/api/version":  `{"version":"0.24.0"}`,
	"/api/tags":     `{"models":[{"name":"small:latest","digest":"abc"}]}`,
	"/api/generate": `{"done":true}`,
	"/api/ps":       `{"models":[{"name":"other:latest","context_length":99},{"name":"small:latest","digest":"abc","context_length":4096}]}`,
	"/api/show": `{"capabilities":["completion","tools"],"details":{"quantization_level":"Q8_0"},
		"parameters":"num_ctx    99999\nstop   \"<end>\"\ntemperature    0.2"}`,
}

func TestWhatServersSay(t *testing.T) {
	const ollamaFacts = `{"kind":"ollama","version":"0.24.0","local":true,"digest":"abc","quantisation":"Q8_0","window":4096,"text_only":true,` +
		`"defaults":{"temperature":0.2,"top_p":0.9}}`
	const cloudFacts = `{"kind":"ollama","version":"0.24.0","local":false}`
	showing := func(text string) []routes { return []routes{anOllama, {"/api/show": text}} }

	for name, c := range map[string]struct {
		routes          []routes
		model           string
		facts, sampling string
	}{
		"Ollama":             {[]routes{anOllama}, "small", ollamaFacts, "temperature 0.2, top_p 0.9"},
		"with the prefix":    {[]routes{anOllama}, "ollama/Small", ollamaFacts, "temperature 0.2, top_p 0.9"},
		"a cloud tag":        {showing(`{}`), "big:120b-cloud", cloudFacts, ""},
		"a copy of that one": {showing(`{"remote_host":"https://example.com"}`), "mine", cloudFacts, ""},
		"llama.cpp": {[]routes{{"/props": `{"default_generation_settings":{"n_ctx":512,"params":{"temperature":0.800000011920929}},
			"model_path":"/models/a.gguf","build_info":"b1"}`}}, "any",
			`{"kind":"llama.cpp","version":"b1","local":true,"file":"a.gguf","window":512,"defaults":{"temperature":0.8}}`, ""},
		"vLLM":    {[]routes{{"/v1/models": `{"data":[{"id":"m","max_model_len":2048}]}`}}, "m", `{"kind":"other","local":false,"window":2048}`, ""},
		"a proxy": {nil, "m", `{"kind":"other","local":false}`, ""},
	} {
		server, err := Ask(t.Context(), serve(t, c.routes...)+"/v1/", "", c.model)
		Must(t, err)
		facts, _ := json.Marshal(server.Facts)
		Equal(t, name, string(facts), c.facts)
		Equal(t, name+"'s sampling", server.Sampling.String(), c.sampling)
	}
}

func TestWhatStopsARun(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()

	_, err := AskOllama(t.Context(), gone.URL, "small")
	Fails(t, err, "no Ollama answers at "+gone.URL, "ollama serve")
	_, err = Ask(t.Context(), gone.URL, "", "small")
	Fails(t, err, "nothing answers at "+gone.URL)

	_, err = AskOllama(t.Context(), serve(t, anOllama, routes{"/api/show": ""}), "smal")
	Fails(t, err, "ollama pull smal", `did you mean "small"?`)
	_, err = AskOllama(t.Context(), serve(t, anOllama, routes{"/api/show": `{"capabilities":["completion"]}`}), "small")
	Fails(t, err, "cannot call tools")
	_, err = Ask(t.Context(), serve(t, routes{"/props": `{"default_generation_settings":{},"chat_template_caps":{"supports_tools":false}}`}), "", "m")
	Fails(t, err, "never see the tools", "--chat-template-file")
}

func TestATemplateThatLosesTheTools(t *testing.T) {
	rendering := func(prompt string) string {
		return serve(t, anOllama, routes{"/api/chat": `{"_debug_info":{"rendered_template":"` + prompt + `"}}`})
	}
	_, err := AskOllama(t.Context(), rendering("Begin. first Done."), "small")
	Fails(t, err, "would not see its tools once it had called one")
	_, err = AskOllama(t.Context(), rendering("first a_tool_not_yet_called Begin. first Done."), "small")
	Must(t, err)
}

func TestARouterIsAskedAboutTheModel(t *testing.T) {
	address := serve(t, routes{
		"/props":             `{"role":"router","model_path":"none","default_generation_settings":{"n_ctx":0}}`,
		"/props?model=a%2Fb": `{"model_path":"b.gguf","default_generation_settings":{"n_ctx":512}}`,
	})
	server, err := Ask(t.Context(), address, "", "a/b")
	Must(t, err)
	Equal(t, "the window", server.Window, 512)

	_, err = Ask(t.Context(), address, "", "absent")
	Fails(t, err, "cannot load the model absent")
}

func TestWhichSchemasOllamaGarbles(t *testing.T) {
	for schema, want := range map[string]bool{
		`{"properties":{"a":{"$ref":"#/$defs/A"}}}`:             true,
		`{"properties":{"a":{"title":"A", "oneOf": []}}}`:       true,
		`{"properties":{"a":{"anyOf":[],"default":1}}}`:         false,
		`{"properties":{"a":{"description":"{\"const\": 1}"}}}`: false,
	} {
		Equal(t, schema, (&Facts{Kind: Ollama, Local: true}).Garbles([]byte(schema)), want)
	}
}
