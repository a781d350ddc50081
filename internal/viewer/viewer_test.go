package viewer

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/surface"
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

const (
	markup = `"><script>alert(1)</script>`
	// outside is in a file that no URL may reach.
	outside = "what-lies-outside"
	png     = "\x89PNG\r\n\x1a\n"
)

// writeTrial stores a failed one with a call for each result, and markup wherever a trial can have it.
func writeTrial(t testing.TB, run string, key record.Key, results ...string) string {
	Must(t, os.MkdirAll(run, 0o755))
	Must(t, (&record.Manifest{Format: 1, Experiment: markup, Model: markup, Agent: record.Agent{Name: "builtin"}}).Write(run))

	said := transcript.Transcript{Steps: []*transcript.Step{{Source: transcript.User, Message: markup}}}
	said.Agent.Tools = []transcript.Definition{{Tool: transcript.Tool{Name: markup, Description: markup}}}
	for i, result := range results {
		step := &transcript.Step{Source: transcript.Model, Message: markup, Thinking: markup}
		step.Calls = []transcript.Call{{ID: fmt.Sprint(i), Name: markup, Arguments: plainjson.Compact(map[string]string{markup: markup})}}
		step.Observation.Results = []transcript.Result{{CallID: fmt.Sprint(i), Content: result}}
		step.Extra.Images = []transcript.Image{{CallID: fmt.Sprint(i), File: markup}}
		said.Steps = append(said.Steps, step)
	}

	trial := &record.Trial{Format: 1, Key: key, Failures: []string{markup}, Tools: map[string]record.ToolUses{markup: {Calls: 1}}}
	Must(t, record.Begin(run, key))
	Must(t, record.Finish(run, trial, map[string][]byte{
		record.TranscriptFile: plainjson.Indented(said),
		record.EvidenceFile:   plainjson.Indented(record.Evidence{Surface: &surface.Surface{}}),
		record.LeftFile:       plainjson.Indented(record.Left{Format: 1, Files: []record.LeftEntry{{Path: markup, Text: markup}}}),
		record.AgentErrFile:   []byte(markup),
		"image-1.png":         []byte(png),
		"image-2.png":         []byte("<html>" + markup),
	}))
	return trial.Dir
}

func listen(t *testing.T, paths ...string) *Server {
	prices, err := price.Load("")
	Must(t, err)
	s, err := Listen(paths, 0, prices)
	Must(t, err)
	t.Cleanup(func() { s.listener.Close() })
	return s
}

func ask(s *Server, r *http.Request) (status int, body string) {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	text, _ := io.ReadAll(w.Body)
	return w.Code, string(text)
}

func get(s *Server, page string) (status int, body string) {
	return ask(s, httptest.NewRequest(http.MethodGet, s.URL()+page, nil))
}

var linkOnPage = regexp.MustCompile(`(?:href|src)="([a-z][^":#]*)[#"]`)

// crawl follows every link from the first page, and returns each page that is found.
func crawl(s *Server) map[string]string {
	pages := map[string]string{}
	seen := map[string]bool{"": true}
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		status, body := get(s, queue[0])
		if status == http.StatusOK {
			pages[queue[0]] = body
		}

		for _, found := range linkOnPage.FindAllStringSubmatch(body, -1) {
			page := html.UnescapeString(found[1])
			if !seen[page] {
				seen[page] = true
				queue = append(queue, page)
			}
		}
	}
	return pages
}

func claudeLog(requests int, result string) string {
	var log strings.Builder
	for i := range requests {
		fmt.Fprintf(&log, `{"type":"assistant","sessionId":"s","message":{"id":"m%d","model":"claude-haiku-4-5","usage":{"input_tokens":%d,"output_tokens":9},`+
			`"content":[{"type":"tool_use","id":"c%[1]d","name":%[3]s,"input":{"n":%[1]d}}]}}`+"\n", i, 1000+i, plainjson.Compact(markup))
		fmt.Fprintf(&log, `{"type":"user","sessionId":"s","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"c%d","content":%s}]}}`+"\n",
			i, result)
	}
	return log.String()
}

