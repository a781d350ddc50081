package report

import (
	"slices"

	"toolfit/internal/report/stats"
)

// An arm fits only if it is clean this often, in at least so many trials.
const (
	reliableShare = 0.8
	minTrials     = 3
)

// A contender is an arm, with its clean rate over the tasks that are being weighed.
type contender struct {
	arm   string
	clean stats.Rate
}

func (c contender) fact(kind FactKind) Fact { return Fact{Kind: kind, Arm: c.arm, Clean: c.clean} }

// A weighing is a choice among arms on some tasks.
type weighing struct {
	tasks      []*row      // those that the most arms were scored on
	contenders []contender // the arms that were scored on all of them, the most reliable first
	leftOut    []string    // the arms that ran some of them, but were not scored on all
	escapes    []*Escape   // of the whole report, the commonest first
}

// weigh picks the cheapest of the most reliable arms, if it beats each other
// arm beyond noise in either reliability or cost.
func (r *Report) weigh(tasks []*row) Advice {
	w := newWeighing(tasks, r.armNames(), r.Escapes)
	if len(w.contenders) == 0 {
		return Advice{Conclusion: NothingScored, Facts: []Fact{{Kind: FactNoScoredArm}}}
	}

	advice := w.judge(w.best())
	if len(w.tasks) < len(tasks) {
		advice.Facts = append(advice.Facts, Fact{Kind: FactTasksLeftOut, Count: len(tasks) - len(w.tasks)})
	}
	if len(w.leftOut) > 0 {
		advice.Facts = append(advice.Facts, Fact{Kind: FactArmsLeftOut, Names: w.leftOut})

		// An arm that was not weighed might be the one that fits.
		if advice.Conclusion == Fits || advice.Conclusion == NoneFits {
			advice.Conclusion = NeedsMoreTrials
			advice.Arms = nil
		}
	}
	return advice
}

func newWeighing(tasks []*row, arms []string, escapes []*Escape) *weighing {
	w := &weighing{tasks: scoredByMostArms(tasks), escapes: escapes}
	for _, arm := range arms {
		c := contender{arm: arm}
		tasksRun := 0
		tasksScored := 0
		for _, task := range w.tasks {
			cell := task.cell(arm)
			if cell == nil {
				continue
			}

			rate := cell.fairRate()
			c.clean.Hits += rate.Hits
			c.clean.Of += rate.Of
			tasksRun++
			if rate.Of > 0 {
				tasksScored++
			}
		}

		switch {
		case tasksRun == 0:
		case tasksScored == len(w.tasks):
			w.contenders = append(w.contenders, c)
		default:
			w.leftOut = append(w.leftOut, arm)
		}
	}

	// Multiplying across compares the shares without rounding.
	slices.SortStableFunc(w.contenders, func(a, b contender) int {
		return b.clean.Hits*a.clean.Of - a.clean.Hits*b.clean.Of
	})
	return w
}

func scoredByMostArms(tasks []*row) []*row {
	scoredArms := func(task *row) int {
		return count(task.cells, func(c *Cell) bool { return c.fairRate().Of > 0 })
	}

	most := 0
	for _, task := range tasks {
		most = max(most, scoredArms(task))
	}
	return where(tasks, func(task *row) bool { return scoredArms(task) == most })
}

// best returns the cheapest of the most reliable contenders.
func (w *weighing) best() contender {
	best := w.contenders[0]
	for _, c := range w.contenders[1:] {
		if c.clean.Share() != best.clean.Share() {
			continue
		}
		price := w.price(c, best)
		if price != nil && price.Value < 1 {
			best = c
		}
	}
	return best
}

