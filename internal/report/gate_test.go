package report

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"toolfit/internal/harness"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

func share(value float64) Share { return Share{Value: value, Given: true} }

func clean(trials int) string { return strings.Repeat("c", trials) }

// held compares two runs, and holds them to the gates.
func held(t *testing.T, before, after *Report, g Gates) *Comparisons {
	t.Helper()
	c, err := Compare(alone(before), alone(after))
	Must(t, err)
	Must(t, c.Hold(g))
	return c
}

func checkGates(t *testing.T, outcomes Outcomes, wantMissed string) {
	t.Helper()
	if wantMissed == "" {
		Must(t, outcomes.Err())
	} else {
		Fails(t, outcomes.Err(), wantMissed)
	}
}

func TestTheFloorGate(t *testing.T) {
	for _, c := range []struct{ rows, floor, missed string }{
		{trials("t", "a", "ccpfe", 1), "50%", ""},
		{trials("t", "a", "ccpfe", 1), "a=0.51", "a is clean in 2 of 4"},
		{trials("t", "baseline", "ff", 1), "50%", "no arm to hold"},
		{trials("t", "a", "ceeee", 1), "50%", "incomplete: 4 of 5 trials of a ended in an error"},
		{trials("t", "a", clean(9), 1) + trials("u", "a", "e", 1), "50%", "incomplete: every trial of u on a"},
	} {
		var g Gates
		Must(t, g.MinClean.Set(c.floor))
		m := alone(fromText(t, header+c.rows))
		Must(t, m.Hold(g))
		checkGates(t, m.Gates, c.missed)
	}
}

func TestTheCostGate(t *testing.T) {
	before := fromText(t, header+trials("t", "a", "ccccc", 1000, 1020, 990))
	for rows, missed := range map[string]string{
		trials("t", "a", "ccccc", 1050, 1070, 1040): "",
		trials("t", "a", "ccccc", 500, 4000, 900):   "", // within noise
		trials("t", "a", "ccccc", 1200, 1210, 1190): "a takes 1.19x",
		trials("t", "a", "ppppp", 10):               "no clean trial left",
	} {
		checkGates(t, held(t, before, fromText(t, header+rows), Gates{MaxCostRise: share(0.1)}).Gates, missed)
	}
}

func TestTheCleanDropGate(t *testing.T) {
	for _, c := range []struct {
		before, after int // clean trials
		of            int
		limit         float64
		missed        string
	}{
		{200, 162, 200, 0.05, "a was clean in 200 of 200 trials, and is in 162 of 200, a fall of more than 5%"},
		{200, 162, 200, 0.19, ""},
		{200, 199, 200, 0, ""},
		{5, 3, 5, 0, ""},
		{5, 0, 5, 0, "a fall of more than 0%"},
		{100, 200, 200, 0, ""},
	} {
		run := func(hits int) *Report {
			return fromText(t, header+trials("t", "a", clean(hits)+strings.Repeat("f", c.of-hits), 1))
		}
		checkGates(t, held(t, run(c.before), run(c.after), Gates{MaxCleanDrop: share(c.limit)}).Gates, c.missed)
	}
}

func TestEveryGateFailsAnIncompleteRun(t *testing.T) {
	whole := fromFile(t, storedRun{trials: 40}.write(t), "")
	for missed, run := range map[string]storedRun{
		"39 of its 40 trials have no record":   {trials: 1, planned: 40},
		"it lacks the shards 2/4, 3/4 and 4/4": {trials: 10, shard: "1/4"},
	} {
		part := fromFile(t, run.write(t), "")
		for _, g := range []Gates{{MinClean: Floors{"": new(share(0))}}, {MaxCostRise: share(1)}, {MaxCleanDrop: share(1)}} {
			checkGates(t, held(t, whole, part, g).Gates, "the run is incomplete: "+missed)
			checkGates(t, held(t, part, whole, g).Gates, "the first run is incomplete: "+missed)
		}
		checkGates(t, held(t, whole, part, Gates{}).Gates, "")
	}
}

func TestAScriptThatShrinksBelowTheCachePassesTheCostGate(t *testing.T) {
	run := func(usage transcript.Usage, dollars float64) *Report {
		trial := &harness.Trial{Key: harness.Key{Task: "t", Arm: "a"}, Passed: true, Usage: usage, Cost: &dollars}
		trial.Valid = true
		return newReport(&Source{Scripted: true, Trials: []*harness.Trial{trial}}, Options{})
	}
	before := run(transcript.Usage{CacheWrite: 1100, CacheRead: 4400, Output: 50}, 1)
	gates := Gates{MaxCostRise: share(0.1)}

	smaller := held(t, before, run(transcript.Usage{Input: 4500, Output: 50}, 2), gates)
	checkGates(t, smaller.Gates, "")
	Contains(t, printed(t, smaller, "md"), "too small to be cached", "shorter than the 1,024 tokens")

	checkGates(t, held(t, before, run(transcript.Usage{Input: 6500, Output: 50}, 2), gates).Gates, "a takes 2.00x")
	checkGates(t, held(t, before, run(transcript.Usage{Input: 4500, Output: 500}, 2), gates).Gates, "a takes 2.00x")
}

func TestJUnit(t *testing.T) {
	m := alone(fromText(t, header+trials("t", "a", "ccpfe", 1)+trials("t", "baseline", "ff", 1)))
	Must(t, m.Hold(Gates{MinClean: Floors{"": new(share(0.8))}}))

	var read junitSuites
	Must(t, xml.Unmarshal([]byte(printed(t, m, "junit")), &read))
	Equal(t, "all suites", read.junitCounts, junitCounts{Tests: 8, Failures: 3, Errors: 1})
	Equal(t, "the trials", fmt.Sprint(read.Suites[0].junitCounts, read.Suites[0].Skipped), "{7 2 1} 2")
	Equal(t, "an error", read.Suites[0].Cases[4].Error.Message, "outage")
	Contains(t, read.Suites[1].Cases[0].Failure.Message, "a is clean in 2 of 4")
}
