package report

import (
	"maps"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/model/wire"
)

// usualWindow is that of the smaller models, and what agents often keep to with the larger.
const usualWindow = 200_000

// fewComparisons is the most comparisons of two cells that go without a warning that some intervals miss.
const fewComparisons = 4

// A Caveat is something that a reader must know before trusting the figures.
// Its kind says which of the other fields are set.
type Caveat struct {
	Kind     CaveatKind
	Trials   int
	Names    []string
	Numbers  []int // of trials
	Cell     *Cell
	Arms     []*Cell
	Arm      *harness.Arm
	Manifest *harness.Manifest
}

// A CaveatKind is the kind of a Caveat.
type CaveatKind int

// The kinds of Caveat, with the fields that each sets.
const (
	// Of the files that were read.

	CaveatMissingShards  CaveatKind = iota + 1 // Names
	CaveatForeignTurns                         // another harness counted the requests
	CaveatPairedByNumber                       // the file has no seeds
	CaveatNoCacheTokens                        // the file lacks a column for them
	CaveatRepeats                              // Trials were there more than once
	CaveatNamedByFile                          // the files name no model, and repeat each other's seeds
	CaveatPooledFiles                          // the files name no model, and nothing tells their trials apart

	// Of the run's settings.

	CaveatUnfinished   // Trials are missing of those that the Manifest plans
	CaveatLocalModel   // Manifest
	CaveatSampling     // Manifest
	CaveatLocalTimes   // a trial's time depends on the trial before it
	CaveatArmSkipped   // Arm
	CaveatToolSearch   // Names of arms
	CaveatEnforced     // Names of arms
	CaveatSolution     // Manifest
	CaveatPrices       // Manifest
	CaveatOnlyBuiltin  // no other agent ran
	CaveatUntilDecided // the results were looked at after every round
	CaveatAgent        // Names holds one note on how the agent ran

	// Of one Cell.

	CaveatOnlyFiles       // Trials were clean without the arm's tools
	CaveatOverWindow      // its peak context exceeds the window in the Manifest's price
	CaveatOverUsualWindow // its peak context exceeds usualWindow
	CaveatFlagged         // the trials with these Numbers asked a stand-in for the Names that it lacks

	// Of so many Trials.

	CaveatErrors
	CaveatLowerBound
	CaveatUnknownCost
	CaveatUnpricedParts // and their Names
	CaveatTokenCap
	CaveatHiddenCalls
	CaveatNoSandbox
	CaveatRescored
	CaveatNotJudged

	// Of the figures.

	CaveatUnpriced
	CaveatManyRatios
	CaveatSharedCache // the Arms that it has helped
)

func (r *Report) findCaveats() []Caveat {
	caveats := append([]Caveat{}, r.source.Notes...)
	if m := r.source.Manifest; m != nil {
		caveats = append(caveats, r.caveatsOfSettings(m)...)
	}
	if r.Rule.UntilDecided && !r.Scripted {
		caveats = append(caveats, Caveat{Kind: CaveatUntilDecided})
	}
	caveats = append(caveats, r.caveatsOfAgent()...)
	caveats = append(caveats, r.caveatsOfTrials()...)

	for _, c := range r.Cells {
		if c.Flagged > 0 {
			caveats = append(caveats, flaggedCaveat(c))
		}
	}
	if helped := r.helpedByCache(); len(helped) > 0 {
		caveats = append(caveats, Caveat{Kind: CaveatSharedCache, Arms: helped})
	}
	if !r.Scripted && len(r.Ratios) > fewComparisons*len(r.metrics()) {
		caveats = append(caveats, Caveat{Kind: CaveatManyRatios})
	}
	return caveats
}

func (r *Report) caveatsOfAgent() (caveats []Caveat) {
	notes := map[string]bool{}
	for _, t := range r.source.Trials {
		for _, note := range t.AgentNotes {
			notes[note] = true
		}
	}

	for _, note := range slices.Sorted(maps.Keys(notes)) {
		caveats = append(caveats, Caveat{Kind: CaveatAgent, Names: []string{note}})
	}
	return caveats
}

