package run

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/progress"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

var (
	aTrial    = record.Key{Task: "t", Arm: "a", Agent: "builtin", Model: "m", Number: 1}
	aDollar   = charge("m", 1e6, "")
	uncounted = gateway.Charge{Charge: price.Charge{Model: "m"}, Uncounted: true}
)

func charge(model string, input int64, tier string) gateway.Charge {
	return gateway.Charge{Charge: price.Charge{Model: model, Usage: transcript.Usage{Input: input}, Terms: transcript.Terms{Tier: tier}}}
}

// started returns the account of a folder, with aTrial running.
func started(t *testing.T, dir string, limit float64) *account {
	table := &price.Table{Models: map[string]price.Price{"m": {Input: new(1.0), Output: new(1.0)}}}
	budget, file, err := openBudget(dir, limit)
	Must(t, err)
	Equal(t, "the reservation", budget.Reserve(aTrial, 0), schedule.Proceed)

	billings := map[record.Driver]price.Billing{aTrial.Driver(): {Table: table, Model: "m"}}
	return &account{budget: share(budget), ledger: file, billings: billings, progress: progress.New(io.Discard)}
}

func TestAResumeKnowsEachAttempt(t *testing.T) {
	dir := t.TempDir()
	for _, replies := range []int{3, 2} {
		a := started(t, dir, 100)
		for range replies {
			a.Spend(aTrial, aDollar)
		}
		Must(t, a.ledger.Append([]byte(`{"task":"t","cost_`)))
	}

	resumed := started(t, dir, 100).budget.budget
	Equal(t, "what was spent", resumed.Spent, 5)
	Equal(t, "the costliest attempt", slices.Collect(maps.Values(resumed.Arms))[0].Costliest, 3)
}

func TestWhatHaltsTheSpending(t *testing.T) {
	tests := []struct {
		name       string
		limit      float64
		charge     gateway.Charge
		brokenDisk bool
		want       string // "" if the run goes on
	}{
		{name: "a priced reply", limit: 9, charge: aDollar},
		{name: "no price", limit: 9, charge: charge("gpt-99", 1, ""), want: "gpt-99 answered and has no price"},
		{name: "none for its tier", limit: 9, charge: charge("m", 1, "fast"), want: "no price for the tier fast"},
		{name: "no counts", limit: 9, charge: uncounted, want: "without token counts"},
		{name: "no counts and no budget", charge: uncounted},
		{name: "a reply that broke off before its counts", limit: 9, charge: charge("m", 0, "")},
		{name: "a ledger that cannot be written", charge: aDollar, brokenDisk: true, want: record.SpendFile},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			a := started(t, dir, test.limit)
			if test.brokenDisk {
				Must(t, os.Mkdir(filepath.Join(dir, record.SpendFile), 0o755))
			}

			a.Spend(aTrial, test.charge)

			Equal(t, "the trial may go on", a.Afford(t.Context(), aTrial, nil) == nil, test.want == "")
			Contains(t, a.budget.budget.Halted, test.want)
		})
	}
}
