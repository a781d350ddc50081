package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"toolfit/internal/harness/cluster/clustertest"
	"toolfit/internal/support/phrase"
	. "toolfit/internal/support/testkit"
)

// lottery is an experiment whose verdicts follow from each trial's seed.
var lottery = map[string]string{
	"x/experiment.yaml": "format: 1\narms:\n  shell: {shell: {allow: [echo]}}\n  files: {}\n",
	"x/tasks/draw.star": `prompt = "Write {word} into note.txt, by {way}."
def setup(ctx):
    return {"word": ctx.rand.choice(["yes", "yes", "no"]), "way": ctx.rand.choice(["echo", "echo", "printf"])}
def check(ctx):
    expect((ctx.read("note.txt") or "").strip() == "yes", "there is no yes")
solutions = {
    "shell": lambda agent, params: agent.shell("%s %s > note.txt" % (params["way"], params["word"])),
    "files": lambda agent, params: agent.write("note.txt", params["word"]),
}
`,
}

// outcomes has a line for each trial.
func (u *user) outcomes(run string) (lines []string) {
	for key, r := range u.records(run) {
		lines = append(lines, fmt.Sprintln(key, r.Seed, r.Passed, r.Valid, r.Error, r.Requests))
	}
	slices.Sort(lines)
	return lines
}

func (u *user) trialsBy(run, machine string) (count int) {
	for _, r := range u.records(run) {
		if strings.HasSuffix(r.Worker, "@"+machine) {
			count++
		}
	}
	return count
}

var clusterTrials = flag.Int("cluster-trials", 600, "how many trials the cluster must outlive its parts with")

func TestAClusterOutlivesItsParts(t *testing.T) {
	t.Parallel()
	trials := *clusterTrials
	flags := fmt.Sprint(" run x --trials ", trials/2)
	s := newSite(t, clustertest.OnDisk)
	s.write(lottery)
	doomed := s.addMachine("doomed", 2, nil)
	remote := s.addMachine("remote", 2, nil)
	steady := s.addMachine("steady", 2, nil)
	awaitMore := func(m *machine) {
		goal := strings.Count(m.log.String(), "\n") + 15
		eventually(t, "more trials", func() bool { return strings.Count(m.log.String(), "\n") >= goal })
	}
	command := "toolfit-cluster" + flags + " --out run"

	first := s.start(command)
	awaitMore(doomed)
	doomed.kill()

	awaitMore(remote)
	remote.cable.Lock()
	mended := time.AfterFunc(time.Minute, remote.cable.Unlock)
	defer func() {
		if mended.Stop() {
			remote.cable.Unlock()
		}
	}()
	Must(t, first.Process.Signal(os.Interrupt))
	Equal(t, "the closed client's exit code", first.exitCode(), 1)
	Contains(t, first.said.String(), "the run goes on", "--out run")
	Contains(t, s.exits(2, "toolfit run x --out run").stderr, "started on a cluster")
	Contains(t, s.exits(2, command+" --seed 2").stderr, "still going, with other flags")

	awaitMore(steady)
	second := s.start(command)
	second.said.await(t, "Rejoining")
	s.temporal.Crash()
	s.run("toolfit" + flags + " --jobs 2 --out local")
	Equal(t, "the exit code of the client that has rejoined", second.exitCode(), 0)

	verdicts := s.outcomes("run")
	Equal(t, "the trials", len(verdicts), trials)
	Equal(t, "the verdicts are a local run's", slices.Equal(verdicts, s.outcomes("local")), true)
	Contains(t, strings.Join(verdicts, ""), "true true", "false true", "true false")
	Equal(t, "the trials that the workflow has counted", s.run("toolfit-cluster status run --format json").json("runs.0.finished").Int(), int64(trials))

	results := 0
	for name := range s.storedObjects() {
		results += strings.Count(name, "/results/")
	}
	Equal(t, "the results in the store", results, trials)
	Equal(t, "the trials of the three", s.trialsBy("run", "doomed")+s.trialsBy("run", "remote")+s.trialsBy("run", "steady"), trials)
	Contains(t, s.run("toolfit"+flags+" --out run").stderr, fmt.Sprintf("Resuming: %s of %[1]s trials done", phrase.Number(trials)))
}

