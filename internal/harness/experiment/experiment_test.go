package experiment

import (
	"errors"
	"strings"
	"testing"

	"toolfit/internal/support/fingerprint"
	. "toolfit/internal/support/testkit"
	"toolfit/internal/support/usererror"
)

const (
	goodSettings = "format: 1\narms:\n  cli:\n    shell: {allow: [git]}\n  baseline:\n"
	goodTask     = "prompt = \"Go.\"\ndef check(ctx):\n    return True\n"
)

func load(t *testing.T, settings, task string) (*Experiment, error) {
	return Load(Folder(t, map[string]string{FileName: settings, "tasks/one.star": task}), []string{WorldNone, WorldSite})
}

func TestMistakesGetTheirPlaceAndASuggestion(t *testing.T) {
	for _, c := range []struct{ settings, task, place, advice string }{
		{strings.Replace(goodSettings, "shell", "shel", 1), goodTask, "experiment.yaml:4", `"shell"`},
		{goodSettings + "world: sight\n", goodTask, "experiment.yaml:6", "site"},
		{goodSettings + "timeout: soon\n", goodTask, "experiment.yaml:6", "soon"},
		{goodSettings + "  mcp:\n    npm: left-pad\n", goodTask, "experiment.yaml:7", "name@1.2.3"},
		{goodSettings + "  mcp:\n    mcp: {db: {}}\n", goodTask, "experiment.yaml:7", "a command or a url"},
		{goodSettings + "  x:\n    files: {../out: text}\n", goodTask, "experiment.yaml:7", "work folder"},
		{goodSettings + "  CLI: {}\n", goodTask, "experiment.yaml:", "letter case"},
		{strings.Replace(goodSettings, "1", "2", 1), goodTask, "experiment.yaml:1", "upgrade"},
		{goodSettings, goodTask + "timeuot = 5\n", "one.star:4", `"timeout"`},
		{goodSettings, goodTask + "arms = [\"clu\"]\n", "one.star:4", `"cli"`},
		{goodSettings, goodTask + "def serve(ctx, request):\n    pass\n", "one.star:4", "world: site"},
		{goodSettings, "prompt = \"Go.\"\n", "one.star", "def check(ctx)"},
		{goodSettings, goodTask + "x = (\n", "one.star:5", ""},
	} {
		_, err := load(t, c.settings, c.task)
		Fails(t, err, c.place, c.advice)
		if _, ok := errors.AsType[*usererror.Error](err); !ok {
			t.Errorf("%v is not a Mistake, and so would not exit 2", err)
		}
	}
}

func TestFilesFromWindowsReadTheSame(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	task := goodTask + "variants = {\"terse\": {\"prompt\": \"\"\"Go\nnow.\"\"\"}}\n"
	plain, err := load(t, goodSettings, task)
	Must(t, err)
	other, err := load(t, windows(goodSettings), windows(task))
	Must(t, err)
	Equal(t, "the settings", fingerprint.Of(other.Settings), fingerprint.Of(plain.Settings))
	Equal(t, "the variant", other.Tasks[1].Name+" "+other.Tasks[1].Prompt, "one@terse Go\nnow.")
	Equal(t, "the fingerprint", other.Tasks[0].Fingerprint, plain.Tasks[0].Fingerprint)
	Equal(t, "the first arm", other.Order[0].Name, "cli")
}

func TestAnArmThatIsAnAliasIsAnArmOfItsOwn(t *testing.T) {
	e, err := load(t, "format: 1\narms:\n  a: &arm {env: {X: x}, files: {f: {k: [1]}}}\n  b: *arm\n", goodTask)
	Must(t, err)
	Equal(t, "the names", e.Order[0].Name+e.Order[1].Name, "ab")

	e.Arms["a"].Env["X"] = "changed"
	e.Arms["a"].Files["f"].(map[string]any)["k"].([]any)[0] = "changed"
	Lacks(t, e.Arms["b"].Env["X"]+FileText(e.Arms["b"].Files["f"]), "changed")
}

func TestVariables(t *testing.T) {
	t.Setenv("SOME_TOKEN", "abc123")
	t.Setenv("SOME_URL", "http://127.0.0.1:1/")
	v := new(Experiment).NewVariables()
	v.Set("world.", map[string]string{"url": "here"})
	text, err := v.Expand("${SOME_TOKEN} ${SOME_URL} ${UNSET_ONE:-else} ${world.url} $${world.url} $HOME")
	Must(t, err)
	Equal(t, "the text", text, "abc123 http://127.0.0.1:1/ else here ${world.url} $HOME")
	Equal(t, "the secrets", fingerprint.Of(v.Secrets), fingerprint.Of(map[string]string{"SOME_TOKEN": "abc123"}))
	_, err = v.Expand("${world.uri}")
	Fails(t, err, `"world.url"`)
	_, err = v.Expand("${UNSET_ONE}")
	Fails(t, err, "export it")
}

func TestYAMLBesideStarlarkMayBeData(t *testing.T) {
	e, err := Load(Folder(t, map[string]string{
		"experiment.yaml":   "format: 1\narms: {plain: {}}",
		"tasks/b.star":      "prompt = read_file('b.yaml')\ndef check(ctx):\n    return True",
		"tasks/b.yaml":      "prompt: Read by the task of the same name.",
		"tasks/compose.yml": "services: {}",
		"tasks/a.yaml":      "prompt: Go.\nexpect: [{answer: {contains: gone}}]",
		"tasks/draft.yaml":  "# prompt: Later.\n",
	}), nil)
	Must(t, err)

	Equal(t, "the tasks", len(e.Tasks), 2)
	Equal(t, "their order", e.Tasks[0].Name+e.Tasks[1].Name, "ab")
	Equal(t, "the warnings", len(e.Warnings), 1)
	Contains(t, e.Warnings[0], "compose.yml has neither prompt nor expect")
}
