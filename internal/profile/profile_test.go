package profile

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

// A writer makes a Claude Code session log whose usage follows from its text.
type writer struct {
	strings.Builder
	session           string
	n, cached, unread int
	total             int64
	model             string
	now               time.Time
}

func newWriter(session string) *writer {
	return &writer{session: session, unread: 36_000, model: "claude-sonnet-4-6", now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.Local)}
}

func quoted(v any) string {
	data, _ := json.Marshal(v)
	return strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(data))
}

func (w *writer) line(kind, fields string) {
	fmt.Fprintf(w, `{"type":%q,"sessionId":%q,"timestamp":%q,%s}`+"\n", kind, w.session, w.now.Format(time.RFC3339), fields)
	w.now = w.now.Add(time.Second)
}

func (w *writer) prompt(text string) {
	w.line("user", `"message":{"content":`+quoted(text)+`}`)
	w.unread += len(text)
}

func (w *writer) compact() {
	w.line("system", `"subtype":"compact_boundary"`)
	w.cached, w.unread = 10_000, 0
}

// call writes a reply as two records, the first with a placeholder count, and then the result.
func (w *writer) call(words, tool string, arguments any, result string) {
	w.n++
	id, input, fresh := fmt.Sprintf("%s_%020d", w.session, w.n), quoted(arguments), w.unread*10/36
	output := (len(words)+len(input))*10/36 + 1
	for i, block := range []string{`{"type":"text","text":` + quoted(words) + `}`, `{"type":"tool_use","id":"t` + id + `","name":"` + tool + `","input":` + input + `}`} {
		w.line("assistant", fmt.Sprintf(`"message":{"id":%q,"model":%q,"content":[%s],"usage":{"input_tokens":0,`+
			`"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d}}`, id, w.model, block, fresh, w.cached, max(i*output, 1)))
	}
	w.line("user", `"message":{"content":[{"type":"tool_result","tool_use_id":"t`+id+`","content":`+quoted(result)+`}]}`)
	w.cached, w.unread = w.cached+fresh, len(words)+len(input)+len(quoted(result))
	w.total += int64(w.cached + output)
}

type args = map[string]any

func profileOf(t *testing.T, paths ...string) *Profile {
	t.Helper()
	return profileWith(t, Options{}, paths...)
}

func profileWith(t *testing.T, o Options, paths ...string) *Profile {
	t.Helper()
	var err error
	o.Prices, err = price.Load("")
	Must(t, err)
	p, err := Paths(t.Context(), paths, o)
	Must(t, err)
	var tokens int64
	var dollars float64
	for _, part := range p.Parts {
		tokens, dollars = tokens+part.Tokens, dollars+part.amount.dollars
		if math.Abs(float64(part.Tokens)-part.amount.tokens) > float64(len(p.Parts)) {
			t.Errorf("%s got %d tokens by rounding %f", part.Name, part.Tokens, part.amount.tokens)
		}
	}
	if tokens != p.Totals.Tokens || math.Abs(dollars-p.Totals.Priced) > 1e-3 {
		t.Errorf("the parts sum to %d and $%f, and the totals are %+v", tokens, dollars, p.Totals)
	}
	return p
}

func (w *writer) profile(t *testing.T) *Profile {
	t.Helper()
	return profileOf(t, Folder(t, map[string]string{"log.jsonl": w.String()}))
}

func kinds(p *Profile) (all string) {
	for _, x := range p.Findings {
		all += x.Kind + " "
	}
	return strings.TrimSpace(all)
}

func findingOf(t *testing.T, p *Profile, kind string) *Finding {
	t.Helper()
	for _, f := range p.Findings {
		if f.Kind == kind {
			return f
		}
	}
	t.Fatalf("no %s among the findings: %s", kind, kinds(p))
	return nil
}

// checkTotals holds each log that an expected.tsv lists against its row. A log that
// cannot give the true totals must instead have a note with the words given for it.
func checkTotals(t *testing.T, list string, notes map[string]string) map[string]*Profile {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(ReadFile(t, list)), "\n")
	columns := strings.Split(lines[0], "\t")

	profiles := map[string]*Profile{}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, cell := range strings.Split(line, "\t") {
			row[strings.TrimSuffix(columns[i], "_uncached")] = cell
		}
		name := row["file"]
		p := profileOf(t, filepath.Join(filepath.Dir(list), name))
		profiles[name] = p
		if note, ok := notes[name]; ok {
			Contains(t, strings.Join(p.Notes, " "), note)
			continue
		}
		if strings.HasPrefix(name, "gemini") { // its thoughts are listed apart, and billed as output
			output, _ := strconv.Atoi(row["output"])
			thoughts, _ := strconv.Atoi(row["reasoning"])
			row["output"] = fmt.Sprint(output + thoughts)
		}
		got := fmt.Sprint(p.Totals.Input, p.Totals.CacheWrite, p.Totals.CacheRead, p.Totals.Output, p.Totals.ToolCalls)
		want := []string{row["input"], row["cache_write"], row["cache_read"], row["output"], row["tool_calls"]}
		Equal(t, name, got, strings.Join(want, " "))
	}
	return profiles
}

