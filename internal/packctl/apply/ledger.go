package apply

import (
	"context"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// A ledger is the pack's ledger while a run goes on.
type ledger struct {
	entries map[string]stamp.Entry // of what the target is known to have, by KIND/KEY
	serial  int                    // for the run's stamps

	tasks     []*task          // in the order in which they are written
	intents   map[*task]*write // the writes that are yet to come, or whose outcome is in doubt
	announced bool             // the target's ledger has all of the intents
}

func newLedger(p *plan.Plan) *ledger {
	return &ledger{entries: p.Entries(), serial: p.NextSerial(), intents: map[*task]*write{}}
}

// foresee takes the writes of a rehearsal, so that one write of the ledger can announce them all.
func (l *ledger) foresee(writes []*write) {
	for _, w := range writes {
		for _, each := range w.withChildren() {
			l.tasks = append(l.tasks, each.task)
		}
		l.intend(w)
	}
}

// intend notes a write that is to come. Its values may be others than were foreseen, once the server has chosen ids.
func (l *ledger) intend(w *write) {
	for _, each := range w.withChildren() {
		foreseen := l.intents[each.task]
		if foreseen == nil || fieldsOf(foreseen.stamp).String() != fieldsOf(each.stamp).String() {
			l.announced = false
		}
		l.intents[each.task] = each
	}
}

func fieldsOf(s *stamp.Stamp) stamp.Fields {
	if s == nil {
		return nil
	}
	return s.Fields
}

// stored returns a record as the ledger keeps it.
func stored(s *stamp.Stamp) stamp.Record {
	record := s.Record
	if record.Fields != nil {
		record.Digest = stamp.Digest{}
	}
	return record
}

// record brings an object's entry up to date with a write that the target has taken.
func (l *ledger) record(w *write, now state) {
	delete(l.intents, w.task)
	if w.verb == deleting || w.stamp == nil {
		delete(l.entries, w.name)
		return
	}

	entry := stamp.Entry{ID: now.id, Born: now.born, Record: stored(w.stamp)}
	entry.Unread = now.sent && entry.Fields != nil
	if w.kind.Rows != nil && w.final { // from now on it is the customer's
		entry.Record = stamp.Record{}
	}
	l.entries[w.name] = entry
}

// withIntents returns the entries with all that a later plan needs to recognise the intended writes.
func (l *ledger) withIntents(p *plan.Plan) map[string]stamp.Entry {
	entries := maps.Clone(l.entries)
	for _, t := range l.tasks {
		w := l.intents[t]
		if w == nil {
			continue
		}

		e, listed := entries[w.name]
		switch {
		case w.verb == creating:
			e.Coming = p.Claim(w.kind, w.normal, stored(w.stamp))
		case w.verb == deleting:
			e.Leaving = true
		case w.stamp == nil || w.stamp.Fields == nil:
		case e.Coming != nil:
			e.Next = append(slices.Clip(e.Next), merge.Changed(e.Coming.Fields, w.stamp.Fields))
		default:
			if !listed || e.Fields == nil {
				e = stamp.Entry{ID: w.was.id, Born: w.was.born, Record: stamp.Record{Adopted: w.step.Adopted, Fields: w.step.Base}}
			}
			e.Next = append(slices.Clip(e.Next), merge.Changed(e.Fields, w.stamp.Fields))
		}

		if e.ID != "" || e.Coming != nil {
			entries[w.name] = e
		}
	}
	return entries
}

// announce makes sure that the target's ledger tells of some writes before they are sent.
func (r *run) announce(ctx context.Context, writes []*write) error {
	if !r.plan.KeepsLedger() {
		return nil
	}
	for _, w := range writes {
		r.ledger.intend(w)
	}

	sends := slices.ContainsFunc(writes, func(w *write) bool { return w.body != nil })
	if r.ledger.announced || !sends {
		return nil
	}
	if err := r.saveLedger(ctx, false); err != nil {
		return err
	}
	r.ledger.announced = true
	return nil
}

// completeLedger writes the ledger at the end of a run. An intent that was never sent must not claim what someone else makes later.
func (r *run) completeLedger(ctx context.Context, succeeded bool) error {
	maps.DeleteFunc(r.ledger.intents, func(_ *task, w *write) bool { return !w.doubtful })

	// Rows are listed only so that they are not created twice. With the last object of the pack, that ends.
	isObject := func(name string) bool {
		kind, _, _ := strings.Cut(name, "/")
		k := r.plan.Pack.Platform.Kinds[kind]
		return k == nil || k.Rows == nil
	}
	if r.plan.RemovesPack() && !slices.ContainsFunc(value.SortedKeys(r.ledger.entries), isObject) {
		clear(r.ledger.entries)
	}
	return r.saveLedger(ctx, succeeded)
}

func (r *run) saveLedger(ctx context.Context, finished bool) error {
	if err := r.checkLease(); err != nil {
		return err
	}
	if err := r.Journal.unsettle(); err != nil {
		return err
	}

	l := stamp.Ledger{Pack: r.plan.Pack.Name, Version: r.plan.Installed(), Unfinished: !finished, Entries: r.ledger.withIntents(r.plan)}
	if old := r.plan.Snapshot.Ledgers[l.Pack]; old != nil {
		l.Needs = old.Needs
	}
	if !r.plan.Uninstall {
		l.Needs = r.plan.Pack.Needs
	}
	if finished && !r.plan.Uninstall {
		l.Version = r.plan.Pack.Version
	}
	err := r.Shelf.Save(ctx, l)
	r.inDoubt = r.inDoubt || target.MayHaveLanded(err)
	return err
}
