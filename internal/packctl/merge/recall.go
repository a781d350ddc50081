package merge

import (
	"slices"

	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// Recall returns the base that a record stands for. Where the record lacks the digests of
// single fields, it works out what it can; a field of which that leaves a doubt counts as edited.
func (s Sides) Recall(r stamp.Record) stamp.Fields {
	switch {
	case r.Fields == nil:
		s.Base = s.recallWritten(r)
	case r.Unread:
		s.Base = r.Fields
	default:
		return r.Fields
	}

	// The server may have filled a field in, unless the platform file says what it fills in there.
	madeByServer, _ := s.Kind.Part.Holds(s.Now)
	mayBeAnything := r.Adopted || madeByServer
	return s.withFound(func(path value.Path) bool { return mayBeAnything || !s.Kind.HasDefault(path) })
}

// withFound returns the base with those of the target's other values that may have been there all along.
func (s Sides) withFound(mayBeOld func(value.Path) bool) stamp.Fields {
	if s.Kind.Single {
		return stamp.Sorted(s.Base)
	}

	listed := newPathSet()
	for _, f := range s.Base {
		listed.add(f.Path)
	}

	fields := slices.Clone(s.Base)
	for _, unit := range s.Kind.Units(s.Now) {
		if !listed.overlaps(unit.Path) && !s.Kind.IsDefault(unit.Path, unit.Value) && mayBeOld(unit.Path) {
			fields = append(fields, s.found(unit.Path, unit.Value))
		}
	}
	return stamp.Sorted(fields)
}

// Adopt returns the base of a stranger's object that a person has chosen to give the pack's values.
func (s Sides) Adopt() stamp.Fields {
	s.Base = s.written(s.unitsNow())
	return s.withFound(func(value.Path) bool { return true })
}

// unitsNow returns the target's values at the paths that the pack sets.
func (s Sides) unitsNow() []value.Unit {
	units := s.Kind.Units(s.Want)
	for i, unit := range units {
		units[i].Value = unit.Path.Get(s.Now)
	}
	return units
}

func (s Sides) written(units []value.Unit) stamp.Fields {
	var fields []stamp.Field
	for _, unit := range units {
		fields = append(fields, stamp.Field{Path: unit.Path, Origin: stamp.Written, Digest: s.digest(unit.Path, unit.Value)})
	}
	return stamp.Sorted(fields)
}

// recallWritten looks for the values that add up to the record's digest (see stamp.Digest). Each that was written
// is still on the target or still in the pack, unless both sides have changed it.
func (s Sides) recallWritten(r stamp.Record) stamp.Fields {
	var same, onTarget, inPack []value.Unit
	set := newPathSet()
	for _, unit := range s.Kind.Units(s.Want) {
		set.add(unit.Path)
		now := value.Unit{Path: unit.Path, Value: unit.Path.Get(s.Now)}
		if value.Alike(now.Value, unit.Value) {
			same = append(same, unit)
		} else {
			onTarget = append(onTarget, now)
			inPack = append(inPack, unit)
		}
	}

	if !r.Inherited {
		others := slices.DeleteFunc(s.Kind.Units(s.Now), func(u value.Unit) bool { return set.members[keyOf(u.Path)] })
		if units, ok := solve(r.Digest, same, onTarget, inPack, others); ok {
			return s.written(units)
		}
	}

	fields := s.written(same)
	for _, unit := range inPack {
		fields = append(fields, stamp.Field{Path: unit.Path, Origin: stamp.Written})
	}
	return stamp.Sorted(fields)
}

// solve tries the likeliest sums first, since the search gives up among too many fields.
func solve(d stamp.Digest, same, onTarget, inPack, others []value.Unit) (written []value.Unit, ok bool) {
	for _, differing := range [][]value.Unit{inPack, onTarget} {
		if units := slices.Concat(same, differing); stamp.Sum(units...) == d {
			return units, true
		}
	}

	for _, candidates := range [][]value.Unit{slices.Concat(onTarget, others, inPack), slices.Concat(onTarget, others)} {
		if units, ok := d.Solve(nil, slices.Concat(same, candidates)); ok {
			return units, true
		}
		if units, ok := d.Solve(same, candidates); ok { // the pack has set the equal ones before too
			return slices.Concat(same, units), true
		}
	}
	return nil, false
}
