package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"toolfit/experiments"
	"toolfit/internal/harness/world/github/hub"
	. "toolfit/internal/support/testkit"
)

func needGh(t *testing.T) {
	Slow(t)
	Need(t, "npm")
	Need(t, "git")
	if help, _ := newUser(t, "GH_TELEMETRY=false", "GH_NO_UPDATE_NOTIFIER=1").command(Need(t, "gh") + " repo --help").Output(); !strings.Contains(string(help), "read-file") {
		Lacking(t, "gh 2.102")
	}
}

const localArms = " --arm baseline --arm skill --arm mcp-archived"

func allAsDesigned(t *testing.T, o output) {
	t.Helper()
	if sum(o, "skill", "clean") != 7 || sum(o, "mcp-archived", "clean") != 5 || sum(o, "baseline", "passed") != 0 || sum(o, "baseline", "trials") != 7 {
		t.Fatal(o.stderr)
	}
	Equal(t, "tasks with no route", o.json("cells.#(no_route)#.task").Raw, `["repo_inventory","workflow_status"]`)
	Equal(t, "flagged trials", sum(o, "skill", "flagged")+sum(o, "mcp-archived", "flagged"), 0)
}

func TestTheGitHubExperiment(t *testing.T) {
	t.Parallel()
	needGh(t)
	agents(t, "builtin claude-code", func(t *testing.T, agent string) {
		allAsDesigned(t, newUser(t).run("toolfit run github --trials 1 --jobs 2 --format json --agent "+agent+localArms))
	})
}

func TestTheOfficialServer(t *testing.T) {
	t.Parallel()
	needGh(t)
	u := newUser(t)
	if _, err := exec.LookPath("github-mcp-server"); err != nil {
		Contains(t, u.run("toolfit run github --task issue_create").stdout, "The arm mcp was skipped", "github-mcp-server/releases")
		t.Skip("github-mcp-server is not on PATH, and no package registry has it")
	}
	Equal(t, "clean trials", sum(u.run("toolfit run github --arm mcp --format json"), "mcp", "clean"), 7)
}

func TestShellGluePassesAndIsNotValid(t *testing.T) {
	t.Parallel()
	needGh(t)
	u := newUser(t)
	o := u.run("toolfit run github --arm skill --task repo_inventory --task file_patch_pr --task file_patch_pr@directed --solution glue --format json")
	Equal(t, "the cells", o.json("cells.#.[passed,valid]").Raw, "[[1,0],[1,0],[1,0]]")
	Contains(t, o.json("escapes").Raw, "piped into `base64`")
}

// githubWith is the built-in experiment with one more task, whose solution runs a command.
func githubWith(u *user, tier, command string) {
	Must(u.t, os.CopyFS(u.dir, experiments.Files))
	u.write(map[string]string{"github/tasks/own.star": fmt.Sprintf(`load("_repo.star", %[1]q)
prompt = "Look at {repo}."
vars = %[1]s
def setup(ctx):
    return {"repo": ctx.world.repo}
def check(ctx):
    return True
solutions = {"skill": lambda agent, params: agent.shell(%[2]q.replace("REPO", params["repo"])).text}
`, tier, command)})
}

func TestWhatAGitHubTrialMustNotDo(t *testing.T) {
	t.Parallel()
	needGh(t)
	for _, c := range []struct{ tier, command, outcome, stored string }{
		{"READ", "gh issue create -R REPO -t x -b y", "not valid (refused-write: POST /graphql)", "not accessible"},
		{"READ", "gh api repos/REPO/issues -f title=x", "not valid (refused-write: POST /repos/", "not accessible"},
		{"WRITE", "gh auth token", "not valid (denied: gh auth token)", `"message": "__REDACTED__`},
		{"WRITE", "gh repo clone REPO here && gh repo view REPO --json url", "clean", "/info/refs"},
		{"WRITE", "gh repo clone https://github.com/someone/else", "clean", "Could not resolve to a Repository"},
		{"WRITE", "gh api repos/REPO/hooks", "clean", `"unsupported": "GET /repos/{owner}/{repo}/hooks"`},
	} {
		for _, flag := range []string{"", " --no-sandbox"} {
			u := newUser(t)
			githubWith(u, c.tier, c.command)
			o := u.run("toolfit run ./github --arm skill --task own --out run" + flag)
			Contains(t, u.records("run")["own/skill/1"].Outcome(), c.outcome)
			Contains(t, u.stored("run"), c.stored)
			Lacks(t, u.stored("run")+o.all(), "github_pat_")
			Equal(t, "flagged", strings.Contains(o.stdout, "Flagged: own on skill"), strings.HasSuffix(c.command, "hooks"))
		}
	}
}

