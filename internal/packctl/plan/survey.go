package plan

import (
	"cmp"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// An Installation is what a target's ledgers and stamps say of one pack.
type Installation struct {
	Pack       string
	Version    string // "" if an earlier packctl installed it, or its first deploy did not finish
	Unfinished bool
	Drift      int // the objects that were edited or deleted; only Survey counts them

	serial int // of the newest stamp
}

func (i Installation) versionInWords() string {
	return cmp.Or(i.Version, "a version that it does not record; deploy that pack again")
}

// findInstallations notes each pack that owns anything or has a ledger.
func (t *tenancy) findInstallations(s *target.Snapshot) {
	t.installations = map[string]Installation{}
	for o, owner := range t.owner {
		found := t.installations[owner.Pack]
		found.Pack = owner.Pack
		if o.Stamp != nil && o.Stamp.Serial > found.serial {
			found.serial = o.Stamp.Serial
			found.Version = o.Stamp.Version
		}
		t.installations[owner.Pack] = found
	}

	for name, ledger := range s.Ledgers {
		found := t.installations[name]
		found.Pack = name
		if ledger.Format > 1 {
			found.Version = ledger.Version
			found.Unfinished = ledger.Unfinished
		}
		t.installations[name] = found
	}
}

// Installation returns what the target had of the pack when the plan was made.
func (p *Plan) Installation() (_ Installation, installed bool) {
	found, installed := p.installations[p.Pack.Name]
	return found, installed
}

// SurveyScope returns what Survey needs to see of a target with these ledgers.
func SurveyScope(p *platform.Platform, ledgers map[string]*stamp.Ledger) (scope target.Scope) {
	listed := map[*platform.Kind]bool{}
	for _, ledger := range ledgers {
		for name := range ledger.Entries {
			listed[entryName(p, name).Kind] = true
		}
	}

	for _, k := range p.Order {
		if listed[k] || k.Paths.Stamp != nil || k.Place.Parent != "" {
			scope.Kinds = append(scope.Kinds, k)
		}
	}
	return scope
}

// Survey returns the packs that a target has, by name. It needs none of them.
func Survey(p *platform.Platform, s *target.Snapshot) (all []Installation) {
	view := func(name string) *tenancy {
		return newTenancy(&pack.Pack{Manifest: pack.Manifest{Name: name}, Platform: p}, s)
	}

	for _, name := range value.SortedKeys(view("").installations) {
		t := view(name)
		found := t.installations[name]
		found.Drift = len(t.isDeleted)
		for _, objects := range t.ours {
			if t.wasEdited(objects[0]) {
				found.Drift++
			}
		}
		all = append(all, found)
	}
	return all
}

// wasEdited reports whether an object of a pack is known to differ from what was last written.
func (t *tenancy) wasEdited(o *target.Object) bool {
	record := t.owner[o].Record
	if record.Fields == nil {
		return false
	}

	sides := merge.Sides{Kind: o.Kind, Now: o.Normal, Secret: o.Secret}
	sides.Base = sides.Recall(record)
	return sides.Edited()
}
