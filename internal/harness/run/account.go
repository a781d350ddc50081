package run

import (
	"context"
	"sync"

	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/ledger"
	"toolfit/internal/harness/progress"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
	"toolfit/internal/model/price"
)

// openBudget starts from what a run's folder has cost so far. A limit of 0 is none.
func openBudget(dir string, limit float64) (*schedule.Budget, ledger.File, error) {
	first, _ := record.ReadManifest(dir) // a new folder has none, and a damaged one is refused later

	file, lines, err := ledger.Open(dir)
	budget := &schedule.Budget{Limit: limit}
	for _, attempt := range ledger.Attempts(lines, first.Driver()) {
		budget.Lose(attempt.Key, attempt.Cost)
	}
	return budget, file, err
}

// An account takes what trials tell of each reply to the progress line, the
// budget and the ledger. It implements trial.Account.
type account struct {
	budget   *sharedBudget
	ledger   ledger.File
	billings map[record.Driver]price.Billing
	progress *progress.Progress

	// replied holds the trials that have had a paid reply. One start makes one attempt at each.
	replied sync.Map
}

func (a *account) Afford(ctx context.Context, key record.Key, pause func() (resume func())) error {
	return a.budget.afford(ctx, key, pause)
}

func (a *account) Spend(key record.Key, charge gateway.Charge) {
	a.progress.Reply(key, charge.Usage)
	a.count(key, a.billings[key.Driver()], charge, ledger.AgentsModel)
}

func (a *account) SpendOnJudge(key record.Key, billing price.Billing, charge gateway.Charge) {
	a.count(key, billing, charge, ledger.Judge)
}

func (a *account) count(key record.Key, billing price.Billing, charge gateway.Charge, by ledger.Replier) {
	if billing.Free() {
		return
	}

	entry, doubt := ledger.Price(key, billing, charge, by)
	_, repliedBefore := a.replied.LoadOrStore(key, true)
	entry.First = !repliedBefore

	var spent, limit float64
	a.budget.change(func(budget *schedule.Budget) {
		budget.Spend(key, entry.Dollars(), entry.Dollars())
		if budget.Limit > 0 {
			budget.Halt(doubt)
		}
		if err := a.ledger.Append(entry.Line()); err != nil {
			budget.Halt("what the run spends can no longer be written down: " + err.Error())
		}
		spent = budget.Spent
		limit = budget.Limit
	})
	a.progress.Money(spent, limit)
}
