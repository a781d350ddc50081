package apply

import (
	"context"
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// lookUp reads a batch's kind again, finishes the writes that the target shows, and returns the others.
func (r *run) lookUp(ctx context.Context, b batch) (missing []*write, err error) {
	objects, err := r.client.List(ctx, b.kind())
	if err != nil {
		return b.writes, err
	}
	missing = r.settle(b.writes, objects)

	found := b
	found.writes = slices.DeleteFunc(slices.Clone(b.writes), func(w *write) bool { return slices.Contains(missing, w) })
	if len(found.writes) > 0 {
		_ = r.journal.add(eventFound, found, nil)
	}
	return missing, nil
}

// A listing is objects of one kind, indexed.
type listing struct {
	byID    map[string]*target.Object
	byKey   map[string]*target.Object // those with the pack's stamp
	byMatch map[string][]*target.Object
}

func newListing(k *platform.Kind, objects []*target.Object, packName string) listing {
	l := listing{
		byID:    map[string]*target.Object{},
		byKey:   map[string]*target.Object{},
		byMatch: map[string][]*target.Object{},
	}
	for _, o := range objects {
		match := k.Matching(o.Normal)
		l.byID[o.ID] = o
		l.byMatch[match] = append(l.byMatch[match], o)
		if o.Stamp != nil && o.Stamp.Pack == packName {
			l.byKey[o.Stamp.Key] = o
		}
	}
	return l
}

// settle finishes the writes that these objects show, and returns the others.
func (r *run) settle(writes []*write, objects []*target.Object) (missing []*write) {
	k := writes[0].kind
	listed := newListing(k, objects, r.plan.Pack.Name)

	for _, w := range writes {
		sameID := listed.byID[k.Identify(w.object)]

		var arrived bool
		switch w.verb {
		case deleting:
			arrived = sameID == nil
		case updating:
			arrived = sameID != nil && shows(sameID, w)
		case creating:
			w.created = r.findCreated(w, sameID, listed)
			arrived = w.created != nil
		}

		if arrived {
			r.finish(w)
		} else {
			missing = append(missing, w)
		}
	}
	return missing
}

// findCreated returns the object that a create has made, or nil. SameID is the listed object with the write's id, or nil.
func (r *run) findCreated(w *write, sameID *target.Object, listed listing) *target.Object {
	k := w.kind
	if k.Paths.Stamp == nil {
		if k.IDs != platform.ByServer && sameID != nil {
			return sameID
		}
		return r.newAmong(listed.byMatch[k.Matching(w.normal)], w)
	}

	mayBeRespelt := k.IDs == platform.ByName && sameID == nil // a server may spell a name its own way
	if k.IDs == platform.ByServer || mayBeRespelt {
		return listed.byKey[w.step.Key]
	}
	if sameID != nil && sameID.Stamp != nil && sameStamp(sameID.Stamp, w.stamp) {
		return sameID
	}
	return nil
}

// newAmong returns a matching object that was not there before and is no other write's.
// One with the very values comes first.
func (r *run) newAmong(matching []*target.Object, w *write) (found *target.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()

	before := r.plan.Matching(w.kind, w.normal)
	for _, o := range matching {
		wasThere := slices.ContainsFunc(before, func(old *target.Object) bool { return old.ID == o.ID })
		if wasThere || r.created[o.Name()] {
			continue
		}
		if found == nil || shows(o, w) {
			found = o
		}
	}
	return found
}

// shows reports whether an object has a write's values and stamp.
func shows(o *target.Object, w *write) bool {
	stampOnObject := w.kind.Paths.Stamp != nil
	if stampOnObject && !sameStamp(o.Stamp, w.stamp) {
		return false
	}
	// Without a stamp on the object, nothing shows whether a hidden value arrived. An update can safely be repeated.
	if !stampOnObject && w.verb == updating && len(w.kind.Hidden(w.object)) > 0 {
		return false
	}

	for _, unit := range w.kind.Units(w.normal) {
		if !value.Equal(value.Plain(unit.Value), value.Plain(unit.Path.Get(o.Normal))) {
			return false
		}
	}
	return true
}

func sameStamp(a, b *stamp.Stamp) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}