func TestMarkupStaysText(t *testing.T) {
	dir := t.TempDir()
	for _, arm := range []string{"a", markup} {
		writeTrial(t, filepath.Join(dir, `run"><i>`), record.Key{Task: markup, Arm: arm, Number: 1}, markup)
	}
	svg := `[{"type":"image","source":{"media_type":"image/svg+xml","data":"AAAA"}},{"type":"image","source":{"media_type":"image/png","data":"AAAA"}}]`
	WriteFiles(t, dir, map[string]string{`a"><i>.jsonl`: claudeLog(2, string(plainjson.Compact(markup))), "b.jsonl": claudeLog(1, svg)})

	kinds := map[string]bool{}
	var all string
	for address, page := range crawl(listen(t, dir)) {
		kind, _, _ := strings.Cut(address, "?")
		kinds[kind] = true
		all += page
		Lacks(t, page, "<script>", `"><i>`, "image/svg")
	}
	Equal(t, "the pages", fmt.Sprint(slices.Sorted(maps.Keys(kinds))), "[ log logs pair run trial trials]")
	Contains(t, all, "&lt;script&gt;alert(1)", `src="data:image/png;base64,AAAA"`)
}

func TestOnlyItsOwnHostAndTokenAreAnswered(t *testing.T) {
	s := listen(t, t.TempDir())
	root := fmt.Sprint("http://127.0.0.1:", s.port)

	for _, c := range []struct {
		method, address, host string
		want                  int
	}{
		{"GET", s.URL(), "", http.StatusOK},
		{"GET", s.URL(), fmt.Sprint("localhost:", s.port), http.StatusOK},
		{"GET", s.URL(), fmt.Sprint("rebound.test:", s.port), http.StatusForbidden},
		{"GET", root + "/", "", http.StatusForbidden},
		{"GET", root + "/viewer.js", "", http.StatusForbidden},
		{"GET", root + "/" + s.token[1:] + "/", "", http.StatusForbidden},
		{"POST", s.URL(), "", http.StatusMethodNotAllowed},
		{"GET", s.URL() + "nothing", "", http.StatusNotFound},
	} {
		r := httptest.NewRequest(c.method, c.address, nil)
		r.Host = cmp.Or(c.host, r.Host)
		status, body := ask(s, r)
		Equal(t, c.method+" "+c.address+" at "+c.host, status, c.want)
		if status == http.StatusForbidden {
			Lacks(t, body, s.token)
		}
	}
}

func TestNoURLReachesAFileOutside(t *testing.T) {
	top := t.TempDir()
	key := record.Key{Task: "t", Arm: "a", Number: 1}
	hidden := writeTrial(t, filepath.Join(top, "hidden"), key, outside)
	WriteFiles(t, top, map[string]string{"secret": png + outside, "hidden.jsonl": claudeLog(1, `"`+outside+`"`)})

	given := filepath.Join(top, "given")
	run := filepath.Join(given, "run")
	trial := writeTrial(t, run, key, "inside")
	for link, target := range map[string]string{
		filepath.Join(trial, record.AgentOutFile):   filepath.Join(top, "secret"),
		filepath.Join(trial, "image-3.png"):         "../../../../../../secret",
		filepath.Join(trial, record.TranscriptFile): filepath.Join(hidden, record.TranscriptFile),
		filepath.Join(given, "linked-run"):          filepath.Join(top, "hidden"),
		filepath.Join(given, "linked.jsonl"):        filepath.Join(top, "hidden.jsonl"),
	} {
		_ = os.Remove(link)
		Must(t, os.Symlink(target, link))
	}

	s := listen(t, given)
	ref := idOf(run) + "/1/t/a/1"
	status, body := get(s, "image?name=image-1.png&t="+ref)
	Equal(t, "its own image", fmt.Sprint(status, body), fmt.Sprint(http.StatusOK, png))

	for _, page := range crawl(s) {
		Lacks(t, page, outside)
	}
	for _, page := range []string{
		"image?name=image-2.png&t=" + ref,
		"image?name=image-3.png&t=" + ref,
		"image?name=../../../../../../secret&t=" + ref,
		"text?entry=agent.out&t=" + ref,
		"text?entry=../../../../../../secret&t=" + ref,
		"trial?t=" + idOf(run) + "/1/../../../hidden/trials/t/a/1",
		"run?id=" + url.QueryEscape(filepath.Join(top, "hidden")),
		"run?id=" + idOf(filepath.Join(given, "linked-run")),
		"log?id=" + idOf(filepath.Join(top, "hidden.jsonl")),
		"log?id=" + idOf(filepath.Join(given, "linked.jsonl")),
		"..%2fsecret",
	} {
		status, body := get(s, page)
		Equal(t, page, status, http.StatusNotFound)
		Lacks(t, body, outside)
	}

	_, found := get(s, "trials?q="+outside+"&run="+idOf(run))
	Contains(t, found, "0 of 1 trial")
}

