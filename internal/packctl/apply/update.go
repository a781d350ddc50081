package apply

import (
	"cmp"
	"errors"
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
)

var errNoUpdate = errors.New("it must be updated on the way, and the platform file has no update for it")

// setUpdateBody works out what an update sends. It leaves the body nil if there is nothing to send.
func (r *run) setUpdateBody(w *write) (err error) {
	k := w.kind
	w.mark = r.markFor(w)
	request := r.requestFor(w)
	after := k.Mark(w.withoutOldContent(request), w.mark)

	body, err := changedFields(k, k.Mark(w.was.object, w.was.mark), after)
	if err != nil || len(body) == 0 {
		return err
	}
	w.normal, err = k.Normal(w.object)
	if err != nil {
		return err
	}

	if request == nil {
		return errNoUpdate
	}
	if request.Full {
		body = after
	}
	for _, path := range k.Paths.ID {
		if k.Single { // its id is only packctl's name for it
			body = value.Paths{path}.Remove(body)
		} else if request.Batch > 0 { // in a list, each object must say which it is
			body = path.Set(body, path.Get(after))
		}
	}

	w.fields = body
	return w.shapeUpdate(request)
}

// shapeUpdate makes the body of an update from its fields.
func (w *write) shapeUpdate(request *platform.Request) (err error) {
	w.body, err = request.Send.Run(w.fields, w.currentWithVersion())
	w.attachUpload()
	return err
}

// currentWithVersion returns the object before the write, with the version that it was last seen to have.
func (w *write) currentWithVersion() value.Object {
	last := cmp.Or(w.seen, w.was.shown)
	if w.kind.Version == "" || last == nil {
		return w.was.object
	}
	return value.ParsePath(w.kind.Version).Set(w.was.object, last.Version)
}

// withoutOldContent returns the object without its upload and its unreadable fields, unless those are new.
// Sent again, they would replace what a customer has put there since.
func (w *write) withoutOldContent(request *platform.Request) value.Object {
	same := w.stamp == nil || (w.was.record != nil && w.was.record.Tag == w.stamp.Tag)
	if !same || w.step.Reupload {
		return w.object
	}

	// What is sent whole would lose a field that is left out.
	wouldBeLost := func(path value.Path) bool {
		return len(path) > 1 || (request != nil && request.Full && w.kind.Paths.Unreadable.Cover(path))
	}
	return slices.DeleteFunc(slices.Clone(w.kind.Paths.Hidden), wouldBeLost).Remove(w.object)
}

// changedFields returns each top-level field that changes, whole, since servers differ in what they merge.
func changedFields(k *platform.Kind, before, after value.Object) (value.Object, error) {
	normalBefore, err := k.Normal(before)
	if err != nil {
		return nil, err
	}
	normalAfter, err := k.Normal(after)
	if err != nil {
		return nil, err
	}

	changed := value.Object{}
	for key, v := range after {
		// Another spelling of the same value is no change, and was not reviewed as one.
		normal, compared := normalAfter[key]
		holdsHidden := k.Paths.Hidden.Touch(value.Path{key})
		respelt := compared && !holdsHidden && value.Equal(normal, normalBefore[key])
		if !respelt && !value.Equal(v, before[key]) {
			changed[key] = v
		}
	}
	for key := range before {
		if _, stays := after[key]; !stays && !k.Paths.Hidden.Cover(value.Path{key}) {
			changed[key] = nil
		}
	}
	return changed, nil
}
