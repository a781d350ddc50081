package plan

import (
	"slices"
	"strings"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
)

// KeepsLedger reports whether the target has a place for a ledger, which then lists all of the pack's objects.
func (p *Plan) KeepsLedger() bool { return len(p.Pack.Platform.Ledgers(p.Snapshot.ByMCP)) > 0 }

// entryName splits an entry's KIND/KEY. The kind is nil if the platform file no longer has it.
func entryName(p *platform.Platform, text string) platform.Name {
	kind, key, _ := strings.Cut(text, "/")
	return platform.Name{Kind: p.Kinds[kind], ID: key}
}

// A listing is one entry of one ledger.
type listing struct {
	stamp.Entry
	ledger *stamp.Ledger
	name   platform.Name
}

// readLedgers gives the objects that ledgers list to their packs. Claims come last, so that they take nothing that is listed.
func (t *tenancy) readLedgers(p *pack.Pack, s *target.Snapshot) {
	var listed, claiming []listing
	for _, packName := range value.SortedKeys(s.Ledgers) {
		ledger := s.Ledgers[packName]
		for _, text := range value.SortedKeys(ledger.Entries) {
			l := listing{Entry: ledger.Entries[text], ledger: ledger, name: entryName(p.Platform, text)}
			_, observed := s.Objects[l.name.Kind]

			switch {
			case !observed || (l.name.Kind.Single && packName != p.Name):
			case l.Coming != nil:
				claiming = append(claiming, l)
			default:
				listed = append(listed, l)
			}
		}
	}

	for _, l := range append(listed, claiming...) {
		found := t.readEntry(l)
		if !found && l.ledger.Pack == p.Name && l.ID != "" && !l.Leaving {
			t.isDeleted[l.name] = true
		}
	}
}

func (t *tenancy) readEntry(l listing) (found bool) {
	o, record := t.claimed(l)
	if o == nil {
		o = t.listed(l)
		record = l.Record
	}
	if o == nil {
		return false
	}
	if t.owner[o] != nil {
		return true
	}

	if record.Fields != nil {
		record.Fields = merge.Sides{Kind: o.Kind, Base: record.Fields, Now: o.Normal}.Advance(l.Next)
		record.Unread = record.Unread || len(l.Next) > 0
	}
	t.owner[o] = &stamp.Stamp{Format: l.ledger.Format, Pack: l.ledger.Pack, Key: l.name.ID, Record: record}
	t.inLedger[ownedKey{pack: l.ledger.Pack, name: l.name}] = true
	return true
}

// listed returns the object with an entry's id, or nil if it is gone or a later one has taken the id.
func (t *tenancy) listed(l listing) *target.Object {
	o := t.byID[platform.Name{Kind: l.name.Kind, ID: l.ID}]
	if o != nil && l.Born != "" && o.Born != l.Born {
		return nil
	}
	return o
}

// claimed returns the object that a run created just before it stopped, if there is one.
func (t *tenancy) claimed(l listing) (*target.Object, stamp.Record) {
	if l.Coming == nil {
		return nil, stamp.Record{}
	}

	var fitting []*target.Object
	for _, o := range t.candidatesFor(l.name.Kind, l.Coming) {
		if t.owner[o] == nil && !slices.Contains(l.Coming.Before, o.ID) && fits(l.Coming, l.Next, o) {
			fitting = append(fitting, o)
		}
	}
	return target.Plainest(fitting), l.Coming.Record
}

func (t *tenancy) candidatesFor(k *platform.Kind, claim *stamp.Claim) []*target.Object {
	matching := t.byMatch[platform.Name{Kind: k, ID: claim.Match}]
	if o := t.byID[platform.Name{Kind: k, ID: claim.ID}]; o != nil {
		return []*target.Object{o}
	}
	if claim.ID == "" || k.IDs == platform.ByName { // a server may spell a name its own way
		return matching
	}
	return nil
}

