package report

import (
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/report/stats"
)

// A contender is an arm, with its trials of the tasks that are being weighed.
type contender struct {
	arm    string
	byTask [][]*harness.Trial // in the order of the tasks
	rate   stats.Rate         // of success, over all of them
	// unreliable is set if the rate is below the floor beyond noise.
	unreliable bool
}

func newContender(arm string, byTask [][]*harness.Trial, rule Rule) *contender {
	c := &contender{arm: arm, byTask: byTask}
	c.rate = rule.rate(c.trials())

	// The baseline has too few trials to show it, but it is there to fail.
	c.unreliable = rule.missesFloor(c.rate) || arm == baselineArm && c.rate.Hits == 0
	return c
}

func (c *contender) trials() []*harness.Trial { return slices.Concat(c.byTask...) }

func (c *contender) fact(kind FactKind) Fact { return Fact{Kind: kind, Arm: c.arm, Rate: c.rate} }

// perAttempt returns the mean of a trial, failed or not, with each task counted alike. It is nil if a value is unknown.
func (c *contender) perAttempt(m Metric) *float64 {
	var sum float64
	for _, trials := range c.byTask {
		mean := m.mean(trials)
		if mean == nil {
			return nil
		}
		sum += *mean
	}
	return new(sum / float64(len(c.byTask)))
}

// perResult returns what a success takes, failed attempts included. It is nil if there is none, or a value is unknown.
func (c *contender) perResult(m Metric) *float64 {
	each := c.perAttempt(m)
	if each == nil || c.rate.Hits == 0 {
		return nil
	}
	return new(*each / c.rate.Share())
}

// sharedWith returns the contender without the trials whose seeds another has not met, and without the tasks that this empties.
func (c *contender) sharedWith(other *contender, rule Rule) *contender {
	var byTask [][]*harness.Trial
	for i, trials := range c.byTask {
		met := map[uint64]bool{}
		for _, t := range other.byTask[i] {
			met[t.Seed] = true
		}

		if shared := where(trials, func(t *harness.Trial) bool { return met[t.Seed] }); len(shared) > 0 {
			byTask = append(byTask, shared)
		}
	}
	return newContender(c.arm, byTask, rule)
}

// attempts compares the contender's trials with another's. It returns false if either has no success, or a value is unknown.
func (c *contender) attempts(m Metric, against *contender) (stats.Attempts, bool) {
	if c.rate.Hits == 0 || against.rate.Hits == 0 {
		return stats.Attempts{}, false
	}

	var tasks []stats.Task
	for i := range c.byTask {
		tasks = append(tasks, stats.Task{A: m.sample(c.byTask[i]), B: m.sample(against.byTask[i])})
	}
	ratio, ok := stats.CompareSums(tasks)
	return stats.Attempts{Cost: ratio, A: c.rate, B: against.rate, Tasks: len(tasks)}, ok
}
