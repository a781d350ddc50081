package plan

import (
	"maps"
	"slices"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// ScopeOf returns what a plan needs to see of a target that has this ledger, which may be nil.
// So a pack without files does not have a library of a million listed.
func ScopeOf(p *pack.Pack, ledger *stamp.Ledger, uninstall bool) target.Scope {
	scope := target.Scope{Rows: map[*platform.Kind][]value.Object{}}

	mayBeOurs := map[*platform.Kind]bool{}
	referredTo := map[*platform.Kind]bool{}
	for _, k := range p.Platform.Order {
		mayBeOurs[k] = k.Paths.Stamp != nil || k.Place.Parent != ""
	}
	if ledger != nil {
		for name := range ledger.Entries {
			mayBeOurs[entryName(p.Platform, name).Kind] = true
		}
	}
	for _, name := range p.Outside {
		referredTo[name.Kind] = true
	}
	for _, o := range p.Objects {
		mayBeOurs[o.Kind] = true
		if o.Kind.Rows != nil && !uninstall {
			scope.Rows[o.Kind] = append(scope.Rows[o.Kind], o.Body)
		}
	}

	affected := withReferrers(p.Platform, mayBeOurs)
	for _, k := range p.Platform.Order {
		holdsOurRows := slices.ContainsFunc(p.Platform.Order, func(rows *platform.Kind) bool {
			return mayBeOurs[rows] && rows.Rows != nil && rows.Rows.Kind == k
		})
		if affected[k] || referredTo[k] || holdsOurRows {
			scope.Kinds = append(scope.Kinds, k)
		}
	}
	return scope
}

// withReferrers adds to a set of kinds all that a delete of one of them could affect.
func withReferrers(p *platform.Platform, kinds map[*platform.Kind]bool) map[*platform.Kind]bool {
	all := maps.Clone(kinds)
	for again := true; again; {
		again = false
		for _, k := range p.Order {
			if !all[k] && slices.ContainsFunc(k.Refs, func(r *platform.Ref) bool { return all[r.Kind] }) {
				all[k] = true
				again = true
			}
		}
	}
	return all
}
