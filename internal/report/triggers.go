package report

import (
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/report/stats"
)

// Triggers say how often one arm's model loaded a skill, on the queries of its trigger sets.
// Those trials end as soon as it does, so they enter no figure of cost.
type Triggers struct {
	Skill string `json:"skill"`
	Arm   string `json:"arm"`
	// Wanted is over the queries that should trigger the skill, and Unwanted over those that should not.
	Wanted   TriggerRate `json:"should_trigger"`
	Unwanted TriggerRate `json:"should_not_trigger"`
	Queries  []*Query    `json:"queries"`

	cell *Cell // all its trials
}

// A TriggerRate is the share of the decided trials in which the skill was loaded.
type TriggerRate struct {
	Triggered int `json:"triggered"`
	Decided   int `json:"decided"`
	// Undecided trials were cut short before the skill was loaded. The interval covers both ways in which they could have gone.
	Undecided int   `json:"undecided"`
	Rate      *Rate `json:"rate"`
}

// A Query is one of a trigger set.
type Query struct {
	Task   string `json:"task"`
	Text   string `json:"query"`
	Wanted bool   `json:"should_trigger"`
	TriggerRate
}

// wrong returns how many of its trials went the way that they should not.
func (q *Query) wrong() int {
	if q.Wanted {
		return q.Decided - q.Triggered
	}
	return q.Triggered
}

func isTrigger(t *harness.Trial) bool { return t.Trigger != nil }

func findTriggers(source *Source) []*Triggers {
	type group struct{ skill, arm string }
	var order []group
	byGroup := map[group][]*harness.Trial{}
	for _, t := range where(source.Trials, isTrigger) {
		key := group{skill: t.Trigger.Skill, arm: t.Arm}
		if byGroup[key] == nil {
			order = append(order, key)
		}
		byGroup[key] = append(byGroup[key], t)
	}

	var all []*Triggers
	for _, key := range order {
		trials := byGroup[key]
		all = append(all, &Triggers{
			Skill:    key.skill,
			Arm:      key.arm,
			Wanted:   newTriggerRate(where(trials, func(t *harness.Trial) bool { return t.Trigger.Wanted }), source.Scripted),
			Unwanted: newTriggerRate(where(trials, func(t *harness.Trial) bool { return !t.Trigger.Wanted }), source.Scripted),
			Queries:  queriesOf(trials, source.Scripted),
			cell:     newCell("", key.arm, trials, source.Scripted),
		})
	}
	return all
}

func queriesOf(trials []*harness.Trial, scripted bool) (queries []*Query) {
	var tasks nameOrder
	byTask := map[string][]*harness.Trial{}
	for _, t := range trials {
		tasks.add(t.Task)
		byTask[t.Task] = append(byTask[t.Task], t)
	}

	for _, task := range tasks.names {
		asked := byTask[task][0].Trigger
		rate := newTriggerRate(byTask[task], scripted)
		queries = append(queries, &Query{Task: task, Text: asked.Query, Wanted: asked.Wanted, TriggerRate: rate})
	}
	return queries
}

// newTriggerRate leaves errors out. It cannot so leave out the undecided trials: a model that does without the
// skill takes longer, and so is cut short more often.
func newTriggerRate(trials []*harness.Trial, scripted bool) TriggerRate {
	decided := where(trials, isScored)
	r := TriggerRate{
		Triggered: count(decided, func(t *harness.Trial) bool { return t.Trigger.Loaded }),
		Decided:   len(decided),
		Undecided: count(trials, func(t *harness.Trial) bool { return t.Ending.Kind == harness.EndedUndecided }),
	}

	r.Rate = newRate(r.Triggered, r.Decided, scripted)
	if r.Rate != nil && r.Rate.Low != nil {
		*r.Rate.Low, _ = stats.Rate{Hits: r.Triggered, Of: r.Decided + r.Undecided}.Wilson()
		_, *r.Rate.High = stats.Rate{Hits: r.Triggered + r.Undecided, Of: r.Decided + r.Undecided}.Wilson()
	}
	return r
}

// withTriggers returns some cells, and one with the trials of each skill's trigger sets on each arm.
func (r *Report) withTriggers(cells []*Cell) []*Cell {
	cells = slices.Clone(cells)
	for _, triggers := range r.Triggers {
		cells = append(cells, triggers.cell)
	}
	return cells
}
