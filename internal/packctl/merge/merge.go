// Package merge compares one object three ways, field by field: as packctl last
// wrote it, as the target has it now, and as the pack wants it.
//
// Of the first, only digests are known. They tell which side has changed a field, and never what it held.
package merge

import (
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// Sides are the three states of an object. Now and Want are in their normal forms.
type Sides struct {
	Kind *platform.Kind
	Base stamp.Fields
	Now  value.Object
	Want value.Object

	Secret value.Paths // where either side holds secrets
	Risky  value.Paths // the fields whose change could do harm
}

// isPinned reports whether a field stays as it is when the pack drops it, since null would be no more than a risky guess.
func (s Sides) isPinned(f stamp.Field) bool {
	return s.Risky.Cover(f.Path) && f.Former == "" && !s.Kind.HasDefault(f.Path)
}

// A Side says who changed a field. Its value is stored in reports.
type Side string

// The sides.
const (
	InPack   Side = "pack"
	OnTarget Side = "target"
	Both     Side = "both"
)

// A Difference is a field in which the target is not as the pack would have it.
type Difference struct {
	Path   value.Path
	Side   Side
	Target any
	Pack   any // the pack's value, or what the field goes back to

	Unset   bool // the pack does not set the field
	Unknown bool // nor is it known what it would go back to
	Kept    bool // an earlier deploy has left this very edit in place
}

// Compare returns the differences: first in the fields that the pack sets, and then in the others.
func (s Sides) Compare() (differences []Difference) {
	wanted := s.Kind.Units(s.Want)
	var edits value.Paths

	for _, unit := range wanted {
		now := unit.Path.Get(s.Now)
		if value.Alike(now, unit.Value) {
			continue
		}
		if edits == nil {
			edits = s.notOurs()
		}

		d := Difference{Path: unit.Path, Side: InPack, Target: now, Pack: unit.Value}
		base, _ := s.Base.At(unit.Path)
		switch {
		case base.Origin == stamp.Written && base.Has(unit.Value):
			d.Side = OnTarget
			d.Kept = base.Keeps(now)
		case edits.Overlap(unit.Path):
			d.Side = Both
		}
		differences = append(differences, d)
	}

	for _, f := range s.unsetFields(wanted) {
		if d, differs := s.compareUnset(f); differs {
			differences = append(differences, d)
		}
	}
	return differences
}

// notOurs returns the fields whose values now are neither the pack's doing nor the server's. It is never nil.
func (s Sides) notOurs() value.Paths {
	paths := value.Paths{}
	for _, f := range s.allFields() {
		if f.Origin == stamp.Found || !s.isAsRecorded(f) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// Edited reports whether any field has changed on the target. It needs no Want.
func (s Sides) Edited() bool {
	return slices.ContainsFunc(s.unsetFields(nil), func(f stamp.Field) bool { return !s.isAsRecorded(f) })
}

// allFields returns the base, and a field with the origin Default for each value on the target that it does not list.
func (s Sides) allFields() []stamp.Field {
	fields := slices.Clone(s.Base)
	listed := newPathSet()
	for _, f := range s.Base {
		listed.add(f.Path)
	}

	for _, unit := range s.Kind.Units(s.Now) {
		if !listed.covers(unit.Path) && !s.Kind.IsDefault(unit.Path, unit.Value) {
			fields = append(fields, stamp.Field{Path: unit.Path, Origin: stamp.Default})
		}
	}
	return fields
}

// unsetFields returns those of all fields that the pack does not set.
func (s Sides) unsetFields(wanted []value.Unit) []stamp.Field {
	set := newPathSet()
	for _, unit := range wanted {
		set.add(unit.Path)
	}

	return slices.DeleteFunc(s.allFields(), func(f stamp.Field) bool {
		// A kind with a single object is shared with the tenancy and with other packs.
		someoneElses := s.Kind.Single && f.Origin != stamp.Written
		return someoneElses || set.overlaps(f.Path)
	})
}

func (s Sides) isAsRecorded(f stamp.Field) bool {
	switch f.Origin {
	case stamp.Volatile:
		return true
	case stamp.Default:
		return s.isAtDefault(f.Path)
	}
	return f.Has(f.Path.Get(s.Now))
}

// isAtDefault reports whether the target lacks a field, or has the default there.
func (s Sides) isAtDefault(path value.Path) bool {
	return !path.Exists(s.Now) || s.Kind.IsDefault(path, path.Get(s.Now))
}

// former returns what a field goes back to.
func (s Sides) former(f stamp.Field) any {
	if v, err := value.Parse([]byte(f.Former)); err == nil {
		return v
	}
	return s.Kind.Default(f.Path)
}

// isAtFormer reports whether the target has what a field goes back to.
func (s Sides) isAtFormer(f stamp.Field) bool {
	if f.Former == "" {
		return s.isAtDefault(f.Path)
	}
	return value.Alike(f.Path.Get(s.Now), s.former(f))
}

func (s Sides) compareUnset(f stamp.Field) (_ Difference, differs bool) {
	now := f.Path.Get(s.Now)
	d := Difference{Path: f.Path, Side: OnTarget, Target: now, Pack: s.former(f), Unset: true}

	if f.Origin == stamp.Written { // the pack has dropped it
		d.Side = Both
		if f.Has(now) {
			d.Side = InPack
		}
		isBack := !f.Path.Exists(s.Now) || value.Alike(now, d.Pack) || (d.Side == Both && s.isAtFormer(f))
		return d, !isBack && !s.isPinned(f)
	}

	d.Kept = f.Keeps(now)
	d.Unknown = f.Origin != stamp.Default && f.Former == ""
	return d, !s.isAsRecorded(f)
}

// IsSecret reports whether a field holds a secret, or held one when it was last written.
func (s Sides) IsSecret(path value.Path) bool {
	if s.Secret.Touch(path) {
		return true
	}
	return slices.ContainsFunc(s.Base, func(f stamp.Field) bool { return f.WasSecret() && f.Path.Overlaps(path) })
}