func cents(dollars float64) string { return fmt.Sprintf("%.3f", dollars) }

func TestABudgetHoldsAcrossWorkers(t *testing.T) {
	t.Parallel()
	p := &provider{commands: slices.Repeat([]string{"echo hello > note.txt"}, 11), stepsFromPrompt: true}
	local := p.start(t)
	s := newSite(t, clustertest.InMemory)
	for _, u := range []*user{local, s.user} {
		u.write(note(shellArm, ""))
		u.write(perRequest)
		u.write(map[string]string{"x/tasks/note.star": skewedTask})
	}
	const serverToken = "dummy-header-token-41be"
	for _, name := range []string{"one", "two", "three"} {
		s.addMachine(name, 2, p, "TEAM_TOKEN="+serverToken)
	}
	const flags = " run x --model claude-sonnet-4-6 --prices prices.yaml --trials 400 --header X-Token:${TEAM_TOKEN:-none} --out "

	Contains(t, s.exits(2, "toolfit-cluster"+flags+"run").stderr, "This is a paid run: 400 trials", "nothing was spent")
	Equal(t, "requests", len(p.heard()), 0)

	for _, limit := range []float64{1.8, 5.4, 18} {
		Contains(t, s.run(fmt.Sprint("toolfit-cluster", flags, "run --budget ", limit)).stderr, "the budget is spent")

		spent, inFinished := s.dollars("run")
		t.Logf("$%.2f of $%.2f spent, $%.2f in finished trials", spent, limit, inFinished)
		Equal(t, "the ledger is the provider's bill", cents(spent), cents(float64(p.total().Output)/1000))
		Equal(t, "the spend is from half the budget to 5% over", spent > limit/2 && spent <= 1.05*limit, true)
	}
	for _, name := range []string{"one", "two", "three"} {
		Equal(t, name+" has had trials", s.trialsBy("run", name) > 0, true)
	}

	t.Run("one job buys what it does on one machine", func(t *testing.T) {
		local.run("toolfit" + flags + "serial --budget 2")
		s.run("toolfit-cluster" + flags + "serial --budget 2 --jobs 1")
		Equal(t, "the trials", fmt.Sprint(s.outcomes("serial")), fmt.Sprint(local.outcomes("serial")))
	})

	t.Run("another folder gets every start, and needs no server", func(t *testing.T) {
		name := s.run("toolfit-cluster status run --format json").json("runs.0.run").Str
		Equal(t, "the folder", s.run("toolfit-cluster fetch --temporal 127.0.0.1:1", name).stdout, "runs/"+name+"\n")
		Equal(t, "the report", s.run("toolfit report --format csv runs/"+name).stdout, s.run("toolfit report --format csv run").stdout)
		Equal(t, "the ledger's size", len(ReadFile(t, s.path("runs"), name, "spend.jsonl")), len(ReadFile(t, s.path("run/spend.jsonl"))))
	})

	t.Run("no key is in the history or the store", func(t *testing.T) {
		p.refuseFromNowOn(func(_ int, w http.ResponseWriter) bool {
			const refusal = `{"type":"error","error":{"type":"authentication_error","message":"no such key: %s, %s"}}`
			http.Error(w, fmt.Sprintf(refusal, providerKey, serverToken), http.StatusUnauthorized)
			return true
		})
		Contains(t, s.exits(1, "toolfit-cluster"+flags+"refused --yes").stderr, "no such key: __REDACTED__", "on the worker")
		Equal(t, "more trials met the bad key than the workers have jobs", len(s.records("refused")) > 12, false)

		var history, store strings.Builder
		for _, h := range s.temporal.Histories() {
			data, err := h.Marshal()
			Must(t, err)
			history.Write(data)
		}
		for _, content := range s.storedObjects() {
			store.WriteString(content)
		}
		for _, kept := range []string{history.String(), store.String()} {
			Equal(t, "the refusal is kept", strings.Contains(kept, "no such key"), true)
			for _, secret := range []string{providerKey, serverToken, storeSecret} {
				Equal(t, secret+" is kept", strings.Contains(kept, secret), false)
			}
		}
	})
}

