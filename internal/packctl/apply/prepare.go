package apply

import (
	"cmp"
	"path/filepath"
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
	was      state        // before the write
	object   value.Object // as it will be on the target, without the stamp
	normal   value.Object // the values by which it is known to have arrived, in their normal form
	stamp    *stamp.Stamp // its record; nil if it is to be ours no more
	mark     *stamp.Stamp // what the object itself shows of that, or nil
	fields   value.Object // for an update, those that it sends
	body     any          // what is sent, or nil if only the ledger changes
	children []*write     // of the task's children

	seen  *target.Object // the object just before the write, if it was read again
	shown *target.Object // the object after the write, if the server has shown it
	late  bool           // that was in a list, some time after the write

	doubtful bool // its request failed, and the server may have done it all the same
}

func (w *write) withChildren() []*write { return append([]*write{w}, w.children...) }

// prepare works out a task's values from what the run has written so far.
func (r *run) prepare(t *task) (*write, error) {
	s := t.step
	was := r.current(s)
	w := &write{task: t, kind: s.Kind, name: s.Name().String(), was: was, object: was.object}

	var err error
	switch {
	case t.verb == deleting:
		prepareDelete(w)
	case t.verb == creating:
		err = r.prepareCreate(w)
	case t.vacate != nil:
		err = r.prepareVacate(w)
	case t.restamp != nil:
		w.stamp = t.restamp
		err = r.setUpdateBody(w)
	case s.Action == plan.Release:
		w.object = s.Merge(w.object, nil)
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

func (r *run) prepareCreate(w *write) (err error) {
	w.object = r.desired(w.task)
	w.normal, err = w.kind.Normal(w.object)
	if err != nil {
		return err
	}
	w.stamp = r.newStamp(w.step, w.object, w.normal, nil)
	w.mark = r.markFor(w)

	body := w.kind.Mark(w.object, w.mark)
	for _, nesting := range w.kind.Children {
		items, err := r.prepareChildren(w, nesting)
		if err != nil {
			return err
		}
		if items != nil {
			body = value.ParsePath(nesting.At).Set(body, items)
		}
	}

	w.body, err = r.requestFor(w).Send.Run(body, nil)
	w.attachUpload()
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

// attachUpload makes a form of a body that stands for new content.
func (w *write) attachUpload() {
	upload := w.kind.Upload
	values, _ := w.body.(value.Object)
	if upload == nil || values[upload.Field] == nil {
		return
	}

	content := w.step.Want.Upload
	w.body = &target.Form{
		Values:    value.Paths{{upload.Field}}.Remove(values),
		Field:     upload.Field,
		Name:      cmp.Or(value.Text(w.object[upload.Name]), filepath.Base(content.Path)),
		MediaType: cmp.Or(value.Text(w.object[upload.Type]), content.MediaType()),
		Content:   content.Read,
	}
}

func (r *run) prepareUpdate(w *write) error {
	s := w.step
	desired := r.desired(w.task)
	normal, err := w.kind.Normal(desired)
	if err != nil {
		return err
	}

	w.stamp = r.newStamp(s, desired, normal, s.Held)
	if s.ChangesValues() || s.Stamp == nil || s.Action == plan.Create {
		w.object = s.Merge(w.object, desired)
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

// newStamp returns the record of an object once it has the desired values, but for the held ones.
func (r *run) newStamp(s *plan.Step, desired, normal value.Object, held value.Paths) *stamp.Stamp {
	if s.Earlier != nil {
		return r.earlierStamp(s)
	}

	return r.stampOf(s, stamp.Record{
		Adopted: s.Adopted,
		Digest:  stamp.Sum(s.Kind.Units(normal)...),
		Tag:     stamp.Tag(r.plan.Pack.Name, s.Key, s.Kind.Hidden(desired)),
		Secrets: stamp.Places(s.Want.Secret),
		Fields:  s.Sides(normal).Record(held),
	})
}

// earlierStamp returns the record that an object had before the deploy that is rolled back, or nil if it was not ours.
func (r *run) earlierStamp(s *plan.Step) *stamp.Stamp {
	if s.Earlier.Record == nil {
		return nil
	}

	// Values that the target never shows do not go back, and the next deploy must know that.
	record := *s.Earlier.Record
	switch {
	case s.Want.Upload != nil:
	case s.Action == plan.Create:
		record.Tag = ""
	case s.Stamp != nil:
		record.Tag = s.Stamp.Tag
	}
	return r.stampOf(s, record)
}

func (r *run) stampOf(s *plan.Step, record stamp.Record) *stamp.Stamp {
	return &stamp.Stamp{
		Format:  stamp.Format,
		Pack:    r.plan.Pack.Name,
		Key:     s.Key,
		Record:  record,
		Serial:  r.ledger.serial,
		Version: r.plan.Pack.Version,
	}
}

// markFor returns the stamp that a write leaves on the object itself. It is short where the ledger has the rest, or there is no room.
func (r *run) markFor(w *write) *stamp.Stamp {
	switch {
	case w.stamp == nil || !w.kind.StampsObjects():
		return nil
	case r.plan.KeepsLedger() || r.short[w.kind]:
		return w.stamp.Short()
	}
	return w.stamp
}

// prepareVacate gives up the values at the task's paths, and changes nothing else.
func (r *run) prepareVacate(w *write) error {
	for _, path := range w.vacate {
		w.object = path.Set(w.object, standIn(w.kind, w.object, path))
	}

	normal, err := w.kind.Normal(w.object)
	if err != nil {
		return err
	}
	w.stamp = r.interimStamp(w, normal)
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

// interimStamp returns the record of an object that has given up values. It follows
// them, so that the plan after a run which stops here does not see an edit.
func (r *run) interimStamp(w *write, normal value.Object) *stamp.Stamp {
	s := w.step
	record := stamp.Record{Adopted: s.Adopted}
	if s.Stamp != nil {
		record = s.Stamp.Record
	}
	if s.Base != nil {
		record.Fields = s.Base
	}
	if record.Fields == nil { // it is about to be deleted, and its fields are not known
		return s.Stamp
	}

	for _, path := range w.vacate {
		record.Fields = record.Fields.With(stamp.Field{Path: path, Origin: stamp.Written, Digest: stamp.DigestOf(path, path.Get(normal), false)})
	}

	var written []value.Unit
	for _, f := range record.Fields {
		if f.Origin == stamp.Written {
			written = append(written, value.Unit{Path: f.Path, Value: f.Path.Get(normal)})
		}
	}
	record.Digest = stamp.Sum(written...)
	return r.stampOf(s, record)
}
