package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"toolfit/internal/harness/record"
)

// An Answer is what a trial that wants money is told.
type Answer string

// The answers.
const (
	Proceed Answer = "proceed"
	Wait    Answer = "wait" // and ask again once another trial has ended, or has begun to wait
	Stop    Answer = "stop"
)

// A Budget shares a run's dollars out among its trials. A trial that is cut short
// has no result, so all that it cost is lost. The budget therefore starts a trial
// only with money set aside for it, and would sooner leave some over.
//
// Its JSON leaves out the reservations, so it is whole only while no trial runs.
type Budget struct {
	Limit float64 `json:"limit_usd"` // 0 for none
	Spent float64 `json:"spent_usd"`
	// Halted says why the count can no longer be trusted.
	Halted string              `json:"halted,omitempty"`
	Arms   map[string]ArmCosts `json:"arms,omitempty"` // by armOf

	running []*reservation // in the order of their start
}

// armOf returns the name that a driver's trials on one arm have in common.
func armOf(k record.Key) string { return fmt.Sprintf("%q %q %q", k.Agent, k.Model, k.Arm) }

// ArmCosts is what is known of the cost of an arm's trials.
type ArmCosts struct {
	Costliest float64 `json:"costliest"` // of all attempts, also those that did not end
	Finished  int     `json:"finished"`  // how many came to a result
	Sum       float64 `json:"sum"`       // of those
}

// A reservation is the money of one running trial.
type reservation struct {
	key       record.Key
	known     ArmCosts // when it started
	dollars   float64
	spent     float64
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

// Reserve sets money aside for a trial, whose cost is roughly guess. The trial must wait
// while the running ones hold too much, and stop if too little is left even without them.
func (b *Budget) Reserve(key record.Key, guess float64) Answer {
	arm := b.Arms[armOf(key)]
	dollars := cmp.Or(arm.toReserve(guess), b.Limit)
	alone := len(b.running) == 0
	tooLittle := b.left() <= 0 || b.left()+rounding < arm.likelyMost()

	switch {
	case b.Halted != "":
		return Stop
	case b.Limit == 0:
	case alone && tooLittle:
		return Stop
	case !alone && dollars > b.unreserved():
		return Wait
	}

	b.running = append(b.running, &reservation{key: key, dollars: min(dollars, b.left()), known: arm})
	return Proceed
}

func (a ArmCosts) toReserve(guess float64) float64 {
	if a.Finished == 0 {
		return doubtOfGuess * max(guess, a.Costliest)
	}
	return a.likelyMost() * (1 + doubt/float64(a.Finished))
}

// likelyMost is the cost that the next trial is unlikely to pass. Where costs
// have spread widely so far, it lies further beyond the costliest.
func (a ArmCosts) likelyMost() float64 {
	if a.Finished == 0 {
		return a.Costliest
	}
	mean := a.Sum / float64(a.Finished)
	return a.Costliest + spread*(a.Costliest-mean)
}

// Afford says whether a running trial may send a request. One that has used up its reservation
// gets as much again. If that is not there, it must wait until the others have ended or wait too.
func (b *Budget) Afford(key record.Key) Answer {
	r := b.find(key)
	if r == nil { // a free trial has no reservation
		return Proceed
	}

	r.waiting = false
	switch {
	case b.Halted != "":
		return Stop
	case b.Limit == 0:
	case b.wouldOvershoot(r):
		return Stop
	case r.spent < r.dollars:
	case r.spent <= b.unreserved():
		r.dollars = 2 * r.spent
	case !b.goesFirst(r):
		r.waiting = true
		return Wait
	}
	return Proceed
}

// StopWaiting is for a trial that was told to wait, and will not ask again.
func (b *Budget) StopWaiting(key record.Key) {
	if r := b.find(key); r != nil {
		r.waiting = false
	}
}

// Allowance returns the dollars that are set aside for a running trial, or nil if there is no limit.
// While the trial's spend and one more reply like its last stay below that, Afford lets it proceed.
func (b *Budget) Allowance(key record.Key) *float64 {
	r := b.find(key)
	if b.Limit == 0 || r == nil {
		return nil
	}
	return new(r.dollars)
}

// wouldOvershoot reports whether one more request like a trial's last would take the run too
// far past the budget. While there is money, a trial of the usual cost is let finish without that
// question: its last request may have been its costliest by far, as one that fills the cache is.
func (b *Budget) wouldOvershoot(r *reservation) bool {
	usual := r.known.Finished == 0 || r.spent < r.known.Costliest
	if usual && b.left() > 0 {
		return false
	}
	return r.lastReply > b.left()+overshoot*b.Limit
}

// goesFirst reports whether all other trials wait for money, and none of them has more to lose.
func (b *Budget) goesFirst(r *reservation) bool {
	place := slices.Index(b.running, r)
	for i, other := range b.running {
		hasMoreToLose := other.spent > r.spent || other.spent == r.spent && i < place
		if other != r && (!other.waiting || hasMoreToLose) {
			return false
		}
	}
	return true
}

// Spend counts some replies of a running trial, and is told the cost of the last among them.
func (b *Budget) Spend(key record.Key, dollars, lastReply float64) {
	r := b.find(key)
	r.spent += dollars
	r.lastReply = lastReply

	b.Spent += dollars
	b.noteCost(key, r.spent)
}

// Lose counts what an attempt has cost that has no reservation any more, such as one of an earlier start.
func (b *Budget) Lose(key record.Key, dollars float64) {
	b.Spent += dollars
	b.noteCost(key, dollars)
}

// Release frees what is left of a trial's reservation, if it has one.
func (b *Budget) Release(key record.Key) {
	b.running = slices.DeleteFunc(b.running, func(r *reservation) bool { return r.key == key })
}

// Learn takes in what a whole trial has cost. It passes over an error, which says nothing of that.
func (b *Budget) Learn(key record.Key, o Outcome) {
	if o.Error != "" || o.Cost == nil {
		return
	}

	b.noteCost(key, *o.Cost)
	costs := b.Arms[armOf(key)]
	costs.Finished++
	costs.Sum += *o.Cost
	b.Arms[armOf(key)] = costs
}

// Halt stops all further spending, unless why is empty.
func (b *Budget) Halt(why string) { b.Halted = cmp.Or(b.Halted, why) }

func (b *Budget) find(key record.Key) *reservation {
	if i := slices.IndexFunc(b.running, func(r *reservation) bool { return r.key == key }); i >= 0 {
		return b.running[i]
	}
	return nil
}

func (b *Budget) left() float64 { return b.Limit - b.Spent }

func (b *Budget) unreserved() float64 {
	free := b.left()
	for _, r := range b.running {
		free -= max(r.dollars-r.spent, 0)
	}
	return free
}

func (b *Budget) noteCost(key record.Key, dollars float64) {
	if b.Arms == nil {
		b.Arms = map[string]ArmCosts{}
	}

	costs := b.Arms[armOf(key)]
	costs.Costliest = max(costs.Costliest, dollars)
	b.Arms[armOf(key)] = costs
}