// holdAt makes a provider hold up some requests before it has billed them. Each is told of on the channel.
func holdAt(p *provider, holds func(n int) bool) (held chan int, release func()) {
	held = make(chan int, 100)
	released := make(chan bool)
	p.refuse = func(n int, w http.ResponseWriter) bool {
		if !holds(n) {
			return false
		}
		held <- n
		<-released
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	}
	return held, sync.OnceFunc(func() { close(released) })
}

func TestADeadWorkersSpendStillCounts(t *testing.T) {
	t.Parallel()
	p := &provider{commands: slices.Repeat([]string{"echo hello > note.txt"}, 4)}
	held, release := holdAt(p, func(n int) bool { return n == 4 })
	p.start(t)
	defer release()
	s := newSite(t, clustertest.InMemory)
	s.write(note(shellArm, ""))
	s.write(perRequest)

	// A trial costs $0.225, so two would fit but for the three replies that are lost.
	doomed := s.addMachine("doomed", 1, p)
	client := s.start("toolfit-cluster run x --model claude-sonnet-4-6 --prices prices.yaml --trials 5 --budget 0.5 --out run")
	<-held
	Contains(t, s.run("toolfit-cluster status").stdout, "running", "note/cli/1", "@doomed")
	doomed.kill()
	s.addMachine("heir", 1, p)

	Equal(t, "the exit code", client.exitCode(), 0)
	Contains(t, client.said.String(), "Stopped with 4 trials to go", "$0.360 of $0.500 spent", "($0.360 of $0.500)")
	spent, inFinished := s.dollars("run")
	Equal(t, "the dollars", cents(spent)+" "+cents(inFinished), "0.360 0.225")
}

func TestAWorkerFinishesOnSIGTERMAndARunCanBeCancelled(t *testing.T) {
	t.Parallel()
	var holding atomic.Bool
	p := &provider{commands: []string{"echo hello > note.txt"}}
	held, release := holdAt(p, func(n int) bool { return n == 1 })
	p.midway = func(_ int, r *http.Request) {
		if holding.Load() {
			held <- 0
			<-r.Context().Done()
		}
	}
	u := p.start(t)
	defer release()
	u.write(note(shellArm, ""))
	at := " --temporal " + clustertest.Start(t, clustertest.InMemory).Address + " --store file://" + u.path("store")
	command := "toolfit-cluster run x --model claude-sonnet-4-6 --trials 3 --yes --drain 1s --out run" + at

	client := u.start(command)
	client.said.await(t, "Waiting for a worker")
	leaving := u.start("toolfit-cluster worker" + at)
	<-held
	Must(t, leaving.Process.Signal(syscall.SIGTERM))
	leaving.said.await(t, "finishing those that have begun")
	release()
	Equal(t, "the worker's exit code", leaving.exitCode(), 0)
	Equal(t, "its trials", strings.Count(leaving.said.String(), ": clean"), 1)

	holding.Store(true)
	u.start("toolfit-cluster worker" + at)
	<-held
	Contains(t, u.run("toolfit-cluster cancel run"+at).stdout, "is cancelled. Its finished trials are kept")
	Equal(t, "the client's exit code", client.exitCode(), 1)
	Contains(t, client.said.String(), "cancelled with 2 trials to go")
	Equal(t, "the state", u.run("toolfit-cluster status --format json"+at).json("runs.0.state").Str, "cancelled")

	holding.Store(false)
	resumed := u.run(command + " --format json")
	Contains(t, resumed.stderr, "Resuming: 1 of 3 trials done")
	Equal(t, "the clean trials", resumed.json("cells.0.clean").Int(), 3)
}

func TestNoStoredTrialIsLostWhenTheWorkflowIsOutOfSight(t *testing.T) {
	t.Parallel()
	p := &provider{}
	held, release := holdAt(p, func(n int) bool { return n == 1 })
	p.start(t)
	defer release()
	s := newSite(t, clustertest.InMemory)
	s.write(note(shellArm, ""))
	worker := s.addMachine("one", 1, p)
	const command = "toolfit-cluster run x --model claude-sonnet-4-6 --trials 2 --jobs 1 --yes --out run"

	client := s.start(command)
	<-held
	Must(t, client.Process.Kill())
	client.exitCode()
	Contains(t, s.run("env TEMPORAL_NAMESPACE=temporal-system toolfit-cluster fetch run").stderr, "has no end in the store")
	s.exits(2, "toolfit run x --out run")

	release()
	worker.log.await(t, "note/cli/2: ")
	s.run(command)
	Equal(t, "the trials", len(s.records("run")), 2)
	Equal(t, "the requests, with the one that was refused", len(p.heard()), 3)
}

