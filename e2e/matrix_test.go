package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"toolfit/internal/harness/record"
	. "toolfit/internal/support/testkit"
)

const (
	sonnet     = "claude-sonnet-4-6"
	haiku      = "claude-haiku-4-5"
	writeHello = "echo hello > note.txt"
	twoShells  = "  one: {shell: {allow: [echo]}}\n  two: {shell: {allow: [echo]}}"
)

// allRecords returns the trials of all a run's drivers.
func (u *user) allRecords(run string) map[record.Key]*record.Trial {
	all := map[record.Key]*record.Trial{}
	for _, dir := range record.DriverDirs(u.path(run)) {
		trials, err := record.ReadTrials(dir)
		Must(u.t, err)
		for _, trial := range trials {
			all[trial.Key] = trial
		}
	}
	return all
}

// matrixWithARealModel has two agents drive two stand-ins, and the builtin one a model of a real Ollama too.
func matrixWithARealModel(t *testing.T, ollama string) {
	Need(t, "npm")
	p := &provider{commands: []string{writeHello}}
	u := p.start(t)
	u.env = append(u.env, "OLLAMA_HOST="+ollama)
	u.write(note(twoShells+fmt.Sprintf(`
request_cap: 3
agents: [builtin, claude-code]
models: [%s, %s, {model: ollama/roomy, agents: builtin}]`, sonnet, haiku), ""))

	const command = "toolfit run x --trials 2 --jobs 2 --budget 5 --format json --out run"
	kept := map[record.Key]*record.Trial{}
	for _, killAt := range []int{3, 11} {
		cmd := u.command(command)
		Must(t, cmd.Start())
		for began := time.Now(); len(u.allRecords("run")) < killAt && time.Since(began) < 5*time.Minute; {
			time.Sleep(50 * time.Millisecond)
		}
		Must(t, cmd.Process.Kill())
		Fails(t, cmd.Wait(), "killed")

		for key, trial := range u.allRecords("run") {
			if kept[key] == nil && trial.Error == "" {
				kept[key] = trial
			}
		}
	}

	o := u.run(command)
	Contains(t, o.stderr, "Resuming", "Leaving out claude-code with ollama/roomy")
	final := u.allRecords("run")
	for key, trial := range kept {
		Equal(t, "the start of "+key.String(), final[key].Started, trial.Started)
	}

	var want []string
	for _, driver := range []string{"builtin " + sonnet, "builtin " + haiku, "builtin ollama/roomy", "claude-code " + sonnet, "claude-code " + haiku} {
		want = append(want, driver+" one 2", driver+" two 2")
	}
	var cells []string
	for _, c := range o.json("cells").Array() {
		cells = append(cells, fmt.Sprint(c.Get("agent"), " ", c.Get("model"), " ", c.Get("arm"), " ", c.Get("trials").Int()-c.Get("errors").Int()))
	}
	Equal(t, "the cells", strings.Join(cells, "\n"), strings.Join(want, "\n"))

	seeds := map[uint64]bool{}
	for _, trial := range final {
		seeds[trial.Seed] = true
	}
	Equal(t, "the seeds of two rounds", len(seeds), 2)
	Lacks(t, o.stdout, "Only the builtin agent ran")
}

func TestEachModelHasItsOwnProviderKeyAndLimit(t *testing.T) {
	t.Parallel()
	Slow(t)
	needSandbox(t)
	const otherKey = "dummy-other-key-77b20"

	var atOnce, most atomic.Int32
	limited := &provider{commands: []string{writeHello}}
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Equal(t, "the key", r.Header.Get("X-Api-Key"), otherKey)
		r.Header.Set("X-Api-Key", providerKey)
		most.Store(max(most.Load(), atOnce.Add(1)))
		time.Sleep(100 * time.Millisecond)
		atOnce.Add(-1)
		limited.ServeHTTP(w, r)
	}))

	usual := &provider{commands: []string{writeHello + " && echo " + otherKey}}
	u := usual.start(t)
	u.env = append(u.env, "OTHER_KEY="+otherKey)
	u.write(note(twoShells+fmt.Sprintf(`
models:
  - %s
  - {model: %[1]s, name: cold, base_url: %s, key_env: OTHER_KEY, temperature: 0, concurrency: 1}`, sonnet, address), `
def setup(ctx):
    if "OTHER_KEY" in ctx.run(["env"]).stdout:
        fail("the setup has the key")`))

	o := u.run("toolfit run x --trials 2 --jobs 4 --yes --out run")
	Contains(t, o.stdout, "builtin with cold: ", "Only the builtin agent ran")
	Equal(t, "the most requests at once", most.Load(), 1)
	Equal(t, "the requests to each", fmt.Sprint(len(usual.heard()), len(limited.heard())), "8 8")
	Contains(t, limited.heard()[0], `"temperature":0`, `"model":"`+sonnet)
	Lacks(t, usual.heard()[0], `"temperature"`)
	Lacks(t, u.stored("run")+o.all(), otherKey)

	u.write(map[string]string{"x/experiment.yaml": strings.Replace(ReadFile(t, u.path("x/experiment.yaml")), "{model: "+sonnet, "{model: "+haiku, 1)})
	Contains(t, u.exits(2, "toolfit run x --yes --out run").stderr, "builtin with cold", "cannot be resumed", haiku)
}

