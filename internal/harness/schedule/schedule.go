// Package schedule decides which trial starts next, within what budget, and when rounds end.
//
// All of it is plain data that survives JSON. Nothing here waits, locks, reads a
// clock or ranges over a map, so the same code serves a run in one process and a
// workflow that is replayed. No type is safe for concurrent use.
package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
)

// A Schedule hands out the trials of several drivers, so many at a time.
type Schedule struct {
	Jobs   int      `json:"jobs"`
	Queues []*Queue `json:"queues"`
	// Tasks has the place of each in a round.
	Tasks map[string]int `json:"tasks"`
	// Lanes has the most trials that may run at once with a model, or on a server.
	Lanes map[string]int `json:"lanes,omitempty"`

	// OutOfMoney is set once no further paid trial may start.
	OutOfMoney bool `json:"out_of_money,omitempty"`
	// Delayed is set once a trial has had to wait for money.
	Delayed bool `json:"delayed,omitempty"`

	running int
}

// A Queue is one driver's trials.
type Queue struct {
	Todo Keys `json:"todo"`
	// Rounds is set if Todo is filled a round at a time.
	Rounds *Rounds  `json:"rounds,omitempty"`
	Lanes  []string `json:"lanes,omitempty"`
	// Local keeps a round's trials together, since a local server is slow to change between models.
	Local bool `json:"local,omitempty"`
	Paid  bool `json:"paid,omitempty"`
	// Guesses has a rough cost of one trial, by arm.
	Guesses map[string]float64 `json:"guesses,omitempty"`

	// Finished counts the trials that have a record, and Errors those of them that ended in one.
	Finished int `json:"finished"`
	Errors   int `json:"errors"`
	// Fault is the first outcome whose error every further trial of the driver would meet.
	Fault *Outcome `json:"fault,omitempty"`

	running int
}

// An Outcome is all that a schedule and a budget need to know of a finished trial.
type Outcome struct {
	Error   string          `json:"error,omitempty"`
	Lasting harness.Lasting `json:"lasting,omitempty"`
	Cost    *float64        `json:"cost_usd,omitempty"` // nil if it has no price
}

// OutcomeOf returns that of a trial whose error, if it has one, is of some kind.
func OutcomeOf(t *record.Trial, lasting harness.Lasting) Outcome {
	return Outcome{Error: t.Error, Lasting: lasting, Cost: t.Spent()}
}

// A Purse sets money aside for trials. A Budget is one.
type Purse interface {
	Reserve(key record.Key, guess float64) Answer
}

// Running counts the trials that have started and not ended.
func (s *Schedule) Running() int { return s.running }

// Next starts a trial, with money set aside if it is paid. It returns false if none can start now.
// The caller ends each trial with Finish, GiveUp or PutBack, and releases its money.
func (s *Schedule) Next(money Purse) (q *Queue, key record.Key, ok bool) {
	for s.running < s.Jobs {
		q = s.pick()
		if q == nil {
			break
		}
		key = q.Todo[0]

		answer := Proceed
		if q.Paid {
			answer = money.Reserve(key, q.Guesses[key.Arm])
		}
		switch answer {
		case Proceed:
			q.Todo = q.Todo[1:]
			s.addRunning(q, 1)
			return q, key, true
		case Wait:
			s.Delayed = true
			return nil, record.Key{}, false
		case Stop:
			s.OutOfMoney = true
		}
	}
	return nil, record.Key{}, false
}

// DelayNote is what the user is told once the schedule is Delayed.
func (s *Schedule) DelayNote() string {
	return fmt.Sprintf("Fewer than %d trials run at once while the budget might not cover them all.", s.Jobs)
}

// pick returns the queue whose next trial should start, or nil if none can.
// The drivers take turns task by task, so that a budget which runs out hits them alike.
func (s *Schedule) pick() *Queue {
	var ready []*Queue
	for _, q := range s.Queues {
		if len(q.Todo) > 0 && !s.Stopped(q) && s.hasRoom(q) {
			ready = append(ready, q)
		}
	}
	if len(ready) == 0 {
		return nil
	}

	placeInRound := func(q *Queue) int {
		if q.Local {
			return -1
		}
		return s.Tasks[q.Todo[0].Task]
	}
	return slices.MinFunc(ready, func(a, b *Queue) int {
		return cmp.Or(a.Todo[0].Number-b.Todo[0].Number, placeInRound(a)-placeInRound(b))
	})
}

func (s *Schedule) hasRoom(q *Queue) bool {
	for _, lane := range q.Lanes {
		inLane := 0
		for _, other := range s.Queues {
			if slices.Contains(other.Lanes, lane) {
				inLane += other.running
			}
		}
		if inLane >= s.Lanes[lane] {
			return false
		}
	}
	return true
}

func (s *Schedule) addRunning(q *Queue, trials int) {
	q.running += trials
	s.running += trials
}

// Stopped reports whether no further trial of a queue may start.
func (s *Schedule) Stopped(q *Queue) bool { return q.Fault != nil || q.Paid && s.OutOfMoney }

// NeedsRound reports whether a queue has finished a round, so that its Rounds must be asked for another.
func (s *Schedule) NeedsRound(q *Queue) bool {
	if q.Rounds == nil || q.Rounds.Ended() || s.Stopped(q) {
		return false
	}
	return len(q.Todo) == 0 && q.running == 0
}

// Finish ends a trial that has a record.
func (s *Schedule) Finish(q *Queue, o Outcome) {
	s.addRunning(q, -1)
	q.Finished++
	if o.Error != "" {
		q.Errors++
	}
	if o.Lasting != "" && q.Fault == nil {
		q.Fault = &o
	}
}

// GiveUp ends a trial that was cut short, since the money is spent.
func (s *Schedule) GiveUp(q *Queue) {
	s.addRunning(q, -1)
	s.OutOfMoney = true
}

// PutBack ends a trial that has no record, and makes it the next of its round.
func (s *Schedule) PutBack(q *Queue, key record.Key) {
	s.addRunning(q, -1)

	later := slices.IndexFunc(q.Todo, func(other record.Key) bool { return other.Number >= key.Number })
	if later < 0 {
		later = len(q.Todo)
	}
	q.Todo = slices.Insert(q.Todo, later, key)
}