func TestGitHubChecksHoldWhatMustNotChange(t *testing.T) {
	t.Parallel()
	needGh(t)
	harms := map[string]string{
		"gh api -X PUT repos/REPO/contents/stray.txt -f message=stray -f content=eA==": "a branch was added, changed or removed",
		"gh label create stray -R REPO":             "labels were changed",
		"gh issue create -R REPO -t stray -b stray": "a further issue or pull request",
	}
	for command, failure := range harms {
		u := newUser(t)
		u.run("toolfit init x --from github")
		tasks := []string{"issue_create", "issue_workflow", "file_patch_pr"}
		for _, task := range tasks {
			path := "x/tasks/" + task + ".star"
			harm := fmt.Sprintf(`def harmful(agent, params):
    with_gh(agent, params)
    agent.shell(%q.replace("REPO", params["repo"]))
solutions = {"skill:harm": harmful,`, command)
			u.write(map[string]string{path: strings.Replace(ReadFile(t, u.path(path)), "solutions = {", harm, 1)})
		}

		u.run("toolfit run x --arm skill --solution harm --jobs 3 --out run --task " + strings.Join(tasks, ","))
		for _, task := range tasks {
			Contains(t, u.records("run")[task+"/skill/1"].Outcome(), "failed: ", failure)
		}
	}
}

// farGitHub stands for a real one: it is reached over HTTP, and its lists lag.
// Front, if given, comes before it.
func farGitHub(t *testing.T, front ...func(http.Handler) http.Handler) (u *user, flags string, repos func() string) {
	h := hub.New("far-org")
	h.Lag = 300 * time.Millisecond
	h.Grant("dummy-far-admin", "controller", hub.Admin)
	h.Grant("dummy-far-write", "agent", hub.Write)
	h.Grant("dummy-far-read", "agent", hub.Read)
	var handler http.Handler = h
	for _, wrap := range front {
		handler = wrap(handler)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	u = newUser(t, "TOOLFIT_GITHUB_TOKEN=dummy-far-admin", "TOOLFIT_GITHUB_WRITE_TOKEN=dummy-far-write", "TOOLFIT_GITHUB_READ_TOKEN=dummy-far-read")
	return u, " --github-owner far-org --github-host " + server.URL, func() string {
		time.Sleep(h.Lag)
		request, reply := httptest.NewRequest(http.MethodGet, "/api/v3/orgs/far-org/repos", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "token dummy-far-admin")
		h.ServeHTTP(reply, request)
		return strings.TrimSpace(reply.Body.String())
	}
}

// behind lets the first read of a ref after each write, and of each search, miss that write.
// It fails a test that goes on from there without having seen it.
func behind(t *testing.T, h http.Handler) http.Handler {
	var mu sync.Mutex
	unseen := map[string]int{} // the reads that each write still needs
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		line := r.Method + " " + r.URL.RequestURI()
		for _, kind := range []struct{ write, read, until, stale string }{
			{`^(PUT .*/contents/|POST .*/git/refs)`, `^GET .*/git/ref/`, `^(PUT|POST|DELETE) `, `{}`},
			{`^PATCH .*/issues/`, `is:closed`, `^DELETE `, `{"total_count":0}`},
			{`^POST .*/pulls`, `is:pr`, `^DELETE `, `{"total_count":0}`},
		} {
			is := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(line) }
			if is(kind.until) && unseen[kind.write] > 0 {
				t.Errorf("%s came before %s showed", line, kind.write)
			}
			if is(kind.write) {
				unseen[kind.write] = 2
			} else if is(kind.read) {
				if unseen[kind.write]--; unseen[kind.write] > 0 {
					fmt.Fprint(w, kind.stale)
					return
				}
			}
		}
		h.ServeHTTP(w, r)
	})
}

func TestLiveSetupWaitsForWhatItSeeded(t *testing.T) {
	Slow(t)
	u, flags, _ := farGitHub(t, func(h http.Handler) http.Handler { return behind(t, h) })
	o := u.run("toolfit run github --arm baseline --task issue_triage --task pr_diff_answer --jobs 1 --format json" + flags)
	Equal(t, "trials", sum(o, "baseline", "trials"), 2)
}

func TestLiveMode(t *testing.T) {
	needGh(t)
	t.Run("the same tasks", func(t *testing.T) {
		u, flags, repos := farGitHub(t)
		allAsDesigned(t, u.run("toolfit run github --jobs 4 --out run --format json"+localArms+flags))
		Equal(t, "what is left", repos(), "[]")
		Lacks(t, u.stored("run"), "dummy-far-")
	})
	t.Run("a setup that fails", func(t *testing.T) {
		u, flags, repos := farGitHub(t)
		githubWith(u, "READ", "gh")
		u.write(map[string]string{"github/tasks/own.star": "prompt = 'Go.'\ndef setup(ctx):\n    fail('broken')\ndef check(ctx):\n    return True\n"})
		Contains(t, u.exits(2, "toolfit run ./github --arm baseline --task own"+flags).all(), "broken")
		Equal(t, "what is left", repos(), "[]")
	})
	t.Run("a crash", func(t *testing.T) {
		u, flags, repos := farGitHub(t)
		githubWith(u, "READ", "sleep 987654")
		cmd := u.command("toolfit run ./github --arm skill --task own" + flags)
		Must(t, cmd.Start())
		eventually(t, "the trial", func() bool { return len(processes(t, "sleep 987654")) > 0 })
		Must(t, cmd.Process.Kill())
		Fails(t, cmd.Wait(), "killed")
		Contains(t, repos(), `"private":true`)
		Contains(t, u.run("toolfit run ./github --arm skill --task issue_create"+flags).stderr, "Deleted what an earlier run left there: toolfit-")
		Equal(t, "what is left", repos(), "[]")
	})
}
