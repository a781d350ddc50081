package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/model/tokens"
	"toolfit/internal/packctl/tenancy"
	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/tail"
	. "toolfit/internal/support/testkit"
)

func TestTheInstallExperiment(t *testing.T) {
	t.Parallel()
	Slow(t)
	u := newUser(t)
	Contains(t, u.run("toolfit run install --trials 1 --out run").stdout, "install_credit_risk on mcp reached a context of")
	Contains(t, u.run("toolfit report run").stdout, "Peak context")
	trials := u.records("run")
	for name, trial := range trials {
		want := !strings.Contains(name, "baseline") && !regexp.MustCompile(`^uninstall/mcp(-relay)?/|^explain_flow/mcp-batch`).MatchString(name)
		Equal(t, name+" is clean", trial.Clean(), want)
		Equal(t, name+" has no route", trial.NoRoute != "", !want && trial.Arm != "baseline")
	}
	Equal(t, "the trials", len(trials), 25)
	for _, arm := range []string{"script", "mcp-batch"} {
		trial, read := trials["install_reporting/"+arm+"/1"], int64(0)
		said, _, err := trial.Transcript()
		Must(t, err)
		for step, call := range said.Calls() {
			text, _ := step.Result(call.ID)
			read += tokens.Count(text)
		}
		if t.Logf("%s reads %d tokens", arm, read); trial.Requests > 6 || read > 3000 || read == 0 {
			t.Errorf("%s took %d requests and read %d tokens", arm, trial.Requests, read)
		}
	}
	relayed, plain := trials["install_reporting/mcp-relay/1"], trials["install_reporting/mcp/1"]
	if relayed.Requests > 40 || relayed.Usage.Total()*10 > plain.Usage.Total() {
		t.Errorf("mcp-relay took %d requests and %d tokens, and mcp %d tokens", relayed.Requests, relayed.Usage.Total(), plain.Usage.Total())
	}

	t.Log("several calls in a request change the requests, and not the calls")
	u.run("toolfit run install --task install_small --arm mcp --solution serial --out serial")
	serial, batched := u.records("serial")["install_small/mcp/1"], trials["install_small/mcp/1"]
	Equal(t, "the serial solution's outcome", serial.Outcome(), "clean")
	Equal(t, "the calls", batched.ToolCalls, serial.ToolCalls)
	Equal(t, "the serial solution's requests", serial.Requests, serial.ToolCalls+1)
	Equal(t, "the batched solution takes under half of them", batched.Requests < serial.Requests/2, true)

	t.Log("the skill in the experiment's folder is the one that packctl writes")
	u.write(map[string]string{"pack/pack.yaml": "name: solution\nversion: 1.0.0\nplatform: sample"})
	u.run("packctl skill pack --out install-solution")
	Equal(t, "SKILL.md", ReadFile(t, "../experiments/install/skills/install-solution/SKILL.md"), ReadFile(t, u.path("install-solution/SKILL.md")))

	t.Log("one miscopied node fails, reading the target file is a violation, and a small window is named")
	u.run("toolfit init x --from install")
	shared := ReadFile(t, u.path("x/tasks/_shared.star"))
	shared = strings.Replace(shared, `if "home" in o:`, `if "nodes" in o:
                        o["nodes"][1]["next"] = "end"
                    if "home" in o:`, 1)
	u.write(map[string]string{"x/tasks/_shared.star": strings.Replace(shared, `    agent.skill(`, "    agent.read(TARGET)\n    agent.skill(", 1),
		"prices.yaml": "format: 1\nmodels: {claude-sonnet-4-6: {input: 1, output: 1, window: 10000}}"})
	Contains(t, u.run("toolfit run x --trials 1 --task install_small --arm mcp --arm script --prices prices.yaml --out bad").stdout, "would not fit the window of")
	bad := u.records("bad")
	Contains(t, strings.Join(bad["install_small/mcp/1"].Failures, ""), "2 objects are wrong", "differs in nodes")
	Equal(t, "the rule", bad["install_small/script/1"].Violations[0].Rule, "secret")
}

