package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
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
	budget *budget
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
		f.budget.spend(spec.Key, 1)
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

func specs(count int) (all []harness.Spec) {
	for number := 1; number <= count; number++ {
		all = append(all, harness.Spec{Key: record.Key{Task: "t", Arm: "a", Number: number}})
	}
	return all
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
		money := newBudget(c.budget, nil)
		executor := &fakeExecutor{script: c.script, budget: money}
		s := &scheduler{executor: executor, jobs: 1, budget: money, progress: newProgress(io.Discard)}
		q := &queue{dir: t.TempDir(), todo: specs(len(c.script)), paid: true}
		o := s.run(t.Context(), []*queue{q})
		Equal(t, name, stop{o.outOfMoney, q.lasting != nil, o.err != nil}, c.want)
		Equal(t, name+": what is stored", letters(t, q.dir), c.stored)
		Equal(t, name+": the errors", q.errors(), strings.Count(c.stored, "e"))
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

func queueOf(t *testing.T, model string, trials int, lanes ...*lane) *queue {
	q := &queue{dir: t.TempDir(), todo: specs(trials), lanes: lanes}
	for i := range q.todo {
		q.todo[i].Key.Model = model
	}
	return q
}

func TestDriversShareTheJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		play := func(jobs int, queues ...*queue) *slowExecutor {
			e := &slowExecutor{running: map[string]int{}, most: map[string]int{}}
			s := &scheduler{executor: e, jobs: jobs, budget: newBudget(0, nil), progress: newProgress(io.Discard)}
			Must(t, s.run(t.Context(), queues).err)
			return e
		}
		Equal(t, "the order", fmt.Sprint(play(1, queueOf(t, "m", 2), queueOf(t, "n", 3)).order), "[m1 n1 m2 n2 n3]")

		server := &lane{limit: 1}
		began := time.Now()
		e := play(4, queueOf(t, "local", 2, server), queueOf(t, "local", 2, server), queueOf(t, "hosted", 12))
		Equal(t, "the most at once", fmt.Sprint(e.most), "map[hosted:3 local:1]")
		Equal(t, "the time, if no trial waits behind the local ones", time.Since(began), 4*time.Second)
	})
}

func TestOneDriversStopLeavesAnotherRunning(t *testing.T) {
	for script, paid := range map[string]bool{"lcc": false, "bcc": true} {
		money := newBudget(0, nil)
		stopped := &queue{dir: t.TempDir(), todo: specs(3), paid: paid}
		free := &queue{dir: t.TempDir(), todo: specs(5)[3:]}

		s := &scheduler{executor: &fakeExecutor{script: script + "nn"}, jobs: 1, budget: money, progress: newProgress(io.Discard)}
		s.run(t.Context(), []*queue{stopped, free})
		Equal(t, "what is left of the one", len(stopped.todo), 2)
		Equal(t, "the other", letters(t, free.dir), "nn")
	}
}
