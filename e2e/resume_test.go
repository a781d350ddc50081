package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "toolfit/internal/support/testkit"
)

// chancy has trials that pass, fail or leave the surface as their seeds have it.
var chancy = map[string]string{
	"x/experiment.yaml": "format: 1\narms:\n  one: {shell: {allow: [echo, sleep]}}\n  two: {shell: {allow: [echo, sleep]}, solution: one}\n",
	"x/tasks/t.star": `prompt = "Write {n}."
def setup(ctx):
    ctx.state["n"] = ctx.rand.int(0, 9)
    return ctx.state
def check(ctx):
    expect(ctx.read("n") == "%d\n" % ctx.state["n"], "wrong")
def solve(agent, params):
    n = params["n"]
    agent.shell("sleep 0.0512345 && echo %d %s > n" % (min(n, 7), "| cat" if n < 2 else ""))
solutions = {"one": solve}
`}

func (u *user) verdicts(runs ...string) string {
	all := map[string]string{}
	for _, run := range runs {
		for key, r := range u.records(run) {
			all[key] += fmt.Sprintf("%s %d %s", key, r.Seed, r.Outcome())
		}
	}
	return strings.Join(slices.Sorted(maps.Values(all)), "\n")
}

func TestKilledResumedAndShardedRunsAgree(t *testing.T) {
	Slow(t)
	u := newUser(t)
	u.write(chancy)
	const command = "toolfit run x --trials 100 --jobs 4 --format json --out "
	whole := u.run(command + "whole")
	Contains(t, u.verdicts("whole"), "clean", "failed: wrong", "not valid")

	chance := rand.New(rand.NewPCG(1, 2))
	for kill := range 20 {
		cmd := u.command(command + "killed")
		Must(t, cmd.Start())
		// Some die while starting up, and the others spread over the run.
		if kill%4 != 0 {
			eventually(t, "more records", func() bool {
				records, _ := filepath.Glob(u.path("killed/trials/*/*/*/record.json"))
				return len(records) >= 8*kill
			})
		}
		time.Sleep(time.Duration(chance.IntN(150)) * time.Millisecond)
		Must(t, cmd.Process.Kill())
		Fails(t, cmd.Wait(), "killed")
	}
	eventually(t, "the trials' processes to end", func() bool { return len(processes(t, "0.0512345")) == 0 })
	Contains(t, u.run(command+"killed").stderr, "Resuming")
	Equal(t, "records", len(u.records("killed")), 200)
	Equal(t, "the verdicts", u.verdicts("killed"), u.verdicts("whole"))

	for _, i := range "123" {
		u.run(fmt.Sprintf("%sshards/%c --shard %[2]c/3", command, i))
	}
	Equal(t, "the shards' verdicts", u.verdicts("shards/1", "shards/2", "shards/3"), u.verdicts("whole"))
	const counts = "cells.#.[trials,passed,valid,clean,mean_clean_tokens]"
	Equal(t, "the merged report", u.run("toolfit report shards --format json").json(counts).Raw, whole.json(counts).Raw)
	Contains(t, u.run("toolfit report shards/1 shards/3").stdout, "missing: 2/3")
}

func TestResuming(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(chancy)
	u.run("toolfit run x --trials 2 --out run")
	first := u.records("run")["t/one/1"].Started
	Contains(t, u.run("toolfit run x --trials 3 --out run").stderr, "Resuming: 4 of 6")
	Equal(t, "the first trial's start", u.records("run")["t/one/1"].Started, first)

	Contains(t, u.exits(2, "toolfit run x --out run --model reference:gpt-5").stderr, "cannot be resumed", "gpt-5")
	lock, err := os.Open(u.path("run/.lock"))
	Must(t, err)
	Must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	Contains(t, u.exits(2, "toolfit run x --out run").stderr, "another toolfit is running")
	lock.Close()
	u.write(map[string]string{"x/tasks/t.star": strings.Replace(chancy["x/tasks/t.star"], "Write", "Save", 1)})
	Contains(t, u.exits(2, "toolfit run x --out run").stderr, "task t")
}