func TestAWorkerRunsNoTrialOfAnArmThatDiffers(t *testing.T) {
	t.Parallel()
	s := newSite(t, clustertest.InMemory)
	s.write(note("  tool: {shell: {allow: [greet]}}\n  shell: {shell: {allow: [echo]}}", `solutions = {
    "tool": lambda agent, params: agent.shell("greet > note.txt"),
    "shell": lambda agent, params: agent.shell("echo hello > note.txt"),
}`))
	withGreet := func(version string) string {
		dir := Folder(t, map[string]string{"bin/greet": "#!/bin/sh\n[ $# = 0 ] && echo hello || echo " + version})
		return "PATH=" + dir + "/bin:" + bin + ":" + os.Getenv("PATH")
	}
	const command = "toolfit-cluster run x --out run --trials "

	usual := s.addMachine("usual", 1, nil, withGreet("1.0"))
	s.run(command + "1")
	newer := s.addMachine("newer", 1, nil, withGreet("2.0"))
	client := s.start(command + "80")
	client.said.await(t, "The run is x-")
	usual.kill()
	client.said.await(t, "hands trials back")
	newer.log.await(t, ": clean")
	s.addMachine("like", 2, nil, withGreet("1.0"))

	Equal(t, "the exit code", client.exitCode(), 0)
	Contains(t, client.said.String(), "@newer", "greet", "1.0", "2.0")
	for key, r := range s.records("run") {
		Equal(t, key+" is clean", r.Clean(), true)
		Equal(t, key+" has run with the other release", r.Arm == "tool" && strings.HasSuffix(r.Worker, "@newer"), false)
	}
}

func TestAClusterStopsOnceItIsDecided(t *testing.T) {
	t.Parallel()
	p := &provider{commands: []string{"echo hello > note.txt"}}
	local := p.start(t)
	s := newSite(t, clustertest.InMemory)
	s.addMachine("one", 2, p)
	s.addMachine("two", 2, p)
	const flags = " run x --model claude-sonnet-4-6 --model claude-haiku-4-5 --until-decided --yes --out run --format json"
	for _, u := range []*user{local, s.user} {
		u.write(note(shellArm+"\n  idle: {}", ""))
	}

	here := local.run("toolfit" + flags)
	there := s.run("toolfit-cluster" + flags)
	Contains(t, there.stderr, "builtin with claude-haiku-4-5: Decided after")
	const cells = "cells.#.[model,arm,trials,clean,mean_clean_tokens]"
	Equal(t, "the cells", there.json(cells).Raw, here.json(cells).Raw)
}

func TestWhatAClusterRefuses(t *testing.T) {
	t.Parallel()
	s := newSite(t, clustertest.InMemory)
	s.write(lottery)
	s.addMachine("keyless", 1, nil)

	for command, want := range map[string]string{
		"run x --model claude-sonnet-4-6 --yes":      "on the worker",
		"run x --jobs 5000":                          "--jobs must be from 1 to 1900",
		"run x --task drew":                          `did you mean "draw"`,
		"run x --store /srv/toolfit":                 "--store must be written like",
		"run x --header X-Api-Key:dummy-key-1234567": "holds a credential",
		"run x --budget inf":                         "a number of dollars",
		"status --queue=":                            "--queue is empty",
		"status x":                                   "has been on a cluster",
		"cancel nothing":                             "Temporal knows no run nothing",
		"fetch nothing":                              "the store has no run nothing",
	} {
		Contains(t, s.exits(2, "toolfit-cluster "+command).stderr, want)
	}
	Contains(t, s.exits(1, "toolfit-cluster run x --store file://"+s.path("other")).stderr, "every worker the same store")
	Contains(t, s.exits(1, "toolfit-cluster status --temporal 127.0.0.1:1").stderr, "cannot reach Temporal at 127.0.0.1:1")

	s.env = append(s.env, "PATH=/nowhere")
	Contains(t, s.exits(1, "toolfit-cluster worker").stderr, "bubblewrap is not installed", "--no-sandbox")
}
