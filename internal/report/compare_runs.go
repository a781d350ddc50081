package report

import (
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/support/usererror"
)

// Comparisons has one for each driver that two runs share. That of one driver is written as its Comparison.
type Comparisons struct {
	Drivers []*Comparison
	// OnlyBefore and OnlyAfter name the drivers that the other run lacks.
	OnlyBefore, OnlyAfter []string
	// Gates are the outcomes of those that the runs were held to.
	Gates Outcomes

	before, after *Matrix
}

// Compare holds a second run against a first. Two runs of one driver each are compared even if the drivers differ.
func Compare(before, after *Matrix) (*Comparisons, error) {
	all := &Comparisons{before: before, after: after}
	lone := before.single() != nil && after.single() != nil

	for _, first := range before.Reports {
		second := after.report(first.source.Driver)
		if lone {
			second = after.single()
		}
		if second == nil {
			all.OnlyBefore = append(all.OnlyBefore, first.source.Driver.String())
			continue
		}

		c, err := compare(first, second)
		if err != nil {
			return nil, err
		}
		if !lone {
			c.Driver = first.source.Driver.String()
		}
		all.Drivers = append(all.Drivers, c)
	}

	for _, second := range after.Reports {
		if !slices.ContainsFunc(all.Drivers, func(c *Comparison) bool { return c.after == second }) {
			all.OnlyAfter = append(all.OnlyAfter, second.source.Driver.String())
		}
	}
	if len(all.Drivers) == 0 {
		return nil, usererror.Errorf("the two runs share no agent and model: the first has %s, and the second %s",
			firstFew(all.OnlyBefore), firstFew(all.OnlyAfter))
	}
	return all, nil
}

// Hold fills in the outcomes of the gates. It returns an error if one names an unknown arm.
func (all *Comparisons) Hold(g Gates) error {
	if !g.given() {
		return nil
	}

	err := all.after.Hold(g)
	all.Gates = slices.Clone(all.after.Gates)
	for _, c := range all.Drivers {
		all.Gates = append(all.Gates, c.before.completeness("the first run", true).of(c.Driver)...)
		all.Gates = append(all.Gates, c.hold(g).of(c.Driver)...)
	}
	for _, driver := range all.OnlyBefore {
		all.Gates = append(all.Gates, Outcome{Gate: gateComplete, Reason: "the second run lacks " + driver})
	}
	return err
}

// A Rematch is one trial as two runs had it.
type Rematch struct {
	Before, After *harness.Trial
	First, Second *Report // that hold them
}

// Rematches returns one for each cell that both runs have: the first trial that ended otherwise, or else the first of all.
func (all *Comparisons) Rematches() (found []Rematch) {
	for _, c := range all.Drivers {
		for _, move := range c.Cells {
			best := Rematch{Before: move.Before.all[0], After: move.After.all[0], First: c.before, Second: c.after}
			bySeed := map[uint64]*harness.Trial{}
			for _, t := range move.After.all {
				bySeed[t.Seed] = t
			}

			for _, before := range move.Before.all {
				if after := bySeed[before.Seed]; after != nil && BriefOf(after) != BriefOf(before) {
					best.Before = before
					best.After = after
					break
				}
			}
			found = append(found, best)
		}
	}
	return found
}