func TestAllOfALongTextIsALinkAway(t *testing.T) {
	dir := t.TempDir()
	long := strings.Repeat("a line\n", 20_000) + "the very end"
	writeTrial(t, filepath.Join(dir, "run"), record.Key{Task: "t", Arm: "a", Number: 1}, long)
	WriteFiles(t, dir, map[string]string{"long.jsonl": claudeLog(1, string(plainjson.Compact(long)))})

	whole := 0
	for address, page := range crawl(listen(t, dir)) {
		if strings.HasPrefix(address, "text?") {
			Equal(t, address+" has all of it", page == long, true)
			whole++
		} else {
			Lacks(t, page, "the very end")
		}
	}
	Equal(t, "the texts", whole, 2)
}

func TestEachRequestOfALogIsOnOnePage(t *testing.T) {
	path := filepath.Join(Folder(t, map[string]string{"log.jsonl": claudeLog(250, `"ok"`)}), "log.jsonl")
	s := listen(t, path)

	var requests []int
	for page := ""; ; {
		_, body := get(s, page)
		requests = append(requests, strings.Count(body, `class="step"`))
		next := regexp.MustCompile(`href="([^"#]*)#steps">Next page`).FindStringSubmatch(body)
		if next == nil {
			break
		}
		page = html.UnescapeString(next[1])
	}
	Equal(t, "the requests on each page", fmt.Sprint(requests), "[100 100 50]")

	_, body := get(s, "log?at=301&id="+idOf(path))
	Contains(t, body, `id="at-301"`, "Request 151<", "Previous page")
}

func TestAPageIsSentAgainOnlyWhenItsRunHasChanged(t *testing.T) {
	run := t.TempDir()
	writeTrial(t, run, record.Key{Task: "t", Arm: "a", Number: 1})
	s := listen(t, run)
	_, body := get(s, "run?id="+idOf(run))

	again := httptest.NewRequest(http.MethodGet, s.URL()+"run?id="+idOf(run), nil)
	again.Header.Set("If-None-Match", html.UnescapeString(regexp.MustCompile(`name="version" content="([^"]*)`).FindStringSubmatch(body)[1]))
	status, _ := ask(s, again)
	Equal(t, "the status while nothing happens", status, http.StatusNotModified)

	writeTrial(t, run, record.Key{Task: "t", Arm: "a", Number: 2})
	_, body = ask(s, again)
	Contains(t, body, "2 trials")
}

func TestAPathThatCannotBeShownIsNamedAtOnce(t *testing.T) {
	dir := Folder(t, map[string]string{"notes.txt": "hello", "bad.csv": "task,arm\n"})
	for name, want := range map[string]string{"absent": "no such file", "notes.txt": "no record here", "bad.csv": "there is no column"} {
		_, err := Listen([]string{filepath.Join(dir, name)}, 0, &price.Table{})
		Fails(t, err, want)
	}
}

func TestEachSessionOfAFileHasItsPage(t *testing.T) {
	session := func(id string) string {
		return `{"info":{"id":"` + id + `"},"messages":[{"info":{"role":"assistant","modelID":"` + id + `","tokens":{"input":5}},` +
			`"parts":[{"type":"text","text":"said in ` + id + `"}]}]}` + "\n"
	}
	s := listen(t, Folder(t, map[string]string{"all.jsonl": session("ses_a") + session("ses_b")}))

	var said []string
	for _, body := range crawl(s) {
		if found := regexp.MustCompile(`said in \w+`).FindAllString(body, -1); found != nil {
			said = append(said, strings.Join(found, " and "))
		}
	}
	slices.Sort(said)
	Equal(t, "the pages", strings.Join(said, ", "), "said in ses_a, said in ses_b")
}
