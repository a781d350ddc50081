package profile

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	. "toolfit/internal/support/testkit"
)

func rows(n int) (text string) {
	for i := range n {
		text += fmt.Sprintf("Row %x has the value v%d.\n", i*7919, i)
	}
	return text
}

// idle makes some requests that add next to nothing.
func (w *writer) idle(requests int) {
	for range requests {
		w.call("", "Bash", args{"command": "ls"}, "")
	}
}

// loseCache has the next request pay for all of its context again.
func (w *writer) loseCache() { w.cached, w.unread = 0, w.unread+w.cached*36/10 }

func TestCacheMissesAndTheirCauses(t *testing.T) {
	for cause, between := range map[string]func(w *writer){
		"pause":   func(w *writer) { w.now = w.now.Add(6 * time.Minute); w.prompt("Go on.") },
		"wait":    func(w *writer) { w.now = w.now.Add(6 * time.Minute) },
		"restart": func(w *writer) { w.prompt("<command-name>/exit</command-name>") },
		"model":   func(w *writer) { w.model = "claude-sonnet-4-5" },
		"skill":   func(w *writer) { w.call("", "Skill", args{"skill": "pdf"}, "ok") },
		"unknown": func(w *writer) { w.now = w.now.Add(4 * time.Minute) },
	} {
		w := newWriter("s")
		w.idle(2)
		between(w)
		w.loseCache()
		w.idle(2)

		f := findingOf(t, w.profile(t), kindCacheMiss)
		Equal(t, "the cause", f.Cause, cause)
		Equal(t, "tenths of a cent for 10,000 tokens at $3.75 and not $0.30 a million", math.Round(*f.Cost*1000), 35)
	}

	w := newWriter("s")
	w.idle(2)
	w.now = w.now.Add(time.Hour)
	w.compact()
	w.loseCache()
	w.idle(2)
	Equal(t, "findings after a compaction", kinds(w.profile(t)), "")
}

func TestTextThatTheModelDidNotWriteIsNotRetyped(t *testing.T) {
	for tool, want := range map[string]string{"ExitPlanMode": "", "mcp__x__save": "retyped"} {
		w := newWriter("s")
		w.call("", "Write", args{"file_path": "/plan.md", "content": rows(200)}, "ok")
		w.call("", tool, args{"plan": rows(200)}, "ok")
		Equal(t, tool, kinds(w.profile(t)), want)
	}

	// Whatever the tool, the counts must show it: here the output is 40 tokens, and the context does not grow.
	w := newWriter("s")
	w.call("", "Read", args{"file_path": "/plan.md"}, rows(200))
	w.call("", "mcp__x__save", args{"plan": "PLAN"}, "ok")
	w.idle(1)
	log := strings.Replace(w.String(), `"PLAN"`, quoted(rows(200)), 1)
	Equal(t, "findings", kinds(profileOf(t, Folder(t, map[string]string{"log.jsonl": log}))), "")
}

func TestTheFixOfALargeResultFitsItsTool(t *testing.T) {
	for _, c := range []struct{ tool, start, fix string }{
		{"Bash", "", "script or command"},
		{"Bash", "diff --git a/x b/x", "This is a diff"},
		{"Task", "", "Tell the subagent"},
		{"TaskOutput", "", "background task"},
		{"WebFetch", "", "part of the page"},
		{"Write", "", "small edits"},
		{"Grep", "", "Narrow the search"},
		{"mcp__db__export", "", "toolfit fix db --relay"},
	} {
		w := newWriter("s")
		w.call("", c.tool, args{}, c.start+rows(1500))
		w.idle(6)
		Contains(t, findingOf(t, w.profile(t), kindBulkResult).Fix, c.fix)
	}
}

func TestTheSameContentOfAnotherFileIsNoReread(t *testing.T) {
	w := newWriter("s")
	w.call("", "Read", args{"file_path": "/old"}, rows(400))
	w.call("", "Read", args{"file_path": "/moved"}, rows(400))
	w.idle(1)
	Equal(t, "findings", kinds(w.profile(t)), "")
}

