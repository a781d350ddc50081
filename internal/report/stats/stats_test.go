package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"toolfit/internal/support/student"
)

func TestWilsonMatchesKnownValues(t *testing.T) {
	for _, c := range []struct {
		rate      Rate
		low, high float64
	}{{Rate{5, 5}, 0.5655, 1}, {Rate{0, 5}, 0, 0.4345}, {Rate{4, 5}, 0.3755, 0.9638}, {Rate{81, 263}, 0.2553, 0.3662}} {
		if low, high := c.rate.Wilson(); math.Abs(low-c.low) > 1e-4 || math.Abs(high-c.high) > 1e-4 {
			t.Errorf("%v: got %.4f to %.4f", c.rate, low, high)
		}
	}
	if q := student.Quantile(4, alpha); math.Abs(q-2.7764) > 1e-4 {
		t.Errorf("t(4) = %v", q)
	}
}

// Each case draws 5 trials an arm. The arms share a seed's effect, of spread
// shared, and add their own noise.
func TestIntervalsCoverTheTruth(t *testing.T) {
	logNormal := func(sigma float64) func(*rand.Rand) float64 {
		return func(r *rand.Rand) float64 { return math.Exp(sigma*r.NormFloat64() - sigma*sigma/2) }
	}
	retries := func(r *rand.Rand) float64 { // one trial in ten costs three times as much
		if r.IntN(10) == 0 {
			return 3 * logNormal(0.2)(r) / 1.2
		}
		return logNormal(0.2)(r) / 1.2
	}
	exponential := func(r *rand.Rand) float64 { return r.ExpFloat64() }
	for _, c := range []struct {
		name           string
		noiseA, noiseB func(*rand.Rand) float64
		shared         float64
		paired         bool
	}{
		{"mild", logNormal(0.3), logNormal(0.3), 0, true},
		{"skewed", logNormal(0.6), logNormal(0.6), 0, true},
		{"very skewed", logNormal(1), logNormal(1), 0, true},
		{"very skewed, unpaired", logNormal(1), logNormal(1), 0, false},
		{"a strong seed", logNormal(0.3), logNormal(0.3), 0.8, true},
		{"skewed with a seed", logNormal(0.6), logNormal(0.6), 0.5, true},
		{"unequal spreads", logNormal(0.6), logNormal(0.2), 0, true},
		{"exponential", exponential, exponential, 0, true},
		{"retries", retries, retries, 0, true},
	} {
		const rounds, truth = 4000, 1.7
		r, covered, different := rand.New(rand.NewPCG(1, 2)), 0, 0
		for range rounds {
			a, equal, b := Sample{}, Sample{}, Sample{}
			for i := range uint64(5) {
				seed, other := logNormal(c.shared)(r), i
				if !c.paired {
					other += 100
				}
				a[i], equal[i], b[other] = truth*seed*c.noiseA(r), seed*c.noiseB(r), seed*c.noiseB(r)
			}
			ratio, _ := Compare(a, b)
			if low, high, _ := ratio.Interval(); low <= truth && truth <= high {
				covered++
			}
			if same, _ := Compare(equal, b); same.Decided() {
				different++
			}
		}
		coverage, alarms := float64(covered)/rounds, float64(different)/rounds
		t.Logf("%-22s covered %.1f%%, equal arms called different %.1f%%", c.name, 100*coverage, 100*alarms)
		if coverage < 0.92 || alarms > 0.07 {
			t.Errorf("%s: missed the target", c.name)
		}
	}
}

func TestPairingNarrowsTheInterval(t *testing.T) {
	a, b, apart := Sample{}, Sample{}, Sample{}
	for i, size := range []float64{10, 55, 20, 90, 35} {
		a[uint64(i)], b[uint64(i)], apart[uint64(i+9)] = size*1.3+float64(i%2), size, size
	}
	paired, _ := Compare(a, b)
	unpaired, _ := Compare(a, apart)
	if !paired.Decided() || unpaired.Decided() || paired.Value != unpaired.Value || paired.Pairs != 5 {
		t.Errorf("paired %+v, unpaired %+v", paired, unpaired)
	}
	if more := unpaired.More(); more < 30 || more > 200 {
		t.Errorf("%d more trials", more)
	}
}

func TestTooFewValuesDecideNothing(t *testing.T) {
	for _, c := range [][2]Sample{{{1: 9}, {1: 3}}, {{1: 9, 2: 9}, {1: 3, 2: 3}}, {{1: 9}, {1: 3, 2: 4, 3: 3}}} {
		r, ok := Compare(c[0], c[1])
		if _, _, has := r.Interval(); !ok || has || r.Decided() || r.More() == 0 || Combine([]Ratio{r, r}).Decided() {
			t.Errorf("%v: %+v", c, r)
		}
	}
	if _, ok := Compare(Sample{1: 0}, Sample{1: 2}); ok {
		t.Error("a ratio of nothing")
	}
}

func TestBoundsOfARate(t *testing.T) {
	// Clopper and Pearson's, as R's binom.test gives them.
	low, high := Method{Miss: 0.05}.Bounds(Rate{Hits: 8, Of: 10})
	if math.Abs(low-0.4439) > 1e-4 || math.Abs(high-0.9748) > 1e-4 {
		t.Errorf("8 of 10 lies from %v to %v", low, high)
	}
}

// An interval that is worked out again after each value misses far more often than it says. A sequence does not.
func TestLookingAfterEveryValue(t *testing.T) {
	const runs, looks = 200, 40

	missed := func(m Method) (rates, ratios float64) {
		random := rand.New(rand.NewPCG(1, 2))
		for range runs {
			var rate Rate
			var rateMissed, ratioMissed float64
			a, b := Sample{}, Sample{}
			for look := range uint64(looks) {
				rate.Of++
				rate.Hits += random.IntN(2)
				if low, high := m.Bounds(rate); low > 0.5 || high < 0.5 {
					rateMissed = 1
				}

				a[look] = math.Exp(0.5 * random.NormFloat64())
				b[look] = math.Exp(0.5 * random.NormFloat64())
				ratio, _ := Compare(a, b)
				if interval := m.Interval(ratio); interval.Low > 1 || interval.High < 1 {
					ratioMissed = 1
				}
			}
			rates += rateMissed / runs
			ratios += ratioMissed / runs
		}
		return rates, ratios
	}

	if rates, ratios := missed(Method{Miss: 0.05}); rates <= 0.05 || ratios <= 0.05 {
		t.Errorf("plain intervals miss in only %v and %v of the runs, so this test shows nothing", rates, ratios)
	}
	if rates, ratios := missed(Method{Miss: 0.05, AnyTime: true}); rates > 0.05 || ratios > 0.05 {
		t.Errorf("the sequences miss in %v and %v of the runs", rates, ratios)
	}
}
