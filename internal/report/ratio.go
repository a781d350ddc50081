package report

import (
	"slices"

	"toolfit/internal/report/stats"
)

// A Ratio is one arm's mean over another's, over clean trials. Overall, it is
// the geometric mean of the tasks' ratios.
type Ratio struct {
	Task    string   `json:"task,omitempty"`
	Tasks   int      `json:"tasks,omitempty"` // how many an overall ratio covers
	Arm     string   `json:"arm"`
	Against string   `json:"against"`
	Agent   string   `json:"agent,omitempty"`
	Model   string   `json:"model,omitempty"`
	Metric  Metric   `json:"metric"`
	Value   float64  `json:"value"`
	Low     *float64 `json:"low,omitempty"`
	High    *float64 `json:"high,omitempty"`
	Pairs   int      `json:"pairs"`
	// Undecided is set where the data cannot carry a difference. MoreTrials is
	// then about how many more an arm would settle it, or 0 if too many would.
	Undecided  bool `json:"undecided"`
	MoreTrials int  `json:"more_trials,omitempty"`
}

// A Gap is a ratio that cannot be given.
type Gap struct {
	Task   string    `json:"task"`
	Arm    string    `json:"arm"`
	Reason GapReason `json:"reason"`
}

// A GapReason says why. It holds only the figures of its kind, so gaps with the same reason compare equal.
type GapReason struct {
	Kind          GapKind
	Errors        int
	Passed, Valid int
	Against       string
}

// A GapKind is the kind of a GapReason.
type GapKind int

// In the first four, the arm itself has no clean trial.
const (
	GapOnlyErrors      GapKind = iota + 1 // all its trials are Errors
	GapNoRoute                            // its solution says that it cannot do the task
	GapNonePassed                         // no trial passed
	GapNoneClean                          // some Passed and some were Valid, but none was both
	GapAgainstNotRun                      // the arm Against did not run the task
	GapAgainstNotClean                    // the arm Against has no clean trial
)

// A cellPair is two cells of one task. Either is nil if its arm did not run the task.
type cellPair struct{ arm, against *Cell }

func (p cellPair) bothHaveCleanTrials() bool {
	return p.arm != nil && p.against != nil && p.arm.Clean > 0 && p.against.Clean > 0
}

func pairCells(tasks []*row, arm, against string) []cellPair {
	var pairs []cellPair
	for _, task := range tasks {
		pairs = append(pairs, cellPair{arm: task.cell(arm), against: task.cell(against)})
	}
	return pairs
}

// ratio combines the pairs in which both cells have clean trials. It returns
// false if there is none, or if the metric is unknown in one of them.
// A script has no noise, so its ratios have no interval.
func (m Metric) ratio(pairs []cellPair, scripted bool) (Ratio, bool) {
	pairs = where(pairs, cellPair.bothHaveCleanTrials)
	if len(pairs) == 0 {
		return Ratio{}, false
	}

	var parts []stats.Ratio
	for _, pair := range pairs {
		part, ok := stats.Compare(m.sample(pair.arm.clean), m.sample(pair.against.clean))
		if !ok {
			return Ratio{}, false
		}
		parts = append(parts, part)
	}
	combined := parts[0]
	if len(parts) > 1 {
		combined = stats.Combine(parts)
	}

	r := Ratio{
		Tasks:   len(parts),
		Arm:     pairs[0].arm.Arm,
		Against: pairs[0].against.Arm,
		Agent:   pairs[0].arm.Agent,
		Model:   pairs[0].arm.Model,
		Metric:  m,
		Value:   combined.Value,
		Pairs:   combined.Pairs,
	}
	if scripted {
		return r, true
	}

	if low, high, ok := combined.Interval(); ok {
		r.Low = &low
		r.High = &high
	}
	if !combined.Decided() {
		r.Undecided = true
		r.MoreTrials = combined.More()
	}
	return r, true
}