func TestRepeatedFailures(t *testing.T) {
	for message, want := range map[string]string{
		"no record with the id %d":     "repeated_failure",
		"Exit code %d":                 "",
		"Sibling tool call errored %d": "",
	} {
		w := newWriter("s")
		for i := range 3 {
			w.call("", "mcp__db__get", args{"id": i}, fmt.Sprintf(message, i))
		}
		w.idle(1)
		log := strings.ReplaceAll(w.String(), `"type":"tool_result"`, `"type":"tool_result","is_error":true`)
		Equal(t, message, kinds(profileOf(t, Folder(t, map[string]string{"log.jsonl": log}))), want)
	}
}

func TestAContextIsStaleOnlyAfterANewTask(t *testing.T) {
	for _, c := range []struct{ prompt, folder, want string }{
		{"Now something unrelated: the docs.", "/docs", "stale_context"},
		{"<command-message>review</command-message>", "/docs", ""},
		{"<command-name>/exit</command-name>", "/docs", ""},
		{"Write tests for this.", "/docs", ""},
		{"New task: the docs.", "/src", ""},
	} {
		w := newWriter("s")
		for i := range 4 {
			w.call("", "Read", args{"file_path": fmt.Sprint("/src/", i)}, fmt.Sprint(i, rows(800)))
		}
		w.prompt(c.prompt)
		for i := range 16 {
			w.call("", "Edit", args{"file_path": fmt.Sprint(c.folder, "/", i)}, "ok")
		}
		Equal(t, c.prompt, kinds(w.profile(t)), c.want)
	}
}

func TestFixedContextIsSplitByWhatInspectFound(t *testing.T) {
	w := newWriter("s")
	w.unread = 40_000 * 36 / 10
	w.call("", "mcp__db__get", args{}, "ok")
	w.idle(3)
	dir := Folder(t, map[string]string{"logs/log.jsonl": w.String(), "inspect": `{"format": 1,
		"servers": [{"name": "db", "tools": [{"name": "get", "tokens": 1000}, {"name": "put", "tokens": 9000}]},
			{"name": "elsewhere", "clients": ["Codex"], "tools": [{"name": "x", "tokens": 20000}]}],
		"skills": [{"tokens": 500}], "instructions": [{"path": "CLAUDE.md", "tokens": 4000}]}`})
	Contains(t, findingOf(t, profileOf(t, dir), kindFixed).Fix, "--inspect")

	catalog, err := ReadCatalog(dir + "/inspect")
	Must(t, err)
	p := profileWith(t, Options{Catalog: catalog}, dir)
	Contains(t, findingOf(t, p, kindFixed).Text, "server db (10,000), instruction file CLAUDE.md (4,000) and the list of skills (500)")
	Contains(t, findingOf(t, p, kindUnusedTools).Fix, "toolfit fix db --tool get")
}

func TestLikeFindingsOfSeveralLogsAreOne(t *testing.T) {
	var tools []args
	for _, name := range []string{"a", "b", "c"} {
		tools = append(tools, args{"name": "mcp__db__" + name, "description": strings.Repeat("x", unusedBytes)})
	}
	files := map[string]string{}
	for _, name := range []string{"a", "b"} {
		w := newWriter(name)
		w.line("attachment", `"attachment":`+quoted(args{"type": "prompt_snapshot", "tools": tools}))
		w.call("", "mcp__db__"+name, args{}, "ok")
		w.call("", "Grep", args{}, rows(1500))
		w.idle(6)
		files[name+".jsonl"] = w.String()
	}

	p := profileOf(t, Folder(t, files))
	Equal(t, "findings", kinds(p), "bulk_result unused_tools")
	Equal(t, "logs", p.Findings[0].Logs, 2)
	Contains(t, p.Findings[1].Fix, "toolfit fix db --tool a,b")
}

func TestWhenNothingIsFound(t *testing.T) {
	w := newWriter("s")
	w.idle(3)

	var text strings.Builder
	Must(t, w.profile(t).Write(&text))
	Contains(t, strings.Join(strings.Fields(text.String()), " "), "looked for", "largest cause is fixed context")
}