func TestTheTotalsOfEachFormat(t *testing.T) {
	dir := t.TempDir()
	Unpack(t, "testdata/logs.txtar", dir)

	profiles := checkTotals(t, filepath.Join(dir, "logs", "expected.tsv"), nil)
	Equal(t, "logs", len(profiles), 6)
	for name, p := range profiles {
		Equal(t, "a loop in "+name, strings.Contains(kinds(p), "loop"), name == "claude-loop.jsonl")
	}
}

func TestTheSharedLogs(t *testing.T) {
	lists, _ := filepath.Glob("../../../shared/data/transcripts/*/expected.tsv")
	if lists == nil {
		t.Skip("the sample logs are not beside the checkout")
	}

	notes := map[string]string{
		"claude-killed.stream.jsonl":        "lower bound",
		"claude-sigterm.stream.jsonl":       "lower bound",
		"codex-error-429.jsonl":             "no usage",
		"claude-subagent-session-log.jsonl": "more than its steps",
		"codex-shell.jsonl":                 "unknown tools",
	}
	for _, list := range lists {
		for _, p := range checkTotals(t, list, notes) {
			Lacks(t, kinds(p), "loop")
		}
	}

	start := filepath.Dir(lists[0]) + "/claude-subagent"
	all := profileOf(t, start+"-session-log.jsonl", start+"-child-log.jsonl", start+".stream.jsonl").Totals
	Equal(t, "one session in three logs", fmt.Sprint(all.Requests, all.Input, all.Output, all.ToolCalls), "4 410 170 2")
}

func TestATranscriptCostsWhatItsFileDoes(t *testing.T) {
	const path = "../../e2e/testdata/format-1/run/trials/note/shell/1/transcript.json"
	var trial transcript.Transcript
	Must(t, json.Unmarshal([]byte(ReadFile(t, path)), &trial))
	prices, err := price.Load("")
	Must(t, err)

	Equal(t, "the causes", quoted(Transcript(&trial, prices.Find)), quoted(profileOf(t, path).Causes))
}

func TestWhatAToolIsFor(t *testing.T) {
	for tool, want := range map[string]role{
		"Read":                  roleRead,
		"mcp__ide__find_symbol": roleRead,
		"exec_command":          roleShell,
		"mcp__fs__write_file":   roleWrite,
		"str_replace_editor":    roleEdit,
		"mcp__docs__search":     roleSteer,
		"TaskCreate":            roleSteer,
		"mcp__crm__create_task": roleOther,
	} {
		Equal(t, tool, roleOf(tool), want)
	}
}

func TestAdviceOnUnusedTools(t *testing.T) {
	for _, c := range []struct{ offered, called, advice string }{
		{"Bash mcp__a__x mcp__a__y", "mcp__a__x", `"a": {"command": "toolfit", "args": ["relay", "--tool", "x", "--", SERVER]}`},
		{"mcp__a__x mcp__a__y mcp__a__relay_query", "mcp__a__x", "Add `--tool x` to the relay of a."},
		{"mcp__a__x mcp__a__y mcp__b__x mcp__b__y mcp__b__z", "mcp__a__x mcp__b__z", `"b": {`},
	} {
		var tools []args
		for name := range strings.FieldsSeq(c.offered) {
			tools = append(tools, args{"name": name, "description": strings.Repeat("x", unusedBytes)})
		}
		w := newWriter("s")
		w.line("attachment", `"attachment":`+quoted(args{"type": "prompt_snapshot", "tools": tools}))
		for name := range strings.FieldsSeq(c.called) {
			w.call("", name, args{}, "ok")
		}
		Contains(t, findingOf(t, w.profile(t), kindUnusedTools).Fix, c.advice)
	}
}

