package report

import (
	"slices"

	"toolfit/internal/report/stats"
)

// weigh advises on some tasks. Among the arms that reach the floor, the one with the
// lowest cost for a result wins, once each other is costlier or below the floor beyond noise.
func (r *Report) weigh(tasks []*row) Advice {
	w := newWeighing(tasks, r.armNames(), r.Rule)
	advice := w.conclude()
	if advice.Conclusion == Fits || advice.Conclusion == Alike || advice.Conclusion == Tied {
		advice = w.explain(advice)
	}
	return w.complete(advice)
}

// complete adds what the advice rests on, and takes it back if an arm could not be weighed.
func (w *weighing) complete(advice Advice) Advice {
	advice.Rule = w.rule
	if len(w.contenders) == 0 {
		return advice
	}

	advice.basis = w
	if len(w.leftOut) > 0 {
		advice.Facts = append(advice.Facts, Fact{Kind: FactArmsLeftOut, Names: w.leftOut})

		// An arm that was not weighed might be the one that fits.
		if advice.Settled() {
			advice.Conclusion = NeedsMoreTrials
			advice.Arms = nil
		}
	}
	return advice
}

func (w *weighing) conclude() Advice {
	if len(w.contenders) == 0 {
		return Advice{Conclusion: NothingScored, Facts: []Fact{{Kind: FactNoScoredArm}}}
	}
	open := w.open()
	best := slices.Concat(open, w.contenders)[0]

	switch {
	case best.rate.Of < minTrials:
		return Advice{
			Conclusion: NeedsMoreTrials,
			MoreTrials: w.perTask(stats.UsualTrials - best.rate.Of),
			Facts:      []Fact{best.fact(FactTooFewTrials)},
		}
	case len(open) == 0:
		return w.noneFits()
	case best.rate.Hits == 0 || !best.rate.Reaches(w.rule.Floor):
		return Advice{Conclusion: NotYetReliable, Facts: w.withMistake(best.fact(FactBelowFloor), best)}
	case len(open) == 1 && !w.rule.trusts(best.rate, best.rate):
		return Advice{Conclusion: NeedsMoreTrials, Facts: []Fact{best.fact(FactTooFewTrials)}}
	}
	return w.againstOthers(best, open[1:])
}

// noneFits speaks only of the arms that ran.
func (w *weighing) noneFits() Advice {
	best := w.contenders[0]
	fact := best.fact(FactUnreliable)
	if best.rate.Hits == 0 {
		fact = Fact{Kind: FactNoSuccess}
	}

	advice := Advice{Conclusion: NoneFits, Facts: w.withMistake(fact, best)}
	if len(w.notRun) > 0 {
		advice.Conclusion = TheseDoNotFit
		advice.Facts = append(advice.Facts, Fact{Kind: FactNotRun, Names: w.notRun})
		for _, c := range w.contenders {
			advice.Arms = append(advice.Arms, c.arm)
		}
	}
	return advice
}

// againstOthers says that the best arm fits, unless it has rivals that can still win.
func (w *weighing) againstOthers(best *contender, rivals []*contender) Advice {
	advice := Advice{Conclusion: Alike, Arms: []string{best.arm}}
	for _, rival := range rivals {
		advice.Arms = append(advice.Arms, rival.arm)
		if !w.areAlike(rival, best) {
			advice.Conclusion = Tied
		}
	}
	if len(rivals) == 0 {
		advice.Conclusion = Fits
	}
	return advice
}

// explain gives its facts to advice that names the best arm and its rivals.
func (w *weighing) explain(advice Advice) Advice {
	best := w.contender(advice.Arms[0])
	advice.Facts = []Fact{best.fact(FactBest)}
	for _, other := range w.contenders {
		if other != best {
			advice.Facts = append(advice.Facts, w.factsOfOther(other, best)...)
		}
	}
	if len(w.contenders) == 1 {
		advice.Facts = append(advice.Facts, Fact{Kind: FactOnlyArm})
	}
	if advice.Conclusion != Tied {
		return advice
	}

	rivals := where(w.contenders, func(c *contender) bool { return slices.Contains(advice.Arms[1:], c.arm) })
	var needed []int // for each rival, the further trials that would put it out
	for _, rival := range rivals {
		needed = append(needed, w.trialsToPart(rival, best))
		if !rival.rate.Reaches(w.rule.Floor) {
			advice.Facts = append(advice.Facts, rival.fact(FactMayReachFloor))
		}
	}
	if slices.ContainsFunc(rivals, func(rival *contender) bool { return !w.rule.trusts(best.rate, rival.rate) }) {
		advice.Facts = append(advice.Facts, best.fact(FactMayMissFloor))
	}

	if slices.Contains(needed, 0) {
		advice.Facts = append(advice.Facts, Fact{Kind: FactTooClose})
	} else {
		advice.MoreTrials = slices.Max(needed)
		advice.Facts = append(advice.Facts, Fact{Kind: FactTrialsToSettle, Count: advice.MoreTrials})
	}
	return advice
}

func (w *weighing) factsOfOther(other, best *contender) []Fact {
	fact := other.fact(FactOther)
	fact.Price = w.price(w.metric, other, best)
	if fact.Price != nil && w.metric == cost {
		fact.Tokens = w.price(tokens, other, best)
	}

	switch {
	case !other.rate.Reaches(w.rule.Floor) && other.arm != baselineArm:
		return w.withMistake(fact, other)
	case fact.Price != nil && fact.Price.Value > 1 && other.rate.Above(best.rate):
		return []Fact{fact, {Kind: FactTrade, Arm: other.arm, Trade: w.trade(other, best)}}
	}
	return []Fact{fact}
}

// A Trade is what a costlier and more reliable arm buys, in 100 attempts.
type Trade struct {
	Arm           string  `json:"arm"`
	Against       string  `json:"against"`
	Metric        Metric  `json:"metric"`
	More          float64 `json:"more_in_100_attempts"`
	FewerFailures float64 `json:"fewer_failures_in_100_attempts"`
}

func (w *weighing) trade(c, against *contender) *Trade {
	const attempts = 100

	return &Trade{
		Arm:           c.arm,
		Against:       against.arm,
		Metric:        w.metric,
		More:          attempts * (*c.perAttempt(w.metric) - *against.perAttempt(w.metric)),
		FewerFailures: attempts * (c.rate.Share() - against.rate.Share()),
	}
}

// withMistake follows a fact with what went wrong in an arm's failures, if most of them have it in common.
func (w *weighing) withMistake(fact Fact, c *contender) []Fact {
	failed := where(c.trials(), w.rule.failed)
	if mistake := commonestMistake(failed, w.rule); mistake != nil {
		return []Fact{fact, {Kind: FactMistake, Arm: c.arm, Mistake: mistake}}
	}
	return []Fact{fact}
}
