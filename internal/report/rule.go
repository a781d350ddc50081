package report

import (
	"cmp"

	"toolfit/internal/harness"
	"toolfit/internal/report/stats"
)

const (
	defaultFloor = 0.8
	// defaultMargin holds for a run that goes on until it is decided, which equal arms would else never be.
	defaultMargin = 0.1
	// minTrials is the fewest that an arm is judged by.
	minTrials = 3
)

// To show beyond noise that an arm is at the floor takes many trials. So the trials need only rule out that it is this far below.
const floorSlack = 0.1

// A Rule is how a verdict is reached, with the defaults filled in.
type Rule struct {
	Floor   float64         `json:"floor"`
	Success harness.Success `json:"success"`
	// Margin is 0 if arms are never called alike.
	Margin       float64 `json:"margin,omitempty"`
	UntilDecided bool    `json:"until_decided"`
}

func newRule(given harness.Rule) Rule {
	r := Rule{Floor: defaultFloor, Success: cmp.Or(given.Success, harness.SuccessClean), UntilDecided: given.UntilDecided}
	if given.Floor != nil {
		r.Floor = *given.Floor
	}

	switch {
	case given.Margin != nil:
		r.Margin = *given.Margin
	case r.UntilDecided:
		r.Margin = defaultMargin
	}
	return r
}

func (r Rule) succeeded(t *harness.Trial) bool {
	if r.Success == harness.SuccessPassed {
		return t.Passed
	}
	return t.Clean()
}

func (r Rule) failed(t *harness.Trial) bool { return !r.succeeded(t) }

// fair returns the trials of a cell, which may be nil, that a verdict rests on.
// It leaves out those that may have failed for a gap in a stand-in.
func (r Rule) fair(c *Cell) []*harness.Trial {
	if c == nil {
		return nil
	}
	return where(c.scored, func(t *harness.Trial) bool { return r.succeeded(t) || !isFlagged(t) })
}

func (r Rule) rate(trials []*harness.Trial) stats.Rate {
	return stats.Rate{Hits: count(trials, r.succeeded), Of: len(trials)}
}

// bounds returns the lowest and the highest true rate that some trials leave open.
func (r Rule) bounds(rate stats.Rate) (low, high float64) {
	return stats.ForFloor(r.UntilDecided).Bounds(rate)
}

// missesFloor reports whether a rate is below the floor beyond noise.
func (r Rule) missesFloor(rate stats.Rate) bool {
	_, high := r.bounds(rate)
	return high < r.Floor
}

// clearsFloor reports whether a rate reaches the floor, in enough trials to rule out one that is far below it.
func (r Rule) clearsFloor(rate stats.Rate) bool {
	low, _ := r.bounds(rate)
	return rate.Reaches(r.Floor) && low >= r.Floor-floorSlack
}

// trusts reports whether an arm is reliable enough to be chosen over a rival for its cost.
// Where no more trials are coming, one that has failed no more often than its rival need only reach the floor.
func (r Rule) trusts(arm, rival stats.Rate) bool {
	if !r.UntilDecided && arm.Share() >= rival.Share() {
		return arm.Reaches(r.Floor)
	}
	return r.clearsFloor(arm)
}
