package report

import (
	"errors"
	"fmt"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// roundingError keeps a rate that is exactly at its floor from missing it.
const roundingError = 1e-9

// Check returns an error that names each missed floor. An arm with no scored
// trial misses it: a gate must not pass because nothing ran.
func (f Floors) Check(r *Report) error {
	names := r.armNames()
	for _, arm := range f.Arms() {
		if !slices.Contains(names, arm) {
			return usererror.Errorf("--min-clean: no trial is of the arm %q; %s", arm, suggest.Clause(arm, names))
		}
	}

	held := where(r.Arms, func(arm *Cell) bool { return f.floorOf(arm.Arm) != nil })
	if len(f) > 0 && len(held) == 0 {
		return errors.New("gate missed: there is no arm to hold to the floor")
	}

	var missed []error
	for _, arm := range held {
		floor := f.floorOf(arm.Arm)
		if arm.CleanRate == nil || arm.CleanRate.Value < floor.Value-roundingError {
			missed = append(missed, fmt.Errorf("gate missed: %s is clean in %d of %s, below the floor of %s",
				arm.Arm, arm.Clean, phrase.Count(len(arm.scored), "scored trial"), floor))
		}
	}
	return errors.Join(missed...)
}

// CheckRise returns an error for each arm whose cost rose by more than a margin and beyond noise.
func (c *Comparison) CheckRise(margin Share) error {
	if !margin.Given {
		return nil
	}

	var missed []error
	for _, m := range c.Arms {
		ratio, ok := c.costRatio(m)
		switch {
		case !ok && m.Before.Clean > 0:
			missed = append(missed, fmt.Errorf("gate missed: %s has no clean trial left to compare its cost by", m.Arm))
		case ok && ratio.Value > 1+margin.Value && !ratio.Undecided:
			missed = append(missed, fmt.Errorf("gate missed: %s takes %s the %s, a rise of more than %s",
				m.Arm, ratio, ratio.Metric.word(), &margin))
		}
	}

	for _, arm := range c.before.Arms {
		compared := slices.ContainsFunc(c.Arms, func(m *Move) bool { return m.Arm == arm.Arm })
		if arm.Clean > 0 && !compared {
			missed = append(missed, fmt.Errorf("gate missed: the second run lacks the arm %s", arm.Arm))
		}
	}
	return errors.Join(missed...)
}

// costRatio is in dollars, unless they are unknown or the prices changed. It is then in tokens.
func (c *Comparison) costRatio(m *Move) (Ratio, bool) {
	repriced := slices.ContainsFunc(c.Differences, func(d harness.Difference) bool { return d.Kind == harness.DiffPrices })
	dollars, known := ratioGroup(m.Ratios).find(cost)
	if known && !repriced {
		return dollars, true
	}
	return ratioGroup(m.Ratios).find(tokens)
}