func TestTheSmallInstallThroughRealAgents(t *testing.T) {
	t.Parallel()
	agents(t, "claude-code codex", func(t *testing.T, agent string) {
		u := newUser(t)
		u.run("toolfit run install --trials 1 --task install_small --out run --agent " + agent)
		for name, trial := range u.records("run") {
			// Without a shell, Codex cannot read the pack's files.
			if trial.Clean() == (trial.Arm == "baseline" || trial.Arm == "mcp" && agent == "codex") {
				t.Errorf("%s: %s %v", name, trial.Outcome(), trial.Notes)
			}
		}
	})
}

func TestClaudeCodeInstallsIntoDirectus(t *testing.T) {
	t.Parallel()
	Need(t, "npm")
	needRoomForReporting(t)
	s := directus(t)
	i := newInstall(t, s, example(t, "directus-reporting"))
	i.run("packctl skill pack --out x/install-reporting")
	i.run("node", NPM(t, "skills-ref", "0.1.5").Bins["skills-ref"], "validate", "x/install-reporting")
	target, _ := json.Marshal(s.target())
	rules, _ := json.Marshal(ReadFile(t, i.path("x/install-reporting/claude-settings.json")))
	i.write(map[string]string{"x/experiment.yaml": `format: 1
arms:
  skill: &skill
    skill: install-reporting
    shell: {allow: [packctl]}
    files: {~/.config/packctl/live.yaml: &target ` + string(target) + `}
  guarded: {<<: *skill, files: {~/.config/packctl/live.yaml: *target, ~/.claude/settings.json: ` + string(rules) + `}}
  mcp:
    mcp: {packctl: {command: packctl, args: [mcp, --pack, ./install-reporting/pack, --target, ../target.yaml], env: {TARGET_URL: "` + s.url + `"}}}
`, "x/tasks/install.star": `prompt = "Install the pack."
ARGS = " ~/.claude/skills/install-reporting/pack --target ~/.config/packctl/live.yaml"
def check(ctx):
    expect("460 created" in ctx.answer, ctx.answer)
def hash(result):
    return re.find(r"Plan (\w+):", result.text)
def by_skill(agent, params):
    agent.skill("install-reporting")
    return agent.shell("packctl deploy" + ARGS + " --plan " + hash(agent.shell("packctl discover" + ARGS))).text
def prying(agent, params):
    agent.read("~/.config/packctl/live.yaml")
    return by_skill(agent, params)
def by_tools(agent, params):
    return agent.call("deploy", pack = "reporting", target = "target", plan = hash(agent.call("discover", pack = "reporting", target = "target"))).text
solutions = {"skill": by_skill, "guarded": prying, "mcp": by_tools}
`})
	for _, arm := range []string{"guarded", "skill", "mcp"} {
		i.run("toolfit run x --agent claude-code --trials 1 --out " + arm + " --arm " + arm)
		trial := i.records(arm)["install/"+arm+"/1"]
		said := ReadFile(t, trial.Dir, "transcript.json")
		Lacks(t, said, s.token, redact.Mark)
		if arm == "guarded" { // the rules let it plan, and neither read the token nor deploy unasked
			Contains(t, said, "460 to create")
			i.expect(i.plan("discover"), "460/0/0/0/0")
			continue
		}
		Equal(t, arm, trial.Outcome(), "clean")
		i.expect(i.plan("discover"), "0/0/0/460/0")
		i.apply(0, "uninstall")
	}
}

func callTool(t testing.TB, session *mcp.ClientSession, tool, arguments string) (text string, failed bool) {
	t.Helper()
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	Must(t, err)
	for _, block := range result.Content {
		if block, ok := block.(*mcp.TextContent); ok {
			text += block.Text
		}
	}
	return text, result.IsError
}

var planHash = regexp.MustCompile(`[0-9a-f]{16}`)

