package apply

import (
	"cmp"
	"context"
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// lookUp reads a batch's kind again, finishes the writes that the target shows, and returns the others.
func (r *run) lookUp(ctx context.Context, b batch) (missing []*write, err error) {
	objects, err := r.listFor(ctx, b)
	if err != nil {
		return b.writes, err
	}
	missing = r.settle(b.writes, objects, true)

	found := b
	found.writes = slices.DeleteFunc(slices.Clone(b.writes), func(w *write) bool { return slices.Contains(missing, w) })
	if len(found.writes) > 0 {
		_ = r.Journal.add(eventFound, found, nil)
	}
	return missing, nil
}

// listFor lists a batch's kind, or for rows only the batch's own.
func (r *run) listFor(ctx context.Context, b batch) ([]*target.Object, error) {
	k := b.kind()
	if k.Rows == nil {
		return r.Client.List(ctx, k)
	}

	var rows []value.Object
	for _, w := range b.writes {
		rows = append(rows, w.object)
	}
	return r.Client.Rows(ctx, k, rows)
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

// settle finishes the writes that these objects show, and returns the others. Late says that they are from a list.
func (r *run) settle(writes []*write, objects []*target.Object, late bool) (missing []*write) {
	k := writes[0].kind
	listed := newListing(k, objects, r.plan.Pack.Name)

	for _, w := range writes {
		sameID := listed.byID[k.Identify(w.object)]

		shown := sameID
		var arrived bool
		switch w.verb {
		case deleting:
			arrived = sameID == nil
		case updating:
			arrived = sameID != nil && shows(sameID, w)
		case creating:
			shown = r.findCreated(w, sameID, listed)
			arrived = shown != nil
		}

		if arrived {
			w.shown = shown
			w.late = late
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
	if w.mark == nil {
		if k.IDs != platform.ByServer && sameID != nil {
			return sameID
		}
		return r.newAmong(listed.byMatch[k.Matching(w.normal)], w)
	}

	mayBeRespelt := k.IDs == platform.ByName && sameID == nil // a server may spell a name its own way
	if k.IDs == platform.ByServer || mayBeRespelt {
		return listed.byKey[w.step.Key]
	}
	if sameID != nil && stamp.Same(sameID.Stamp, w.mark) {
		return sameID
	}
	return nil
}

// newAmong returns a matching object that was not there before and is no other write's.
// One with the very values comes first.
func (r *run) newAmong(matching []*target.Object, w *write) *target.Object {
	r.mu.Lock()
	defer r.mu.Unlock()

	var first *target.Object
	var showing []*target.Object
	for _, o := range matching {
		if r.watch.planned[o.Name()] != nil || r.created[o.Name()] {
			continue
		}
		first = cmp.Or(first, o)
		if shows(o, w) {
			showing = append(showing, o)
		}
	}
	return cmp.Or(target.Plainest(showing), first)
}

// shows reports whether an object has a write's stamp, and the values that the write changes.
func shows(o *target.Object, w *write) bool {
	if !stamp.Same(o.Stamp, w.mark) {
		return false
	}
	// Without a stamp on the object, nothing shows whether a hidden value arrived. An update can safely be repeated.
	if w.mark == nil && w.verb == updating && len(w.kind.Hidden(w.fields)) > 0 {
		return false
	}

	before, _ := w.kind.Normal(w.was.object)
	for _, unit := range w.kind.Units(w.normal) {
		changes := w.verb == creating || !value.Alike(unit.Value, unit.Path.Get(before))
		if changes && !value.Alike(unit.Value, unit.Path.Get(o.Normal)) {
			return false
		}
	}
	return true
}
