package run

import (
	"cmp"
	"context"
	"sync"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
)

// A budget shares a run's dollars out among its trials. A trial that is cut short
// has no result, so all that it cost is lost. The budget therefore starts a trial
// only with money set aside for it, and would sooner leave some over.
type budget struct {
	limit float64 // 0 for none

	mu      sync.Mutex
	changed *sync.Cond
	spent   float64
	arms    map[record.Key]armCosts // by armOf
	running map[record.Key]*reservation
	started int
	halted  error // why the count can no longer be trusted
}

// armOf returns the key that a driver's trials on one arm have in common.
func armOf(k record.Key) record.Key { return record.Key{Arm: k.Arm, Agent: k.Agent, Model: k.Model} }

// armCosts is what is known of the cost of an arm's trials.
type armCosts struct {
	costliest float64 // of all attempts, also those that did not end
	finished  int     // how many came to a result
	sum       float64 // of those
}

// A reservation is the money of one running trial.
type reservation struct {
	place     int      // among the trials, in the order of their start
	known     armCosts // when it started
	dollars   float64
	spent     float64
	replies   int
	lastReply float64
	waiting   bool // for more money
}

const (
	// The next trial is taken to cost at most the costliest so far, and this share of
	// that one's distance from the mean. A higher one loses less, and leaves more unspent.
	spread = 0.5
	// Beside other trials, one reserves that much times 1 + doubt/finished,
	// since a few trials say little of how costly the next may be.
	doubt = 32
	// Before any has finished, it reserves this many times the guessed cost. The
	// guess knows the arm's tools and the prices, and nothing of the task.
	doubtOfGuess = 200
	// overshoot is the share by which a trial that has started may take the run past its
	// budget. It is under the 5% that we promise, since a request may cost more than the last.
	overshoot = 0.04
	// rounding keeps the error of a sum from deciding whether a trial fits.
	rounding = 1e-9
)

func newBudget(limit float64, earlier []attempt) *budget {
	b := &budget{limit: limit, arms: map[record.Key]armCosts{}, running: map[record.Key]*reservation{}}
	b.changed = sync.NewCond(&b.mu)
	for _, a := range earlier {
		b.spent += a.cost
		b.noteCost(a.arm, a.cost)
	}
	return b
}

// learn takes in the results that a run's folder already holds.
func (b *budget) learn(trials []*record.Trial) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range trials {
		b.noteResult(t)
	}
}

// reserve sets money aside for a trial. It waits while the running trials hold too
// much of it, and returns harness.ErrBudget if too little is left even without them.
// Guess is a rough cost of the trial. Delayed is called if the trial has to wait.
func (b *budget) reserve(ctx context.Context, key record.Key, guess float64, delayed func()) error {
	b.mu.Lock()
	defer b.mu.Unlock()

	for {
		arm := b.arms[armOf(key)]
		dollars := cmp.Or(arm.toReserve(guess), b.limit)
		alone := len(b.running) == 0
		tooLittle := b.left() <= 0 || b.left()+rounding < arm.likelyMost()

		switch {
		case b.halted != nil:
			return harness.ErrBudget
		case b.limit == 0:
		case alone && tooLittle:
			return harness.ErrBudget
		case !alone && dollars > b.unreserved():
			delayed()
			if err := b.wait(ctx); err != nil {
				return err
			}
			continue
		}

		b.started++
		b.running[key] = &reservation{place: b.started, dollars: min(dollars, b.left()), known: arm}
		return nil
	}
}

func (a armCosts) toReserve(guess float64) float64 {
	if a.finished == 0 {
		return doubtOfGuess * max(guess, a.costliest)
	}
	return a.likelyMost() * (1 + doubt/float64(a.finished))
}

// likelyMost is the cost that the next trial is unlikely to pass. Where costs
// have spread widely so far, it lies further beyond the costliest.
func (a armCosts) likelyMost() float64 {
	if a.finished == 0 {
		return a.costliest
	}
	mean := a.sum / float64(a.finished)
	return a.costliest + spread*(a.costliest-mean)
}

