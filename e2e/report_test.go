package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"toolfit/internal/harness/record"
	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

// twoRoutes has an arm that stays inside and one that does not, and text that tries to be more than text.
func twoRoutes(t testing.TB) *user {
	u := newUser(t)
	u.write(note("  inside: {shell: {allow: [echo]}}\n  outside: {shell: {allow: [echo]}}", `
def solve(command):
    return lambda agent, params: agent.shell("echo '</pre><img src=x><script>1</script>\x1b[2J' && " + command).text
solutions = {"inside": solve("echo hello > note.txt"), "outside": solve("echo hello | tee note.txt '<img src=x>\x1b[2J'")}`))
	return u
}

func TestThePage(t *testing.T) {
	u := twoRoutes(t)
	u.run("toolfit run x --out run")
	for _, format := range []string{"text", "json", "csv", "md", "html"} {
		Lacks(t, u.run("toolfit report run --format "+format).stdout, "\x1b")
	}
	found := u.open(u.run("toolfit report run --format html").stdout)
	Contains(t, found.Get("marks.0").Str, "tee note.txt '<img src=x>")
	Equal(t, "the tops of the two sides", found.Get("sides.0").Float(), found.Get("sides.1").Float())
	Contains(t, strings.Join(strings.Fields(found.Get("headings").Raw), " "), `"What a task costs (estimated)","Passed, and passed inside the surface","Ratios over clean trials"`, "How the agent left")
}

func TestRescore(t *testing.T) {
	t.Parallel()
	u := twoRoutes(t)
	u.run("toolfit run x --out run")
	Contains(t, u.run("toolfit rescore run").stdout, "change 0 of 2")

	// As if the rules had once missed the pipe.
	old := u.records("run")["note/outside/1"]
	old.Verdict = record.Verdict{Valid: true}
	Must(t, record.Write(old.Dir+"/"+record.RecordFile, plainjson.Indented(old)))
	Contains(t, u.run("toolfit rescore run --dry-run").stdout, "note/outside/1: was clean; is passed; not valid")
	Equal(t, "valid after a dry run", u.records("run")["note/outside/1"].Valid, true)
	Equal(t, "the changes", u.run("toolfit rescore run --format json").json("changes.#.[arm,after.valid]").Raw, `[["outside",false]]`)
	Equal(t, "the original", ReadFile(t, old.Dir, record.OriginalFile), string(plainjson.Indented(old)))
	Contains(t, u.exits(1, "toolfit report run --min-clean 100%").all(), "Rescoring has changed", "outside is clean in 0 of 1")
}

func TestCompareCatchesABloatedCatalog(t *testing.T) {
	t.Parallel()
	Need(t, "node")
	u := newUser(t)
	server := strings.Replace(ownServer, `(await fetch(process.env.URL, {method: "POST", headers: {authorization: process.env.TOKEN}})).status`, `"hello"`, 1)
	u.write(note("  mcp: {mcp: {own: {command: ./server.js}}}", `solutions = {"mcp": lambda agent, params: agent.write("note.txt", agent.call("save").text).text}`))
	u.write(map[string]string{"x/server.js": server})
	u.run("toolfit run x --out before")
	u.run("toolfit run x --out again")
	Contains(t, u.run("toolfit compare before again --max-cost-rise 1%").stdout, "1.00x the tokens", "Nothing that the manifests record")

	u.write(map[string]string{"x/server.js": strings.Replace(server, `tools: [{name: "save",`,
		`tools: [{name: "extra", inputSchema: {type: "object"}}, {name: "save", description: "A long story. ".repeat(100),`, 1)})
	u.run("toolfit run x --out after")
	o := u.exits(1, "toolfit compare before after --max-cost-rise 10%")
	Contains(t, o.all(), "tool extra added", "tool save grew", "gate missed: mcp takes")
	Lacks(t, o.stdout, "cannot be separated")

	u.run("toolfit run x --out other --model reference:claude-haiku-4-5")
	Contains(t, u.run("toolfit compare before other").stdout, "model: was reference, is reference:claude-haiku-4-5", "cannot be separated")
}

// BenchmarkTenThousandTrials reports on a run whose trials are copies of real ones.
func tenThousandTrials(b *testing.B) *user {
	u := twoRoutes(b)
	u.run("toolfit run x --out run")
	for _, t := range u.records("run") {
		source := os.DirFS(t.Dir)
		for i := range 5000 {
			t.Task, t.Number, t.Seed, t.Usage.Input = fmt.Sprint("task", i%20), i/20+1, uint64(i), int64(1000+i%97)
			Must(b, os.CopyFS(record.Dir(u.path("run"), t.Key), source))
			Must(b, record.Write(record.Dir(u.path("run"), t.Key)+"/"+record.RecordFile, plainjson.Indented(t)))
		}
	}
	return u
}

func BenchmarkTenThousandTrials(b *testing.B) {
	u := tenThousandTrials(b)
	for _, format := range []string{"text", "html"} {
		b.Run(format, func(b *testing.B) { u.measure(b, "toolfit report run --format "+format) })
	}
	b.Run("open", func(b *testing.B) {
		b.ReportMetric(u.open(u.run("toolfit report run --format html").stdout).Get("milliseconds").Float(), "ms-to-open")
	})
}
