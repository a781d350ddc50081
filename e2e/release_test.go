package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/support/process"
	. "toolfit/internal/support/testkit"
)

var nodeSystem = runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

func TestARelease(t *testing.T) {
	t.Parallel()
	Slow(t)
	dist := t.TempDir()
	release := exec.Command("../scripts/release", "9.9.9", runtime.GOOS+"/"+runtime.GOARCH)
	release.Env = append(os.Environ(), "DIST="+dist, "TRIMPATH=false") // or else everything is compiled again
	finish(t, release)

	launcher := dist + "/toolfit-9.9.9.tgz"
	binaries := dist + "/toolfit-" + nodeSystem + "-9.9.9.tgz"
	wheels, _ := filepath.Glob(dist + "/*.whl")

	t.Run("the archive", func(t *testing.T) { tryTheArchive(newcomer(t), dist) })
	t.Run("the guide", func(t *testing.T) {
		u := newcomer(t)
		Must(t, os.Symlink(dist, u.path("dist")))
		u.env = append(u.env, "npm_config_prefix="+u.home)
		u.follow("docs/install.md", "0.1.0", "9.9.9", "*linux*x86_64", "*", "linux-x64", nodeSystem, "\npackctl --", "\n~/bin/packctl --")
	})
	t.Run("npm install", func(t *testing.T) {
		u := newcomer(t)
		u.run("env npm install --global --prefix", u.home, launcher)
		Contains(t, u.exits(1, u.home+"/bin/toolfit --version").stderr, "install the file "+filepath.Base(binaries))

		u.run("env npm install --global --prefix", u.home, launcher, binaries)
		tryAPackage(u, []string{u.home + "/bin/toolfit"}, []string{u.home + "/bin/packctl"})
		Contains(t, ReadFile(t, u.home, "lib/node_modules/toolfit-"+nodeSystem, "THIRD-PARTY-NOTICES.txt"), "spf13/cobra", "The Go Authors")
		for _, name := range []string{"toolfit", "toolfit-" + nodeSystem} {
			Equal(t, name, u.run("env npm pkg get private license scripts dependencies --json --prefix", u.home+"/lib/node_modules/"+name).json("@ugly").Raw,
				`{"private":true}`)
		}
	})
	t.Run("npx", func(t *testing.T) {
		npx := func(program string) []string {
			return []string{"npx", "--yes", "--package", launcher, "--package", binaries, program}
		}
		tryARelay(newcomer(t), npx("toolfit"))
	})
	t.Run("uvx", func(t *testing.T) {
		u := newcomer(t)
		tryAPackage(u, []string{"uvx", "--from", wheels[0], "toolfit"}, []string{"uvx", "--from", wheels[0], "packctl"})
		Contains(t, u.run("python3 -c", "import sys, zipfile; print(zipfile.ZipFile(sys.argv[1]).read('toolfit-9.9.9.dist-info/METADATA'))", wheels[0]).stdout,
			"Private :: Do Not Upload")
	})
}

// newcomer has Node.js, uv and the system's programs, but no Go, no checkout and no registry.
func newcomer(t *testing.T) *user {
	u := newUser(t)
	tools := t.TempDir()
	for _, name := range []string{"node", "npm", "npx", "uv", "uvx"} {
		Must(t, os.Symlink(Need(t, name), filepath.Join(tools, name)))
	}
	u.env = []string{"HOME=" + u.home, "PATH=" + tools + ":/usr/bin:/bin",
		"npm_config_offline=true", "npm_config_update_notifier=false", "npm_config_audit=false", "UV_OFFLINE=1"}
	return u
}

func tryTheArchive(u *user, dist string) {
	t := u.t
	name := "toolfit-9.9.9-" + runtime.GOOS + "-" + runtime.GOARCH
	u.run("tar -xzf " + dist + "/" + name + ".tar.gz")
	u.env = []string{"HOME=" + u.home, "PATH=" + u.path(name) + ":/usr/bin:/bin"}
	Contains(t, ReadFile(t, u.path(name), "THIRD-PARTY-NOTICES.txt"), "go.temporal.io/sdk", "genai-prices")
	for _, program := range []string{"toolfit", "packctl", "toolfit-cluster"} {
		Contains(t, u.run("bash -c", program+" --version").stdout, "9.9.9")
		Contains(t, u.run("bash -c", program+" completion zsh").stdout, "#compdef "+program)
		for line := range strings.Lines(u.run("bash -c", program+" __complete ''").stdout) {
			if command, _, described := strings.Cut(line, "\t"); described && command != "help" && command != "completion" {
				Contains(t, u.run("bash -c", program+" "+command+" --help").stdout, "Examples:")
			}
		}
	}
	Contains(t, u.run("bash -c", "toolfit run install --trials 1 --task install_small").stdout, "mcp-batch takes the fewest tokens")
	u.follow("docs/packctl.md")
}