func (r *Report) caveatsOfTrials() []Caveat {
	var caveats []Caveat
	scored := where(r.source.Trials, isScored)
	if failed := len(r.source.Trials) - len(scored); failed > 0 {
		caveats = append(caveats, Caveat{Kind: CaveatErrors, Trials: failed})
	}

	addIfAny := func(kind CaveatKind, matches func(*harness.Trial) bool) {
		if n := count(scored, matches); n > 0 {
			caveats = append(caveats, Caveat{Kind: kind, Trials: n})
		}
	}
	addIfAny(CaveatLowerBound, func(t *harness.Trial) bool { return t.LowerBound })
	if r.Unpriced {
		caveats = append(caveats, Caveat{Kind: CaveatUnpriced})
	} else {
		addIfAny(CaveatUnknownCost, func(t *harness.Trial) bool { return t.Cost == nil })
	}
	if n := count(scored, hasUnpricedParts); n > 0 {
		caveats = append(caveats, Caveat{Kind: CaveatUnpricedParts, Trials: n, Names: unpricedParts(scored)})
	}
	addIfAny(CaveatTokenCap, func(t *harness.Trial) bool { return t.Capped })
	addIfAny(CaveatHiddenCalls, func(t *harness.Trial) bool { return t.Unknown })
	addIfAny(CaveatNoSandbox, func(t *harness.Trial) bool { return t.Isolation == harness.Unproven })
	addIfAny(CaveatRescored, func(t *harness.Trial) bool { return t.Rescored != "" })
	addIfAny(CaveatNotJudged, func(t *harness.Trial) bool { return t.NotJudged > 0 })
	return caveats
}

func flaggedCaveat(c *Cell) Caveat {
	var numbers []int
	lacking := map[string]bool{}
	for _, t := range where(c.scored, isFlagged) {
		numbers = append(numbers, t.Number)
		for _, what := range t.Unsupported {
			lacking[what] = true
		}
	}
	return Caveat{Kind: CaveatFlagged, Cell: c, Numbers: numbers, Names: slices.Sorted(maps.Keys(lacking))}
}

func (r *Report) caveatsOfSettings(m *harness.Manifest) []Caveat {
	var caveats []Caveat
	if missing := r.source.Missing(); missing > 0 {
		caveats = append(caveats, Caveat{Kind: CaveatUnfinished, Trials: missing, Manifest: m})
	}

	if m.Server.IsLocal() {
		caveats = append(caveats, Caveat{Kind: CaveatLocalModel, Manifest: m})
	} else if m.Sampling != (wire.Sampling{}) {
		caveats = append(caveats, Caveat{Kind: CaveatSampling, Manifest: m})
	}
	if r.source.local() {
		caveats = append(caveats, Caveat{Kind: CaveatLocalTimes})
	}

	caveats = append(caveats, caveatsOfArms(m.Arms)...)
	for _, c := range r.Cells {
		caveats = append(caveats, caveatsOfCell(c, m)...)
	}

	if m.Solution != "" {
		caveats = append(caveats, Caveat{Kind: CaveatSolution, Manifest: m})
	}
	if m.Price != nil {
		caveats = append(caveats, Caveat{Kind: CaveatPrices, Manifest: m})
	}
	return caveats
}

func caveatsOfArms(arms []*harness.Arm) []Caveat {
	var (
		caveats             []Caveat
		searching, enforced []string
	)
	for _, arm := range arms {
		if arm.Skipped != "" {
			caveats = append(caveats, Caveat{Kind: CaveatArmSkipped, Arm: arm})
		}
		if arm.ToolSearch {
			searching = append(searching, arm.Name)
		}
		if arm.Enforced {
			enforced = append(enforced, arm.Name)
		}
	}

	if len(searching) > 0 {
		caveats = append(caveats, Caveat{Kind: CaveatToolSearch, Names: searching})
	}
	if len(enforced) > 0 {
		caveats = append(caveats, Caveat{Kind: CaveatEnforced, Names: enforced})
	}
	return caveats
}

func caveatsOfCell(c *Cell, m *harness.Manifest) []Caveat {
	var caveats []Caveat
	withoutTools := count(c.clean, usedOnlyFiles)
	if withoutTools > 0 && hasTools(m.Arm(c.Arm)) {
		caveats = append(caveats, Caveat{Kind: CaveatOnlyFiles, Cell: c, Trials: withoutTools})
	}

	windowIsKnown := m.Price != nil && m.Price.Window > 0
	switch {
	case windowIsKnown && c.PeakContext > m.Price.Window:
		caveats = append(caveats, Caveat{Kind: CaveatOverWindow, Cell: c, Manifest: m})
	case c.PeakContext > usualWindow:
		caveats = append(caveats, Caveat{Kind: CaveatOverUsualWindow, Cell: c})
	}
	return caveats
}

// hasTools reports whether an arm, which may be nil, adds anything to the agent's own tools.
func hasTools(arm *harness.Arm) bool {
	return arm != nil && len(arm.Servers)+len(arm.Programs)+len(arm.Skills) > 0
}

func usedOnlyFiles(t *harness.Trial) bool {
	for name := range t.Tools {
		if name != harness.ToolRead && name != harness.ToolWrite && name != harness.ToolEdit {
			return false
		}
	}
	return true
}

func hasUnpricedParts(t *harness.Trial) bool { return len(t.Unpriced) > 0 }

// unpricedParts returns all that the trials' dollars leave out.
func unpricedParts(trials []*harness.Trial) (parts []string) {
	for _, t := range trials {
		parts = append(parts, t.Unpriced...)
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}