func TestModelsJoinARunUnderOneBudget(t *testing.T) {
	t.Parallel()
	Slow(t)
	needSandbox(t)
	u := (&provider{commands: []string{writeHello}}).start(t)
	u.write(note(twoShells, ""))
	const command = "toolfit run x --trials 3 --out run --model "
	spent := func() (dollars float64) {
		for _, trial := range u.allRecords("run") {
			dollars += *trial.Cost
		}
		return dollars
	}

	u.run(command + sonnet + " --yes")
	ofFirst := spent()
	Contains(t, u.exits(2, command+haiku+" --yes").stderr, "name its own agent and model too")

	// Haiku costs a third as much, so this leaves room for about half of its trials.
	o := u.run(fmt.Sprintf("%s%s --model %s --budget %f", command, sonnet, haiku, ofFirst*1.18))
	Contains(t, o.stderr, "Resuming: 6 of 6", "the budget is spent")
	Equal(t, "the trials that the budget bought", len(u.allRecords("run")), 9)
	Contains(t, u.exits(1, "toolfit report run --min-clean 0").stderr, "builtin with "+haiku+": the run is incomplete")

	u.run(command + haiku + " --yes")
	Contains(t, ReadFile(t, u.path("run/manifest.json")), `"format": 2`)
	Equal(t, "the verdicts rescored", u.run("toolfit rescore run --format json").json("judged").Int(), 12)
	Equal(t, "the requests profiled", u.run("toolfit profile run --format json").json("totals.requests").Int(), 24)

	for _, model := range []string{sonnet, haiku} {
		u.run("toolfit run x --trials 3 --yes --out apart/" + model + " --model " + model)
	}
	u.write(map[string]string{"all.csv": u.run("toolfit report run --format csv").stdout})
	cellsOf := func(runs string) string {
		return u.run("toolfit report --format json " + runs).json("cells.#.[agent,model,arm,clean,mean_cost]").Raw
	}
	Equal(t, "separate runs", cellsOf("apart/"+sonnet+" apart/"+haiku), cellsOf("run"))
	Equal(t, "the CSV", cellsOf("all.csv"), cellsOf("run"))
	Contains(t, u.run("toolfit compare apart run --max-cost-rise 0").stdout, "What moved for builtin with "+haiku)

	page := u.open(u.run("toolfit report run --format html").stdout)
	Contains(t, page.Get("headings").Raw, "whether the verdicts agree", "Ratios against one")
}

func TestAMisspeltModelLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	Slow(t)
	needSandbox(t)
	p := &provider{commands: []string{writeHello}}
	p.refuse = func(n int, w http.ResponseWriter) bool {
		misspelt := strings.Contains(p.heard()[n-1], `"model":"claude-typo`)
		if misspelt {
			http.Error(w, `{"type":"error","error":{"type":"not_found_error","message":"model"}}`, http.StatusNotFound)
		}
		return misspelt
	}
	u := p.start(t)
	u.write(note(twoShells, ""))

	const command = "toolfit run x --trials 1 --yes --out run --format json "
	Contains(t, u.exits(1, command+"--model claude-typo1 --model "+sonnet+" --model claude-typo2").stderr, "builtin with claude-typo2: ")
	Equal(t, "the trials of the good model, and one of each other", len(u.allRecords("run")), 4)

	o := u.run(command + "--min-clean 100% --model " + haiku + " --model " + sonnet)
	Equal(t, "the models", o.json("drivers.#.model").Raw, fmt.Sprintf("[%q,%q]", haiku, sonnet))
	further, _ := filepath.Glob(u.path("run/drivers/*"))
	Equal(t, "the further folders", len(further), 1)
}

func TestARunStopsOnceItIsDecided(t *testing.T) {
	t.Parallel()
	Slow(t)
	needSandbox(t)
	_, u := playModel(t, func(now turn) string {
		if strings.Contains(now.whole, `"name":"shell"`) {
			return now.nth(`shell {"command":"` + writeHello + `"}`)
		}
		return ""
	})
	u.write(note("  baseline: {}\n  cli: {shell: {allow: [echo]}}", ""))
	const command = "toolfit run x --model " + sonnet + " --until-decided --floor 60% --yes --out run --format json --min-clean 100%"

	o := u.run(command)
	Contains(t, o.stderr, "at most 100 trials", "After 1 round, baseline can no longer win", "cli fits.")
	trials := o.json("arms.#.trials").Array()
	if trials[0].Int() != 1 || trials[1].Int() > 12 {
		t.Errorf("the arms had %v trials", trials)
	}

	again := u.run(command)
	Equal(t, "a second start", again.json("cells").Raw, o.json("cells").Raw)
	stored := u.run("toolfit report run --format json")
	Equal(t, "the rule of a later report", stored.json("rule.[floor,until_decided]").Raw, "[0.6,true]")
	Lacks(t, stored.json("caveats").Raw, "unfinished")
	Contains(t, u.exits(2, command+" --shard 1/2").stderr, "cannot run as a --shard")
}
