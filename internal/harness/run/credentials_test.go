package run

import (
	"cmp"
	"io"
	"net/http"
	"testing"

	"toolfit/experiments"
	. "toolfit/internal/support/testkit"
)

func TestWhatMayBeSentToOtherMachines(t *testing.T) {
	const server = "arms:\n  a:\n    mcp:\n      s: "
	tests := []struct {
		name, settings string
		options        Options
		want           string // "" if it may
	}{
		{name: "a header with a variable", options: Options{Header: http.Header{"Authorization": {"Bearer ${UNSET_HERE}"}}}},
		{name: "a harmless header", options: Options{Header: http.Header{"X-Team": {"research-and-tools"}}}},
		{name: "a header with a token", options: Options{Header: http.Header{"X-Api-Key": {"dummy-12345"}}}, want: "--header X-Api-Key"},
		{name: "an address with a password", options: Options{BaseURL: "https://me:dummy-12345@example.com"}, want: "--base-url"},
		{name: "the same, beside a variable", options: Options{BaseURL: "https://me:dummy-12345@${HOST:-localhost}"}, want: "--base-url"},
		{name: "a password that is a variable", options: Options{BaseURL: "https://me:${PASSWORD}@example.com"}},
		{name: "a header's second value", options: Options{Header: http.Header{"X-Api-Key": {"${KEY}", "dummy-12345"}}}, want: "X-Api-Key"},
		{name: "a skill from elsewhere", settings: "arms: {a: {skill: ../skills/pdf}}", want: "move ../skills/pdf into it"},
		{name: "a model's header", settings: "models: [{model: m, headers: {X-Api-Key: dummy-12345}}]\narms: {a: {}}", want: "yaml:2"},
		{name: "a server's variable", settings: server + "{command: s, env: {TOKEN: '${TOKEN}'}}"},
		{name: "a server's token", settings: server + "{command: s, env: {TOKEN: dummy-12345}}", want: "yaml:5"},
		{name: "the same, marked as harmless", settings: server + "{command: s, env: {TOKEN: '${TOKEN:-dummy-12345}'}}"},
		{name: "a server's argument", settings: server + "{command: s, args: [--api-key, dummy-12345]}", want: "yaml:5"},
		{name: "a file of variables", settings: server + "{command: s, envFile: keys.env}", want: "keys.env would be uploaded"},
		{name: "one on the workers", settings: server + "{command: s, envFile: ~/keys.env}"},
		{name: "a recipe from elsewhere", options: Options{Agents: []string{"../agent/recipes/codex.star"}}, want: "move this recipe"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			o := test.options
			o.Models = []string{"m"}
			o.Progress = io.Discard
			o.Experiment = Folder(t, map[string]string{
				"experiment.yaml": "format: 1\n" + cmp.Or(test.settings, "arms: {a: {}}"),
				"tasks/t.yaml":    "prompt: Say yes.\nexpect: [{answer: {contains: 'yes'}}]",
			})
			draft, err := NewDraft(o)
			Must(t, err)

			_, err = draft.Request()
			if test.want == "" {
				Must(t, err)
				return
			}
			Fails(t, err, test.want)
			Lacks(t, err.Error(), "dummy-12345")
		})
	}
}

func TestTheBuiltInExperimentsMayBeSent(t *testing.T) {
	t.Setenv("TOOLFIT_CACHE", t.TempDir())
	for _, name := range experiments.Names {
		draft, err := NewDraft(Options{Experiment: name, Progress: io.Discard})
		Must(t, err)
		_, err = draft.Request()
		Must(t, err)
	}
}
