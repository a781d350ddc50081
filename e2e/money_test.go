package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

func TestMoney(t *testing.T) {
	t.Parallel()
	p := &provider{commands: []string{"echo hello > note.txt"}, refuse: overloaded(6)}
	u := p.start(t)
	u.write(note(shellArm, ""))
	const command = "toolfit run x --no-sandbox --trials 10 --out run --model "
	Contains(t, u.exits(2, command+"claude-sonnet-4-6").stderr, "This is a paid run: 10 trials", "roughly $", "--budget")
	Contains(t, u.exits(2, command+"unheard-of --budget 1").stderr, "has no price")
	Equal(t, "requests", len(p.heard()), 0)

	// A trial costs $0.005028, and the first ends in an error.
	Contains(t, u.exits(1, command+"claude-sonnet-4-6 --budget 0.018").stderr, "Stopped with 6 trials to go")
	Equal(t, "requests that were paid for", len(p.heard())-6, 6)
	Equal(t, "clean trials and errors", u.run(command+"claude-sonnet-4-6 --budget 1 --format json").json("cells.0.[clean,errors]").Raw, "[10,0]")
	Equal(t, "requests that were paid for", len(p.heard())-6, 20)

	unknown := "toolfit run x --no-sandbox --trials 1 --yes --format json --model unheard-of"
	Equal(t, "an unknown cost", u.run(unknown).json("cells.0.mean_clean_cost").Raw, "null")
	u.write(map[string]string{"prices.yaml": "format: 1\nmodels:\n  unheard-of: {input: 0, cache_write: 0, cache_read: 250, output: 0}\n"})
	Equal(t, "the cost at the user's prices", u.run(unknown+" --prices prices.yaml").json("cells.0.mean_clean_cost").Raw, "1")
}

// dollars returns all that a run's ledger holds, and the part of it that is in finished trials.
func (u *user) dollars(run string) (spent, inFinished float64) {
	for line := range strings.Lines(ReadFile(u.t, u.path(run), "spend.jsonl")) {
		spent += gjson.Get(line, "cost_usd").Float()
	}
	for _, r := range u.records(run) {
		inFinished += *r.Cost
	}
	return spent, inFinished
}

// perRequest prices each of the provider's replies at 4.5 cents.
var perRequest = map[string]string{"prices.yaml": "format: 1\nmodels:\n  claude-sonnet-4-6: {input: 0, output: 1000}\n"}

func TestASmallBudgetBuysResultsAtManyJobs(t *testing.T) {
	t.Parallel()
	p := &provider{commands: append(slices.Repeat([]string{"echo hello > note.txt"}, 3), "echo done")}
	u := p.start(t)
	u.write(note(shellArm, ""))
	u.write(perRequest)
	const command = "toolfit run x --no-sandbox --model claude-sonnet-4-6 --prices prices.yaml --trials 40 --jobs 16 --out run --budget "

	Contains(t, u.run(command+"2").stderr, "Fewer than 16 trials run at once", "Stopped with 32 trials to go")
	u.run(command + "2")
	Equal(t, "requests after a resume with the same budget", len(p.heard()), 8*5)

	u.run(command + "3")
	spent, inFinished := u.dollars("run")
	Equal(t, "the dollars after a higher one", fmt.Sprintf("%.3f %.3f", spent, inFinished), "2.925 2.925")
}

// A trial of skewedTask takes 2, 3, 5 or 12 requests, by its seed, and 4 in the mean.
const skewedTask = `prompt = "Write hello into note.txt, in {steps} steps."
def setup(ctx):
    return {"steps": ctx.rand.choice([1, 1, 1, 1, 2, 2, 2, 4, 4, 11])}
def check(ctx):
    expect(ctx.read("note.txt") != None, "there is no note")
`

func TestABudgetAgainstSkewedCosts(t *testing.T) {
	t.Parallel()
	Slow(t)
	// The budgets are worth 10, 30 and 100 trials. Each run has another seed.
	seed := 0
	for _, limit := range []float64{1.8, 5.4, 18} {
		var allSpent, allInFinished float64
		for _, jobs := range []int{1, 4, 16, 64} {
			seed++
			p := &provider{commands: slices.Repeat([]string{"echo hello > note.txt"}, 11), stepsFromPrompt: true}
			u := p.start(t)
			u.write(note(shellArm, ""))
			u.write(perRequest)
			u.write(map[string]string{"x/tasks/note.star": skewedTask})
			u.run(fmt.Sprintf("toolfit run x --no-sandbox --model claude-sonnet-4-6 --prices prices.yaml --trials 400 --out run "+
				"--jobs %d --budget %g --seed %d", jobs, limit, seed))

			spent, inFinished := u.dollars("run")
			t.Logf("%d jobs: $%.2f of $%.2f spent, $%.2f in finished trials", jobs, spent, limit, inFinished)
			Equal(t, "the ledger is the provider's bill", fmt.Sprintf("%.3f", spent), fmt.Sprintf("%.3f", float64(p.total().Output)/1000))
			Equal(t, "the spend is from half the budget to 5% over", spent > limit/2 && spent <= 1.05*limit, true)
			allSpent += spent
			allInFinished += inFinished
		}

		// One run alone may miss this, if its last trial is far costlier than all before it.
		if allInFinished < 0.9*allSpent {
			t.Errorf("with a budget of $%.2f, only $%.2f of $%.2f ended in finished trials", limit, allInFinished, allSpent)
		}
	}
}

func TestABudgetThatCannotBeKeptStopsTheRun(t *testing.T) {
	t.Parallel()
	const command = "toolfit run x --no-sandbox --model claude-sonnet-4-6 --trials 10 --budget 0.10 --out run"

	t.Run("replies without counts", func(t *testing.T) {
		p := &provider{refuse: func(_ int, w http.ResponseWriter) bool {
			fmt.Fprint(w, `{"content":[{"type":"tool_use","id":"a","name":"shell","input":{"command":"echo"}}],"stop_reason":"tool_use"}`)
			return true
		}}
		u := p.start(t)
		u.write(note(shellArm, ""))

		Contains(t, u.exits(1, command).stderr, "came without token counts")
		Equal(t, "requests", len(p.heard()), 1)
	})

	t.Run("a ledger that cannot be written", func(t *testing.T) {
		p := &provider{commands: []string{"echo hello > note.txt"}}
		u := p.start(t)
		p.midway = func(int, *http.Request) { _ = os.Symlink("/dev/full", u.path("run/spend.jsonl")) }
		u.write(note(shellArm, ""))

		said := u.exits(1, command).stderr
		Contains(t, said, "spend.jsonl")
		Lacks(t, said, "a higher --budget")
		Equal(t, "requests", len(p.heard()), 1)
	})
}
