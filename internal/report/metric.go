package report

import (
	"math"

	"toolfit/internal/harness"
	"toolfit/internal/report/stats"
)

// A Metric is one way to price a trial.
type Metric string

const (
	tokens    Metric = "tokens"
	cost      Metric = "cost"      // in dollars
	coldCost  Metric = "cold_cost" // in dollars, had the trial begun with an empty cache
	requests  Metric = "requests"
	toolCalls Metric = "tool_calls"
	seconds   Metric = "seconds"
)

// of returns a trial's value. Only a cost can be unknown.
func (m Metric) of(t *harness.Trial) (value float64, known bool) {
	switch m {
	case tokens:
		return float64(t.Usage.Total()), true
	case requests:
		return float64(t.Requests), true
	case toolCalls:
		return float64(t.ToolCalls), true
	case seconds:
		return t.Seconds, true
	case cost:
		if t.Cost != nil {
			return *t.Cost, true
		}
	case coldCost:
		if t.ColdCost != nil {
			return *t.ColdCost, true
		}
	}
	return 0, false
}

// per returns the trials' total divided by n. It is nil if n is 0 or a value is unknown.
func (m Metric) per(trials []*harness.Trial, n int) *float64 {
	if n == 0 {
		return nil
	}

	var sum float64
	for _, t := range trials {
		value, known := m.of(t)
		if !known {
			return nil
		}
		sum += value
	}

	each := sum / float64(n)
	if m == tokens {
		each = math.Round(each)
	}
	return &each
}

func (m Metric) mean(trials []*harness.Trial) *float64 { return m.per(trials, len(trials)) }

// sample keys the values by seed, which is what pairs them. It is nil if one
// is unknown: the rest would be a biased sample.
func (m Metric) sample(trials []*harness.Trial) stats.Sample {
	// Merged runs may repeat a seed. A repeat moves up by this much, far from the seeds around it,
	// and so pairs with the same repeat in another arm.
	const repeatStep = 1 << 48

	s := stats.Sample{}
	taken := func(key uint64) bool {
		_, ok := s[key]
		return ok
	}
	for _, t := range trials {
		value, known := m.of(t)
		if !known {
			return nil
		}

		key := t.Seed
		for taken(key) {
			key += repeatStep
		}
		s[key] = value
	}
	return s
}
