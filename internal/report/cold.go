package report

import (
	"slices"
)

// Trials share the provider's cache: a later one reads the tools and the prompt that an earlier one
// paid to write. That favours an arm with a large catalog, the more so the more trials it has.

// coldNoticeable is the factor between cold and billed dollars from which a report gives both.
const coldNoticeable = 1.05

// coldVerdict returns the verdict by the dollars that each trial would have cost alone, if that is another.
func (r *Report) coldVerdict() *Advice {
	if r.Scripted {
		return nil
	}

	source := *r.source
	source.Trials = nil
	for _, t := range r.source.Trials {
		if isScored(t) && t.ColdCost == nil {
			return nil
		}
		alone := *t
		alone.Cost = t.ColdCost
		source.Trials = append(source.Trials, &alone)
	}

	cold := &Report{source: &source, Rule: r.Rule}
	cold.tasks, cold.Arms = tabulate(&source)
	verdict := cold.weigh(cold.mainTasks())

	sameArms := slices.Equal(slices.Sorted(slices.Values(verdict.Arms)), slices.Sorted(slices.Values(r.Verdict.Arms)))
	if verdict.Conclusion == r.Verdict.Conclusion && sameArms {
		return nil
	}
	return &verdict
}

// helpedByCache returns the arms whose clean trials would have cost noticeably more alone.
func (r *Report) helpedByCache() []*Cell {
	return where(r.Arms, func(c *Cell) bool {
		known := c.MeanCleanColdCost != nil && c.MeanCleanCost != nil
		return known && *c.MeanCleanColdCost > *c.MeanCleanCost*coldNoticeable
	})
}
