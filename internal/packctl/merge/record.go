package merge

import (
	"slices"

	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
)

// Record returns the base that holds once the pack's values are written, but for the held fields, which stay as they are.
func (s Sides) Record(held value.Paths) stamp.Fields {
	wanted := s.Kind.Units(s.Want)

	var fields []stamp.Field
	for _, unit := range wanted {
		fields = append(fields, s.recordSet(unit, held.Overlap(unit.Path)))
	}
	for _, f := range s.unsetFields(wanted) {
		f = s.recordUnset(f, held.Overlap(f.Path))
		saysNothing := f.Origin == stamp.Default && f.Kept == ""
		if !saysNothing && !s.Kind.Single {
			fields = append(fields, f)
		}
	}
	return stamp.Sorted(fields)
}

func (s Sides) digest(path value.Path, v any) string {
	return stamp.DigestOf(path, v, s.Secret.Touch(path))
}

// digestNow is for a value on the target, which may still be a secret that the pack has dropped.
func (s Sides) digestNow(path value.Path) string {
	return stamp.DigestOf(path, path.Get(s.Now), s.IsSecret(path))
}

func (s Sides) recordSet(unit value.Unit, held bool) stamp.Field {
	now := unit.Path.Get(s.Now)
	old, listed := s.Base.At(unit.Path)
	f := stamp.Field{Path: unit.Path, Origin: stamp.Written, Digest: s.digest(unit.Path, unit.Value), Former: old.Former}

	differs := !value.Alike(now, unit.Value)
	if held && differs {
		f.Kept = s.digestNow(unit.Path)
		return f
	}

	// A single object outlives the pack, so the tenancy's own value is kept for when the pack lets go of the field.
	tenancysOwn := !listed || (differs && !old.Has(now))
	if s.Kind.Single && tenancysOwn && !s.isAtDefault(unit.Path) && !s.IsSecret(unit.Path) {
		f.Former = string(value.Encode(now))
	}
	return f
}

func (s Sides) recordUnset(f stamp.Field, held bool) stamp.Field {
	found := stamp.Field{Path: f.Path, Origin: stamp.Found}
	if f.Origin == stamp.Written {
		if s.isPinned(f) && !s.isAtFormer(f) {
			found.Digest = s.digestNow(f.Path)
			return found
		}
		f = s.dropped(f)
	}

	f.Kept = ""
	switch {
	case s.isAsRecorded(f):
	case held:
		f.Kept = s.digestNow(f.Path)
	case f.Origin != stamp.Default && f.Former == "": // it cannot be put back, so the edit becomes the base
		found.Digest = s.digestNow(f.Path)
		return found
	}
	return f
}

// dropped returns a field that the pack has set, once it has gone back.
func (s Sides) dropped(f stamp.Field) stamp.Field {
	if f.Former == "" {
		return stamp.Field{Path: f.Path, Origin: stamp.Default}
	}
	return stamp.Field{Path: f.Path, Origin: stamp.Filled, Digest: s.digest(f.Path, s.former(f)), Former: f.Former}
}

// ReadBack returns the base with what the server has made of the fields that the pack does not set.
// Now is the object as it reads back, and Base what was recorded for the write.
//
// A customer may have edited it in between. So a value counts as the server's only where byServer says so.
func (s Sides) ReadBack(byServer func(path value.Path, v any) bool) stamp.Fields {
	if s.Kind.Single {
		return s.Base
	}

	written := newPathSet()
	for _, f := range s.Base {
		if f.Origin == stamp.Written {
			written.add(f.Path)
		}
	}

	var fields []stamp.Field
	for _, f := range s.allFields() {
		now := f.Path.Get(s.Now)
		switch {
		case f.Origin != stamp.Written && written.overlaps(f.Path): // it is not as it was sent, which is drift
		case f.Origin == stamp.Written || s.isAsRecorded(f) || f.Keeps(now):
			fields = append(fields, f)
		case s.isAtDefault(f.Path):
		case byServer(f.Path, now):
			fields = append(fields, s.filled(f.Path, now))
		default:
			fields = append(fields, s.found(f.Path, now))
		}
	}
	return stamp.Sorted(fields)
}

// timestamp matches a moment as text, or as seconds or milliseconds since 1970.
var timestamp = lazyregexp.New(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d|^[12]\d{9}(\d{3}|\.\d+)?$`)

// found returns the field for a value whose origin is not known. A time that the pack does not set is taken for the server's own.
func (s Sides) found(path value.Path, v any) stamp.Field {
	if timestamp.MatchString(value.Text(v)) {
		return stamp.Field{Path: path, Origin: stamp.Volatile}
	}
	return stamp.Field{Path: path, Origin: stamp.Found, Digest: s.digestNow(path)}
}

// filled returns the field for a value that the server chose.
func (s Sides) filled(path value.Path, v any) stamp.Field {
	const longest = 14 // bytes of JSON: enough for a flag, a number or a word, and too few for a key that the server made up

	f := s.found(path, v)
	if f.Origin == stamp.Volatile {
		return f
	}

	f.Origin = stamp.Filled
	if text := value.Encode(v); len(text) <= longest && !s.IsSecret(path) {
		f.Former = string(text)
	}
	return f
}

// Changed returns the fields in which one base differs from an earlier one. One that is gone has the origin Default.
func Changed(before, after stamp.Fields) stamp.Fields {
	var changed []stamp.Field
	listed := newPathSet()
	for _, f := range after {
		listed.add(f.Path)
		if old, _ := before.At(f.Path); old.String() != f.String() {
			changed = append(changed, f)
		}
	}

	for _, f := range before {
		if !listed.overlaps(f.Path) {
			changed = append(changed, stamp.Field{Path: f.Path, Origin: stamp.Default})
		}
	}
	return stamp.Sorted(changed)
}

// Outdated reports whether a base must be written again to become the other. That an edit has been undone can wait.
func Outdated(before, after stamp.Fields) bool {
	return slices.ContainsFunc(Changed(before, after), func(f stamp.Field) bool {
		old, listed := before.At(f.Path)
		sameValue := listed && old.Origin == f.Origin && old.Digest == f.Digest
		return !sameValue || f.Kept != ""
	})
}

// Advance returns the base with those of the changes that the target shows, after a run that may have made some of them.
func (s Sides) Advance(changes []stamp.Fields) stamp.Fields {
	base := s.Base
	for _, f := range slices.Concat(changes...) {
		if s.isAsRecorded(f) || f.Keeps(f.Path.Get(s.Now)) {
			base = base.With(f)
		}
	}
	return base
}
