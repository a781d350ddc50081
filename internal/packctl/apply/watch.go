package apply

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

var errEdited = errors.New("it was edited on the target after the plan was made")

// A watch reads objects again just before they are written, to notice what someone has done since the plan was made.
type watch struct {
	mu    sync.Mutex
	looks map[*platform.Kind]*look

	planned map[platform.Name]*target.Object // all that the plan has seen
	doomed  map[platform.Name]bool           // those of them that it deletes
}

// A look is one listing of a kind.
type look struct {
	byID      map[string]*target.Object
	newcomers map[platform.Name]*target.Object // by the object that would take them along, if the plan has not seen them so
	good      time.Time                        // until when it stands in for a new one
}

func newWatch(p *plan.Plan) *watch {
	w := &watch{looks: map[*platform.Kind]*look{}, planned: map[platform.Name]*target.Object{}, doomed: map[platform.Name]bool{}}
	for _, objects := range p.Snapshot.Objects {
		for _, o := range objects {
			w.planned[o.Name()] = o
		}
	}
	for _, s := range p.Steps {
		if s.Action == plan.Delete || s.Replace {
			w.doomed[s.Have.Name()] = true
		}
	}
	return w
}

// forget has the next write read everything again.
func (w *watch) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.looks)
}

// lookAt lists a kind. A short list is read again for every request. A long one
// stands for as long as it took to read, so that reading at most doubles a run's time.
func (r *run) lookAt(ctx context.Context, k *platform.Kind) (*look, error) {
	const shortList = 200

	r.watch.mu.Lock()
	defer r.watch.mu.Unlock()
	if l := r.watch.looks[k]; l != nil && time.Now().Before(l.good) {
		return l, nil
	}

	start := time.Now()
	objects, err := r.Client.List(ctx, k)
	if err != nil {
		return nil, err
	}

	l := r.watch.newLook(objects)
	if len(objects) > shortList {
		l.good = time.Now().Add(time.Since(start))
	}
	r.watch.looks[k] = l
	return l, nil
}

func (w *watch) newLook(objects []*target.Object) *look {
	l := &look{byID: map[string]*target.Object{}, newcomers: map[platform.Name]*target.Object{}}
	for _, o := range objects {
		l.byID[o.ID] = o
		if len(w.doomed) == 0 {
			continue
		}
		if before := w.planned[o.Name()]; before != nil && w.editedField(before, o) == nil {
			continue
		}

		for _, link := range o.Kind.Links(o.Body) {
			if link.OnDelete == platform.Cascade && w.doomed[link.To] {
				l.newcomers[link.To] = o
			}
		}
	}
	return l
}

// editedField returns the first field in which an object has changed, or nil.
// It passes over references to what the plan deletes, which the server may have cleared.
func (w *watch) editedField(before, now *target.Object) (edited value.Path) {
	if value.Equal(before.Normal, now.Normal) {
		return nil
	}

	var cleared value.Paths
	for _, link := range before.Kind.Links(before.Body) {
		if w.doomed[link.To] {
			cleared = append(cleared, link.Path)
		}
	}

	for _, unit := range slices.Concat(before.Kind.Units(before.Normal), now.Kind.Units(now.Normal)) {
		if !value.Alike(unit.Path.Get(before.Normal), unit.Path.Get(now.Normal)) && !cleared.Overlap(unit.Path) {
			return unit.Path
		}
	}
	return nil
}

// checkUntouched fails if a batch would write over, or delete, anything that the plan has not seen.
// It finishes the deletes of objects that are gone already, and takes them out of the batch.
func (r *run) checkUntouched(ctx context.Context, b *batch) error {
	overwrites := b.verb() != creating || b.request.Method() == http.MethodPut
	if !overwrites {
		return nil
	}
	current, err := r.readAgain(ctx, *b)
	if err != nil {
		return fmt.Errorf("it could not be read again first: %w", err)
	}

	var left []*write
	for _, w := range b.writes {
		w.seen = current[w.kind.Identify(w.object)]
		if err := r.checkObject(w, b.request); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		if w.body != nil && (w.seen != nil || w.verb != deleting) {
			left = append(left, w)
		}
	}

	if err := r.checkBelongings(ctx, left); err != nil {
		return err
	}
	for _, w := range b.writes {
		if !slices.Contains(left, w) {
			r.finish(w)
		}
	}
	b.writes = left
	return nil
}

