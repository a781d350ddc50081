package report

import (
	"cmp"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// A Matrix is the report of each driver, and whether their verdicts agree. That of one driver is written as its Report.
type Matrix struct {
	Reports   []*Report
	Agreement Agreement
	// Overall has each driver's ratios against the same arm, so that they can be read side by side.
	Overall []Ratio
	LeftOut []harness.LeftOut
	// Gates are the outcomes of those that the run was held to.
	Gates Outcomes

	against string
}

// Build computes the figures of at least one source.
func Build(sources []*Source, o Options) (*Matrix, error) {
	m := &Matrix{Overall: []Ratio{}}
	for _, source := range sources {
		m.Reports = append(m.Reports, newReport(source, o))
	}
	if names := m.armNames(); o.Against != "" && !slices.Contains(names, o.Against) {
		return nil, usererror.Errorf("--against: no trial is of the arm %q; %s", o.Against, suggest.Clause(o.Against, names))
	}

	m.against = cmp.Or(o.Against, m.commonReference())
	for _, r := range m.Reports {
		m.Overall = append(m.Overall, r.overallRatios(m.against)...)
	}
	m.Agreement = agreementOf(m.Reports)

	for _, r := range where(m.Reports, func(r *Report) bool { return r.source.Manifest != nil }) {
		for _, pair := range r.source.Manifest.LeftOut {
			if m.report(pair.Driver) == nil {
				m.LeftOut = appendOnce(m.LeftOut, pair)
			}
		}
	}

	// The caveat is about ratios, and so needs some.
	if !slices.ContainsFunc(m.Reports, func(r *Report) bool { return r.source.Driver.Agent != harness.BuiltinAgent }) {
		for _, r := range where(m.Reports, func(r *Report) bool { return len(r.Ratios) > 0 }) {
			r.Caveats = append(r.Caveats, Caveat{Kind: CaveatOnlyBuiltin})
		}
	}
	return m, nil
}

// single returns the report of a run with one driver, or nil.
func (m *Matrix) single() *Report {
	if len(m.Reports) > 1 {
		return nil
	}
	return m.Reports[0]
}

// report returns a driver's, or nil.
func (m *Matrix) report(d harness.Driver) *Report {
	if i := slices.IndexFunc(m.Reports, func(r *Report) bool { return r.source.Driver == d }); i >= 0 {
		return m.Reports[i]
	}
	return nil
}

// nameOf names a report's driver, unless it is the only one.
func (m *Matrix) nameOf(r *Report) string {
	if m.single() != nil {
		return ""
	}
	return r.source.Driver.String()
}

func (m *Matrix) armNames() []string { return armNamesOf(m.Reports) }

func armNamesOf(reports []*Report) []string {
	var arms nameOrder
	for _, r := range reports {
		for _, arm := range r.armNames() {
			arms.add(arm)
		}
	}
	return arms.names
}

// commonReference returns the arm that the most drivers have clean trials of. Among several, it takes the one that is cheapest for most.
func (m *Matrix) commonReference() string {
	cleanFor := map[string]int{}
	cheapestFor := map[string]int{}
	for _, r := range m.Reports {
		cheapestFor[r.mostOftenCheapest()]++
		for _, arm := range where(r.Arms, func(c *Cell) bool { return c.Clean > 0 }) {
			cleanFor[arm.Arm]++
		}
	}

	arms := m.armNames()
	if len(arms) == 0 {
		return ""
	}
	return slices.MaxFunc(arms, func(a, b string) int { return cmp.Or(cleanFor[a]-cleanFor[b], cheapestFor[a]-cheapestFor[b]) })
}

// An Agreement says how the verdicts of several drivers stand to each other.
type Agreement struct {
	Kind AgreementKind
	// Arms are those that fit for every driver, or that still may.
	Arms []string
}

// An AgreementKind is the kind of an Agreement.
type AgreementKind int

// The kinds.
const (
	TooFewVerdicts AgreementKind = iota + 1 // fewer than two drivers have a real model
	Agreed                                  // every verdict stands, and some arm fits for all
	AgreedOnNone                            // no arm fits for any
	Disagreed                               // no arm can fit for all
	NotYetKnown                             // some arm still may
)

func agreementOf(reports []*Report) Agreement {
	reports = where(reports, func(r *Report) bool { return !r.Scripted && !r.OnlyTriggers() })
	if len(reports) < 2 {
		return Agreement{Kind: TooFewVerdicts}
	}

	common := where(armNamesOf(reports), func(arm string) bool {
		return !slices.ContainsFunc(reports, func(r *Report) bool { return !r.Verdict.leavesOpen(arm) })
	})

	settled := count(reports, func(r *Report) bool { return r.Verdict.Settled() })
	winners := count(reports, func(r *Report) bool { return r.Verdict.Conclusion == Fits || r.Verdict.Conclusion == Alike })
	switch {
	case settled == len(reports) && winners == 0:
		return Agreement{Kind: AgreedOnNone}
	case settled == len(reports) && len(common) > 0:
		return Agreement{Kind: Agreed, Arms: common}
	case len(common) == 0 && (winners > 0 || settled == 0): // else it may yet turn out that none fits for any
		return Agreement{Kind: Disagreed}
	}
	return Agreement{Kind: NotYetKnown, Arms: common}
}

// leavesOpen reports whether an arm fits, or still may.
func (a Advice) leavesOpen(arm string) bool {
	w := a.basis
	if w == nil || slices.Contains(w.leftOut, arm) {
		return true
	}
	c := w.contender(arm)
	return c != nil && !w.isOut(c)
}

// Of loads some runs or CSV files, and builds their report.
func Of(o Options, paths ...string) (*Matrix, error) {
	sources, err := Load(paths...)
	if err != nil {
		return nil, err
	}
	return Build(sources, o)
}
