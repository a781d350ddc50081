package report

import (
	"slices"

	"toolfit/internal/harness"
)

// Judging is what judges have done for a run. Its cost is in no other figure.
type Judging struct {
	Models []string `json:"models"`
	Trials int      `json:"trials"`
	Tokens int64    `json:"tokens"`
	Cost   *float64 `json:"cost_usd"` // nil if the price is unknown
	// Untrue lists the statements that a judge has failed, in the order of the trials.
	Untrue []*Statement `json:"untrue"`
}

// A Statement is one that a judge has graded on one arm.
type Statement struct {
	Task   string `json:"task"`
	Arm    string `json:"arm"`
	Text   string `json:"statement"`
	Failed int    `json:"failed"`
	Of     int    `json:"of"`
}

func isJudged(t *harness.Trial) bool { return t.Judged != nil }

// findJudging returns nil if no judge was asked. It counts the trials that ended in an error too, since those were paid for.
func findJudging(trials []*harness.Trial) *Judging {
	judged := where(trials, isJudged)
	if len(judged) == 0 {
		return nil
	}

	j := &Judging{Trials: len(judged), Cost: new(0.0), Models: []string{}, Untrue: []*Statement{}}
	seen := map[Statement]*Statement{}
	for _, t := range judged {
		j.Tokens += t.Judged.Usage.Total()
		if t.Judged.Cost == nil || j.Cost == nil {
			j.Cost = nil
		} else {
			*j.Cost += *t.Judged.Cost
		}

		for _, grade := range t.Judged.Grades {
			j.Models = append(j.Models, grade.Model)
			key := Statement{Task: t.Task, Arm: t.Arm, Text: grade.Statement}
			if seen[key] == nil {
				seen[key] = new(key)
				j.Untrue = append(j.Untrue, seen[key])
			}
			seen[key].Of++
			if !grade.Passed {
				seen[key].Failed++
			}
		}
	}

	j.Models = slices.Compact(slices.Sorted(slices.Values(j.Models)))
	j.Untrue = where(j.Untrue, func(s *Statement) bool { return s.Failed > 0 })
	return j
}
