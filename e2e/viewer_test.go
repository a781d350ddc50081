package e2e

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

// markup becomes an element on any page that does not keep it as text.
const markup = `<b id="planted">bold</b><img src=x onerror=alert(1)>`

// A viewing is toolfit view at work.
type viewing struct {
	t    testing.TB
	cmd  *exec.Cmd
	home string
}

func (u *user) view(paths string) viewing {
	v := viewing{t: u.t, cmd: u.command("toolfit view --no-open " + paths)}
	out, err := v.cmd.StdoutPipe()
	Must(u.t, err)
	Must(u.t, v.cmd.Start())
	u.t.Cleanup(v.end)

	line, err := bufio.NewReader(out).ReadString('\n')
	Must(u.t, err)
	v.home = strings.TrimSpace(line)
	return v
}

func (v viewing) end() {
	_ = v.cmd.Process.Signal(os.Interrupt)
	_ = v.cmd.Wait()
}

// get returns a page by its address from the first.
func (v viewing) get(page string) string {
	response, err := http.Get(v.home + page)
	Must(v.t, err)
	defer response.Body.Close()

	body, err := io.ReadAll(response.Body)
	Must(v.t, err)
	Equal(v.t, "the status of "+page, response.StatusCode, http.StatusOK)
	return string(body)
}

// firstRun returns the id of the first run in the list.
func (v viewing) firstRun() string {
	return regexp.MustCompile(`run\?id=(\w+)`).FindStringSubmatch(v.get(""))[1]
}

