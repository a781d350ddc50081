package run

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"toolfit/internal/model/protocols"
	. "toolfit/internal/support/testkit"
)

// sessionOf returns that of a small experiment with some further lines.
func sessionOf(t *testing.T, lines string, o Options) (*session, error) {
	o.Experiment = Folder(t, map[string]string{
		"experiment.yaml": "format: 1\narms: {cli: {shell: {allow: [echo]}}}\n" + lines,
		"tasks/t.yaml":    "prompt: Say hello.\nexpect:\n  - answer: {contains: hello}\n",
	})
	o.Jobs = 1
	o.NoSandbox = true
	o.Progress = io.Discard
	return newSession(o)
}

func TestWhichPairsRun(t *testing.T) {
	for _, c := range []struct{ lines, agents, models, want string }{
		{"", "", "", "builtin with reference"},
		{"", "codex", "claude-x", "codex with claude-x"},
		{"", "builtin builtin", "m m", "builtin with m"},
		{"", "claude-code codex", "claude-x gpt-x", "claude-code with claude-x, codex with gpt-x"},
		{"", "claude-code codex", "ollama/gpt-oss", "claude-code with ollama/gpt-oss, codex with ollama/gpt-oss"},
		{"agents: [builtin, codex]\nmodels: [{model: m, protocol: chat}]", "", "", "builtin with m"},
		{"agents: [builtin, codex]\nmodels: [m, {model: m, name: hot, agents: codex}]", "", "", "builtin with m, codex with m, codex with hot"},
		{"agents: codex\nmodels: [m, n]", "builtin", "n", "builtin with n"},

		{"", "claude-code", "gpt-x gpt-y", "no agent can drive any"},
		{"", "codex codex@1.2.3", "", "are both called codex"},
		{"models: [m, m]", "", "", "experiment.yaml:3: m is listed twice"},
		{"models:\n- model: m\n  agents: codx", "", "", `experiment.yaml:5: unknown agent "codx"`},
		{"models: [{model: m, protocol: opnai}]", "", "", `did you mean "openai"`},
		{"models: [{model: m, key_env: sk-pasted}]", "", "", "key_env takes the name of a variable"},
		{"models: [{model: m, temperature: 3}]", "", "", "from 0 to 2"},
		{"models: [{name: m}]", "", "", "names no model"},
	} {
		s, err := sessionOf(t, c.lines, Options{Agents: strings.Fields(c.agents), Models: strings.Fields(c.models)})
		if err != nil {
			Fails(t, err, c.want)
			Lacks(t, err.Error(), "sk-pasted")
			continue
		}

		var pairs []string
		for _, d := range s.drivers {
			pairs = append(pairs, d.id().String())
		}
		Equal(t, "the pairs", strings.Join(pairs, ", "), c.want)
	}
}

func TestAKeyGoesOnlyToItsOwnProvider(t *testing.T) {
	for name, value := range map[string]string{
		"ANTHROPIC_API_KEY": "usual", "ANTHROPIC_AUTH_TOKEN": "", "ANTHROPIC_CUSTOM_HEADERS": "",
		"ANTHROPIC_BASE_URL": "http://usual.test", "OWN_KEY": "own", "UNSET_KEY": "",
	} {
		t.Setenv(name, value)
	}

	for entry, want := range map[string]string{
		"":                          "http://usual.test usual map[Flag:[x]]",
		"key_env: OWN_KEY":          "http://usual.test own map[Flag:[x]]",
		"base_url: http://own.test": "http://own.test  map[]",
		"base_url: http://own.test, key_env: OWN_KEY":                 "http://own.test own map[]",
		"base_url: http://own.test, headers: {Api-Key: '${OWN_KEY}'}": "http://own.test  map[Api-Key:[own]]",
		"key_env: UNSET_KEY": "the model m needs an API key in UNSET_KEY",
	} {
		s, err := sessionOf(t, "models: [{model: m, "+entry+"}]", Options{Header: http.Header{"Flag": {"x"}}})
		Must(t, err)

		endpoint, err := s.drivers[0].choice.endpointOf(protocols.Find("anthropic").Provider())
		if err != nil {
			Fails(t, err, want)
			continue
		}
		Equal(t, entry, fmt.Sprint(endpoint.BaseURL, " ", endpoint.Key, " ", endpoint.Header), want)
	}
}
