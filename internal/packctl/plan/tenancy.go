package plan

import (
	"slices"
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
	byID    map[platform.Name]*target.Object
	byMatch map[platform.Name][]*target.Object // by what Kind.Matching returns
	owner   map[*target.Object]*stamp.Stamp    // of any pack
	ours    map[platform.Name][]*target.Object // by their keys in the pack
}

func newTenancy(p *pack.Pack, s *target.Snapshot) *tenancy {
	t := &tenancy{
		byID:    map[platform.Name]*target.Object{},
		byMatch: map[platform.Name][]*target.Object{},
		owner:   map[*target.Object]*stamp.Stamp{},
		ours:    map[platform.Name][]*target.Object{},
	}

	for k, objects := range s.Objects {
		for _, o := range objects {
			t.byID[o.Name()] = o
			match := platform.Name{Kind: k, ID: k.Matching(o.Normal)}
			if match.ID != "" {
				t.byMatch[match] = append(t.byMatch[match], o)
			}
		}
	}

	for _, name := range value.SortedKeys(s.Ledgers) {
		t.readLedger(p.Platform, &s.Ledgers[name].Ledger)
	}

	// In the platform's order, a parent's owner is known before its children ask for it.
	for _, k := range p.Platform.Order {
		for _, o := range s.Objects[k] {
			t.readStamp(p, o)
		}
	}
	return t
}

// Matching returns the objects that matched this one when the plan was made.
func (t *tenancy) Matching(k *platform.Kind, normal value.Object) []*target.Object {
	return t.byMatch[platform.Name{Kind: k, ID: k.Matching(normal)}]
}

// readStamp takes an object's owner from its own stamp or its parent's, and indexes it if it is ours.
func (t *tenancy) readStamp(p *pack.Pack, o *target.Object) {
	if ownedByParent(o.Kind) {
		t.inherit(o)
	} else if o.Stamp != nil && !copied(p, o) {
		t.owner[o] = o.Stamp
	}

	if owner := t.owner[o]; owner != nil && owner.Pack == p.Name {
		key := platform.Name{Kind: o.Kind, ID: owner.Key}
		t.ours[key] = append(t.ours[key], o)
	}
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

// inherit gives an object to the pack that created its parent.
func (t *tenancy) inherit(o *target.Object) {
	owner := t.owner[t.parent(o)]
	if owner == nil || owner.Adopted {
		return
	}

	key := o.ID
	if o.Kind.IDs == platform.ByServer {
		key = pack.MatchKey(o.Kind, o.Body)
	}
	t.owner[o] = &stamp.Stamp{Pack: owner.Pack, Key: key}
}

func (t *tenancy) parent(o *target.Object) *target.Object {
	for _, link := range o.Kind.Links(o.Body) {
		if link.To.Kind.Name == o.Kind.Stamp.Parent && link.OnDelete == platform.Cascade {
			return t.byID[link.To]
		}
	}
	return nil
}

// readLedger gives the objects that a ledger lists to its pack, unless another ledger has listed them.
func (t *tenancy) readLedger(p *platform.Platform, l *stamp.Ledger) {
	byFingerprint := map[platform.Name][]*target.Object{}
	for match, objects := range t.byMatch {
		if match.Kind.Stamp.Ledger {
			byFingerprint[platform.Name{Kind: match.Kind, ID: fingerprint.Of(match.ID)}] = objects
		}
	}

	for _, name := range value.SortedKeys(l.Entries) {
		kind, key, _ := strings.Cut(name, "/")
		k := p.Kinds[kind]
		if k == nil {
			continue
		}

		entry := l.Entries[name]
		var o *target.Object
		if entry.ID == "" {
			o = t.claimed(entry, byFingerprint[platform.Name{Kind: k, ID: entry.Match}])
		} else {
			o = t.listed(k, entry)
		}
		if o != nil && t.owner[o] == nil {
			t.owner[o] = entry.Stamp(l.Pack, key)
		}
	}
}

// listed returns the object with an entry's id, or nil if it is gone or a later one has taken the id.
func (t *tenancy) listed(k *platform.Kind, e stamp.Entry) *target.Object {
	o := t.byID[platform.Name{Kind: k, ID: e.ID}]
	if o != nil && e.Born != "" && o.Born != e.Born {
		return nil
	}
	return o
}

// claimed returns the object that was created for an entry without an id: it is
// new since the entry, and has the very values that were to be written.
func (t *tenancy) claimed(e stamp.Entry, matching []*target.Object) *target.Object {
	for _, o := range matching {
		if t.owner[o] != nil || slices.Contains(e.Before, o.ID) {
			continue
		}

		var units []value.Unit
		for _, path := range e.Fields {
			units = append(units, value.Unit{Path: path, Value: path.Get(o.Normal)})
		}
		if stamp.Sum(units...) == e.Digest {
			return o
		}
	}
	return nil
}

// Pending returns the ledger's entry for an object that is about to be created.
func (p *Plan) Pending(k *platform.Kind, normal value.Object, s *stamp.Stamp) stamp.Entry {
	e := s.Entry()
	e.Match = fingerprint.Of(k.Matching(normal))
	for _, unit := range k.Units(normal) {
		e.Fields = append(e.Fields, unit.Path)
	}
	for _, o := range p.Matching(k, normal) {
		e.Before = append(e.Before, o.ID)
	}
	return e
}
