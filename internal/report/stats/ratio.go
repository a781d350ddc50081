package stats

import (
	"maps"
	"math"
	"slices"
	"sort"

	"toolfit/internal/support/student"
)

// What rounding alone can do to a ratio, and to a variance.
const (
	ratioRounding    = 1e-9
	varianceRounding = 1e-12
)

// A Sample is one arm's values. Values of two samples with the same key are a pair.
type Sample map[uint64]float64

func (s Sample) keys() []uint64 { return slices.Sorted(maps.Keys(s)) }

// sum adds in the order of size, so that it rounds the same way every time.
func (s Sample) sum() float64 {
	values := slices.AppendSeq(make([]float64, 0, len(s)), maps.Values(s))
	slices.Sort(values)

	var sum float64
	for _, value := range values {
		sum += value
	}
	return sum
}

func (s Sample) size() float64 { return float64(len(s)) }

func (s Sample) mean() float64 { return s.sum() / s.size() }

// A Ratio is one mean over another.
type Ratio struct {
	Value float64
	// Pairs counts the values that had a partner.
	Pairs int

	n        float64 // the size of the smaller sample
	variance float64 // of the value's logarithm
	freedom  float64 // the degrees of freedom; 0 if there is no interval
	// pooled is the same ratio with all tasks as one sample, where this one keeps them apart.
	pooled *Ratio
}

// Compare returns the ratio of a's mean to b's, and false if either is not above 0.
//
// The interval is Student's, on the logarithm. Its variance is the jackknife's,
// leaving out a pair together, so what a seed does to both arms cancels. Since
// five values often miss the tail that moves a mean, it is never taken to be
// less than the variance of the mean of the logarithms.
func Compare(a, b Sample) (Ratio, bool) {
	if a.sum() <= 0 || b.sum() <= 0 {
		return Ratio{}, false
	}

	r := Ratio{
		Value:    a.mean() / b.mean(),
		Pairs:    countPairs(a, b),
		n:        min(a.size(), b.size()),
		variance: logVariance(a, b, 1, 1),
	}

	finite := !math.IsNaN(r.variance) && !math.IsInf(r.variance, 0)
	// Two equal values do not show that there is no noise.
	showsNoise := r.n > 2 || (r.n == 2 && r.variance > varianceRounding)
	if finite && showsNoise {
		r.freedom = r.n - 1
	}
	return r, true
}

// logVariance returns the variance of the weighted logarithm of a's mean less that of b's.
func logVariance(a, b Sample, weightA, weightB float64) float64 {
	ofMeans := pairedSquares(jackknifeTerms(a).times(weightA), jackknifeTerms(b).times(weightB))
	ofLogs := pairedSquares(logTerms(a).times(weightA), logTerms(b).times(weightB))
	if ofLogs > ofMeans && !math.IsInf(ofLogs, 0) {
		return ofLogs
	}
	return ofMeans
}

// times scales a sample in place.
func (s Sample) times(factor float64) Sample {
	for key := range s {
		s[key] *= factor
	}
	return s
}

func countPairs(a, b Sample) int {
	pairs := 0
	for key := range a {
		if _, paired := b[key]; paired {
			pairs++
		}
	}
	return pairs
}

// jackknifeTerms returns how far leaving out each value moves the logarithm of the mean,
// scaled so that the squares of the centred terms add up to the jackknife's variance.
func jackknifeTerms(s Sample) Sample {
	sum := s.sum()
	n := s.size()

	terms := make(Sample, len(s))
	for key, value := range s {
		meanWithout := (sum - value) / (n - 1)
		terms[key] = math.Log(meanWithout/(sum/n)) * math.Sqrt((n-1)/n)
	}
	return terms
}

// logTerms returns each value's logarithm, scaled so that the squares of the
// centred terms add up to the variance of the mean of the logarithms.
func logTerms(s Sample) Sample {
	n := s.size()

	terms := make(Sample, len(s))
	for key, value := range s {
		terms[key] = math.Log(value) / math.Sqrt(n*(n-1))
	}
	return terms
}

// pairedSquares returns the sum of squares of the differences between two samples'
// terms, each centred. A term with no partner stands alone.
func pairedSquares(a, b Sample) float64 {
	meanA := a.mean()
	meanB := b.mean()

	differences := make(Sample, len(a))
	for key, term := range a {
		differences[key] += term - meanA
	}
	for key, term := range b {
		differences[key] -= term - meanB
	}

	for key, d := range differences {
		differences[key] = d * d
	}
	return differences.sum()
}

// Combine returns the geometric mean of ratios, so that each task weighs the
// same whatever its size. It has an interval if all of them have.
func Combine(ratios []Ratio) Ratio {
	k := float64(len(ratios))

	var (
		all         Ratio
		sumOfLogs   float64
		denominator float64 // of Satterthwaite's degrees of freedom
	)
	for _, r := range ratios {
		variance := r.variance / (k * k)
		sumOfLogs += math.Log(r.Value)
		denominator += variance * variance / r.freedom
		all.variance += variance
		all.n += r.n / k
		all.Pairs += r.Pairs
	}
	all.Value = math.Exp(sumOfLogs / k)

	someLackInterval := slices.ContainsFunc(ratios, func(r Ratio) bool { return r.freedom == 0 })
	switch {
	case someLackInterval:
	case denominator > 0:
		all.freedom = all.variance * all.variance / denominator
	default: // no ratio has any spread
		all.freedom = all.n - 1
	}
	return all
}

// HasInterval reports whether there were enough values for one.
func (r Ratio) HasInterval() bool { return r.freedom > 0 }

// Interval returns the 95% interval, and false if there are too few values for one.
func (r Ratio) Interval() (low, high float64, ok bool) {
	if r.freedom == 0 {
		return 0, 0, false
	}
	factor := math.Exp(student.Quantile(r.freedom, alpha) * math.Sqrt(r.variance))
	return r.Value / factor, r.Value * factor, true
}

// Decided reports whether the interval leaves out 1.
func (r Ratio) Decided() bool {
	low, high, ok := r.Interval()
	if !ok {
		return false
	}
	return low > 1+ratioRounding || high < 1-ratioRounding
}

// More returns about how many more values in each sample would decide it, if
// the ratio and the spread held. It is 0 if that is more than MaxMore.
func (r Ratio) More() int {
	if r.freedom == 0 {
		return max(1, UsualTrials-int(r.n))
	}

	more := 1 + sort.Search(MaxMore, func(i int) bool { return r.after(i + 1).Decided() })
	if more > MaxMore {
		return 0
	}
	return more
}

// after returns the ratio as it would be after more values of each task, if it and the spread held.
func (r Ratio) after(more int) Ratio {
	if r.pooled != nil {
		r.pooled = new(r.pooled.after(more))
	}

	if r.freedom == 0 {
		return r
	}

	n := r.n + float64(more)
	if r.n > 1 {
		r.freedom *= (n - 1) / (r.n - 1)
	} else { // the spread is that between tasks
		r.freedom *= n / r.n
	}
	r.variance *= r.n / n
	r.n = n
	return r
}
