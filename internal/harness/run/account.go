package run

import (
	"context"
	"fmt"
	"sync"
	"time"

	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/record"
	"toolfit/internal/model/price"
	"toolfit/internal/support/phrase"
)

// An account takes what trials tell of each reply to the progress line, the
// budget and the ledger. It implements trial.Account.
type account struct {
	budget   *budget
	ledger   ledger
	billings map[record.Driver]price.Billing
	progress *progress

	writing sync.Mutex
}

// openAccount starts from what the run's folder has cost so far. A limit of 0 is none.
func openAccount(dir string, limit float64, billings map[record.Driver]price.Billing, p *progress) (*account, error) {
	first, _ := record.ReadManifest(dir) // a new folder has none, and a damaged one is refused later

	spending := ledgerOf(dir)
	earlier, err := spending.attempts(first.Driver())
	if err != nil {
		return nil, err
	}
	money := newBudget(limit, earlier)
	p.money(money.spent, limit)
	return &account{budget: money, ledger: spending, billings: billings, progress: p}, nil
}

func (a *account) Afford(ctx context.Context, key record.Key, pause func() (resume func())) error {
	return a.budget.afford(ctx, key, pause)
}

func (a *account) Spend(key record.Key, charge gateway.Charge) {
	a.progress.reply(key, charge.Usage)
	a.count(key, a.billings[key.Driver()], charge, byAgentsModel)
}

func (a *account) SpendOnJudge(key record.Key, billing price.Billing, charge gateway.Charge) {
	a.count(key, billing, charge, byJudge)
}

// A replier is who a reply came from.
type replier int

const (
	byAgentsModel replier = iota
	byJudge
)

func (a *account) count(key record.Key, billing price.Billing, charge gateway.Charge, by replier) {
	if billing.Free() {
		return
	}

	entry := ledgerEntry{
		Time:   time.Now().UTC(),
		Task:   key.Task,
		Arm:    key.Arm,
		Number: key.Number,
		Agent:  key.Agent,
		Asked:  key.Model,
		Judge:  by == byJudge,
		Model:  charge.Model,
		Usage:  charge.Usage,
	}
	cost := billing.Cost(charge.Charge)
	entry.First = a.budget.spend(key, cost.Dollars)
	spent, _ := a.budget.state()
	a.progress.money(spent, a.budget.limit)
	if !cost.Unknown && !charge.Uncounted {
		entry.Cost = &cost.Dollars
	}

	switch {
	case a.budget.limit == 0:
	case charge.Uncounted:
		a.budget.halt(fmt.Errorf("a reply of %s came without token counts, so --budget cannot be kept; "+
			"have the provider report its usage, or pass --yes for no limit", charge.Model))
	case cost.Unknown:
		a.budget.halt(fmt.Errorf("the model %s answered and has no price, so --budget cannot be kept; "+
			"give it one with --prices FILE", charge.Model))
	case len(cost.Missing) > 0:
		a.budget.halt(fmt.Errorf("%s has no price for %s, so --budget cannot be kept; "+
			"give it one with --prices FILE, or pass --yes for no limit", charge.Model, phrase.Series(cost.Missing)))
	}

	a.writing.Lock()
	defer a.writing.Unlock()
	if err := a.ledger.add(entry); err != nil {
		a.budget.halt(fmt.Errorf("what the run spends can no longer be written down: %w", err))
	}
}
