// Package portable tests the commands that every system has, Windows included. It needs nothing but Go.
package portable

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

var built = flag.String("bin", "", "a folder that has toolfit and packctl, so that they are not built")

func TestTheCommands(t *testing.T) {
	Slow(t)
	bin := *built
	if bin == "" {
		bin = t.TempDir()
		build := exec.Command("go", "build", "-o", bin, "toolfit/cmd/toolfit", "toolfit/cmd/packctl")
		build.Stderr = t.Output()
		Must(t, build.Run())
	}

	u := &user{T: t, bin: bin, dir: filepath.Join(t.TempDir(), "a user's files")}
	Must(t, os.CopyFS(u.dir, os.DirFS("../testdata/format-1")))
	Must(t, os.CopyFS(filepath.Join(u.dir, "matrix"), os.DirFS("../testdata/format-2/run")))
	sample := u.command("packctl", "sample", "try")
	u.firstLine(sample, sample.StderrPipe)
	server := []string{u.program("packctl"), "mcp", "--pack", "try/pack", "--target", "try/target.yaml"}

	for name, test := range map[string]func(*user, []string){
		"inspect": inspect, "relay": relay, "profile and report": profileAndReport, "view": view, "run": run,
	} {
		t.Run(name, func(t *testing.T) { test(&user{T: t, bin: bin, dir: u.dir}, server) })
	}
}

type user struct {
	*testing.T
	bin, dir string
}

func (u *user) program(name string) string {
	path, err := exec.LookPath(filepath.Join(u.bin, name))
	Must(u, err)
	return path
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(u.program(program), args...)
	cmd.Dir = u.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMP"} {
		cmd.Env = append(cmd.Env, name+"="+filepath.Dir(u.dir))
	}
	return cmd
}

func (u *user) toolfit(args ...string) string {
	cmd := u.command("toolfit", args...)
	cmd.Stderr = u.Output()
	printed, err := cmd.Output()
	Must(u, err)
	return string(printed)
}

// start returns one of the command's outputs. The command is killed with the test.
func (u *user) start(cmd *exec.Cmd, pipe func() (io.ReadCloser, error)) *bufio.Reader {
	printed, err := pipe()
	Must(u, err)
	Must(u, cmd.Start())
	u.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return bufio.NewReader(printed)
}

func (u *user) firstLine(cmd *exec.Cmd, pipe func() (io.ReadCloser, error)) string {
	line, err := u.start(cmd, pipe).ReadString('\n')
	Must(u, err)
	return strings.TrimSpace(line)
}

func inspect(u *user, server []string) {
	servers := map[string]any{"packs": map[string]any{"command": server[0], "args": server[1:]}}
	if runtime.GOOS == "windows" { // as npx is one
		WriteFiles(u, u.dir, map[string]string{"my packs.cmd": "@\"" + server[0] + "\" %*\r\n"})
		servers["batch"] = map[string]any{"command": filepath.Join(u.dir, "my packs.cmd"), "args": server[1:]}
	}
	config, _ := json.Marshal(map[string]any{"mcpServers": servers})
	WriteFiles(u, u.dir, map[string]string{
		".mcp.json":                     string(config),
		".claude/skills/haiku/SKILL.md": "---\r\nname: haiku\r\ndescription: Write a haiku.\r\n---\r\nCount the syllables.\r\n",
	})

	found := u.toolfit("inspect", "--yes", "--format", "json")
	Equal(u, "the servers with six tools", len(gjson.Get(found, "servers.#(tools.#==6)#").Array()), len(servers))
	Equal(u, "the skills", gjson.Get(found, "skills.#.name").Raw, `["haiku"]`)
}

func relay(u *user, server []string) {
	cmd := u.command("toolfit", append([]string{"relay", "--limit", "100", "--"}, server...)...)
	input, err := cmd.StdinPipe()
	Must(u, err)
	cmd.Stderr = u.Output()
	replies := u.start(cmd, cmd.StdoutPipe)
	ask := func(method, params string) string {
		fmt.Fprintf(input, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
		for {
			reply, err := replies.ReadString('\n')
			Must(u, err)
			if gjson.Get(reply, "id").Exists() {
				return reply
			}
		}
	}

	ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	saved := gjson.Get(ask("tools/call", `{"name":"discover","arguments":{"pack":"reporting","target":"sample"}}`), "result.content.0.text").Str
	Contains(u, saved, "Saved whole to .relay/")
	path := regexp.MustCompile(`\.relay/[\w.-]*\w`).FindString(saved)
	Contains(u, ask("tools/call", `{"name":"relay_query","arguments":{"path":"`+path+`","pattern":"decide"}}`), "5 to decide")

	WriteFiles(u, u.dir, map[string]string{"calls/1.json": `{"pack": "reporting"}`, "calls/2.json": `{"pack": "reporting"}`, "calls/.env": ""})
	loop := func(each string) string {
		return ask("tools/call", `{"name":"status","arguments":{"target":"sample","_disk":{"each":"`+each+`"}}}`)
	}
	Contains(u, loop("calls/*.json"), "All 2 calls succeeded")
	Contains(u, loop("calls/1.json | [., ., .]"), "All 3 calls succeeded")
	Contains(u, loop("calls/.env"), "is a hidden file")

	input.Close()
	Must(u, cmd.Wait())
}

func profileAndReport(u *user, _ []string) {
	Equal(u, "the requests", gjson.Get(u.toolfit("profile", "run", "--format", "json"), "totals.requests").Int(), 3)
	Equal(u, "the clean trials", gjson.Get(u.toolfit("report", "run", "--format", "json"), "cells.#.clean").Raw, "[0,1]")
	Equal(u, "the drivers", gjson.Get(u.toolfit("report", "matrix", "--format", "json"), "drivers.#").Int(), 2)
	Contains(u, u.toolfit("report", "run", "--format", "html"), "hello")
	Contains(u, u.toolfit("show", "run", "note/shell/1"), "hello")
}

// view follows every link, and wants a trial's messages on some page.
func view(u *user, _ []string) {
	const maxPages = 200

	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	viewer := u.command("toolfit", "view", "--no-open", "run", "matrix")
	viewer.Stderr = u.Output()
	pages := []string{u.firstLine(viewer, viewer.StdoutPipe)}
	all := ""
	for i := 0; i < min(len(pages), maxPages); i++ {
		reply, err := browser.Get(pages[i])
		Must(u, err)
		page, _ := io.ReadAll(reply.Body)
		reply.Body.Close()
		Equal(u, pages[i], reply.StatusCode, http.StatusOK)
		all += string(page)

		for _, link := range regexp.MustCompile(`href="([^"#:]+)["#]`).FindAllStringSubmatch(string(page), -1) {
			to, err := reply.Request.URL.Parse(html.UnescapeString(link[1]))
			Must(u, err)
			if !slices.Contains(pages, to.String()) {
				pages = append(pages, to.String())
			}
		}
	}
	Contains(u, all, "echo hello", "reference:gpt-5")
}

func run(u *user, _ []string) {
	if runtime.GOOS != "windows" {
		Contains(u, u.toolfit("run", "install", "--task", "install_small"), "mcp-batch takes the fewest tokens")
		return
	}

	cmd := u.command("toolfit", "run", "install")
	said, _ := cmd.CombinedOutput()
	Contains(u, string(said), "WSL")
	Equal(u, "the exit code", cmd.ProcessState.ExitCode(), 2)
}