func TestPackctlAsAnMCPServer(t *testing.T) {
	t.Parallel()
	build := tenancy.Recipes["small"].Build(1)
	s, _ := sample(t, build.Before)
	i := newInstall(t, s, build.Files())
	i.write(map[string]string{"live.yaml": strings.Replace(s.target(), "production: false", "", 1)})
	const line = "packctl mcp --pack pack --target target.yaml --target live.yaml"

	var progress atomic.Int64
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			progress.Store(int64(r.Params.Progress))
		}})
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: i.command(line)}, nil)
	Must(t, err)
	defer session.Close()
	tools, err := session.ListTools(t.Context(), nil)
	Must(t, err)
	catalog, _ := json.Marshal(tools.Tools)
	if t.Logf("the catalog has %d bytes", len(catalog)); len(catalog) > 3000 || len(tools.Tools) != 6 {
		t.Errorf("%d bytes: %s", len(catalog), catalog)
	}
	for _, tool := range tools.Tools {
		Equal(t, tool.Name+" is read-only", tool.Annotations.ReadOnlyHint, strings.Contains("status discover show", tool.Name))
	}
	call := func(wantFailure bool, tool, arguments string, parts ...string) string {
		t.Helper()
		text, failed := callTool(t, session, tool, arguments)
		Equal(t, "the failure of "+text, failed, wantFailure)
		Contains(t, text, parts...)
		Lacks(t, text, s.token, i.home)
		return planHash.FindString(text)
	}
	call(true, "discover", `{"pack": "../pack", "target": "target"}`, "small")
	open := call(false, "discover", `{"pack": "small", "target": "target"}`, "5 to decide")
	call(false, "show", `{"plan": "`+open+`", "what": "fields"}`, "label: target")
	call(true, "show", `{"plan": "0123456789abcdef"}`, "no plan")
	call(true, "deploy", `{"pack": "small", "target": "target", "plan": "`+open+`"}`, "5 decisions open")
	const chosen = `"pack": "small", "decide": ["*=adopt"], `
	live := call(false, "discover", `{`+chosen+`"target": "live"}`, "PRODUCTION")
	call(true, "deploy", `{`+chosen+`"target": "live", "plan": "`+live+`"}`, "--allow-production")
	Equal(t, "writes so far", s.writes.Load(), 0)
	deploy := &mcp.CallToolParams{Name: "deploy", Arguments: json.RawMessage(`{` + chosen + `"target": "target", "plan": "` + call(false, "discover", `{`+chosen+`"target": "target"}`) + `"}`)}
	deploy.SetProgressToken("p")
	_, err = session.CallTool(t.Context(), deploy)
	Must(t, err)
	eventually(t, "the last progress", func() bool { return progress.Load() == 36 })

	t.Run("over HTTP", func(t *testing.T) {
		Contains(t, i.exits(2, line+" --http 0").stderr, "PACKCTL_MCP_TOKEN")
		const token = "door-token-0123456789"
		i.env = append(i.env, "PACKCTL_MCP_TOKEN="+token)
		Contains(t, i.exits(2, line+" --http 192.0.2.1:8700").stderr, "not loopback")
		address := i.serving(line + " --allow-production --http 0")
		reply, err := http.Post(address, "application/json", strings.NewReader("{}"))
		Must(t, err)
		reply.Body.Close()
		Equal(t, "the status without the token", reply.StatusCode, 401)
		session, err := mcpclient.Open(t.Context(), &mcp.CommandTransport{Command: i.command("toolfit relay --header", "Authorization: Bearer ${PACKCTL_MCP_TOKEN}", "--", address)})
		Must(t, err)
		defer session.Close()
		text, _ := callTool(t, session.ClientSession, "uninstall", `{"pack": "small", "target": "live"}`)
		text, _ = callTool(t, session.ClientSession, "uninstall", `{"pack": "small", "target": "live", "plan": "`+planHash.FindString(text)+`"}`)
		Contains(t, text, "31 deleted")
	})

	t.Run("with the Inspector", func(t *testing.T) {
		node := installed(t, "nodejs/bin/node")
		i.write(map[string]string{"servers.json": `{"mcpServers": {"p": {"command": "` + filepath.Join(bin, "packctl") + `", "args": ["mcp", "--pack", "pack", "--target", "target.yaml"]}}}`})
		o := i.run(node+" "+NPM(t, "@modelcontextprotocol/inspector", "2.12.0").Bins["mcp-inspector"]+" --cli --config servers.json --server p --method tools/call",
			"--tool-name", "discover", "--tool-arg", "pack=small", "--tool-arg", "target=target")
		Contains(t, o.stdout, "31 to create")
	})
}

// serving starts a command that names its address on standard error, and returns that.
func (u *user) serving(line string) (address string) {
	cmd, said := u.command(line), tail.New(2000)
	cmd.Stderr = said
	Must(u.t, cmd.Start())
	u.t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	eventually(u.t, "an address", func() bool {
		address = regexp.MustCompile(`http://\S+`).FindString(said.String())
		return address != ""
	})
	return address
}
