package profile

import (
	"maps"
	"math"
	"slices"
	"time"

	"toolfit/internal/support/student"
)

// A Change holds the sessions after a date against those before it.
type Change struct {
	Date   time.Time `json:"date"`
	Before int       `json:"sessions_before"`
	After  int       `json:"sessions_after"`
	// Across counts the sessions that are left out, since they span the date.
	Across   int       `json:"sessions_across"`
	Measures []Measure `json:"measures"`
}

// A Measure is one mean on both sides. Ratio is after over before, with a 95% interval if each side has enough sessions.
type Measure struct {
	Unit   string   `json:"unit"` // dollars or tokens
	Per    string   `json:"per"`  // request or session
	Before float64  `json:"before"`
	After  float64  `json:"after"`
	Ratio  float64  `json:"ratio"`
	Low    *float64 `json:"low,omitempty"`
	High   *float64 `json:"high,omitempty"`
}

// The units of a Measure.
const (
	inDollars = "dollars"
	inTokens  = "tokens"
)

// missed is the share of intervals that may miss the truth.
const missed = 0.05

// minSessions is the fewest on each side that an interval is given for.
const minSessions = 3

// A spend is what a session took on one side of the date.
type spend struct {
	amount
	requests int
}

func (s *session) addSpend(when, split time.Time, cost amount, requests int) {
	if split.IsZero() || when.IsZero() {
		return
	}

	side := &s.sides[0]
	if !when.Before(split) {
		side = &s.sides[1]
	}
	side.amount = side.plus(cost)
	side.requests += requests
}

// compareSides returns nil if no date was given.
func (a *aggregator) compareSides() *Change {
	if a.Split.IsZero() {
		return nil
	}

	c := &Change{Date: a.Split, Measures: []Measure{}}
	var before, after []spend
	for _, id := range slices.Sorted(maps.Keys(a.sessions)) {
		sides := a.sessions[id].sides
		hasBefore := sides[0].requests > 0 && sides[0].tokens > 0
		hasAfter := sides[1].requests > 0 && sides[1].tokens > 0
		switch {
		case hasBefore && hasAfter:
			c.Across++
		case hasBefore:
			before = append(before, sides[0])
		case hasAfter:
			after = append(after, sides[1])
		}
	}

	c.Before = len(before)
	c.After = len(after)
	if c.Before == 0 || c.After == 0 {
		return c
	}

	units := []string{inDollars, inTokens}
	if slices.ContainsFunc(slices.Concat(before, after), func(s spend) bool { return s.cost() == nil || s.dollars == 0 }) {
		units = units[1:]
	}
	for _, unit := range units {
		c.Measures = append(c.Measures, newMeasure(unit, "request", before, after), newMeasure(unit, "session", before, after))
	}
	return c
}

func newMeasure(unit, per string, before, after []spend) Measure {
	m := Measure{Unit: unit, Per: per}
	var varianceBefore, varianceAfter float64
	m.Before, varianceBefore = m.mean(before)
	m.After, varianceAfter = m.mean(after)
	m.Ratio = m.After / m.Before

	if fewest := min(len(before), len(after)); fewest >= minSessions {
		reach := math.Exp(student.Quantile(float64(fewest-1), missed) * math.Sqrt(varianceBefore+varianceAfter))
		m.Low = new(m.Ratio / reach)
		m.High = new(m.Ratio * reach)
	}
	return m
}

// mean also returns the variance of its logarithm. The requests of a session are much alike, so the jackknife leaves out whole sessions.
func (m Measure) mean(sessions []spend) (mean, variance float64) {
	parts := func(s spend) (value, count float64) {
		value = s.tokens
		if m.Unit == inDollars {
			value = s.dollars
		}
		if m.Per == "request" {
			return value, float64(s.requests)
		}
		return value, 1
	}

	var sum, counts float64
	for _, s := range sessions {
		value, count := parts(s)
		sum += value
		counts += count
	}
	mean = sum / counts

	n := float64(len(sessions))
	for _, s := range sessions {
		value, count := parts(s)
		moved := math.Log((sum - value) / (counts - count) / mean)
		variance += moved * moved * (n - 1) / n
	}
	return mean, variance
}
