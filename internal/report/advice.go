package report

import (
	"slices"

	"toolfit/internal/report/stats"
)

// Advice is what to do about one task, or about all of them.
type Advice struct {
	Task       string // "" for all of them
	Conclusion Conclusion
	// Arms holds the arm that fits, or those that the conclusion is about, the best first.
	Arms []string
	// MoreTrials is about how many more trials of each task and arm would decide it. It is 0 if that is not known.
	MoreTrials int
	// Costs are the ratios of a scripted run.
	Costs []Ratio
	// Facts are the evidence, in the order in which to tell it.
	Facts []Fact
	Rule  Rule

	basis *weighing // nil if no arm could be weighed
}

// A Conclusion is what the trials come to.
type Conclusion int

// The conclusions.
const (
	Fits            Conclusion = iota + 1 // one arm reaches the floor, and each other is costlier or below it beyond noise
	NoneFits                              // every arm is below the floor beyond noise
	TheseDoNotFit                         // so is every arm that ran, but others did not run
	Alike                                 // several arms reach the floor, and their costs are within the margin
	Tied                                  // several arms can still win
	NotYetReliable                        // the best arm is below the floor, but within noise of it
	NeedsMoreTrials                       // the best arm has too few trials, or another has none
	NothingScored                         // no arm can be weighed
	CostsOnly                             // a script played the model, so no arm is recommended
)

// A Fact is one piece of evidence. Its kind says which of the other fields are set.
type Fact struct {
	Kind    FactKind
	Arm     string
	Rate    stats.Rate // Arm's successes
	Price   *Ratio     // a result on Arm against one on the best arm: in dollars if they are known, else in tokens; or nil
	Tokens  *Ratio     // the same in tokens, beside a Price in dollars; or nil
	Mistake *Mistake
	Trade   *Trade
	Cold    *Advice
	Count   int
	Share   float64
	Names   []string
	Reason  string // in the words of the task's solution
}

// A FactKind is the kind of a Fact.
type FactKind int

// The kinds of Fact, with the fields that each sets.
const (
	FactNoScoredArm    FactKind = iota + 1 // no arm has scored trials
	FactNoSuccess                          // no arm has succeeded once
	FactTooFewTrials                       // the best Arm has its Rate in too few to judge by
	FactUnreliable                         // the best Arm's Rate is below the floor, beyond noise
	FactBelowFloor                         // the best Arm's Rate is below the floor, within noise
	FactBest                               // the best Arm's Rate reaches the floor
	FactOther                              // another Arm has this Rate, at this Price and these Tokens
	FactMistake                            // most of an Arm's failures share a Mistake
	FactTrade                              // a costlier Arm is more reliable beyond noise, at this Trade
	FactMayReachFloor                      // a rival Arm is below the floor, but within noise of it
	FactMayMissFloor                       // the cheapest Arm may be far below the floor
	FactOnlyArm                            // the best arm had nothing to be held against
	FactNotRun                             // the arms in Names did not run
	FactTooClose                           // no practical number of trials would part the arms
	FactTrialsToSettle                     // Count more trials would part them
	FactThin                               // on Count tasks, Arm's true Rate may be as low as Share
	FactBasis                              // the figures are over Count tasks, and leave out those in Names
	FactArmsLeftOut                        // the arms in Names lack scored trials
	FactFitsBestOn                         // Arm, unlike the verdict's, fits best on the tasks in Names
	FactUnreliableOn                       // the verdict's Arm is below the floor on the tasks in Names
	FactUndecidedOn                        // the tasks in Names, each by itself, decide nothing
	FactNoRoute                            // Arm cannot do the one task, for this Reason
	FactNoRouteFor                         // Arm cannot do the tasks in Names
	FactOtherwiseCold                      // without the cache that trials share, the verdict would be Cold
)

// Settled reports whether more trials are unlikely to change the advice.
func (a Advice) Settled() bool {
	return slices.Contains([]Conclusion{Fits, NoneFits, TheseDoNotFit, Alike}, a.Conclusion)
}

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
	if verdict.basis == nil {
		return verdict
	}

	if verdict.Conclusion == Fits {
		verdict.Facts = append(verdict.Facts, verdict.basis.thinness(verdict.Arm())...)
	}
	if len(r.tasks) > 1 {
		basis := Fact{Kind: FactBasis, Count: len(verdict.basis.tasks)}
		for _, task := range r.tasks {
			if !slices.Contains(verdict.basis.tasks, task) {
				basis.Names = append(basis.Names, task.name)
			}
		}
		verdict.Facts = append(verdict.Facts, basis)
	}
	if len(tasks) > 1 {
		verdict.Facts = append(verdict.Facts, r.exceptions(verdict.Arm(), tasks)...)
	}
	return verdict
}

// thinness returns a fact if the trials leave open that the chosen arm is below the floor.
func (w *weighing) thinness(chosen string) []Fact {
	fact := w.contender(chosen).fact(FactThin)
	fact.Count = len(w.tasks)
	fact.Share, _ = w.rule.bounds(fact.Rate)
	if fact.Share >= w.rule.Floor {
		return nil
	}
	return []Fact{fact}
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
	var unreliableOn, undecidedOn []string
	for i, task := range r.tasks {
		if !slices.Contains(tasks, task) {
			continue
		}

		fits := r.Advice[i].Arm()
		rate := r.Rule.rate(r.Rule.fair(task.cell(chosen)))
		switch {
		case fits != "" && fits != chosen:
			fitsBestOn[fits] = append(fitsBestOn[fits], task.name)
		case rate.Of > 0 && !rate.Reaches(r.Rule.Floor):
			unreliableOn = append(unreliableOn, task.name)
		case rate.Of > 0 && fits == "":
			undecidedOn = append(undecidedOn, task.name)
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
	if len(undecidedOn) > 0 {
		facts = append(facts, Fact{Kind: FactUndecidedOn, Names: undecidedOn})
	}
	return facts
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
