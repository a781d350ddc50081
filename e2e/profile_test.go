package e2e

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

// byHand is an install in which the script reads a flow of 89 KB, types it
// again with one node wrong, and then makes 399 more objects one by one.
var byHand = map[string]string{
	"x/experiment.yaml": "format: 1\ntoken_cap: 100000000\narms:\n  mcp: {shell: {allow: [cp, sleep]}, mcp: {crm: {command: ./server.js}}}\n",
	"x/server.js": strings.NewReplacer(`(await fetch(process.env.URL, {method: "POST", headers: {authorization: process.env.TOKEN}})).status`, `"created"`,
		`[{name: "save", inputSchema: {type: "object"}}]`,
		`["create_flow", "create_field", "a", "b", "c"].map((name) => ({name, description: "It does this. ".repeat(70), inputSchema: {type: "object"}}))`).Replace(ownServer),
	"x/tasks/install.star": `prompt = "Install the pack."
def setup(ctx):
    nodes = [{"id": "step " + ctx.rand.hex(6), "note": "Passes the record on to the next step of the flow when the check holds. " * 4} for _ in range(280)]
    ctx.write("flow.json", "[\n" + ",\n".join([json.encode(node) for node in nodes]) + "\n]\n")
def check(ctx):
    return ctx.run(["cp", "session.jsonl", "OUT"]).ok
def solve(agent, params):
    nodes = json.decode(agent.read("flow.json").text)
    nodes[200]["id"] = "step wrong"
    agent.call("create_flow", nodes = nodes)
    for i in range(399):
        agent.call("create_field", name = "field %d" % i, type = "text")
    agent.shell("sleep 2; cp ~/.claude/projects/*/*.jsonl session.jsonl")  # Claude Code writes its log a moment late
solutions = {"mcp": solve}
`}

func TestProfileOfARealClaudeCodeLog(t *testing.T) {
	needBrowser(t)
	u := newUser(t)
	u.write(byHand)
	u.write(map[string]string{"x/tasks/install.star": strings.Replace(byHand["x/tasks/install.star"], "OUT", u.path("session.jsonl"), 1),
		"keeps-its-log.star": strings.Replace(ReadFile(t, "../internal/harness/agent/recipes/claude-code.star"), ` "--no-session-persistence",`, "", 1)})
	report := u.run("toolfit run x --agent keeps-its-log.star --out run --format json")
	r := u.records("run")["install/mcp/1"]
	Equal(t, "the outcome", r.Outcome(), "clean")
	for _, log := range []string{"session.jsonl", "run", "run/trials/install/mcp/1/agent.out"} {
		o := u.run("toolfit profile --format json " + log)
		Equal(t, "the top findings of "+log, o.json("findings.#.kind|[0,1]").Raw, `["loop","retyped"]`)
		Equal(t, "the loop's calls in "+log, o.json("findings.0.count").Int(), 399)
		Contains(t, o.json("findings.1.text").Str, "89 KB", "`[200].id` has another value")
		Equal(t, "unknown records in "+log, o.json("skipped.unknown_records").Int(), 0)
		if log != "session.jsonl" { // which was copied before its end
			Equal(t, "the tokens of "+log, o.json("totals.tokens").Int(), r.Usage.Total())
		}
		if !strings.HasSuffix(log, ".out") {
			Contains(t, o.json(`findings.#(kind=="unused_tools").text`).Str, "3 of 5 MCP tools")
		}
	}
	var sum int64
	for _, spend := range report.json("causes.0.kinds").ForEach {
		sum += spend.Get("tokens").Int()
	}
	Equal(t, "the sum of the report's causes", sum, r.Usage.Total())
	Contains(t, u.open(u.run("toolfit profile session.jsonl --format html").stdout).Get("headings").Raw, "Where the tokens went", "Context, request by request")
}

