package report

import (
	"errors"
	"fmt"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// roundingError keeps a rate that is exactly at its limit from missing it.
const roundingError = 1e-9

// maxErrorShare is how much of an arm may be errors in a complete run. A provider's outage must not fail
// every gate, but what is left of an arm with more may not stand for it.
const maxErrorShare = 0.25

// Gates are the limits that a run is held to.
type Gates struct {
	MinClean Floors
	// These two are for a comparison.
	MaxCostRise, MaxCleanDrop Share
	// OneShard says that the run was only meant to be one shard, so that the others are not missing.
	OneShard bool
}

func (g Gates) given() bool {
	return len(g.MinClean) > 0 || g.MaxCostRise.Given || g.MaxCleanDrop.Given
}

// The names of the gates. The first goes with any of the others.
const (
	gateComplete     = "complete"
	gateMinClean     = "min-clean"
	gateMaxCostRise  = "max-cost-rise"
	gateMaxCleanDrop = "max-clean-drop"
)

// An Outcome is how an arm, or a whole run, has fared at one gate.
type Outcome struct {
	Gate   string `json:"gate"`
	Driver string `json:"driver,omitempty"` // set where a run has several
	Arm    string `json:"arm,omitempty"`
	Passed bool   `json:"passed"`
	Reason string `json:"reason"`
}

func (o Outcome) String() string {
	if o.Driver == "" {
		return o.Reason
	}
	return o.Driver + ": " + o.Reason
}

// Outcomes are those of all gates.
type Outcomes []Outcome

// Err names each gate that was missed.
func (all Outcomes) Err() error {
	var missed []error
	for _, o := range all {
		if !o.Passed {
			missed = append(missed, fmt.Errorf("gate missed: %s", o))
		}
	}
	return errors.Join(missed...)
}

func (all Outcomes) write(w document.Writer) {
	var missed, passed []string
	for _, o := range all {
		if o.Passed {
			passed = append(passed, fmt.Sprintf("Passed: %s.", o))
		} else {
			missed = append(missed, fmt.Sprintf("Missed: %s.", o))
		}
	}
	writeSection(w, "Gates", append(missed, passed...))
}

// of returns the outcomes as those of a driver.
func (all Outcomes) of(driver string) Outcomes {
	for i := range all {
		all[i].Driver = driver
	}
	return all
}

// Hold fills in the outcomes of the gates that need only one run. It returns an error if a gate names an unknown arm.
func (m *Matrix) Hold(g Gates) error {
	names := m.armNames()
	for _, arm := range g.MinClean.Arms() {
		if !slices.Contains(names, arm) {
			return usererror.Errorf("--min-clean: no trial is of the arm %q; %s", arm, suggest.Clause(arm, names))
		}
	}
	if !g.given() {
		return nil
	}

	for _, r := range m.Reports {
		m.Gates = append(m.Gates, r.completeness("the run", !g.OneShard).of(m.nameOf(r))...)
		m.Gates = append(m.Gates, g.MinClean.hold(r).of(m.nameOf(r))...)
	}

	held := slices.ContainsFunc(m.Gates, func(o Outcome) bool { return o.Gate == gateMinClean })
	if len(g.MinClean) > 0 && !held {
		m.Gates = append(m.Gates, Outcome{Gate: gateMinClean, Reason: "there is no arm to hold to the floor"})
	}
	return nil
}

// hold fails an arm with no scored trial: a gate must not pass because nothing ran.
func (f Floors) hold(r *Report) (all Outcomes) {
	for _, arm := range r.Arms {
		floor := f.floorOf(arm.Arm)
		if floor == nil {
			continue
		}

		o := Outcome{Gate: gateMinClean, Arm: arm.Arm, Passed: arm.CleanRate != nil && arm.CleanRate.Value >= floor.Value-roundingError}
		side := "below"
		if o.Passed {
			side = "which reaches"
		}
		o.Reason = fmt.Sprintf("%s is clean in %d of %s, %s the floor of %s",
			arm.Arm, arm.Clean, phrase.Count(len(arm.scored), "scored trial"), side, floor)
		all = append(all, o)
	}
	return all
}

// completeness has an outcome only for what is missing.
func (r *Report) completeness(run string, needsAllShards bool) (all Outcomes) {
	for _, gap := range r.shortfalls(needsAllShards) {
		all = append(all, Outcome{Gate: gateComplete, Reason: run + " is incomplete: " + gap})
	}
	return all
}

// shortfalls says in what ways a run is incomplete.
func (r *Report) shortfalls(needsAllShards bool) (gaps []string) {
	for _, note := range r.source.Notes {
		if note.Kind == CaveatMissingShards && needsAllShards {
			gaps = append(gaps, "it lacks the shards "+firstFew(note.Names))
		}
	}
	if missing := r.source.Missing(); missing > 0 {
		gaps = append(gaps, fmt.Sprintf("%d of its %s have no record", missing, phrase.Count(r.source.Manifest.Planned, "trial")))
	}
	if len(r.source.Trials) == 0 && needsAllShards && len(gaps) == 0 {
		gaps = append(gaps, "it has no trials")
	}

	for _, arm := range r.Arms {
		unscored := where(r.Cells, func(c *Cell) bool { return c.Arm == arm.Arm && !slices.ContainsFunc(c.all, isScored) })
		switch {
		case float64(arm.Errors) > maxErrorShare*float64(arm.Trials):
			gaps = append(gaps, fmt.Sprintf("%d of %s of %s ended in an error", arm.Errors, phrase.Count(arm.Trials, "trial"), arm.Arm))
		case len(unscored) > 0:
			gaps = append(gaps, fmt.Sprintf("every trial of %s ended in an error", unscored[0].title()))
		}
	}
	return gaps
}

// hold returns the outcomes of the gates that need two runs.
func (c *Comparison) hold(g Gates) (all Outcomes) {
	for _, m := range c.Arms {
		if g.MaxCleanDrop.Given && m.Arm != baselineArm {
			all = append(all, m.holdCleanDrop(g.MaxCleanDrop))
		}
		if g.MaxCostRise.Given {
			all = append(all, c.holdCostRise(m, g.MaxCostRise)...)
		}
	}

	for _, arm := range c.before.Arms {
		compared := slices.ContainsFunc(c.Arms, func(m *Move) bool { return m.Arm == arm.Arm })
		if arm.Clean > 0 && !compared && (g.MaxCostRise.Given || g.MaxCleanDrop.Given) {
			all = append(all, Outcome{Gate: gateComplete, Arm: arm.Arm, Reason: "the second run lacks the arm " + arm.Arm})
		}
	}
	return all
}

// holdCleanDrop takes the limit in points: from 90% to 80% is a fall of 10%.
func (m *Move) holdCleanDrop(limit Share) Outcome {
	was := m.Before.fairRate()
	is := m.After.fairRate()
	fall := was.Share() - is.Share()
	o := Outcome{Gate: gateMaxCleanDrop, Arm: m.Arm, Passed: true}
	o.Reason = fmt.Sprintf("%s was clean in %d of %s, and is in %d of %d", m.Arm, was.Hits, phrase.Count(was.Of, "trial"), is.Hits, is.Of)

	switch {
	case is.Of == 0 && was.Hits > 0:
		o.Passed = false
		o.Reason = m.Arm + " has no scored trial left to compare its clean rate by"
	case fall <= roundingError:
	case fall <= limit.Value+roundingError:
		o.Reason += ", a fall of no more than " + limit.String()
	case !m.CleanMoved:
		o.Reason += ", a fall that is within noise"
	default:
		o.Passed = false
		o.Reason += ", a fall of more than " + limit.String()
	}
	return o
}

// holdCostRise has no outcome for an arm that had no cost to rise from.
func (c *Comparison) holdCostRise(m *Move, limit Share) Outcomes {
	o := Outcome{Gate: gateMaxCostRise, Arm: m.Arm}
	ratio, ok := c.costRatio(m)
	if !ok && m.Before.Clean == 0 {
		return nil
	}
	if !ok {
		o.Reason = m.Arm + " has no clean trial left to compare its cost by"
		return Outcomes{o}
	}

	o.Passed = true
	o.Reason = fmt.Sprintf("%s takes %s the %s", m.Arm, ratio, ratio.Metric.word())
	switch {
	case ratio.Value <= 1+roundingError:
	case ratio.Value <= 1+limit.Value+roundingError:
		o.Reason += ", a rise of no more than " + limit.String()
	case ratio.Undecided:
		o.Reason += ", a rise that is within noise"
	case m.fellBelowCache:
		o.Reason += ", but only because its context became too small to be cached"
	default:
		o.Passed = false
		o.Reason += ", a rise of more than " + limit.String()
	}
	return Outcomes{o}
}

// costRatio is in dollars, unless they are unknown or the prices changed. It is then in tokens.
func (c *Comparison) costRatio(m *Move) (Ratio, bool) {
	repriced := slices.ContainsFunc(c.Differences, func(d harness.Difference) bool { return d.Kind == harness.DiffPrices })
	dollars, known := ratioGroup(m.Ratios).find(cost)
	if known && !repriced {
		return dollars, true
	}
	return ratioGroup(m.Ratios).find(tokens)
}