// afford returns once a running trial may send a request, or harness.ErrBudget if it
// never may. A trial that has used up its reservation gets as much again. If that is
// not there, it waits with its clock paused, until the others have ended or wait too.
func (b *budget) afford(ctx context.Context, key record.Key, pause func() (resume func())) error {
	b.mu.Lock()
	defer b.mu.Unlock()

	r := b.running[key]
	for {
		switch {
		case r == nil: // a free trial has no reservation
			return nil
		case b.halted != nil:
			return harness.ErrBudget
		case b.limit == 0:
			return nil
		case b.wouldOvershoot(r):
			return harness.ErrBudget
		case r.spent < r.dollars:
			return nil
		case r.spent <= b.unreserved():
			r.dollars = 2 * r.spent
			return nil
		case b.goesFirst(r):
			return nil
		}

		if !r.waiting {
			r.waiting = true
			defer func() { r.waiting = false }()
			defer pause()()
			b.changed.Broadcast()
		}
		if err := b.wait(ctx); err != nil {
			return err
		}
	}
}

// wouldOvershoot reports whether one more request like a trial's last would take the run too
// far past the budget. While there is money, a trial of the usual cost is let finish without that
// question: its last request may have been its costliest by far, as one that fills the cache is.
func (b *budget) wouldOvershoot(r *reservation) bool {
	usual := r.known.finished == 0 || r.spent < r.known.costliest
	if usual && b.left() > 0 {
		return false
	}
	return r.lastReply > b.left()+overshoot*b.limit
}

// goesFirst reports whether all other trials wait for money, and none of them has more to lose.
func (b *budget) goesFirst(r *reservation) bool {
	for _, other := range b.running {
		hasMoreToLose := other.spent > r.spent || other.spent == r.spent && other.place < r.place
		if other != r && (!other.waiting || hasMoreToLose) {
			return false
		}
	}
	return true
}

// spend counts a reply of a running trial, and reports whether that was its first.
func (b *budget) spend(key record.Key, dollars float64) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()

	r := b.running[key]
	r.spent += dollars
	r.lastReply = dollars
	r.replies++

	b.spent += dollars
	b.noteCost(armOf(key), r.spent)
	return r.replies == 1
}

// release frees what is left of a trial's reservation. Result is nil if the trial was given up.
func (b *budget) release(key record.Key, result *record.Trial) {
	b.mu.Lock()
	defer b.mu.Unlock()

	delete(b.running, key)
	if result != nil {
		b.noteResult(result)
	}
	b.changed.Broadcast()
}

// halt stops all further spending.
func (b *budget) halt(why error) {
	b.mu.Lock()
	defer b.mu.Unlock()

	b.halted = cmp.Or(b.halted, why)
	b.changed.Broadcast()
}

// state returns what the run has cost, and why it was halted, if it was.
func (b *budget) state() (spent float64, halted error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent, b.halted
}

// The methods below are called with the lock held.

func (b *budget) left() float64 { return b.limit - b.spent }

func (b *budget) unreserved() float64 {
	free := b.left()
	for _, r := range b.running {
		free -= max(r.dollars-r.spent, 0)
	}
	return free
}

func (b *budget) noteCost(arm record.Key, dollars float64) {
	costs := b.arms[arm]
	costs.costliest = max(costs.costliest, dollars)
	b.arms[arm] = costs
}

// noteResult passes over an error, which says nothing of what a whole trial costs.
func (b *budget) noteResult(t *record.Trial) {
	spent := t.Spent()
	if t.Error != "" || spent == nil {
		return
	}

	b.noteCost(armOf(t.Key), *spent)
	costs := b.arms[armOf(t.Key)]
	costs.finished++
	costs.sum += *spent
	b.arms[armOf(t.Key)] = costs
}

// wait lets go of the lock until something has changed.
func (b *budget) wait(ctx context.Context) error {
	stop := context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.changed.Broadcast()
	})
	defer stop()

	b.changed.Wait()
	return context.Cause(ctx)
}