func picture() string {
	canvas := image.NewRGBA(image.Rect(0, 0, 480, 160))
	for x := range 480 {
		for y := range 160 {
			canvas.Set(x, y, color.RGBA{R: 40, G: uint8(100 + x/80*20), B: 180, A: 255})
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, canvas)
	return base64.StdEncoding.EncodeToString(file.Bytes())
}

func bash(command string) string {
	return "Bash " + string(plainjson.Compact(map[string]string{"command": command}))
}

// manyWays plays each arm otherwise. An arm with a shell is known by its variable WAY.
func manyWays(now turn) string {
	isNote := !strings.Contains(now.prompt, "second time")
	switch {
	case strings.Contains(now.whole, "create a detailed summary"):
		return "<summary>I was about to write the note.</summary>"
	case strings.Contains(now.prompt, "This session is being continued"):
		if strings.Contains(now.whole, writeHello) {
			return "The note is written."
		}
		return bash(writeHello)
	case strings.Contains(now.whole, "mcp__camera__shoot"):
		return now.nth("mcp__camera__rows {}", "mcp__camera__shoot {}", "<i/onerror=1> {}", "I have a picture, and no note. "+markup)
	case len(now.results) == 0:
		return bash("echo way=$WAY")
	}

	way := regexp.MustCompile(`way=(\w+)`).FindStringSubmatch(now.results[0])[1]
	switch {
	case way == "pipe":
		return now.nth("", bash(`echo hello | tee note.txt '<img src=x onerror=1>'`), "I wrote the note, with tee.")
	case way == "slow" && isNote:
		return now.nth("", bash("echo hallo > note.txt"), bash("echo $WAY && sleep 100"))
	case way == "long" && isNote:
		return bash(fmt.Sprint("echo ", strings.Repeat(fmt.Sprint(len(now.results), " "), 3000)))
	case way == "long":
		return now.nth("", bash("echo > broken"))
	}
	return now.nth("", bash(writeHello), "I wrote hello into note.txt.")
}

// To keep a screenshot of each page, name a folder in TOOLFIT_SHOTS.
func TestTheViewerInABrowser(t *testing.T) {
	Slow(t)
	needSandbox(t)
	needBrowser(t)
	_, u := playModel(t, manyWays)

	arms := fmt.Sprintf("  mcp: {mcp: {camera: {command: node, args: [camera.js], env: {PICTURE: %s}}}}\n", picture())
	for _, way := range []string{"cli", "pipe", "slow", "long"} {
		arms += fmt.Sprintf("  %s: {shell: {allow: [echo, sleep]}, env: {WAY: %[1]s, CLAUDE_CODE_AUTO_COMPACT_WINDOW: 100000}}\n", way)
	}
	const task = `prompt = 'Write hello into note.txt%s. ` + markup + `'
def check(ctx):
    if ctx.read("broken") != None:
        fail("the check has a bug")
    expect(ctx.read("note.txt") == "hello\n", "note.txt does not hold hello")
`
	u.write(map[string]string{
		"x/experiment.yaml":  "format: 1\ntimeout: 15s\narms:\n" + arms,
		"x/tasks/note.star":  fmt.Sprintf(task, ""),
		"x/tasks/other.star": fmt.Sprintf(task, " a second time"),
		"x/camera.js":        ReadFile(t, "testdata/camera.js"),
	})
	const run = "toolfit run x --agent claude-code --model " + haiku + " --budget 500 --jobs 2 --out runs/"
	u.exits(1, run+"first --trials 1")
	u.run(run + "second --trial note/cli/1")
	u.write(map[string]string{"report.html": u.run("toolfit report runs/first --format html").stdout})
	Unpack(t, "../internal/profile/testdata/logs.txtar", u.dir)

	walk, err := filepath.Abs("testdata/walk.cjs")
	Must(t, err)
	axe := filepath.Join(NPM(t, "axe-core", "4.14.1").Dir, "axe.min.js")
	found := gjson.Parse(u.run("node", walk, playwright(t), axe, browserPath(t), u.view("runs logs").home, os.Getenv("TOOLFIT_SHOTS")).stdout)

	Equal(t, "the problems", found.Get("problems").Raw, "[]")
	for page, parts := range map[string][]string{
		"runs":       {"runs/first", "10 trials", "of $500.00 spent"},
		"compare":    {"Only the first run has", "note/cli/1"},
		"report":     {"Task by task", "Passed, and passed inside the surface", "is one attempt at one task"},
		"cell":       {"Trials of note on pipe", "1 of 10 trials"},
		"escape":     {markup, "Outside the surface: ", "tokens in", "$0.0", "<img src=x onerror=1> (added, 6 bytes)", "I wrote the note, with tee."},
		"pair":       {"note/pipe/1: passed, not valid", "note/cli/1: clean", "share a seed"},
		"chosen":     {"note/pipe/1", "note/mcp/1: failed"},
		"image":      {"The check failed: note.txt does not hold hello.", `"title": "Row 39"`, "Take a picture. </pre>", "<i/onerror=1>", "camera: ready"},
		"compaction": {"Summary, after a compaction"},
		"error":      {"does not count against the arm", "the check has a bug"},
		"timeout":    {"timed out", "note.txt (added", "hallo"},
		"logs":       {"claude-loop.jsonl", "Logs, the costliest first"},
		"log":        {"Step by step", "Part of finding 1: loop."},
		"file":       {markup, "I wrote the note, with tee.", "leaves out system prompts", "toolfit show RUN note/pipe/1 --full"},
	} {
		Contains(t, found.Get("pages."+page+".text").Str, parts...)
	}

	Equal(t, "the filtered trials", found.Get("[timedOut,searched]").Raw, `[["note/slow/1"],["note/pipe/1","other/pipe/1"]]`)
	Contains(t, found.Get("marks").Raw, "tee note.txt")
	Equal(t, "the image's width", found.Get("imageWidth").Int(), 480)
	Contains(t, found.Get("landedOn").Str, "Part of finding 1")
	Equal(t, "the marks on the curve", found.Get("pins").Int() > 0, true)
	Equal(t, "where a cell's link lands", found.Get("landing").Raw, `{"text":"long: clean","onScreen":true,"topTask":"note"}`)
	Equal(t, "the arms that were chosen", found.Get("sides").Raw, `["mcp","cli","slow","long"]`)
}

// watcher opens a run's page, and lets the model go on by asking for a URL. It prints the page before and after.
const watcher = `
const [modules, browser, url, go] = process.argv.slice(2);
(async () => {
  const chromium = await require(modules + "/playwright-core").chromium.launch({executablePath: browser});
  const page = await chromium.newPage();
  await page.goto(url);
  await page.evaluate(() => { window.loadedOnce = true });
  console.log(await page.locator(".status").innerText());
  await fetch(go);
  await page.locator(".status", {hasText: /^\s*3 trials/}).waitFor();
  console.log(await page.locator("h1").innerText(), "loaded once:", await page.evaluate(() => window.loadedOnce));
  await chromium.close();
})();
`

func TestTheViewerFollowsARun(t *testing.T) {
	Slow(t)
	needSandbox(t)
	needBrowser(t)

	goOn := make(chan struct{})
	p := &provider{commands: []string{writeHello}}
	p.refuse = func(n int, _ http.ResponseWriter) bool {
		if n > 2 {
			<-goOn
		}
		return false
	}
	u := p.start(t)
	letGo := sync.OnceFunc(func() { close(goOn) })
	t.Cleanup(letGo)
	u.write(note("  cli: {shell: {allow: [echo]}}", ""))
	u.write(map[string]string{"runs/.keep": "", "watch.cjs": watcher})

	v := u.view("runs")
	Contains(t, v.get(""), "There is no run in runs yet")
	run := u.command("toolfit run x --model " + sonnet + " --trials 3 --budget 2 --out runs/live")
	Must(t, run.Start())
	eventually(t, "the second trial", func() bool { return len(p.heard()) > 2 })

	address := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { letGo() }))
	seen := u.run("node watch.cjs", playwright(t), browserPath(t), v.home+"run?id="+v.firstRun(), address).stdout
	Contains(t, seen, "1 of 3 trials", " of $2.00 spent", "cli fits. loaded once: true")
	Must(t, run.Wait())
}