// writeSessions writes session logs of 2 MB each, in which the model reads, edits and writes code.
func writeSessions(b *testing.B, dir string, megabytes int) {
	chance := rand.New(rand.NewPCG(1, 1))
	var pool strings.Builder
	for pool.Len() < 8<<20 {
		fmt.Fprintf(&pool, `\tif value%x := find(\"key %d\", options); value != nil {\n`, chance.IntN(1<<24), chance.IntN(1e6))
	}
	code := func(size int) string {
		text := pool.String()[chance.IntN(7<<20):][:size+200]
		return text[strings.Index(text, `\tif`) : strings.LastIndex(text, `{\n`)+3]
	}
	for file := range megabytes / 2 {
		path := filepath.Join(dir, "projects", fmt.Sprint("project", file%10), fmt.Sprintf("%08d-0000-4000-8000-000000000000.jsonl", file))
		Must(b, os.MkdirAll(filepath.Dir(path), 0o755))
		f, err := os.Create(path)
		Must(b, err)
		w, written, context := bufio.NewWriter(f), 0, 20_000
		line := func(kind, format string, args ...any) {
			n, _ := fmt.Fprintf(w, `{"parentUuid":"%032x","isSidechain":false,"userType":"external","cwd":"/src","sessionId":"session-%d","version":"2.1.328",`+
				`"gitBranch":"main","type":%q,%s,"uuid":"%032x","timestamp":"2026-12-01T10:00:00.000Z"}`+"\n", chance.Uint64(), file, kind, fmt.Sprintf(format, args...), chance.Uint64())
			written += n
		}
		for turn := 0; written < 2e6; turn++ {
			id, result := fmt.Sprintf("%012d%012d", file, turn), code(int(chance.ExpFloat64()*3000))
			tool, argument := []string{"Read", "Edit", "Bash", "Read", "Grep", "Read", "Bash", "Edit", "Read", "Write"}[turn%10], ""
			if size := map[string]int{"Edit": 600, "Write": 5000}[tool]; size > 0 {
				argument = code(size)
			}
			for _, block := range []string{`{"type":"text","text":"Now the next part."}`,
				fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":{"file_path":"/src/f%d.go","content":"%s"}}`, id, tool, turn, argument)} {
				line("assistant", `"message":{"id":"msg_%s","type":"message","role":"assistant","model":"claude-sonnet-4-6","content":[%s],"stop_reason":"tool_use",`+
					`"usage":{"input_tokens":3,"cache_creation_input_tokens":900,"cache_read_input_tokens":%d,"output_tokens":%d}},"requestId":"req_%[1]s"`,
					id, block, context, 60+len(argument)/4)
			}
			line("user", `"message":{"role":"user","content":[{"tool_use_id":"toolu_%s","type":"tool_result","content":"%s"}]},"toolUseResult":{"stdout":"%[2]s"}`, id, result)
			if context += 900; context > 160_000 {
				context = 20_000
				line("system", `"subtype":"compact_boundary"`)
			}
		}
		Must(b, cmp.Or(w.Flush(), f.Close()))
	}
}

func BenchmarkProfileAgainstCcusage(b *testing.B) {
	platform := runtime.GOOS + "-" + map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	ccusage := filepath.Join(NPM(b, "ccusage", "20.0.24").Modules, "@ccusage/ccusage-"+platform, "bin/ccusage")
	Must(b, os.Chmod(ccusage, 0o755))
	for _, megabytes := range []int{200, 2000} {
		u := newUser(b)
		u.env = append(u.env, "CLAUDE_CONFIG_DIR="+u.dir)
		writeSessions(b, u.dir, megabytes)
		ours, theirs := "toolfit profile projects --format json", ccusage+" claude daily --json --offline"
		Equal(b, "the totals", u.run(ours).json("totals.[input,output,cache_write,cache_read]").Raw,
			gjson.Get(u.run(theirs).stdout, "totals.[inputTokens,outputTokens,cacheCreationTokens,cacheReadTokens]").Raw)
		b.Run(strconv.Itoa(megabytes)+"MB", func(b *testing.B) { u.race(b, ours, theirs) })
	}
}
