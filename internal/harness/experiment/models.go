package experiment

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/model/protocols"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/yamlfile"
)

// A Model is an entry of models: a name, or a name with the way to the model and its settings.
type Model struct {
	Model string `json:"model" jsonschema:"The model, as --model takes it."`
	Name  string `json:"name,omitempty" jsonschema:"What reports and --model call it, where one model is listed twice."`

	Protocol string            `json:"protocol,omitempty" jsonschema:"anthropic, openai (Responses) or chat (Chat Completions)."`
	BaseURL  string            `json:"base_url,omitempty" jsonschema:"The provider's address. It is sent no key but that of key_env."`
	KeyEnv   string            `json:"key_env,omitempty" jsonschema:"The name of the environment variable that holds the key."`
	Headers  map[string]string `json:"headers,omitempty" jsonschema:"Headers for each request, in which ${VARIABLE} is filled in."`

	Temperature *float64 `json:"temperature,omitempty" jsonschema:"The sampling temperature of every request."`
	Effort      string   `json:"effort,omitempty" jsonschema:"How hard the model thinks."`
	Window      int64    `json:"window,omitempty" jsonschema:"The context window in tokens, where the server does not tell."`

	Concurrency int              `json:"concurrency,omitempty" jsonschema:"The most requests that this model is sent at once."`
	Agents      yamlfile.Strings `json:"agents,omitempty" jsonschema:"Only these agents drive it."`
}

// UnmarshalYAML accepts a name or keys.
func (m *Model) UnmarshalYAML(decode func(any) error) error {
	if decode(&m.Model) == nil {
		return nil
	}
	type keys Model
	return decode((*keys)(m))
}

// Label is the name under which the model's trials are stored.
func (m Model) Label() string { return cmp.Or(m.Name, m.Model) }

// ModelNamed returns the entry with a label. Any other name stands for a model with no settings of its own.
func (e *Experiment) ModelNamed(label string) Model {
	if i := slices.IndexFunc(e.Models, func(m Model) bool { return m.Label() == label }); i >= 0 {
		return e.Models[i]
	}
	return Model{Model: label}
}

// ModelKey returns the place of a key of the entry with a label, for At.
func (e *Experiment) ModelKey(label string, key ...string) []string {
	i := slices.IndexFunc(e.Models, func(m Model) bool { return m.Label() == label })
	return append([]string{"models", strconv.Itoa(i)}, key...)
}

// KeyVariables names the environment variables that hold the keys of the experiment's models.
func (e *Experiment) KeyVariables() (names []string) {
	for _, m := range e.Models {
		if m.KeyEnv != "" {
			names = append(names, m.KeyEnv)
		}
		for header, value := range m.Headers {
			for _, name := range envvar.Names(value) {
				if redact.SecretName(header) {
					names = append(names, envvar.InEnvironment(name))
				}
			}
		}
	}
	return names
}

// variableName takes only capitals, so that a key which was pasted in its place is refused, and never shown.
var variableName = lazyregexp.New(`^[A-Z_][A-Z0-9_]*$`)

func (e *Experiment) checkModels() error {
	for i, m := range e.Models {
		at := func(key ...string) []string { return append([]string{"models", strconv.Itoa(i)}, key...) }
		sameLabel := func(other Model) bool { return other.Label() == m.Label() }

		switch {
		case strings.TrimSpace(m.Model) == "":
			return e.At(at(), "this entry names no model; add for instance: model: claude-sonnet-4-6")
		case slices.ContainsFunc(e.Models[:i], sameLabel):
			return e.At(at(), "%s is listed twice; give one entry a name of its own, like: name: %[1]s-hot", m.Label())
		case m.Protocol != "" && protocols.Find(m.Protocol) == nil:
			return e.At(at("protocol"), "unknown protocol %q; %s", m.Protocol, suggest.Clause(m.Protocol, protocols.Names()))
		case m.KeyEnv != "" && !variableName.MatchString(m.KeyEnv):
			return e.At(at("key_env"), "key_env takes the name of a variable, in capitals and with no $, like OPENROUTER_API_KEY")
		case m.Temperature != nil && !wire.IsTemperature(*m.Temperature):
			return e.At(at("temperature"), "temperature must be from 0 to %d", wire.MaxTemperature)
		case m.Effort != "" && !slices.Contains(wire.Efforts, m.Effort):
			return e.At(at("effort"), "unknown effort %q; %s", m.Effort, suggest.Clause(m.Effort, wire.Efforts))
		case m.Window < 0:
			return e.At(at("window"), "window must be 1 or more")
		case m.Concurrency < 0:
			return e.At(at("concurrency"), "concurrency must be 1 or more")
		}
	}
	return nil
}
