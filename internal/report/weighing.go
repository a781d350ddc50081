package report

import (
	"slices"
	"sort"

	"toolfit/internal/harness"
	"toolfit/internal/report/stats"
)

// A weighing holds arms against each other on some tasks. It says which beats which, and advice is made from that.
type weighing struct {
	rule   Rule
	method stats.Method
	metric Metric // dollars, unless those of an arm that could win are unknown

	tasks      []*row       // those that the most arms were scored on
	contenders []*contender // the arms that were scored on all of them, the most reliable first
	leftOut    []string     // the arms that ran some of them, but were not scored on all
	notRun     []string     // the arms that ran none of them

	compared map[pairing]comparison
}

// Each pairing is compared once, since every arm is held against every other several times.
type (
	pairing struct {
		metric       Metric
		arm, against *contender
	}
	comparison struct {
		attempts stats.Attempts
		ok       bool
	}
)

func newWeighing(tasks []*row, arms []string, rule Rule) *weighing {
	w := &weighing{rule: rule, metric: cost, tasks: scoredByMostArms(tasks, rule), compared: map[pairing]comparison{}}
	for _, arm := range arms {
		w.enter(arm)
	}

	// Multiplying across compares the shares without rounding.
	slices.SortStableFunc(w.contenders, func(a, b *contender) int { return b.rate.Hits*a.rate.Of - a.rate.Hits*b.rate.Of })

	if slices.ContainsFunc(w.contenders, func(c *contender) bool { return !c.unreliable && c.perAttempt(cost) == nil }) {
		w.metric = tokens
	}
	w.method = stats.Among(len(w.contenders), rule.UntilDecided)
	return w
}

func scoredByMostArms(tasks []*row, rule Rule) []*row {
	scoredArms := func(task *row) int {
		return count(task.cells, func(c *Cell) bool { return len(rule.fair(c)) > 0 })
	}

	most := 0
	for _, task := range tasks {
		most = max(most, scoredArms(task))
	}
	return where(tasks, func(task *row) bool { return scoredArms(task) == most })
}

func (w *weighing) enter(arm string) {
	var byTask [][]*harness.Trial
	for _, task := range w.tasks {
		byTask = append(byTask, w.rule.fair(task.cell(arm)))
	}

	switch {
	case !slices.ContainsFunc(w.tasks, func(task *row) bool { return task.cell(arm) != nil }):
		w.notRun = append(w.notRun, arm)
	case slices.ContainsFunc(byTask, func(trials []*harness.Trial) bool { return len(trials) == 0 }):
		w.leftOut = append(w.leftOut, arm)
	default:
		w.contenders = append(w.contenders, newContender(arm, byTask, w.rule))
	}
}

// contender returns an arm's, or nil.
func (w *weighing) contender(arm string) *contender {
	if i := slices.IndexFunc(w.contenders, func(c *contender) bool { return c.arm == arm }); i >= 0 {
		return w.contenders[i]
	}
	return nil
}

// attempts compares an arm with another. Where arms are dropped along the way, it goes
// by the rounds that both ran, so what has put an arm out stays as it was.
func (w *weighing) attempts(m Metric, c, against *contender) (stats.Attempts, bool) {
	key := pairing{metric: m, arm: c, against: against}
	result, known := w.compared[key]
	if known {
		return result.attempts, result.ok
	}

	if w.rule.UntilDecided {
		result.attempts, result.ok = c.sharedWith(against, w.rule).attempts(m, against.sharedWith(c, w.rule))
	} else {
		result.attempts, result.ok = c.attempts(m, against)
	}
	w.compared[key] = result
	return result.attempts, result.ok
}

// isBeaten reports whether the first of two arms costs more for a result beyond noise, and the second can be relied on.
func (w *weighing) isBeaten(a stats.Attempts) bool {
	return w.rule.trusts(a.B, a.A) && w.method.PerResult(a, w.rule.Floor).Above()
}

// isOut reports whether an arm can no longer win.
func (w *weighing) isOut(c *contender) bool {
	return c.unreliable || slices.ContainsFunc(w.contenders, func(rival *contender) bool {
		if rival == c || !rival.rate.Reaches(w.rule.Floor) && !w.rule.UntilDecided {
			return false
		}
		a, comparable := w.attempts(w.metric, c, rival)
		return comparable && w.isBeaten(a)
	})
}

// open returns the arms that can still win: those at the floor first, and among them the cheapest.
func (w *weighing) open() []*contender {
	open := where(w.contenders, func(c *contender) bool { return !w.isOut(c) })

	price := func(c *contender) *float64 {
		if c.rate.Reaches(w.rule.Floor) {
			return c.perResult(w.metric)
		}
		return nil
	}
	sort.SliceStable(open, func(i, j int) bool {
		a := price(open[i])
		b := price(open[j])
		return a != nil && (b == nil || *a < *b)
	})
	return open
}

// areAlike reports whether two arms can both be relied on, and their costs are within the margin.
func (w *weighing) areAlike(c, other *contender) bool {
	a, comparable := w.attempts(w.metric, c, other)
	if !comparable || w.rule.Margin == 0 || !w.rule.trusts(a.A, a.B) || !w.rule.trusts(a.B, a.A) {
		return false
	}

	// Failures are taken as they were seen. To bound those that were not within a margin would take hundreds of trials.
	perAttempt := w.method.Interval(a.Cost)
	forFailures := a.B.Share() / a.A.Share()
	return stats.Interval{Low: perAttempt.Low * forFailures, High: perAttempt.High * forFailures}.Within(w.rule.Margin)
}

// trialsToPart returns the further trials of each task that would put another arm out,
// if all rates and costs held. It is 0 if that takes too many.
func (w *weighing) trialsToPart(other, best *contender) int {
	a, comparable := w.attempts(w.metric, other, best)
	if comparable && !a.Cost.HasInterval() {
		return max(1, w.perTask(stats.UsualTrials*len(w.tasks)-min(a.A.Of, a.B.Of)))
	}

	more := 1 + sort.Search(stats.MaxMore, func(i int) bool {
		return w.rule.missesFloor(other.rate.After((i+1)*len(w.tasks))) || comparable && w.isBeaten(a.After(i+1))
	})
	if more > stats.MaxMore {
		return 0
	}
	return more
}

// perTask spreads trials over the tasks, rounding up.
func (w *weighing) perTask(trials int) int { return (trials + len(w.tasks) - 1) / len(w.tasks) }

// price returns what a result takes on an arm over what it takes on another, or nil if that is not known.
func (w *weighing) price(m Metric, c, against *contender) *Ratio {
	a, comparable := w.attempts(m, c, against)
	if !comparable {
		return nil
	}

	interval := w.method.PerResult(a, w.rule.Floor)
	ratio := &Ratio{Tasks: a.Tasks, Arm: c.arm, Against: against.arm, Metric: m, Value: interval.Value, Pairs: a.Cost.Pairs}
	ratio.Undecided = !interval.Above() && interval.High >= 1
	if interval.Low > 0 {
		ratio.Low = &interval.Low
		ratio.High = &interval.High
	}
	return ratio
}
