package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/model/price"
	"toolfit/internal/support/packages"
	. "toolfit/internal/support/testkit"
)

// codexModels asks the pinned Codex for its models.
func codexModels(t *testing.T) []gjson.Result {
	recipe, err := agent.Load("codex")
	Must(t, err)
	pinned, _ := experiment.ParseNPM(recipe.NPM)
	installed, err := packages.NPM(t.Context(), pinned.Name, pinned.Version, packages.Options{})
	Must(t, err)
	programs, err := filepath.Glob(filepath.Join(installed.Modules, "@openai/codex-*/vendor/*/bin/codex"))
	Must(t, err)

	list := exec.Command(programs[0], "debug", "models", "--bundled")
	list.Env = []string{"HOME=" + t.TempDir()}
	printed, err := list.Output()
	Must(t, err)
	return gjson.GetBytes(printed, "models").Array()
}

func TestTheStarterThroughCodexWithEachOfItsModels(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	u := newUser(t)
	u.run("toolfit init x")

	models := codexModels(t)
	Equal(t, "it lists more than one", len(models) > 1, true)
	for i, model := range models {
		name := model.Get("slug").Str
		out := fmt.Sprint("run", i)
		report := u.run("toolfit run x --agent codex --jobs 2 --min-clean 100% --model reference:" + name + " --out " + out).stdout

		said := strings.Contains(strings.Join(strings.Fields(report), " "), "code mode switched off")
		Equal(t, name+": the report tells of code mode", said, model.Get("tool_mode").Str != "")
		Equal(t, name+": so do the records", strings.Contains(u.stored(out), "code mode switched off"), said)

		if new(price.Table).Find(name) == nil {
			Contains(t, ReadFile(t, "../docs/prices.md"), "`"+name+"`")
		}
	}
}

func TestTheStarterThroughClaudeCodeWithEachOfItsAliases(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	u := newUser(t)
	u.run("toolfit init x")

	for _, alias := range []string{"fable", "opus", "sonnet", "haiku"} {
		o := u.run("toolfit run x --agent claude-code --jobs 2 --min-clean 100% --format json --model reference:" + alias + " --out " + alias)
		Equal(t, alias+" has no price", o.json("unpriced").Bool(), false)
		Lacks(t, o.all(), "does not know the model")
	}
}

func TestAModelThatIsNewerThanItsAgent(t *testing.T) {
	t.Parallel()
	agents(t, "claude-code@2.1.328 codex", func(t *testing.T, agent string) {
		model := map[string]string{"claude-code@2.1.328": "claude-sonnet-5-6", "codex": "gpt-99"}[agent]
		u := newUser(t)
		u.write(note(shellArm, `solutions = {"cli": lambda agent, params: agent.shell("echo hello > note.txt").text}`))

		o := u.run("toolfit run x --min-clean 100% --out run --agent " + agent + " --model reference:" + model)
		Contains(t, o.stderr, "Warning:", "does not know the model "+model)
		Contains(t, o.stdout, "agent "+strings.Replace(agent, "@", " ", 1), "does not know the model")
	})
}

func TestClaudeCodeDoesNotTurnToAnotherModel(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	for _, c := range []struct {
		status int
		reply  string
		want   cause.Kind
	}{
		{http.StatusBadRequest, `{"error":{"message":"no such setting"}}`, cause.ProviderRejected},
		{http.StatusOK, "event: message_start\n" +
			`data: {"type":"message_start","message":{"id":"m","role":"assistant","content":[],"usage":{"input_tokens":12000}}}` +
			"\n\nevent: message_delta\n" +
			`data: {"type":"message_delta","delta":{"stop_reason":"refusal"},"usage":{"output_tokens":1}}` +
			"\n\nevent: message_stop\n" + `data: {"type":"message_stop"}` + "\n\n", cause.Refusal},
	} {
		p := &provider{refuse: func(_ int, w http.ResponseWriter) bool {
			w.Header().Set("Content-Type", "text/event-stream")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.reply)
			return true
		}}
		u := p.start(t)
		u.write(note(shellArm, ""))
		u.try("toolfit run x --agent claude-code --model claude-opus-5-6 --trials 1 --yes --no-sandbox --out run")

		Equal(t, "the cause", u.records("run")["note/cli/1"].Ending.Kind, c.want)
		for _, request := range p.heard() {
			Equal(t, "the model", gjson.Get(request, "model").Str, "claude-opus-5-6")
		}
	}
}

func TestABearerTokenHeadersAndEffortReachTheProvider(t *testing.T) {
	t.Parallel()
	var header http.Header
	p := &provider{commands: []string{"echo hello > note.txt"}, midway: func(_ int, r *http.Request) { header = r.Header }}
	p.start(t)
	u := newUser(t, "ANTHROPIC_AUTH_TOKEN="+providerKey, "ANTHROPIC_CUSTOM_HEADERS=X-Team: blue\r\nX-Route: a", "PROXY_KEY=dummy-proxy-key")
	u.write(note(shellArm, ""))

	command := paid + "builtin --no-sandbox --base-url " + p.URL + "/v1/ --effort "
	u.run(command+"low", "--header", "X-Proxy-Key: ${PROXY_KEY}", "--header", "X-Route: b")
	Contains(t, u.run("toolfit report run").stdout, "sent with effort low")
	Equal(t, "the headers", fmt.Sprint(header["X-Api-Key"], header["X-Team"], header["X-Route"], header["X-Proxy-Key"]), "[] [blue] [b] [dummy-proxy-key]")
	Equal(t, "the effort", gjson.Get(p.heard()[0], "output_config.effort").Str, "low")
	Lacks(t, u.stored("run"), providerKey, "dummy-proxy-key")

	Contains(t, u.exits(2, command+"high").stderr, "was effort low, is effort high")
	Contains(t, u.exits(2, command+"hgih").stderr, "high")
	Contains(t, newUser(t, "ANTHROPIC_AUTH_TOKEN=sk-ant-oat01-dummy").exits(2, "toolfit run git --no-sandbox --model sonnet").stderr, "subscription")
	Contains(t, u.exits(2, paid+"codex@latest").stderr, "one exact version")
}
