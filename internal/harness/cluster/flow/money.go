package flow

import (
	"slices"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
)

// This file is the budget across machines. A paid trial asks before it begins, and is given its
// reservation as an allowance. It asks again only when that is nearly used, so the history has no
// event for each reply. An ask is a signal, and its answer is polled with a query: an update could
// wait for the answer, but Temporal allows only ten of those at a time.

// money is what the workflow knows of a flight's.
type money struct {
	// attempt is the one that has the reservation, or 0 if none has begun.
	attempt int
	// counted has the dollars of each attempt that are in the budget.
	counted []float64
	// serial is that of the attempt's latest ask, and granted its answer.
	serial  int
	granted Grant
}

func (m *money) hasBegun() bool { return m.attempt > 0 }

func (m *money) waits() bool { return m.granted.Answer == schedule.Wait }

// A purse is the budget, except that no new trial gets money while one that has begun waits for it.
type purse struct{ r *runner }

func (p purse) Reserve(key record.Key, guess float64) schedule.Answer {
	if p.r.someWait() {
		return schedule.Wait
	}
	return p.r.Budget.Reserve(key, guess)
}

func (r *runner) someWait() bool { return slices.ContainsFunc(r.flights, (*flight).waits) }

func (r *runner) flight(ticket int) *flight {
	if i := slices.IndexFunc(r.flights, func(f *flight) bool { return f.order.Ticket == ticket }); i >= 0 {
		return r.flights[i]
	}
	return nil
}

// count adds to the budget what is new in a tally.
func (r *runner) count(f *flight, t Tally) {
	if r.Budget.Limit > 0 {
		r.Budget.Halt(t.Halt)
	}

	for i, dollars := range t.Dollars {
		if i == len(f.counted) {
			f.counted = append(f.counted, 0)
		}
		more := dollars - f.counted[i]
		if more <= 0 {
			continue
		}

		f.counted[i] = dollars
		if i+1 == f.attempt && f.granted.Answer != HandBack {
			r.Budget.Spend(f.order.Key, more, t.LastReply)
		} else {
			r.Budget.Lose(f.order.Key, more)
		}
	}
}

// hear takes an ask. It may come twice, or from an attempt that has since been taken for dead.
func (r *runner) hear(ask Ask) {
	f := r.flight(ask.Ticket)
	if f == nil {
		return
	}
	r.count(f, ask.Tally)

	attempt := ask.Tally.attempt()
	isOld := attempt < f.attempt || attempt == f.attempt && ask.Serial <= f.serial
	if isOld || f.recalled {
		return
	}

	answer := schedule.Wait // until answerAsks has looked at it
	if f.hasBegun() && attempt > f.attempt {
		// The dead attempt has used up some of the reservation, so the new one must get its own.
		key := f.order.Key
		r.Budget.Release(key)
		f.granted = Grant{} // it may have died while it waited
		if r.Schedule.Stopped(f.queue) || (purse{r}).Reserve(key, f.queue.Guesses[key.Arm]) != schedule.Proceed {
			answer = HandBack
		}
	}
	f.attempt = attempt
	f.serial = ask.Serial
	f.granted = Grant{Answer: answer}
}

// answerAsks puts each waiting trial's ask to the budget. It does so twice, since one of them goes first once all wait.
func (r *runner) answerAsks() {
	for range 2 {
		for _, f := range r.flights {
			if f.waits() {
				answer := r.Budget.Afford(f.order.Key)
				f.granted = Grant{Answer: answer, Allowance: r.Budget.Allowance(f.order.Key)}
			}
		}
	}
}

// grant answers GrantQuery.
func (r *runner) grant(ask Ask) (Grant, error) {
	f := r.flight(ask.Ticket)
	attempt := ask.Tally.attempt()
	switch {
	case f == nil || f.recalled || attempt < f.attempt:
		return Grant{Answer: HandBack}, nil
	case attempt > f.attempt || ask.Serial > f.serial:
		return Grant{Answer: schedule.Wait}, nil
	}
	return f.granted, nil
}