// judge decides whether the best contender is reliable, and if so holds it against the others.
func (w *weighing) judge(best contender) Advice {
	_, high := best.clean.Wilson()
	switch {
	case best.clean.Of < minTrials:
		return Advice{
			Conclusion: NeedsMoreTrials,
			MoreTrials: w.perTask(stats.UsualTrials - best.clean.Of),
			Facts:      []Fact{best.fact(FactTooFewTrials)},
		}
	case best.clean.Hits == 0:
		return Advice{Conclusion: NoneFits, Facts: w.withEscape(Fact{Kind: FactNoCleanTrial})}
	case high < reliableShare:
		return Advice{Conclusion: NoneFits, Facts: w.withEscape(best.fact(FactUnreliable))}
	case best.clean.Share() < reliableShare:
		return Advice{Conclusion: NotYetReliable, Facts: w.withEscape(best.fact(FactBelowFloor))}
	}
	return w.againstOthers(best)
}

// againstOthers says that a reliable arm fits, unless some other is within noise of it.
func (w *weighing) againstOthers(best contender) Advice {
	advice := Advice{Conclusion: Fits, Arms: []string{best.arm}, Facts: []Fact{best.fact(FactBest)}}

	var needed []int // for each tied arm, the further trials that would part it from the best
	for _, other := range w.contenders {
		if other.arm == best.arm {
			continue
		}

		price := w.price(other, best)
		advice.Facts = append(advice.Facts, w.factsOfOther(other, best, price)...)

		lessReliable := best.clean.Above(other.clean)
		costlier := price != nil && price.Value > 1 && !price.Undecided
		if !lessReliable && !costlier {
			advice.Conclusion = Tied
			advice.Arms = append(advice.Arms, other.arm)
			needed = append(needed, w.trialsToPart(other, best, price))
		}
	}

	switch {
	case len(w.contenders) == 1:
		advice.Facts = append(advice.Facts, Fact{Kind: FactOnlyArm})
	case slices.Contains(needed, 0):
		advice.Facts = append(advice.Facts, Fact{Kind: FactTooClose})
	case len(needed) > 0:
		advice.MoreTrials = slices.Max(needed)
		advice.Facts = append(advice.Facts, Fact{Kind: FactTrialsToSettle, Count: advice.MoreTrials})
	}
	return advice
}

func (w *weighing) factsOfOther(other, best contender, price *Ratio) []Fact {
	fact := other.fact(FactOther)
	fact.Price = price
	if price != nil && price.Metric == cost {
		fact.Tokens = w.ratio(tokens, other, best)
	}

	if other.clean.Share() < reliableShare {
		return w.withEscape(fact)
	}
	return []Fact{fact}
}

// trialsToPart returns the further trials of each task that would show the best arm to be
// more reliable or cheaper than another, whichever takes fewer. It is 0 if both take too many.
func (w *weighing) trialsToPart(other, best contender, price *Ratio) int {
	byReliability := w.perTask(best.clean.MoreToTell(other.clean))
	byPrice := 0
	if price != nil && price.Value > 1 {
		byPrice = price.MoreTrials
	}

	switch {
	case byReliability == 0:
		return byPrice
	case byPrice == 0:
		return byReliability
	}
	return min(byReliability, byPrice)
}

// perTask spreads trials over the tasks, rounding up.
func (w *weighing) perTask(trials int) int { return (trials + len(w.tasks) - 1) / len(w.tasks) }

// price compares in dollars where they are known, and else in tokens. It is nil if neither can be done.
func (w *weighing) price(c, against contender) *Ratio {
	if dollars := w.ratio(cost, c, against); dollars != nil {
		return dollars
	}
	return w.ratio(tokens, c, against)
}

func (w *weighing) ratio(m Metric, c, against contender) *Ratio {
	const scripted = false // a script's trials are never weighed

	ratio, ok := m.ratio(pairCells(w.tasks, c.arm, against.arm), scripted)
	if !ok {
		return nil
	}
	return &ratio
}

// withEscape follows a fact with the commonest escape of its arm, or of any arm if it is about none.
// It does so only where a lone task is weighed.
func (w *weighing) withEscape(fact Fact) []Fact {
	if len(w.tasks) != 1 {
		return []Fact{fact}
	}

	for _, e := range w.escapes {
		ofTheArm := fact.Arm == "" || e.Arm == fact.Arm
		if e.Task == w.tasks[0].name && ofTheArm && !e.Blocked {
			return []Fact{fact, {Kind: FactEscape, Escape: e}}
		}
	}
	return []Fact{fact}
}