func TestPartsSumToTheTotalWhateverTheCounts(t *testing.T) {
	Property(t, func(rt *rapid.T) {
		w := newWriter("s")
		for range rapid.IntRange(1, 20).Draw(rt, "steps") {
			switch rapid.IntRange(0, 5).Draw(rt, "step") {
			case 0:
				w.compact()
			case 1:
				w.cached, w.unread = rapid.IntRange(0, 99_000).Draw(rt, "cached"), rapid.IntRange(0, 9000).Draw(rt, "unread")
			case 2:
				w.prompt("Go on.")
			}
			w.call("", "Bash", args{}, strings.Repeat("x", rapid.IntRange(0, 9000).Draw(rt, "size")))
		}
		Equal(t, "the total", w.profile(t).Totals.Tokens, w.total)
	})
}

func TestAResultCostsItsSizeTimesTheRequestsThatCarryIt(t *testing.T) {
	w := newWriter("s")
	w.call("", "mcp__db__export", args{}, strings.Repeat("x", 36_000))
	for i := range 30 {
		if w.call("", "Bash", args{"command": "ls"}, ""); i == 9 {
			w.compact()
		}
	}
	p := w.profile(t)
	Equal(t, "findings", kinds(p), "bulk_result")
	Equal(t, "thousands of tokens", math.Round(float64(p.Findings[0].Tokens)/1000), 100)
	Equal(t, "its cents: one cache write and nine reads", math.Abs(*p.Findings[0].Cost*100-6.45) < 0.02, true)
	Equal(t, "compactions", fmt.Sprint(p.Totals.Compactions, p.Context[11].Compacted), "1 true")
}

func TestRepeatedHistoryCountsOnce(t *testing.T) {
	w := newWriter("first")
	w.call("", "Bash", args{}, "one")
	original := w.String()
	w.session = "fork"
	w.call("", "Bash", args{}, "two")
	count := func(total, last int) string {
		return fmt.Sprintf(`{"type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"c%d"}}`+"\n", total) + strings.Repeat(fmt.Sprintf(
			`{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":%d}}}}`+"\n", total, last), 2)
	}
	meta := `{"type":"session_meta","payload":{"id":%q,"forked_from_id":%q}}` + "\n"
	dir := Folder(t, map[string]string{"a.jsonl": original, "b.jsonl": strings.ReplaceAll(w.String(), `"first"`, `"fork"`), "settings.json": "{}",
		"c.jsonl": fmt.Sprintf(meta, "c", "") + count(100, 100), "d.jsonl": fmt.Sprintf(meta, "d", "c") + count(100, 100) + count(300, 200),
		"e.jsonl": fmt.Sprintf(meta, "e", "d") + count(700, 400)})
	Must(t, os.Symlink(filepath.Join(Folder(t, map[string]string{"x": strings.ReplaceAll(original, "first", "other")}), "x"), filepath.Join(dir, "link.jsonl")))
	p := profileOf(t, dir)
	Equal(t, "tokens, requests and calls", fmt.Sprint(p.Totals.Tokens, p.Totals.Requests, p.Totals.ToolCalls), fmt.Sprint(w.total+700, 5, 5))
}

