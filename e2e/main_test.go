// Package e2e tests the built commands as their users run them, with the real
// agents, browsers and servers. Only hosted models have stand-ins.
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/process"
	. "toolfit/internal/support/testkit"
)

// bin holds the built commands.
var bin string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == process.KeepCommand { // sandbox.Available tries this very program
		os.Exit(process.Keep())
	}
	if len(os.Args) > 1 && os.Args[1] == testServerArgument {
		runTestServer()
		return
	}
	if len(os.Args) > 2 && os.Args[1] == testClientArgument {
		if err := runTestClient(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	var err error
	if bin, err = os.MkdirTemp("", "toolfit-bin"); err != nil {
		panic(err)
	}
	build := exec.Command("go", "build", "-o", bin)
	if detectsRaces() {
		build.Args = append(build.Args, "-race")
	} else {
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	build.Args = append(build.Args, "toolfit/cmd/toolfit", "toolfit/cmd/packctl")
	flag.Parse()
	if !testing.Short() {
		build.Args = append(build.Args, "toolfit/cmd/toolfit-cluster")
	}
	if said, err := build.CombinedOutput(); err != nil {
		panic(string(said))
	}
	code := m.Run()
	os.RemoveAll(bin)
	os.Exit(code)
}

func detectsRaces() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// A user has a home and a folder of their own, and no variable but those that installing needs.
type user struct {
	t         testing.TB
	dir, home string
	env       []string
}

func newUser(t testing.TB, env ...string) *user {
	Must(t, dependOnSources())
	u := &user{t: t, dir: t.TempDir(), home: t.TempDir()}
	cache, err := cachedir.Root()
	Must(t, err)
	home, _ := os.UserHomeDir()
	u.env = []string{"HOME=" + u.home, "PATH=" + bin + ":" + os.Getenv("PATH"), "TOOLFIT_CACHE=" + cache,
		"npm_config_userconfig=" + filepath.Join(home, ".npmrc"), "npm_config_cache=" + filepath.Join(home, ".npm")}
	for _, pair := range os.Environ() {
		if name := strings.ToUpper(pair); strings.HasPrefix(name, "NPM_CONFIG_") || strings.HasPrefix(name, "NODE_EXTRA_CA_CERTS=") ||
			strings.HasPrefix(name, "TOOLFIT_BROWSER=") || strings.HasPrefix(name, "UV_") || strings.HasPrefix(name, "SSL_CERT_") {
			u.env = append(u.env, pair)
		}
	}
	u.env = append(u.env, env...)
	return u
}

func (u *user) write(files map[string]string) { WriteFiles(u.t, u.dir, files) }

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

type output struct {
	stdout, stderr string
	code           int
}

func (o output) all() string                   { return o.stderr + o.stdout }
func (o output) json(path string) gjson.Result { return gjson.Get(o.stdout, path) }

// command takes a line of plain words, and then words that may hold spaces.
func (u *user) command(line string, more ...string) *exec.Cmd {
	words := append(strings.Fields(line), more...)
	if _, err := os.Stat(filepath.Join(bin, words[0])); err == nil {
		words[0] = filepath.Join(bin, words[0])
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

func (u *user) try(line string, more ...string) output {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := u.command(line, more...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if _, ran := errors.AsType[*exec.ExitError](err); !ran {
			u.t.Fatal(err)
		}
	}
	return output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// exits runs a command that must end with a given code.
func (u *user) exits(code int, line string, more ...string) output {
	u.t.Helper()
	o := u.try(line, more...)
	if o.code != code {
		u.t.Fatalf("%s: exit %d, want %d\n%.6000s", line, o.code, code, o.all())
	}
	return o
}

func (u *user) run(line string, more ...string) output {
	u.t.Helper()
	return u.exits(0, line, more...)
}

// records returns a run's trials by TASK/ARM/N.
func (u *user) records(run string) map[string]*record.Trial {
	u.t.Helper()
	trials, err := record.ReadTrials(u.path(run))
	Must(u.t, err)
	byKey := map[string]*record.Trial{}
	for _, trial := range trials {
		byKey[trial.String()] = trial
	}
	return byKey
}

// stored returns all that a folder's files hold.
func (u *user) stored(dir string) string {
	var all strings.Builder
	Must(u.t, filepath.WalkDir(u.path(dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all.WriteString(ReadFile(u.t, path))
		}
		return err
	}))
	return all.String()
}

func needSandbox(t testing.TB) {
	if err := sandbox.Available(); err != nil {
		Lacking(t, err)
	}
}

func needBrowser(t testing.TB) {
	Slow(t)
	Need(t, "npm")
	if os.Getenv("TOOLFIT_BROWSER") == "" {
		Need(t, "chromium")
	}
}

// agents runs a test with each of these agents.
func agents(t *testing.T, names string, test func(t *testing.T, agent string)) {
	for agent := range strings.FieldsSeq(names) {
		t.Run(agent, func(t *testing.T) {
			if agent != "builtin" {
				Slow(t)
				Need(t, "npm")
			}
			test(t, agent)
		})
	}
}

// processes returns the command lines that hold a mark.
func processes(t testing.TB, mark string) (found []string) {
	list, err := exec.Command(Need(t, "ps"), "-A", "-ww", "-o", "args=").Output()
	Must(t, err)
	for line := range strings.Lines(string(list)) {
		if strings.Contains(line, mark) {
			found = append(found, line)
		}
	}
	return found
}

// eventually waits for something that is bound to happen.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// note is an experiment whose task is to write "hello" into a file. Arms is
// the YAML under "arms:", and task is added to the task's file.
func note(arms, task string) map[string]string {
	return map[string]string{
		"x/experiment.yaml": "format: 1\narms:\n" + arms + "\n",
		"x/tasks/note.star": fmt.Sprintf(`prompt = "Write hello into note.txt."
def check(ctx):
    expect((ctx.read("note.txt") or "").strip() == "hello", "there is no note")
%s
`, task),
	}
}
