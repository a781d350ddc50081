package run

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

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
		s := scheduler{executor: executor, dir: t.TempDir(), jobs: 1, budget: money, progress: newProgress(io.Discard)}
		o := s.run(t.Context(), specs(len(c.script)))
		Equal(t, name, stop{o.outOfMoney, o.lasting != nil, o.err != nil}, c.want)
		Equal(t, name+": what is stored", letters(t, s.dir), c.stored)
		Equal(t, name+": the errors", o.errors(), strings.Count(c.stored, "e"))
	}
}
