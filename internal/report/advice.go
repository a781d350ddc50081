package report

import (
	"slices"

	"toolfit/internal/report/stats"
)

// Advice is what to do about one task, or about all of them.
type Advice struct {
	Task       string // "" for all of them
	Conclusion Conclusion
	// Arms holds the arm that fits, or those that are tied, the best first.
	Arms []string
	// MoreTrials is about how many more trials of each task and arm would decide it. It is 0 if that is not known.
	MoreTrials int
	// Costs are the ratios of a scripted run.
	Costs []Ratio
	// Facts are the evidence, in the order in which to tell it.
	Facts []Fact
}

// A Conclusion is what the trials come to.
type Conclusion int

// The conclusions.
const (
	Fits            Conclusion = iota + 1 // one arm is reliable, and beats each other one beyond noise
	NoneFits                              // even the best arm is unreliable beyond noise
	Tied                                  // several arms are within noise of one another
	NotYetReliable                        // the best arm is below the floor, but within noise of it
	NeedsMoreTrials                       // the best arm has too few trials, or another has none
	NothingScored                         // no arm can be weighed
	CostsOnly                             // a script played the model, so no arm is recommended
)

// A Fact is one piece of evidence. Its kind says which of the other fields are set.
type Fact struct {
	Kind   FactKind
	Arm    string
	Clean  stats.Rate // Arm's clean trials
	Price  *Ratio     // Arm against the best one: in dollars if they are known, else in tokens; or nil
	Tokens *Ratio     // the same in tokens, beside a Price in dollars; or nil
	Escape *Escape
	Cold   *Advice
	Count  int
	Names  []string
	Reason string // in the words of the task's solution
}

// A FactKind is the kind of a Fact.
type FactKind int

// The kinds of Fact, with the fields that each sets.
const (
	FactNoScoredArm    FactKind = iota + 1 // no arm has scored trials
	FactNoCleanTrial                       // no arm has a clean one
	FactTooFewTrials                       // the best Arm is Clean in too few to judge by
	FactUnreliable                         // the best Arm is Clean too seldom, beyond noise
	FactBelowFloor                         // the best Arm is Clean too seldom, within noise
	FactBest                               // the best Arm is Clean often enough
	FactOther                              // another Arm is Clean so often, at this Price and these Tokens
	FactEscape                             // an arm's commonest Escape
	FactOnlyArm                            // the best arm had nothing to be held against
	FactTooClose                           // no practical number of trials would part the arms
	FactTrialsToSettle                     // Count more trials would part them
	FactTasksLeftOut                       // Count tasks were not run by every arm
	FactArmsLeftOut                        // the arms in Names lack scored trials
	FactFitsBestOn                         // Arm, unlike the verdict's, fits best on the tasks in Names
	FactUnreliableOn                       // the verdict's Arm is unreliable on the tasks in Names
	FactNoRoute                            // Arm cannot do the one task, for this Reason
	FactNoRouteFor                         // Arm cannot do the tasks in Names
	FactOtherwiseCold                      // without the cache that trials share, the verdict would be Cold
)

// Arm returns the arm that fits, or "" if none has been shown to.
func (a Advice) Arm() string {
	if a.Conclusion != Fits {
		return ""
	}
	return a.Arms[0]
}

func (r *Report) adviceByTask() []Advice {
	all := []Advice{}
	for _, task := range r.tasks {
		advice := r.advise([]*row{task})
		advice.Task = task.name
		all = append(all, advice)
	}
	return all
}

// verdict is the advice over all tasks. It needs the advice by task.
func (r *Report) verdict() Advice {
	tasks := r.mainTasks()
	verdict := r.advise(tasks)
	if !r.Scripted && len(tasks) > 1 {
		verdict.Facts = append(verdict.Facts, r.exceptions(verdict.Arm(), tasks)...)
	}
	return verdict
}

func (r *Report) advise(tasks []*row) Advice {
	if r.Scripted {
		return r.costsOnly(tasks)
	}
	return r.weigh(tasks)
}

// exceptions names the tasks that the choice for the whole is wrong for, so that it does not hide them.
// The chosen arm is "" if there is none.
func (r *Report) exceptions(chosen string, tasks []*row) []Fact {
	fitsBestOn := map[string][]string{}
	var unreliableOn []string
	for i, task := range r.tasks {
		if !slices.Contains(tasks, task) {
			continue
		}

		fits := r.Advice[i].Arm()
		switch {
		case fits != "" && fits != chosen:
			fitsBestOn[fits] = append(fitsBestOn[fits], task.name)
		case isUnreliable(task.cell(chosen)):
			unreliableOn = append(unreliableOn, task.name)
		}
	}

	var facts []Fact
	for _, arm := range r.armNames() {
		if names, ok := fitsBestOn[arm]; ok {
			facts = append(facts, Fact{Kind: FactFitsBestOn, Arm: arm, Names: names})
		}
	}
	if len(unreliableOn) > 0 {
		facts = append(facts, Fact{Kind: FactUnreliableOn, Arm: chosen, Names: unreliableOn})
	}
	return facts
}

// isUnreliable reports whether a cell, which may be nil, has trials to judge by and is clean too seldom.
func isUnreliable(c *Cell) bool {
	if c == nil {
		return false
	}
	rate := c.fairRate()
	return rate.Of > 0 && rate.Share() < reliableShare
}

// costsOnly says what a script shows: what a route costs, and where there is none.
func (r *Report) costsOnly(tasks []*row) Advice {
	advice := Advice{Conclusion: CostsOnly, Costs: r.Overall}
	if len(tasks) == 1 {
		advice.Costs = where(r.Ratios, func(ratio Ratio) bool { return ratio.Task == tasks[0].name })
	}

	for _, arm := range r.armNames() {
		var (
			without []string
			reason  string
		)
		for _, task := range tasks {
			c := task.cell(arm)
			if c != nil && c.NoRoute != "" {
				without = append(without, task.name)
				reason = c.NoRoute
			}
		}

		switch {
		case len(without) == 0:
		case len(tasks) == 1:
			advice.Facts = append(advice.Facts, Fact{Kind: FactNoRoute, Arm: arm, Reason: reason})
		default:
			advice.Facts = append(advice.Facts, Fact{Kind: FactNoRouteFor, Arm: arm, Names: without})
		}
	}
	return advice
}
