package apply

import (
	"context"
	"strings"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// A ledger holds the pack's stamps for the objects that have no room for one.
type ledger struct {
	entries map[string]stamp.Entry // as they ought to be by now, by KIND/KEY
	holder  value.Object           // the object on the target that holds the ledger, or nil
}

// newLedger keeps the entries whose objects are there, and those of kinds that were not observed.
func newLedger(p *plan.Plan) *ledger {
	l := &ledger{entries: map[string]stamp.Entry{}}
	old := p.Snapshot.Ledgers[p.Pack.Name]
	if old == nil {
		return l
	}
	l.holder = old.Holder.Body

	for name, e := range old.Entries {
		kind, _, _ := strings.Cut(name, "/")
		if _, observed := p.Snapshot.Objects[p.Pack.Platform.Kinds[kind]]; !observed {
			l.entries[name] = e
		}
	}
	for _, s := range p.Steps {
		if s.Kind.Stamp.Ledger && s.Stamp != nil {
			l.entries[stampedName(s)] = s.Stamp.Entry().Of(s.Have.ID, s.Have.Born)
		}
	}
	return l
}

// stampedName returns the name under which a step's object was in the ledger before the run.
func stampedName(s *plan.Step) string { return s.Kind.Name + "/" + s.Stamp.Key }

// record brings an object's entry up to date with a write that the target has taken.
func (l *ledger) record(w *write) {
	s := w.step
	earlier := l.entries[w.name]
	if s.Stamp != nil {
		delete(l.entries, stampedName(s))
	}
	if w.stamp == nil {
		return
	}

	entry := w.stamp.Entry()
	switch {
	case w.created != nil:
		l.entries[w.name] = entry.Of(w.created.ID, w.created.Born)
	case s.Have != nil && !s.Replace:
		l.entries[w.name] = entry.Of(s.Have.ID, s.Have.Born)
	default: // this run created it with an earlier write
		l.entries[w.name] = entry.Of(earlier.ID, earlier.Born)
	}
}

// saved records a write of the ledger itself.
func (l *ledger) saved(w *write) {
	switch {
	case w.verb == deleting:
		l.holder = nil
	case w.created != nil:
		l.holder = idPath(w.kind).Set(w.object, idPath(w.kind).Get(w.created.Body))
	default:
		l.holder = w.object
	}
}

// saveLedger brings the target's ledger up to date. An empty one is deleted.
func (r *run) saveLedger(ctx context.Context) error {
	w, err := r.prepareLedger()
	if err != nil || w == nil {
		return err
	}
	return r.perform(ctx, r.batchOf(w))
}

// prepareLedger returns the write of the ledger, or nil if the target has it as it ought to be.
func (r *run) prepareLedger() (w *write, err error) {
	l := r.ledger
	if l.holder == nil && len(l.entries) == 0 {
		return nil, nil
	}

	form := r.client.Platform.Ledger
	routes := r.client.Routes(form.Kind)
	name := stamp.LedgerName(r.plan.Pack.Name)
	text := string(value.Encode(stamp.Ledger{Format: stamp.Format, Pack: r.plan.Pack.Name, Entries: l.entries}))

	textPath := value.ParsePath(form.Text)
	fields := value.ParsePath(form.Name).Set(form.With, name)
	fields = textPath.Set(fields, text)

	w = &write{task: &task{}, kind: form.Kind, name: "the ledger " + name, normal: fields, was: l.holder}
	switch {
	case len(l.entries) == 0:
		w.verb = deleting
		w.object = l.holder
		w.body = idPath(form.Kind).Get(l.holder)
	case l.holder == nil:
		w.verb = creating
		w.object = fields
		w.body, err = routes.Create.Send.Run(fields, nil)
	case textPath.Get(l.holder) == any(text):
		return nil, nil
	default:
		w.verb = updating
		w.object = textPath.Set(l.holder, text)
		if routes.Update.Batch > 0 || routes.Update.Full {
			fields = w.object
		}
		w.body, err = routes.Update.Send.Run(fields, l.holder)
	}
	return w, err
}
