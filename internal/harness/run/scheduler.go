package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/record"
)

// A scheduler hands the trials of several drivers to an executor, so many at a time, and stores their results.
type scheduler struct {
	executor harness.Executor
	jobs     int
	budget   *budget
	progress *progress
	tasks    map[string]int // the place of each in a round

	mu sync.Mutex // guards the outcome, and what queues have of finished trials
	outcome
}

// An outcome is how a scheduler's work ended.
type outcome struct {
	outOfMoney bool  // no further paid trial starts
	err        error // a trial was given up or could not be stored, and no further one starts
}

// A queue is one driver's trials.
type queue struct {
	dir  string
	todo []harness.Spec
	// nextRound, if set, is given all finished trials once there is nothing left to do. It returns more, or none.
	nextRound func(finished []*record.Trial) []harness.Spec
	lanes     []*lane
	// local keeps a round's trials together, since a local server is slow to change between models.
	local   bool
	paid    bool
	guesses map[string]float64 // a rough cost of one trial, by arm

	running  int
	finished []*record.Trial
	lasting  *harness.Result // the first whose error every further trial of the driver would meet
}

// A lane limits the trials that run at once with a model, or on a server.
type lane struct{ limit, running int }

func (q *queue) hasRoom() bool {
	return !slices.ContainsFunc(q.lanes, func(l *lane) bool { return l.running >= l.limit })
}

func (q *queue) addRunning(trials int) {
	q.running += trials
	for _, l := range q.lanes {
		l.running += trials
	}
}

// errors counts the finished trials that ended in one.
func (q *queue) errors() (count int) {
	for _, t := range q.finished {
		if t.Error != "" {
			count++
		}
	}
	return count
}

// run starts trials until they are done, the budget is spent, a fault lasts or ctx ends.
func (s *scheduler) run(ctx context.Context, queues []*queue) outcome {
	endProgress := s.progress.begin(len(queues) > 1)
	defer endProgress()
	for _, q := range queues {
		s.progress.expect(len(q.todo))
	}
	sayDelay := sync.OnceFunc(func() {
		s.progress.say(fmt.Sprintf("Fewer than %d trials run at once while the budget might not cover them all.", s.jobs))
	})

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ended := make(chan *queue, s.jobs)
	running := 0
	for {
		q := s.pick(ctx, queues)
		if q == nil && running == 0 {
			break
		}
		if q == nil || running == s.jobs {
			(<-ended).addRunning(-1)
			running--
			continue
		}

		spec := q.todo[0]
		if !s.reserve(ctx, q, spec.Key, sayDelay) {
			continue
		}
		q.todo = q.todo[1:]
		q.addRunning(1)
		running++
		go func() {
			result, err := s.runOne(ctx, q.dir, spec)
			if s.end(q, result, err) {
				cancel(err)
			}
			s.budget.release(spec.Key, result.Record)
			ended <- q
		}()
	}

	for _, q := range queues {
		if s.err == nil && q.lasting != nil && q.lasting.Lasting == harness.LastingToolsUnseen {
			s.err = withdraw(q.finished, q.lasting.Record.Error)
		}
	}
	return s.outcome
}

// pick returns the queue whose next trial should start, or nil if none can.
// The drivers take turns task by task, so that a budget which runs out hits them alike.
func (s *scheduler) pick(ctx context.Context, queues []*queue) *queue {
	var ready []*queue
	for _, q := range queues {
		if ctx.Err() != nil || s.stopped(q) {
			continue
		}
		if len(q.todo) == 0 && q.running == 0 && q.nextRound != nil {
			s.refill(q)
		}
		if len(q.todo) > 0 && q.hasRoom() {
			ready = append(ready, q)
		}
	}
	if len(ready) == 0 {
		return nil
	}

	placeInRound := func(q *queue) int {
		if q.local {
			return -1
		}
		return s.tasks[q.todo[0].Key.Task]
	}
	return slices.MinFunc(ready, func(a, b *queue) int {
		return cmp.Or(a.todo[0].Key.Number-b.todo[0].Key.Number, placeInRound(a)-placeInRound(b))
	})
}

func (s *scheduler) refill(q *queue) {
	q.todo = q.nextRound(q.finished)
	s.progress.expect(len(q.todo))
	if len(q.todo) == 0 {
		q.nextRound = nil
	}
}

// stopped reports whether no further trial of a queue may start.
func (s *scheduler) stopped(q *queue) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err != nil || q.lasting != nil || q.paid && s.outOfMoney
}

// reserve sets money aside for a paid trial, and reports whether the trial may start.
func (s *scheduler) reserve(ctx context.Context, q *queue, key record.Key, delayed func()) bool {
	if !q.paid {
		return true
	}

	if err := s.budget.reserve(ctx, key, q.guesses[key.Arm], delayed); err != nil {
		s.end(q, harness.Result{}, err)
		return false
	}
	if s.stopped(q) { // while it waited for money
		s.budget.release(key, nil)
		return false
	}
	return true
}

func (s *scheduler) runOne(ctx context.Context, dir string, spec harness.Spec) (harness.Result, error) {
	if err := record.Begin(dir, spec.Key); err != nil {
		return harness.Result{}, err
	}

	s.progress.start(spec.Key)
	result, err := s.executor.Run(ctx, spec)
	if err != nil {
		s.progress.finish(spec.Key, nil)
		return result, err
	}
	s.progress.finish(spec.Key, result.Record)
	return result, record.Finish(dir, result.Record, result.Files)
}

// end takes what a trial came to. It reports whether that must end the trials which are running.
func (s *scheduler) end(q *queue, result harness.Result, err error) (fatal bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if errors.Is(err, harness.ErrBudget) {
		s.outOfMoney = true
		return false
	}
	if err != nil {
		s.err = cmp.Or(s.err, err)
		return true
	}

	q.finished = append(q.finished, result.Record)
	if result.Lasting != "" && q.lasting == nil {
		result.Files = nil // they are stored
		q.lasting = &result
	}
	return false
}

// withdraw makes errors of the trials in which the model made no call, once
// the server is known to drop tools. A few small tools leave no trace in the counts.
func withdraw(trials []*record.Trial, fault string) error {
	for _, t := range trials {
		if t.Error != "" || t.ToolCalls > 0 {
			continue
		}

		t.SetError(cause.InputDropped, "withdrawn, since in a later trial "+fault)
		if err := t.Write(); err != nil {
			return err
		}
	}
	return nil
}
