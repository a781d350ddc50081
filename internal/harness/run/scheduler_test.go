package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/progress"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
	. "toolfit/internal/support/testkit"
)

// A fakeExecutor plays one letter for each trial, by its number:
//
//	c  clean, after a call, for a dollar    n  failed with no call
//	e  an error that may pass               l  an error that lasts
//	u  the model never saw the tools        b  given up for the budget
//	x  given up for another reason
type fakeExecutor struct {
	script string
	budget *sharedBudget
}

func (f *fakeExecutor) Run(_ context.Context, spec harness.Spec) (harness.Result, error) {
	t := &record.Trial{Format: record.Format, Key: spec.Key}
	result := harness.Result{Record: t, Files: map[string][]byte{record.AgentOutFile: []byte("said")}}

	switch f.script[spec.Key.Number-1] {
	case 'c':
		t.Passed = true
		t.Valid = true
		t.ToolCalls = 1
		t.Cost = new(1.0)
		spend(f.budget, spec.Key, 1)
	case 'e':
		t.SetError("harness", "an outage")
	case 'l':
		t.SetError("harness", "no such model")
		result.Lasting = harness.LastingFault
	case 'u':
		t.SetError("harness", "no tools")
		result.Lasting = harness.LastingToolsUnseen
	case 'b':
		return harness.Result{}, harness.ErrBudget
	case 'x':
		return harness.Result{}, errors.New("interrupted")
	}
	return result, nil
}

func queueOf(model string, trials int, lanes ...string) *schedule.Queue {
	q := &schedule.Queue{Lanes: lanes}
	for number := 1; number <= trials; number++ {
		q.Todo = append(q.Todo, record.Key{Task: "t", Arm: "a", Model: model, Number: number})
	}
	return q
}

// newScheduler gives each queue the folder that is named for its place.
func newScheduler(t *testing.T, executor harness.Executor, money *sharedBudget, jobs int, queues ...*schedule.Queue) *scheduler {
	order := &schedule.Schedule{Jobs: jobs, Queues: queues, Lanes: map[string]int{"server": 1}}
	plan := &Plan{Schedule: order, Budget: money.budget}
	for i, q := range queues {
		manifest := &record.Manifest{Model: q.Todo[0].Model}
		plan.Parts = append(plan.Parts, &Part{Dir: fmt.Sprint(i), Manifest: manifest, Todo: slices.Clone(q.Todo)})
	}

	specOf := func(key record.Key) harness.Spec { return harness.Spec{Key: key} }
	return &scheduler{plan: plan, dir: t.TempDir(), specOf: specOf, executor: executor, budget: money, progress: progress.New(io.Discard)}
}

// letters spells a folder's trials as c for clean, e for an error and n for any other.
func letters(t *testing.T, dir string) (spelled string) {
	trials, err := record.ReadTrials(dir)
	Must(t, err)
	for _, trial := range trials {
		switch {
		case trial.Clean():
			spelled += "c"
		case trial.Error != "":
			spelled += "e"
		default:
			spelled += "n"
		}
	}
	return spelled
}

func TestWhenARunStops(t *testing.T) {
	type stop struct{ outOfMoney, lasting, failed bool }

	for name, c := range map[string]struct {
		script string
		budget float64
		stored string
		want   stop
	}{
		"all trials run":                          {script: "cnc", stored: "cnc"},
		"an error that may pass stops nothing":    {script: "ecc", stored: "ecc"},
		"an error that lasts stops the run":       {script: "nlc", stored: "ne", want: stop{lasting: true}},
		"unseen tools withdraw trials of no call": {script: "ncuc", stored: "ece", want: stop{lasting: true}},
		"no trial starts that might be cut short": {script: "cccc", budget: 2.5, stored: "cc", want: stop{outOfMoney: true}},
		"a trial that is cut short is not stored": {script: "cbc", stored: "c", want: stop{outOfMoney: true}},
		"a trial that is given up ends the run":   {script: "cxc", stored: "c", want: stop{failed: true}},
	} {
		money := newBudget(c.budget, 0)
		q := queueOf("m", len(c.script))
		q.Paid = true
		s := newScheduler(t, &fakeExecutor{script: c.script, budget: money}, money, 1, q)

		err := s.run(t.Context())
		concluded := s.plan.Conclude(s.dir, Ending{Err: err}, func(string) {})

		Equal(t, name, stop{s.plan.Schedule.OutOfMoney, q.Fault != nil, err != nil}, c.want)
		Equal(t, name+": what is stored", letters(t, s.dir+"/0"), c.stored)
		Equal(t, name+": the run fails", concluded != nil, c.want.failed || strings.Contains(c.stored, "e"))
	}
}

// A slowExecutor takes a second for each trial, and notes their order and how many ran at once for each model.
type slowExecutor struct {
	mu            sync.Mutex
	running, most map[string]int
	order         []string
}

func (e *slowExecutor) Run(_ context.Context, spec harness.Spec) (harness.Result, error) {
	change := func(by int) {
		e.mu.Lock()
		defer e.mu.Unlock()
		model := spec.Key.Model
		e.running[model] += by
		e.most[model] = max(e.most[model], e.running[model])
		if by > 0 {
			e.order = append(e.order, fmt.Sprint(model, spec.Key.Number))
		}
	}
	change(1)
	time.Sleep(time.Second)
	change(-1)
	return harness.Result{Record: &record.Trial{Format: record.Format, Key: spec.Key}}, nil
}

func TestDriversShareTheJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		play := func(jobs int, queues ...*schedule.Queue) *slowExecutor {
			e := &slowExecutor{running: map[string]int{}, most: map[string]int{}}
			Must(t, newScheduler(t, e, newBudget(0, 0), jobs, queues...).run(t.Context()))
			return e
		}
		Equal(t, "the order", fmt.Sprint(play(1, queueOf("m", 2), queueOf("n", 3)).order), "[m1 n1 m2 n2 n3]")

		second := queueOf("local", 4, "server")
		second.Todo = second.Todo[2:]
		began := time.Now()
		e := play(4, queueOf("local", 2, "server"), second, queueOf("hosted", 12))
		Equal(t, "the most at once", fmt.Sprint(e.most), "map[hosted:3 local:1]")
		Equal(t, "the time, if no trial waits behind the local ones", time.Since(began), 4*time.Second)
	})
}

func TestOneDriversStopLeavesAnotherRunning(t *testing.T) {
	for script, paid := range map[string]bool{"lcc": false, "bcc": true} {
		stopped := queueOf("m", 3)
		stopped.Paid = paid
		free := queueOf("n", 5)
		free.Todo = free.Todo[3:]

		s := newScheduler(t, &fakeExecutor{script: script + "nn"}, newBudget(0, 0), 1, stopped, free)
		Must(t, s.run(t.Context()))
		Equal(t, "what is left of the one", len(stopped.Todo), 2)
		Equal(t, "the other", letters(t, s.dir+"/1"), "nn")
	}
}