// readAgain returns a batch's objects as the target has them now, by id.
func (r *run) readAgain(ctx context.Context, b batch) (map[string]*target.Object, error) {
	k := b.kind()
	switch {
	case k.Rows != nil:
		rows, err := r.listFor(ctx, b)
		return newListing(k, rows, "").byID, err
	case r.Client.Routes(k).Get != nil && len(b.writes) == 1:
		w := b.writes[0]
		known := w.was.object
		if w.verb == creating {
			known = w.object
		}
		o, err := r.Client.Get(ctx, k, known)
		return map[string]*target.Object{k.Identify(w.object): o}, err
	}

	l, err := r.lookAt(ctx, k)
	if err != nil {
		return nil, err
	}
	return l.byID, nil
}

func (r *run) checkObject(w *write, request *platform.Request) error {
	switch {
	case w.verb == creating && w.seen != nil:
		return errors.New("someone has created it after the plan was made")
	case w.verb == creating || (w.verb == deleting && w.seen == nil):
		return nil
	case w.seen == nil:
		return errors.New("it was deleted on the target after the plan was made")
	}

	if err := r.checkUnedited(w); err != nil {
		return err
	}
	if w.verb == updating && w.body != nil && w.kind.Version != "" {
		return w.shapeUpdate(request)
	}
	return nil
}

func (r *run) checkUnedited(w *write) error {
	before := w.was.shown
	if !w.was.sent {
		if w.seen.Born != before.Born {
			return errors.New("it was deleted and made again after the plan was made")
		}
		// Only the version shows a change to what cannot be read, but the run's own deletes may have changed it too.
		hiddenEdit := len(w.kind.Paths.Hidden) > 0 && len(r.watch.doomed) == 0 && !value.Equal(before.Version, w.seen.Version)
		if hiddenEdit {
			return errEdited
		}
		if path := r.watch.editedField(before, w.seen); path != nil {
			return fmt.Errorf("%w, in %s", errEdited, path)
		}
		return nil
	}

	// The run has written it before. The server may have respelt that, so a value counts as an edit only if the reply lacked it too.
	written, err := w.kind.Normal(w.was.object)
	if err != nil || before == nil {
		return err
	}
	for _, unit := range w.kind.Units(written) {
		now := unit.Path.Get(w.seen.Normal)
		if !value.Alike(now, unit.Value) && !value.Alike(now, unit.Path.Get(before.Normal)) && w.verb == updating {
			return fmt.Errorf("%w, in %s", errEdited, unit.Path)
		}
	}
	return nil
}

// checkBelongings fails if writes would destroy data, or take objects along, that have come since the plan was made.
func (r *run) checkBelongings(ctx context.Context, writes []*write) error {
	var wereEmpty []*target.Object
	var deleted []platform.Name
	for _, w := range writes {
		for _, each := range w.withChildren() {
			have := each.step.Have
			if have == nil || w.verb == creating {
				continue
			}
			if holds, asked := r.plan.Data[have.Name()]; asked && !holds {
				wereEmpty = append(wereEmpty, have)
			}
			if w.verb == deleting {
				deleted = append(deleted, have.Name())
			}
		}
	}

	data := target.Data{}
	if err := r.Client.Probe(ctx, wereEmpty, data); err != nil {
		return err
	}
	for _, o := range wereEmpty {
		if data[o.Name()] {
			return fmt.Errorf("%s has gained data after the plan was made", o.Name())
		}
	}
	return r.checkNoNewcomers(ctx, deleted)
}

func (r *run) checkNoNewcomers(ctx context.Context, deleted []platform.Name) error {
	for _, k := range r.plan.Pack.Platform.Order {
		_, observed := r.plan.Snapshot.Objects[k]
		goesAlong := slices.ContainsFunc(k.Refs, func(ref *platform.Ref) bool {
			return ref.OnDelete == platform.Cascade && slices.ContainsFunc(deleted, func(n platform.Name) bool { return n.Kind == ref.Kind })
		})
		if !observed || !goesAlong || k.Rows != nil {
			continue
		}

		l, err := r.lookAt(ctx, k)
		if err != nil {
			return err
		}
		for _, name := range deleted {
			if o := l.newcomers[name]; o != nil && !r.hasWritten(o) {
				return fmt.Errorf("it would take %s along, which was added or edited after the plan was made", o.Name())
			}
		}
	}
	return nil
}

// hasWritten reports whether the run itself has updated an object.
func (r *run) hasWritten(o *target.Object) bool {
	r.mu.Lock()
	defer r.mu.Unlock()

	for s, now := range r.written {
		if s.Kind == o.Kind && now.id == o.ID && now.sent {
			return true
		}
	}
	return false
}