// tryAPackage takes the command lines that start its two programs.
func tryAPackage(u *user, toolfit, packctl []string) {
	t := u.t
	Contains(t, u.run("env", append(packctl, "--version")...).stdout, "packctl version 9.9.9")
	u.exits(2, "env", append(toolfit, "no-such-command")...)
	Equal(t, "the tools", u.run("env", append(toolfit, "inspect", "--format", "json", "--", "node", notesServer(u))...).json("servers.0.tools.#").Int(), 4)

	u.run("env", append(toolfit, "run", "install", "--task", "install_small", "--min-clean", "100%", "--out", "run")...)
	Equal(t, "the isolation", u.records("run")["install_small/script/1"].Isolation, "sandbox")

	// A terminal's Ctrl-C goes to the whole group, and any other signal to the launcher alone.
	for name, send := range map[string]func(pid int) error{
		"Ctrl-C":  func(pid int) error { return syscall.Kill(-pid, syscall.SIGINT) },
		"SIGTERM": func(pid int) error { return syscall.Kill(pid, syscall.SIGTERM) },
	} {
		cmd := u.command("env", append(toolfit, "run", "install", "--trials", "100", "--out", name)...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		running := u.launch(cmd)
		running.said.await(t, ": clean")
		Must(t, send(cmd.Process.Pid))
		Equal(t, "the exit code after "+name, running.exitCode(), 1)
		Contains(t, running.said.String(), "to resume, repeat the command")
	}
	tryARelay(u, toolfit)
}

// notesServer returns a path of the user's own, by which its processes are known.
func notesServer(u *user) string {
	u.write(map[string]string{"notes.js": ReadFile(u.t, "testdata/notes.js")})
	u.env = append(u.env, "NOTES_TOKEN=tok-5b1e9c77d0")
	return u.path("notes.js")
}

// tryARelay has real Claude Code start one, in a network that has only the provider.
func tryARelay(u *user, toolfit []string) {
	t := u.t
	needSandbox(t)
	p := &provider{serverTool: "mcp__notes__list_notes"}
	p.start(t)
	server := notesServer(u)
	entry := map[string]any{"command": toolfit[0], "args": append(toolfit[1:], "relay", "--", "node", server)}
	config, _ := json.Marshal(map[string]any{"mcpServers": map[string]any{"notes": entry}})

	recipe, err := agent.Load("claude-code")
	Must(t, err)
	pinned, _ := experiment.ParseNPM(recipe.NPM)
	claude := fmt.Sprintf("%s/%s-%s/claude", NPM(t, pinned.Name, pinned.Version).Modules, pinned.Name, nodeSystem)
	self, err := process.Self()
	Must(t, err)

	var said syncedText
	code, err := process.Run(context.Background(), process.Command{
		Argv: []string{claude, "--print", "--model", "claude-sonnet-4-6", "--strict-mcp-config", "--mcp-config", string(config),
			"--tools", "", "--allowedTools", "mcp__notes"},
		Env: append(u.env, "ANTHROPIC_BASE_URL="+p.URL, "ANTHROPIC_API_KEY="+providerKey, "ENABLE_TOOL_SEARCH=false",
			"MCP_CONNECTION_NONBLOCKING=false", "MCP_CONNECT_TIMEOUT_MS=120000", "MCP_TIMEOUT=120000",
			"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"),
		Dir:    u.dir,
		Stdin:  strings.NewReader("List the notes."),
		Stdout: &said,
		Stderr: &said,
		// With no process namespace, nothing but the launcher and the relay can end what they have started.
		Jail: &process.Jail{
			Launcher: []string{Need(t, "bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--", self},
			Ports:    []int{p.Listener.Addr().(*net.TCPAddr).Port},
		},
	})
	if err != nil || code != 0 {
		t.Fatalf("Claude Code ends with %d, %v: %s", code, err, said.String())
	}

	heard := p.heard()
	last := gjson.Parse(heard[len(heard)-1])
	Contains(t, last.Get("tools.#.name").Raw, "mcp__notes__relay_query")
	Contains(t, last.Get(`messages.#.content|@flatten|#(type=="tool_result").content`).Raw, `"[]`)
	eventually(t, "the end of the launcher, the relay and the server", func() bool { return len(processes(t, server)) == 0 })
}

// The linter holds each package's own imports to its layer. This holds what is linked through them.
func TestWhatIsLinked(t *testing.T) {
	t.Parallel()
	Must(t, dependOnSources())
	linkedBy := func(pkg string) string { return finish(t, exec.Command("go", "list", "-deps", pkg)) }

	for _, product := range []string{"harness", "model", "report", "profile", "relay"} {
		Lacks(t, linkedBy("toolfit/cmd/packctl"), "toolfit/internal/"+product)
	}
	Lacks(t, linkedBy("toolfit/internal/support/process/keeper"), "\nunicode\n")
	Lacks(t, linkedBy("toolfit/internal/report"), "harness/sandbox", "support/process", "harness/trial")
	Lacks(t, linkedBy("toolfit/cmd/toolfit"), "go.temporal.io", "gocloud.dev", "google.golang.org/grpc")
	Contains(t, linkedBy("toolfit/cmd/toolfit"), "harness/sandbox", "support/process", "harness/trial")
}
