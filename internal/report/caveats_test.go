package report

import (
	"testing"

	"toolfit/internal/harness"
	"toolfit/internal/harness/modelserver"
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

// A smallRun is two clean trials of the task t on the arm a, which call for no caveat.
type smallRun struct {
	*harness.Manifest
	arm           *harness.Arm
	first, second *harness.Trial
}

func reportOfRun(t *testing.T, change func(smallRun)) *Report {
	t.Helper()
	trial := func(number int) *harness.Trial {
		return &harness.Trial{
			Key:     harness.Key{Task: "t", Arm: "a", Number: number},
			Passed:  true,
			Verdict: harness.Verdict{Valid: true},
			Usage:   transcript.Usage{Input: 100},
			Cost:    new(0.01),
		}
	}
	arm := &harness.Arm{Name: "a"}
	run := smallRun{
		Manifest: &harness.Manifest{Arms: []*harness.Arm{arm}, Tasks: []*harness.Task{{Name: "t"}}},
		arm:      arm,
		first:    trial(1),
		second:   trial(2),
	}
	change(run)

	return newReport(&Source{Manifest: run.Manifest, Trials: []*harness.Trial{run.first, run.second}}, Options{})
}

func TestCaveats(t *testing.T) {
	Equal(t, "the caveats of a plain run", len(reportOfRun(t, func(smallRun) {}).Caveats), 0)
	prices := &price.Price{Input: new(1.0), Output: new(2.0), Window: 1000}

	for _, c := range []struct {
		change func(smallRun)
		first  CaveatKind
		text   string
	}{
		{func(r smallRun) { r.Planned = 5 }, CaveatUnfinished, "3 of its 5 trials have no record yet"},
		{func(r smallRun) { r.Server = &modelserver.Facts{Local: true} }, CaveatLocalModel, "runs locally"},
		{func(r smallRun) { r.Server = &modelserver.Facts{} }, CaveatLocalTimes, "Times decide nothing"},
		{func(r smallRun) { r.Sampling.TopP = new(0.5) }, CaveatSampling, "was sent with top_p 0.5."},
		{func(r smallRun) { r.arm.Skipped = "no key." }, CaveatArmSkipped, "The arm a was skipped: no key."},
		{func(r smallRun) { r.arm.ToolSearch = true }, CaveatToolSearch, "on demand in a."},
		{func(r smallRun) { r.arm.Enforced = true }, CaveatEnforced, "before they ran in a."},
		{func(r smallRun) { r.Solution = "slow" }, CaveatSolution, `named "slow"`},
		{func(r smallRun) { r.Price = prices }, CaveatPrices, "$2 output, per million tokens."},
		{func(r smallRun) { r.arm.Programs = map[string]string{"gh": "1"} }, CaveatOnlyFiles, "t on a was clean in 2 trials"},
		{func(r smallRun) { r.first.PeakContext = 200_001 }, CaveatOverUsualWindow, "context of 200,001 tokens"},
		{
			func(r smallRun) {
				r.Price = prices
				r.first.PeakContext = 1001
			},
			CaveatOverWindow, "(1,000). A real agent would fail",
		},
		{func(r smallRun) { r.second.Unsupported = []string{"y", "x"} }, CaveatFlagged, "trial 2, asked"},
		{func(r smallRun) { r.first.SetError("harness", "outage") }, CaveatErrors, "1 trial ended in an error."},
		{func(r smallRun) { r.first.LowerBound = true }, CaveatLowerBound, "1 trial used more tokens"},
		{func(r smallRun) { r.first.Cost = nil }, CaveatUnknownCost, "The cost of 1 trial is unknown"},
		{func(r smallRun) { r.first.Capped = true }, CaveatTokenCap, "1 trial stopped at the token cap."},
		{func(r smallRun) { r.first.Unknown = true }, CaveatHiddenCalls, "In 1 trial the agent hid its calls"},
		{func(r smallRun) { r.first.Isolation = harness.Unproven }, CaveatNoSandbox, "1 trial ran without a sandbox"},
		{func(r smallRun) { r.first.Rescored = "2" }, CaveatRescored, "Rescoring"},
		{
			func(r smallRun) {
				r.first.Cost = nil
				r.second.Cost = nil
			},
			CaveatUnpriced, "go by tokens.",
		},
	} {
		caveats := reportOfRun(t, c.change).Caveats
		if len(caveats) == 0 {
			t.Errorf("no caveat says %q", c.text)
			continue
		}
		Equal(t, "the kind that says "+c.text, caveats[0].Kind, c.first)
		Contains(t, caveats[0].String(), c.text)
	}
}

func TestWhatConfoundsAComparison(t *testing.T) {
	before := reportOfRun(t, func(smallRun) {})
	newProgram := func(r smallRun) { r.arm.Programs = map[string]string{"gh": "2"} }

	for name, c := range map[string]struct {
		second func(smallRun) // a change beside the new program
		causes string         // "" if the comparison is not confounded
	}{
		"a seed":              {func(r smallRun) { r.Seed = 2 }, ""},
		"a name":              {func(r smallRun) { r.Experiment = "other" }, ""},
		"a file of its tools": {func(r smallRun) { r.arm.Files = map[string]string{"x": "1"} }, ""},
		"a model":             {func(r smallRun) { r.Model = "other" }, "(model and its tools)"},
		"a skill":             {func(r smallRun) { r.arm.Skills = map[string]string{"s": "1"} }, "(its tools and arm a, skill s)"},
		"tool search":         {func(r smallRun) { r.arm.ToolSearch = true }, "(arm a and its tools)"},
		"a task":              {func(r smallRun) { r.Tasks[0].Seconds = 9 }, "(its tools and a task)"},
	} {
		t.Run(name, func(t *testing.T) {
			moved, err := compare(before, reportOfRun(t, func(r smallRun) {
				newProgram(r)
				c.second(r)
			}))
			Must(t, err)

			Equal(t, "confounded", moved.Confounded, c.causes != "")
			if moved.Confounded {
				Equal(t, "the note", moved.Notes[0].Kind, NoteConfounded)
				Contains(t, moved.Notes[0].String(), c.causes)
			}
		})
	}
}