func TestWhatIsALoop(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 1))
	prose := func(n int) (text string) {
		for range n {
			text += fmt.Sprintf("%c%c%c%c", 'a'+chance.IntN(26), 'a'+chance.IntN(26), 'a'+chance.IntN(26), " (){;.=\n"[chance.IntN(8)])
		}
		return text
	}
	create := func(w *writer, words string, i int) {
		w.call(words, "mcp__crm__create", args{"name": fmt.Sprint("field ", i)}, "ok")
	}
	file := func(i int) string { return fmt.Sprintf("/src/f%d.go", i) }
	for name, c := range map[string]struct {
		count int
		step  func(w *writer, i int)
		fix   string
	}{
		"creates":           {60, func(w *writer, i int) { create(w, "Next.", i) }, "batch call"},
		"a few creates":     {20, func(w *writer, i int) { create(w, "", i) }, "is fine"},
		"read, then create": {60, func(w *writer, i int) { w.call("", "Read", args{"file_path": file(i)}, "{}"); create(w, "", i) }, "batch call"},
		"curl": {60, func(w *writer, i int) {
			w.call("", "Bash", args{"command": fmt.Sprintf(`curl -X POST host/items -d '{"name":"item %d"}'`, i)}, "ok")
		}, "batch call"},
		"a dozen creates":   {12, func(w *writer, i int) { create(w, "", i) }, ""},
		"considered calls":  {60, func(w *writer, i int) { create(w, prose(300), i) }, ""},
		"prompted calls":    {60, func(w *writer, i int) { w.prompt("Add one."); create(w, "", i) }, ""},
		"polling":           {60, func(w *writer, _ int) { create(w, "", 0) }, ""},
		"reading":           {60, func(w *writer, i int) { w.call("", "Read", args{"file_path": file(i)}, prose(50)) }, ""},
		"reading by shell":  {60, func(w *writer, i int) { w.call("", "Bash", args{"command": "sed -n 1,99p " + file(i)}, prose(50)) }, ""},
		"writing a project": {60, func(w *writer, i int) { w.call("", "Write", args{"file_path": file(i), "content": prose(900)}, "ok") }, ""},
		"exploring by SQL": {60, func(w *writer, _ int) {
			w.call("", "mcp__db__run", args{"sql": "select " + prose(1)[:3] + " from t"}, "1")
		}, ""},
		"browsing": {60, func(w *writer, i int) { w.call("", "mcp__p__browser_click", args{"ref": i}, "ok") }, ""},
		"read, edit and test": {30, func(w *writer, i int) {
			w.call("", "Read", args{"file_path": file(i)}, prose(50))
			w.call("", "Edit", args{"file_path": file(i)}, "ok")
			w.call("", "Bash", args{"command": "./check " + file(i)}, "ok")
		}, ""},
	} {
		w := newWriter("s")
		for i := range c.count {
			c.step(w, i)
		}
		if p := w.profile(t); c.fix == "" {
			Equal(t, name, kinds(p), "")
		} else if Equal(t, name, kinds(p), "loop"); len(p.Findings) == 1 {
			Equal(t, name, p.Findings[0].Count, c.count)
			Contains(t, p.Findings[0].Fix, c.fix)
		}
	}
}

func TestRetypingAndRereading(t *testing.T) {
	var nodes []any
	var report string
	for i := range 200 {
		nodes, report = append(nodes, args{"id": fmt.Sprint("node", i*7919), "next": i + 1}), report+fmt.Sprintf("Row %x has the value v%d.\n", i*7919, i)
	}
	flow := args{"name": "flow", "nodes": nodes}
	pretty, _ := json.MarshalIndent(flow, "", "  ")
	var numbered string
	for i, line := range strings.Split(string(pretty), "\n") {
		numbered += fmt.Sprintf("%6d\t%s\n", i+1, line)
	}
	for _, c := range []struct {
		source, tool string
		copy         any
		differs      string
	}{
		{numbered, "mcp__x__create", args{"flow": flow}, ""},
		{numbered, "mcp__x__create", args{"json": string(pretty)}, ""},
		{numbered, "mcp__x__create", args{"flow": json.RawMessage(strings.Replace(quoted(flow), `"next":77`, `"next":78`, 1))}, "`nodes[76].next` has another value"},
		{quoted(nodes), "mcp__x__create", args{"rows": nodes[:150]}, "it has 150 items for the source's 200"},
		{report, "Write", args{"file_path": "/copy", "content": report}, ""},
		{report, "Write", args{"file_path": "/copy", "content": strings.Replace(report, "v100.", "v10.", 1)}, "50% of the way through"},
		{report, "Write", args{"file_path": "/copy", "content": report[:len(report)*3/4]}, "holds only 76%"},
	} {
		w := newWriter("s")
		w.call("", "Read", args{"file_path": "/source"}, c.source)
		w.call("", c.tool, c.copy, "ok")
		p := w.profile(t)
		if Equal(t, "findings", kinds(p), "retyped"); len(p.Findings) == 1 {
			Equal(t, p.Findings[0].Text, p.Findings[0].Differs, c.differs != "")
			Contains(t, p.Findings[0].Text, c.differs, "the result of Read at line 3")
		}
	}
	w := newWriter("s")
	w.call("", "Read", args{"file_path": "/source"}, report+report)
	w.call("", "Write", args{"file_path": "/source", "content": report + "One more."}, "ok")
	Equal(t, "findings on rewriting a file", kinds(w.profile(t)), "")
	w.compact()
	w.call("", "Read", args{"file_path": "/source"}, report+report)
	w.call("", "Bash", args{}, "")
	Equal(t, "findings on reading what had left the context", kinds(w.profile(t)), "")
	w.call("", "Read", args{"file_path": "/source"}, report+report)
	w.call("", "Bash", args{}, "")
	Contains(t, findingOf(t, w.profile(t), kindReread).Text, "Read fetched the same content again 1 time")
}
