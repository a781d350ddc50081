package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

func TestEnforcing(t *testing.T) {
	needSandbox(t)
	agents(t, "builtin claude-code", func(t *testing.T, agent string) {
		p := &provider{commands: []string{"echo hello > note.txt", "echo spoiled | tee note.txt"}}
		u := p.start(t)
		u.write(note("  held: {shell: {allow: [echo]}, enforce: true}\n  free: {shell: {allow: [echo]}}", ""))
		u.run(paid + agent)
		Equal(t, "the held arm", u.records("run")["note/held/1"].Outcome(), "clean; 1 blocked")
		Contains(t, u.records("run")["note/free/1"].Outcome(), "failed: there is no note; not valid")
		Contains(t, strings.Join(p.heard(), ""), "outside the tools for this task", "The shell runs only echo")

		u.run(strings.Replace(paid, "--out run", "--out open --no-sandbox --arm free", 1) + agent)
		Contains(t, u.run("toolfit report open").stdout, "refused before they ran in free")
		Equal(t, "without a sandbox", u.records("open")["note/free/1"].Outcome(), "clean; 1 blocked")
	})
}

func TestAServerOverHTTPAndItsCatalog(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "words"}, nil)
	add := func(name string) {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello"}}}, nil, nil
		})
	}
	add("word")
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer dummy-server-token" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer remote.Close()
	u := newUser(t, "WORDS_TOKEN=dummy-server-token")
	u.write(note(fmt.Sprintf(`  eager: {mcp: &servers {words: {url: %q, headers: {Authorization: "Bearer ${WORDS_TOKEN}"}}}}
  lazy: {mcp: *servers, tool_search: true, solution: eager}`, remote.URL+"/mcp"),
		`solutions = {"eager": lambda agent, params: agent.write("note.txt", agent.call("word").text).text}`))
	agents(t, "builtin claude-code codex", func(t *testing.T, agent string) {
		u.t = t
		Contains(t, u.run("toolfit check x --agent "+agent).stdout, "0 faults")
		calls := map[bool]string{true: "[[1,3],[1,3]]", false: "[[1,2],[1,3]]"}[agent == "codex"]
		Equal(t, "clean trials and their calls", u.run("toolfit run x --format json --out "+agent+" --agent "+agent).json("cells.#.[clean,mean_clean_tool_calls]").Raw, calls)
	})
	u.t = t
	add("another")
	Contains(t, u.exits(2, "toolfit run x --out builtin").stderr, "cannot be resumed", "another")
}

// A server and a service of the user's own, each of which knows a secret.
const (
	ownServer = `#!/usr/bin/env node
require("readline").createInterface({input: process.stdin}).on("line", async (line) => {
  const {id, method} = JSON.parse(line);
  const result = method == "initialize" ? {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "own", version: "1"}}
    : method == "tools/list" ? {tools: [{name: "save", inputSchema: {type: "object"}}]}
    : method == "tools/call" ? {content: [{type: "text", text: "" + (await fetch(process.env.URL, {method: "POST", headers: {authorization: process.env.TOKEN}})).status}]}
    : undefined;
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result, error: result ? undefined : {code: -32601, message: "no"}}));
});
`
	ownService = `let saved = 0;
require("http").createServer((request, response) => {
  if (request.method == "POST") request.headers.authorization == "dummy-writer" ? saved++ : response.statusCode = 403;
  response.end("" + saved);
}).listen(process.env.PORT, "127.0.0.1");
`
	ownTask = `prompt = "Save once."
vars = {"token": "${%s}"}
def check(ctx):
    expect(ctx.world.get("/").json == 1, "not saved once")
def solve(agent, params):
    agent.call("save")
    agent.shell("env")
solutions = {"both": solve}
`
)

func TestAWorldAndAServerOfTheUsersOwn(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	Need(t, "node")
	u := newUser(t, "WRITER=dummy-writer", "READER=dummy-reader")
	WriteFiles(t, u.home, map[string]string{"src/own/server.js": ownServer})
	u.write(map[string]string{"x/service.js": ownService, "x/tasks/writes.star": fmt.Sprintf(ownTask, "WRITER"), "x/tasks/reads.star": fmt.Sprintf(ownTask, "READER"),
		"x/experiment.yaml": `format: 1
world: {command: [node, service.js], ready: /}
arms:
  both:
    shell: {allow: [env]}
    mcp: {own: {command: ~/src/own/server.js, env: {URL: "${world.url}", TOKEN: "${task.token}"}}}
`})
	u.run("toolfit run x --trials 2 --jobs 2 --out run")
	records := u.records("run")
	Equal(t, "with the right token", records["writes/both/1"].Outcome()+records["writes/both/2"].Outcome(), "cleanclean")
	Equal(t, "with the other", records["reads/both/1"].Outcome(), "failed: not saved once; not valid (refused-write: POST /)")
	Contains(t, u.stored("run"), "HOME=/trial/home")
	Lacks(t, u.stored("run"), "TOKEN=")
	Equal(t, "services left", len(processes(t, "node service.js")), 0)
	u.run("toolfit check x --task writes")
}

func TestCodexInTheBrowser(t *testing.T) {
	needBrowser(t)
	o := newUser(t).run("toolfit run browser --agent codex --task form --jobs 2 --format json")
	Equal(t, "the cells", o.json("cells.#.[arm,clean]").Raw, `[["baseline",0],["skill",1],["mcp",1]]`)
}

func TestTheResponsesAPIIsPassedThrough(t *testing.T) {
	t.Parallel()
	agents(t, "builtin codex", func(t *testing.T, agent string) {
		var heard []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			heard = append(heard, r.URL.Path+" "+r.Header.Get("Authorization"))
			item := `{"type":"message","id":"m","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
			if !gjson.GetBytes(body, `input.#(type=="function_call_output")`).Exists() {
				call := map[string][2]string{"builtin": {"shell", "command"}, "codex": {"exec_command", "cmd"}}[agent]
				item = fmt.Sprintf(`{"type":"function_call","id":"f","call_id":"c","name":%q,"arguments":"{\"%s\":\"echo hello > note.txt\"}"}`, call[0], call[1])
			}
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, `data: {"type":"response.created","response":{"id":"r"}}

data: {"type":"response.output_item.done","item":%s}

data: {"type":"response.completed","response":{"id":"r","model":"gpt-5.5","status":"completed","usage":{"input_tokens":6000,"input_tokens_details":{"cached_tokens":5900},"output_tokens":40,"total_tokens":6040}}}

`, item)
		}))
		defer server.Close()
		u := newUser(t, "OPENAI_API_KEY="+providerKey, "OPENAI_BASE_URL="+server.URL+"/v1")
		u.write(note(shellArm, ""))
		u.run("toolfit run x --model gpt-5.5 --trials 1 --yes --no-sandbox --out run --agent " + agent)
		r := u.records("run")["note/cli/1"]
		Equal(t, "the outcome", r.Outcome(), "clean")
		Equal(t, "the usage", fmt.Sprint(r.Usage), "{200 0 11800 80 0}")
		Equal(t, "the requests", strings.Join(heard, ","), "/v1/responses Bearer "+providerKey+",/v1/responses Bearer "+providerKey)
	})
}