// fits reports whether an object is the one that was to be created. Unless its id alone proves that, it must have the very values.
func fits(claim *stamp.Claim, next []stamp.Fields, o *target.Object) bool {
	k := o.Kind
	switch {
	case claim.Fields == nil:
		var units []value.Unit
		for _, path := range claim.Paths {
			units = append(units, value.Unit{Path: path, Value: path.Get(o.Normal)})
		}
		return stamp.Sum(units...) == claim.Digest
	case k.IDs == platform.ByUUID || k.Rows != nil:
		return true
	case k.IDs == platform.ByClient && claim.Match != "" && claim.Match == MatchOf(k, o.Normal):
		return true
	}

	fields := merge.Sides{Kind: k, Base: claim.Fields, Now: o.Normal}.Advance(next)
	return !slices.ContainsFunc(fields, func(f stamp.Field) bool { return f.Origin == stamp.Written && !f.Has(f.Path.Get(o.Normal)) })
}

// Claim returns what the ledger says of an object that is about to be created.
func (p *Plan) Claim(k *platform.Kind, normal value.Object, record stamp.Record) *stamp.Claim {
	claim := &stamp.Claim{Record: record}
	claim.Unread = true
	if k.IDs != platform.ByServer {
		claim.ID = k.Identify(normal)
	}
	if k.IDs != platform.ByUUID && k.Rows == nil {
		claim.Match = MatchOf(k, normal)
	}

	for _, o := range p.candidatesFor(k, claim) {
		if fits(claim, nil, o) {
			claim.Before = append(claim.Before, o.ID)
		}
	}
	return claim
}

// Entries returns what the pack's ledger ought to say before any of the plan's writes.
func (p *Plan) Entries() map[string]stamp.Entry {
	entries := map[string]stamp.Entry{}
	if old := p.Snapshot.Ledgers[p.Pack.Name]; old != nil {
		for text, e := range old.Entries {
			if p.staysListed(entryName(p.Pack.Platform, text)) {
				entries[text] = e
			}
		}
	}

	for _, s := range p.Steps {
		isCopy := s.Want == nil && s.Stamp != nil && s.Key != s.Stamp.Key
		if s.Stamp != nil && !isCopy {
			entries[s.Name().String()] = stamp.Entry{ID: s.Have.ID, Born: s.Have.Born, Record: s.record()}
		}
	}
	return entries
}

// staysListed reports whether an entry stays as it is, although no step has its object.
func (p *Plan) staysListed(name platform.Name) bool {
	s := p.wanted[name]
	_, observed := p.Snapshot.Objects[name.Kind]

	switch {
	case s != nil:
		return p.isDeleted[name] && (s.Action == Skip || s.Action == Open || s.Action == Reuse)
	case p.leavesAlone(name) && (name.Kind == nil || name.Kind.Rows == nil):
		return true
	case name.Kind != nil && name.Kind.Rows != nil: // so that a later version does not bring it back
		return p.byID[platform.Name{Kind: name.Kind.Rows.Kind, ID: tableOf(name.ID)}] != nil
	}
	return !observed
}

var firstPart = lazyregexp.New(`^(\\.|[^.\\])*`)

// tableOf returns the first part of a row's key.
func tableOf(key string) string {
	return strings.NewReplacer(`\\`, `\`, `\.`, ".").Replace(firstPart.FindString(key))
}

// RecordBefore is record, with the digest that a short stamp needs.
func (s *Step) RecordBefore() stamp.Record {
	record := s.record()
	record.Digest = s.Stamp.Digest
	return record
}

// record returns what is known of one of our objects before the plan's writes.
func (s *Step) record() stamp.Record {
	record := s.Stamp.Record
	switch {
	case s.Kind.Rows != nil && s.Action == Unchanged:
		return stamp.Record{}
	case s.Base == nil || (record.Inherited && s.Action != Unchanged):
		return record
	}
	return stamp.Record{Adopted: record.Adopted, Tag: record.Tag, Secrets: record.Secrets, Fields: s.Base}
}
