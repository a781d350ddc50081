package run

import (
	"context"
	"sync"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
)

// A sharedBudget lets the trials of one process use a budget at once, and wait for its money.
type sharedBudget struct {
	mu      sync.Mutex
	changed *sync.Cond
	budget  *schedule.Budget
}

func share(budget *schedule.Budget) *sharedBudget {
	b := &sharedBudget{budget: budget}
	b.changed = sync.NewCond(&b.mu)
	return b
}

// change uses the budget alone, and then lets the trials that wait ask again.
func (b *sharedBudget) change(use func(*schedule.Budget)) {
	b.mu.Lock()
	defer b.mu.Unlock()

	use(b.budget)
	b.changed.Broadcast()
}

// Reserve implements schedule.Purse.
func (b *sharedBudget) Reserve(key record.Key, guess float64) (answer schedule.Answer) {
	b.change(func(budget *schedule.Budget) { answer = budget.Reserve(key, guess) })
	return answer
}

// afford returns once a running trial may send a request, or harness.ErrBudget if it
// never may. While the trial waits for money, its clock is paused.
func (b *sharedBudget) afford(ctx context.Context, key record.Key, pause func() (resume func())) error {
	b.mu.Lock()
	defer b.mu.Unlock()

	answer := b.budget.Afford(key)
	if answer == schedule.Wait {
		resume := pause()
		defer resume()
		b.changed.Broadcast() // all may be waiting now, and then one goes first
	}

	for answer == schedule.Wait {
		if err := b.wait(ctx); err != nil {
			b.budget.StopWaiting(key)
			return err
		}
		answer = b.budget.Afford(key)
	}
	if answer == schedule.Stop {
		return harness.ErrBudget
	}
	return nil
}

// release frees what is left of a trial's reservation. Result is nil if the trial was given up.
func (b *sharedBudget) release(key record.Key, result *record.Trial) {
	b.change(func(budget *schedule.Budget) {
		budget.Release(key)
		if result != nil {
			budget.Learn(key, schedule.OutcomeOf(result, ""))
		}
	})
}

// wait lets go of the lock until something has changed.
func (b *sharedBudget) wait(ctx context.Context) error {
	stop := context.AfterFunc(ctx, func() { b.change(func(*schedule.Budget) {}) })
	defer stop()

	b.changed.Wait()
	return context.Cause(ctx)
}