// ratiosOf returns a ratio for each of the metrics that has one.
func ratiosOf(metrics []Metric, pairs []cellPair, scripted bool) ratioGroup {
	group := ratioGroup{}
	for _, m := range metrics {
		if ratio, ok := m.ratio(pairs, scripted); ok {
			group = append(group, ratio)
		}
	}
	return group
}

// cheapest returns the cell with the fewest tokens over clean trials, or nil.
func (t *row) cheapest() *Cell {
	var least *Cell
	for _, c := range t.cells {
		if c.Clean == 0 {
			continue
		}
		if least == nil || *c.MeanCleanTokens < *least.MeanCleanTokens {
			least = c
		}
	}
	return least
}

// taskRatios holds each cell against the named arm's, or else against its task's cheapest.
func (r *Report) taskRatios(against string) ([]Ratio, []Gap) {
	ratios := []Ratio{}
	gaps := []Gap{}
	for _, task := range r.tasks {
		reference := task.cheapest()
		if against != "" {
			reference = task.cell(against)
		}

		for _, c := range task.cells {
			pair := cellPair{arm: c, against: reference}
			if !pair.bothHaveCleanTrials() {
				gaps = append(gaps, Gap{Task: task.name, Arm: c.Arm, Reason: whyNoRatio(pair, against)})
				continue
			}
			if c == reference {
				continue
			}

			for _, ratio := range ratiosOf(r.metrics(), []cellPair{pair}, r.Scripted) {
				ratio.Task = task.name
				ratio.Tasks = 0
				ratios = append(ratios, ratio)
			}
		}
	}
	return ratios, gaps
}

func whyNoRatio(pair cellPair, against string) GapReason {
	c := pair.arm
	switch {
	case c.Clean > 0 && pair.against == nil:
		return GapReason{Kind: GapAgainstNotRun, Against: against}
	case c.Clean > 0:
		return GapReason{Kind: GapAgainstNotClean, Against: against}
	case len(c.scored) == 0:
		return GapReason{Kind: GapOnlyErrors, Errors: c.Errors}
	case c.NoRoute != "":
		return GapReason{Kind: GapNoRoute}
	case c.Passed == 0:
		return GapReason{Kind: GapNonePassed}
	}
	return GapReason{Kind: GapNoneClean, Passed: c.Passed, Valid: c.Valid}
}

// overallRatios holds each arm against the named one, or else against the one that is cheapest most often.
func (r *Report) overallRatios(against string) []Ratio {
	if against == "" {
		against = r.mostOftenCheapest()
	}

	ratios := []Ratio{}
	for _, arm := range r.armNames() {
		if arm != against {
			pairs := pairCells(r.mainTasks(), arm, against)
			ratios = append(ratios, ratiosOf(r.metrics(), pairs, r.Scripted)...)
		}
	}
	return ratios
}

// mostOftenCheapest returns the first of the arms that are cheapest on the most tasks, variants aside.
func (r *Report) mostOftenCheapest() string {
	if len(r.Arms) == 0 {
		return ""
	}

	wins := map[string]int{}
	for _, task := range r.tasks {
		cheapest := task.cheapest()
		if cheapest != nil && !task.isVariant() {
			wins[cheapest.Arm]++
		}
	}
	return slices.MaxFunc(r.armNames(), func(a, b string) int { return wins[a] - wins[b] })
}

// A ratioGroup is the ratios of one arm to another on the same tasks, one for each metric.
type ratioGroup []Ratio

// groupRatios cuts a list wherever the task or the arm changes.
func groupRatios(ratios []Ratio) []ratioGroup {
	var groups []ratioGroup
	for i, r := range ratios {
		if i == 0 || r.Task != ratios[i-1].Task || r.Arm != ratios[i-1].Arm {
			groups = append(groups, nil)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], r)
	}
	return groups
}

func (g ratioGroup) find(m Metric) (Ratio, bool) {
	for _, r := range g {
		if r.Metric == m {
			return r, true
		}
	}
	return Ratio{}, false
}
