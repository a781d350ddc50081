package report

import (
	"slices"

	"toolfit/internal/harness"
)

// A Standing is where one driver's run stands after a round of trials.
type Standing struct {
	Verdict Advice // without all its evidence
	// Out names the arms that can no longer win, and need no more trials.
	Out []string
	// Unscored names the arms that cannot be weighed, since some task has given them only errors.
	Unscored []string
}

// Stand weighs one driver's trials so far, as its report would.
func Stand(trials []*harness.Trial, rule harness.Rule) Standing {
	r := &Report{source: &Source{Trials: trials}, Rule: newRule(rule)}
	r.tasks, r.Arms = tabulate(r.source)

	w := newWeighing(r.mainTasks(), r.armNames(), r.Rule)
	s := Standing{Verdict: w.complete(w.conclude())}
	if len(w.contenders) == 0 {
		s.Unscored = r.armNames()
		return s
	}

	s.Unscored = slices.Clone(w.leftOut)
	for _, c := range where(w.contenders, w.isOut) {
		s.Out = append(s.Out, c.arm)
	}
	return s
}
