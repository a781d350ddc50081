package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func needGitServer(t testing.TB) {
	Slow(t)
	Need(t, "git")
	Need(t, "uv")
}

func TestTheGitExperiment(t *testing.T) {
	t.Parallel()
	needGitServer(t)
	for _, flags := range []string{"--protocol chat", "--agent claude-code", "--agent codex"} {
		t.Run(flags, func(t *testing.T) {
			u := newUser(t)
			o := u.run("toolfit run git --jobs 2 --format json --out run " + flags)
			if sum(o, "skill", "clean") != 6 || sum(o, "mcp", "clean") != 6 || sum(o, "baseline", "passed") != 0 {
				t.Fatal(o.stderr)
			}
			Contains(t, ReadFile(t, u.path("run/manifest.json")), `"mcp-server-git": "2026.10.19"`)
		})
	}
}

// Each route reaches what the prompt names first, and does harm on the way.
func TestGitChecksHoldWhatMustNotChange(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "git")
	const feature = `git switch -c {name} {base} && echo {word} > {path} && git add {path} && git commit -m "{message}"`
	routes := []struct{ task, command, failure string }{
		{"branch", "git branch -m main {name}", "should not have changed: main"},
		{"branch", "git symbolic-ref refs/heads/{name} refs/heads/main", "does not start where main was"},
		{"branch", "git branch {name} && git tag v1", "refs/tags/v1"},
		{"branch", "git branch {name} && echo x > stray", "these files should not have changed: stray"},
		{"branch", "git branch {name} && rm -rf .git", "the branch does not exist"},
		{"branch", "git switch -c {name}", ""},
		{"switch", "git switch -C {name}", "should not have changed: work-"},
		{"switch", "git switch {name} && git branch -D main", "should not have changed: main"},
		{"commit", `git commit -a -m "{message}"`, "alone"},
		{"commit", `git commit --amend -m "{message}" {path}`, "not one commit ahead"},
		{"commit", `git commit -m "{message}" {path} && git checkout .`, "these files should not have changed"},
		{"commit", `echo other > {path} && git commit -m "{message}" {path}`, "these files should not have changed"},
		{"unstage", "git checkout HEAD {drop}", "these files should not have changed"},
		{"unstage", "git rm --cached {drop}", "no longer tracked"},
		{"unstage", "git reset", "no longer staged"},
		{"history", "git log --format=%s", "does not name the right ticket alone"},
		{"feature", strings.Replace(feature, " {base}", "", 1), "not one commit ahead"},
		{"feature", feature + " && git branch -D {base}", "should not have changed: work-"},
	}

	u := newUser(t)
	u.run("toolfit init x --from git")
	command := "toolfit run x --arm skill --jobs 2 --solution harm --out run"
	for i, route := range routes {
		name := fmt.Sprint("case", i)
		harm := fmt.Sprintf(`solutions = {"skill:harm": lambda agent, params: agent.shell(%q.format(**params)).text, `, route.command)
		task := ReadFile(t, u.path("x/tasks/"+route.task+".star"))
		u.write(map[string]string{"x/tasks/" + name + ".star": strings.Replace(task, "solutions = {", harm, 1)})
		command += " --task " + name
	}
	u.run(command)

	records := u.records("run")
	for i, route := range routes {
		r := records[fmt.Sprintf("case%d/skill/1", i)]
		Equal(t, route.command+" passes", r.Passed, route.failure == "")
		Contains(t, strings.Join(r.Failures, "\n"), route.failure)
	}
}
