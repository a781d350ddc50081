package plan

import (
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/fingerprint"
)

// A tenancy is a snapshot with its indexes, and with the owner of each object worked out.
type tenancy struct {
	byID      map[platform.Name]*target.Object
	byMatch   map[platform.Name][]*target.Object // by the fingerprint of what Kind.Matching returns
	owner     map[*target.Object]*stamp.Stamp    // of any pack
	ours      map[platform.Name][]*target.Object // by their keys in the pack
	inLedger  map[ownedKey]bool                  // the keys for which a ledger names an object
	isDeleted map[platform.Name]bool             // the keys in our ledger whose objects someone has deleted

	installations map[string]Installation // by pack
}

// An ownedKey is the key of an object in the pack that owns it.
type ownedKey struct {
	pack string
	name platform.Name
}

func newTenancy(p *pack.Pack, s *target.Snapshot) *tenancy {
	t := &tenancy{
		byID:      map[platform.Name]*target.Object{},
		byMatch:   map[platform.Name][]*target.Object{},
		owner:     map[*target.Object]*stamp.Stamp{},
		ours:      map[platform.Name][]*target.Object{},
		inLedger:  map[ownedKey]bool{},
		isDeleted: map[platform.Name]bool{},
	}

	for k, objects := range s.Objects {
		for _, o := range objects {
			t.byID[o.Name()] = o
			if match := MatchOf(k, o.Normal); match != "" {
				name := platform.Name{Kind: k, ID: match}
				t.byMatch[name] = append(t.byMatch[name], o)
			}
		}
	}
	t.readLedgers(p, s)

	// In the platform's order, a parent's owner is known before its children ask for it.
	for _, k := range p.Platform.Order {
		for _, o := range s.Objects[k] {
			t.readStamp(p, o)
		}
	}
	t.findInstallations(s)
	return t
}

// MatchOf returns a fingerprint that is the same for objects that match, or "" for a kind that is matched by id alone.
func MatchOf(k *platform.Kind, normal value.Object) string {
	matching := k.Matching(normal)
	if matching == "" {
		return ""
	}
	return fingerprint.Of(matching)
}

// Matching returns the objects that matched this one when the plan was made.
func (t *tenancy) Matching(k *platform.Kind, normal value.Object) []*target.Object {
	return t.byMatch[platform.Name{Kind: k, ID: MatchOf(k, normal)}]
}

// readStamp takes an object's owner from its own stamp or its parent's, and indexes it if it is ours.
func (t *tenancy) readStamp(p *pack.Pack, o *target.Object) {
	switch {
	case t.owner[o] != nil: // a ledger has it
	case o.Kind.Place.Parent != "":
		t.inherit(o)
	case o.Stamp != nil && !copied(p, o) && !t.isInLedger(o.Kind, o.Stamp):
		t.owner[o] = o.Stamp
	}

	if owner := t.owner[o]; owner != nil && owner.Pack == p.Name {
		key := platform.Name{Kind: o.Kind, ID: owner.Key}
		t.ours[key] = append(t.ours[key], o)
	}
}

func (t *tenancy) isInLedger(k *platform.Kind, s *stamp.Stamp) bool {
	return t.inLedger[ownedKey{pack: s.Pack, name: platform.Name{Kind: k, ID: s.Key}}]
}

// copied reports whether someone duplicated one of ours, stamp and all. The copy is theirs.
func copied(p *pack.Pack, o *target.Object) bool {
	switch o.Kind.IDs {
	case platform.ByServer: // only a user's own copy can be told from the original
		personal, _ := o.Kind.Personal.Holds(o.Body)
		want := p.Find(platform.Name{Kind: o.Kind, ID: o.Stamp.Key})
		if !personal || want == nil {
			return personal
		}
		personalInPack, _ := o.Kind.Personal.Holds(want.Body)
		return !personalInPack
	case platform.ByName:
		return !strings.EqualFold(o.Stamp.Key, o.ID)
	}
	return !o.Stamp.Adopted && o.Stamp.Key != o.ID
}

// inherit gives an object to the pack that created its parent, unless that pack's ledger would list it.
func (t *tenancy) inherit(o *target.Object) {
	parent := t.parent(o)
	owner := t.owner[parent]
	if owner == nil || owner.Adopted || (owner.Format > 1 && t.isInLedger(parent.Kind, owner)) {
		return
	}

	key := o.ID
	if o.Kind.IDs == platform.ByServer {
		key = pack.MatchKey(o.Kind, o.Body)
	}
	t.owner[o] = &stamp.Stamp{Format: owner.Format, Pack: owner.Pack, Key: key, Record: stamp.Record{Inherited: true}}
}

func (t *tenancy) parent(o *target.Object) *target.Object {
	for _, link := range o.Kind.Links(o.Body) {
		if link.To.Kind.Name == o.Kind.Place.Parent && link.OnDelete == platform.Cascade {
			return t.byID[link.To]
		}
	}
	return nil
}
