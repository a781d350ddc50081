package stats

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/mathext"

	"toolfit/internal/support/student"
)

// A Method makes the intervals that a verdict rests on.
type Method struct {
	// Miss is the share of intervals that may miss the truth, on either side.
	Miss float64
	// AnyTime makes them confidence sequences: however often one is worked out
	// again as trials come in, only that share of runs ever sees a miss.
	AnyTime bool
}

// ForFloor returns the method by which one arm's rate is held against a floor. That is a question of one side.
func ForFloor(anyTime bool) Method {
	if anyTime { // a sequence does not share its misses out evenly between the sides
		return Method{Miss: alpha, AnyTime: true}
	}
	return Method{Miss: 2 * alpha}
}

// Among returns the method for choosing one of several arms. A wrong arm can win only by
// beating the right one, and any arm may be the lucky one, so each gets an equal part of the risk.
func Among(arms int, anyTime bool) Method {
	const spent = 0.8 // the rest is kept back, since skewed costs make an interval miss more often than it should

	return Method{Miss: spent * 2 * alpha / float64(max(arms, 2)), AnyTime: anyTime}
}

// Bounds returns the interval of a rate: Clopper and Pearson's, or Robbins's mixture at any time.
func (m Method) Bounds(r Rate) (low, high float64) {
	misses := Rate{Hits: r.Of - r.Hits, Of: r.Of}
	return m.lowerBound(r), 1 - m.lowerBound(misses)
}

func (m Method) lowerBound(r Rate) float64 {
	const steps = 1 << 20 // finer than any rate that is shown

	if r.Hits == 0 {
		return 0
	}
	hits := float64(r.Hits)
	misses := float64(r.Of - r.Hits)
	if !m.AnyTime {
		return mathext.InvRegIncBeta(hits, misses+1, m.Miss/2)
	}

	// A rate is ruled out once the trials are 1/Miss times likelier under Jeffreys's prior than under that rate.
	threshold := mathext.Lbeta(hits+0.5, misses+0.5) - mathext.Lbeta(0.5, 0.5) + math.Log(m.Miss)
	rateAt := func(step int) float64 { return r.Share() * float64(step) / steps }
	return rateAt(sort.Search(steps, func(step int) bool {
		p := rateAt(step)
		return hits*math.Log(p)+misses*math.Log1p(-p) >= threshold
	}))
}

// reach returns how far a ratio's interval extends to either side, on the logarithm. It is infinite if there is none.
func (m Method) reach(r Ratio) float64 {
	// In the first rounds each task has too few values for a sequence of its own, while all tasks
	// as one sample have enough. Both sequences are kept, each with half the risk, and the narrower counts.
	if pooled := r.pooled; pooled != nil && m.AnyTime {
		r.pooled = nil
		m.Miss /= 2
		return min(m.reach(r), m.reach(*pooled))
	}

	if r.freedom == 0 {
		return math.Inf(1)
	}
	if !m.AnyTime {
		return student.Quantile(r.freedom, m.Miss) * math.Sqrt(r.variance)
	}

	// This is the t at which the sequential t-test's martingale, with a standard normal
	// prior on the effect size, reaches 1/Miss. Among very few values no t does.
	n := r.freedom + 1
	shrink := 1 / (n + 1)
	needed := math.Pow(m.Miss*math.Sqrt(shrink), -2/n)
	if needed*shrink >= 1 {
		return math.Inf(1)
	}
	return math.Sqrt(r.freedom * (needed - 1) / (1 - needed*shrink) * r.variance)
}

// An Interval is a value with its bounds, which are 0 and infinity where too little is known.
type Interval struct{ Value, Low, High float64 }

// Above reports whether all of the interval is above 1.
func (i Interval) Above() bool { return i.Low > 1+ratioRounding }

// Within reports whether all of the interval is within a margin of 1, such as 0.1.
func (i Interval) Within(margin float64) bool { return i.High <= 1+margin && i.Low >= 1/(1+margin) }

// Interval returns a ratio's.
func (m Method) Interval(r Ratio) Interval {
	factor := math.Exp(m.reach(r))
	return Interval{Value: r.Value, Low: r.Value / factor, High: r.Value * factor}
}
