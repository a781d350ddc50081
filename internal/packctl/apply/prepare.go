package apply

import (
	"slices"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// A write is a task with all its values.
type write struct {
	*task
	kind     *platform.Kind
	name     string
	object   value.Object // as it will be on the target, without the stamp
	was      value.Object // as it is on the target before the write
	normal   value.Object // the values that it is to have, in their normal form
	stamp    *stamp.Stamp // nil if it is to have none
	body     any          // what is sent, or nil if only the ledger changes
	children []*write     // of the task's children
	created  *target.Object
}

// ofLedger reports whether it is the write of the ledger itself, which belongs to no step.
func (w *write) ofLedger() bool { return w.step == nil }

func (w *write) withChildren() []*write { return append([]*write{w}, w.children...) }

// state is what we take the target to have for a step.
type state struct {
	object value.Object
	stamp  *stamp.Stamp
}

func (r *run) current(s *plan.Step) state {
	if now, ok := r.written[s]; ok {
		return now
	}
	if s.Have == nil {
		return state{}
	}
	return state{object: s.Have.Body, stamp: s.Have.Stamp}
}

// idPath returns where a kind's objects have their id, or its first part.
func idPath(k *platform.Kind) value.Path { return k.Paths.ID[0] }

// prepare works out a task's values from what the run has written so far.
func (r *run) prepare(t *task) (*write, error) {
	s := t.step
	object := r.current(s).object
	w := &write{task: t, kind: s.Kind, name: s.Name().String(), object: object, was: object}

	var err error
	switch {
	case t.verb == deleting:
		prepareDelete(w)
	case t.verb == creating:
		err = r.prepareCreate(w)
	case t.vacate != nil:
		err = r.prepareVacate(w)
	case s.Action == plan.Release:
		w.normal = s.Have.Normal
		err = r.setUpdateBody(w)
	default:
		err = r.prepareUpdate(w)
	}
	return w, err
}

func prepareDelete(w *write) {
	w.body = idPath(w.kind).Get(w.object)
	for _, child := range w.task.children {
		w.children = append(w.children, &write{task: child, kind: child.step.Kind, name: child.step.Name().String()})
	}
}

func (r *run) prepareCreate(w *write) error {
	w.object = r.desired(w.task)
	if err := r.setStamp(w, w.object); err != nil {
		return err
	}

	body := w.kind.Mark(w.object, w.stamp)
	for _, nesting := range w.kind.Children {
		items, err := r.prepareChildren(w, nesting)
		if err != nil {
			return err
		}
		if items != nil {
			body = value.ParsePath(nesting.At).Set(body, items)
		}
	}

	var err error
	w.body, err = r.client.Routes(w.kind).Create.Send.Run(body, nil)
	return err
}

// prepareChildren adds to a create its children of one kind, and returns them as items of the parent's list.
func (r *run) prepareChildren(parent *write, nesting *platform.Child) (items []any, err error) {
	linkToParent := value.Paths{value.ParsePath(nesting.Link)}
	for _, t := range parent.task.children {
		if t.step.Kind.Name != nesting.Kind {
			continue
		}
		child, err := r.prepare(t)
		if err != nil {
			return nil, err
		}

		item, _ := child.body.(value.Object)
		items = append(items, linkToParent.Remove(item))
		parent.children = append(parent.children, child)
	}
	return items, nil
}

func (r *run) prepareUpdate(w *write) error {
	desired := r.desired(w.task)
	if err := r.setStamp(w, desired); err != nil {
		return err
	}

	for _, path := range w.step.Resets {
		w.object = path.Set(w.object, w.kind.Default(path))
	}
	for _, unit := range w.kind.Units(desired) {
		w.object = unit.Path.Set(w.object, unit.Value)
	}
	return r.setUpdateBody(w)
}

// desired returns the pack's object with the target's ids.
func (r *run) desired(t *task) value.Object {
	s := t.step
	object := platform.Point(s.Want.Body, s.Want.Links, func(link platform.Link) (any, bool) {
		if id, known := r.ids[link.To]; known {
			return id, true
		}
		return r.plan.ID(link.To)
	})

	for _, link := range t.without {
		object = link.Path.Set(object, nil)
	}
	if s.Kind.IDs == platform.ByServer {
		return s.Kind.Paths.ID.Remove(object)
	}
	return object
}

// setStamp gives a write the normal form of the desired object, and the stamp for it.
func (r *run) setStamp(w *write, desired value.Object) error {
	normal, err := w.kind.Normal(desired)
	if err != nil {
		return err
	}

	tag := stamp.Tag(r.plan.Pack.Name, w.step.Key, w.kind.Hidden(desired))
	w.normal = normal
	w.stamp = r.newStamp(w.step, w.kind.Units(normal), tag)
	return nil
}

func (r *run) newStamp(s *plan.Step, units []value.Unit, tag string) *stamp.Stamp {
	return &stamp.Stamp{
		Pack:    r.plan.Pack.Name,
		Key:     s.Key,
		Adopted: s.Adopted,
		Digest:  stamp.Sum(units...),
		Tag:     tag,
		Secrets: stamp.Places(s.Want.Secret),
	}
}

// prepareVacate gives up the values at the task's paths, and changes nothing else.
func (r *run) prepareVacate(w *write) (err error) {
	for _, path := range w.vacate {
		w.object = path.Set(w.object, standIn(w.kind, w.object, path))
	}

	w.normal, err = w.kind.Normal(w.object)
	if err != nil {
		return err
	}
	w.stamp, err = r.interimStamp(w.step, w.normal)
	if err != nil {
		return err
	}
	return r.setUpdateBody(w)
}

// standIn returns what a field holds while another object takes its value:
// another text for a plain text, and null for a reference or anything else.
func standIn(k *platform.Kind, object value.Object, path value.Path) any {
	text, isText := path.Get(object).(string)
	if !isText {
		return nil
	}
	if slices.ContainsFunc(k.Links(object), func(link platform.Link) bool { return link.Path.Covers(path) }) {
		return nil
	}
	return text + "-moving"
}

// interimStamp returns the stamp of an object that has given up values. Its digest
// follows them, so that the plan after a run which stops here does not see an edit.
func (r *run) interimStamp(s *plan.Step, normal value.Object) (*stamp.Stamp, error) {
	if s.Want == nil { // it is about to be deleted
		return s.Stamp, nil
	}

	wanted, err := s.Kind.Normal(s.Want.Body)
	if err != nil {
		return nil, err
	}
	units := s.Kind.Units(wanted)
	for _, path := range s.Resets {
		units = append(units, value.Unit{Path: path})
	}
	for i, unit := range units {
		units[i].Value = unit.Path.Get(normal)
	}

	interim := r.newStamp(s, units, "")
	if s.Stamp != nil { // the secrets are not written yet
		interim.Tag = s.Stamp.Tag
		interim.Secrets = s.Stamp.Secrets
	}
	return interim, nil
}

// setUpdateBody works out what an update sends. It leaves the body nil if there is nothing to send.
func (r *run) setUpdateBody(w *write) error {
	k := w.kind
	was := r.current(w.step)
	before := k.Mark(was.object, was.stamp)
	after := k.Mark(w.object, w.stamp)

	body, err := changedFields(k, before, after)
	if err != nil {
		return err
	}
	changesValues := len(w.step.Changes) > 0 || w.vacate != nil || w.step.Action == plan.Create
	onlyLedger := k.Stamp.Ledger && !changesValues
	if len(body) == 0 || onlyLedger {
		return nil
	}

	request := r.client.Routes(k).Update
	if request.Full {
		body = after
	}
	if request.Batch > 0 { // in a list, each object must say which it is
		for _, path := range k.Paths.ID {
			body = path.Set(body, path.Get(after))
		}
	}
	w.body, err = request.Send.Run(body, was.object)
	return err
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
		holdsHidden := k.Paths.Unreadable.Touch(value.Path{key})
		respelt := compared && !holdsHidden && value.Equal(normal, normalBefore[key])
		if !respelt && !value.Equal(v, before[key]) {
			changed[key] = v
		}
	}
	for key := range before {
		if _, stays := after[key]; !stays {
			changed[key] = nil
		}
	}
	return changed, nil
}
