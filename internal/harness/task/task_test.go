package task

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func start(t *testing.T, source string, seed uint64) (*Session, string, error) {
	tasks, err := Load(filepath.Join(Folder(t, map[string]string{"t.star": source}), "t.star"))
	Must(t, err)

	s := tasks[0].Start()
	work := t.TempDir()
	t.Cleanup(s.Close)
	return s, work, s.Setup(t.Context(), Setting{Seed: seed, Work: work})
}

const guessing = `prompt = 'Say {shown}, as {"a": 1} or {{shown}}.'
def setup(ctx):
    return {"shown": ctx.rand.hex(8), "hidden": "the answer"}
def check(ctx):
    return True
solutions = {"cli": lambda agent, params: json.encode(params)}
`

func TestASolutionSeesOnlyWhatThePromptShows(t *testing.T) {
	s, _, err := start(t, guessing, 7)
	Must(t, err)
	words, err := s.Solve(t.Context(), "cli", struct{ Actor }{})
	Must(t, err)
	shown := strings.TrimSuffix(strings.Fields(s.Prompt)[1], ",")
	Equal(t, "the parameters", words, `{"shown":"`+shown+`"}`)
	Equal(t, "the prompt", s.Prompt, "Say "+shown+`, as {"a": 1} or {shown}.`)

	same, _, _ := start(t, guessing, 7)
	other, _, _ := start(t, guessing, 8)
	Equal(t, "the same seed's prompt", same.Prompt, s.Prompt)
	Equal(t, "another seed's is the same", other.Prompt == s.Prompt, false)
}

func TestChecks(t *testing.T) {
	for body, want := range map[string]string{
		`expect(1, "a"); expect(0, "b"); expect(None, "c")`: "b,c",
		`return False`: "the check returned False",
		`expect(ctx.read("x"), "no x"); ctx.read("x").strip()`:                         "no x",
		`expect(ctx.read("link") == None, "followed a link")`:                          "",
		`seen = []; ctx.poll(lambda: expect(seen.append(1) or len(seen) > 2, "late"))`: "",
		`ctx.poll(lambda: expect(False, "never"), seconds = 0)`:                        "never",
		`pass`:     "error: check decided nothing",
		`ctx.nope`: "error: t.star:3",
	} {
		s, work, err := start(t, "prompt = 'Go.'\ndef check(ctx):\n    "+body+"\n", 1)
		Must(t, err)
		Must(t, os.Symlink(s.task.Path, filepath.Join(work, "link")))
		found, err := s.Check(t.Context(), Aftermath{})
		if text, bad := strings.CutPrefix(want, "error: "); bad {
			Fails(t, err, text)
		} else {
			Must(t, err)
			Equal(t, body, strings.Join(found.Failures, ","), want)
		}
	}
}

func TestMistakesInATaskFile(t *testing.T) {
	const (
		prompt = "prompt = 'Go.'\n"
		check  = "def check(ctx):\n    return True\n"
	)
	for source, want := range map[string]string{
		prompt:                                  "the task has no check",
		check:                                   "the task has no prompt",
		prompt + check + "timeuot = 5":          `unknown name "timeuot"`,
		prompt + check + "timeout = 'soon'":     "t.star:4",
		prompt + check + "files = 'absent'":     "there is no folder",
		prompt + check + "variants = {'v': {}}": `the variant "v" has no "prompt"`,
		prompt + check + "solutions = {'a': lambda x: x}": `write the solution for "a"`,
	} {
		_, err := Load(filepath.Join(Folder(t, map[string]string{"t.star": source}), "t.star"))
		Fails(t, err, want)
	}
}

// The check calls the task's own site, which works only because it lets pages be served while it waits.
func TestACheckCallsTheSite(t *testing.T) {
	const site = `prompt = "Go."
def serve(ctx, request):
    if request.path == "/echo":
        return {"status": 201, "headers": {"X-Type": request.headers["content-type"]}, "body": request.body}
    if request.path == "/hello":
        return "hello " + request.query["to"]
def check(ctx):
    return `

	for condition, wantErr := range map[string]string{
		`ctx.world.get("hello?to=you").text == "hello you"`:                        "",
		`ctx.world.post("/echo", json = [1]).json == [1]`:                          "",
		`ctx.world.put("/echo", json = 1).headers["x-type"] == "application/json"`: "",
		`not ctx.world.get("/absent", allow = [404]).ok`:                           "",
		`ctx.world.get("/absent").ok`:                                              "GET /absent answered 404: Not found",
		`ctx.world.get("/hello").ok`:                                               "answered 500: the site failed",
	} {
		tasks, err := Load(filepath.Join(Folder(t, map[string]string{"t.star": site + condition}), "t.star"))
		Must(t, err)
		s := tasks[0].Start()
		t.Cleanup(s.Close)
		server := httptest.NewServer(s)
		t.Cleanup(server.Close)
		Must(t, s.Setup(t.Context(), Setting{Work: t.TempDir(), URL: server.URL, Client: server.Client()}))

		found, err := s.Check(t.Context(), Aftermath{})
		if wantErr != "" {
			Fails(t, err, wantErr)
			continue
		}
		Must(t, err)
		Equal(t, "the failures of "+condition, len(found.Failures), 0)
	}
}

func TestAPromptsUnknownValue(t *testing.T) {
	_, _, err := start(t, strings.Replace(guessing, "{shown}", "{shwon}", 1), 1)
	Fails(t, err, "t.star:1", `"shown"`)
}
