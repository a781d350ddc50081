package apply

import (
	"context"
	"fmt"
	"slices"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// readBack observes the target once more, and adds to each record what the server has filled in.
func (r *run) readBack(ctx context.Context) error {
	if r.Requests == 0 {
		return nil
	}

	err := r.observe(ctx)
	if err == nil && r.plan.KeepsLedger() {
		r.completeEntries()
	} else if err == nil {
		err = r.completeStamps(ctx)
	}

	if err != nil {
		return fmt.Errorf("all was written, but it could not be read back: %w", err)
	}
	return nil
}

func (r *run) observe(ctx context.Context) (err error) {
	r.After, err = r.Client.Observe(ctx, r.plan.Snapshot.Scope)
	return err
}

// A sighting is an object that the run has written, as it reads back.
type sighting struct {
	step   *plan.Step
	now    *target.Object
	fields stamp.Fields
}

func (r *run) sightings() (found []sighting) {
	listings := map[*platform.Kind]listing{}
	for k, objects := range r.After.Objects {
		listings[k] = newListing(k, objects, r.plan.Pack.Name)
	}

	for _, s := range r.plan.Steps {
		written := r.written[s]
		if !written.sent || written.record == nil || written.record.Fields == nil || s.Kind.Rows != nil {
			continue
		}

		now := listings[s.Kind].byID[written.id]
		if now == nil && s.Kind.IDs == platform.ByName {
			now = listings[s.Kind].respelt(s.Kind, written.object)
		}
		if now != nil {
			found = append(found, sighting{step: s, now: now, fields: written.fieldsAsRead(s, now)})
		}
	}
	return found
}

// respelt returns the object whose name is this one's as the server spells it, or nil.
func (l listing) respelt(k *platform.Kind, object value.Object) *target.Object {
	normal, _ := k.Normal(object)
	if matching := l.byMatch[k.Matching(normal)]; len(matching) == 1 {
		return matching[0]
	}
	return nil
}

// fieldsAsRead returns a record's fields with what the server has filled in.
func (s state) fieldsAsRead(step *plan.Step, now *target.Object) stamp.Fields {
	if step.Earlier != nil { // its record is whole, and what differs from it is the drift that it had before
		return s.record.Fields
	}

	sides := step.Sides(nil)
	sides.Base = s.record.Fields
	sides.Now = now.Normal
	sides.Secret = slices.Concat(sides.Secret, now.Secret)

	// The reply to a create shows the object before any customer can have edited it, if it has more than the id.
	replyIsWhole := s.reply != nil && len(s.reply.Normal) > len(step.Kind.Paths.ID)
	return sides.ReadBack(func(path value.Path, v any) bool {
		switch {
		case s.late || !s.isNew:
			return false
		case replyIsWhole:
			return value.Alike(path.Get(s.reply.Normal), v)
		}
		return true
	})
}

func (r *run) completeEntries() {
	for _, seen := range r.sightings() {
		name := seen.step.Name().String()
		entry, listed := r.ledger.entries[name]
		if !listed {
			continue
		}

		entry.ID = seen.now.ID
		entry.Born = seen.now.Born
		entry.Fields = seen.fields
		entry.Unread = false
		r.ledger.entries[name] = entry
	}
}

// completeStamps writes again those stamps that lack what the server has filled in. There are none if the platform file knows all defaults.
func (r *run) completeStamps(ctx context.Context) error {
	byKind := map[*platform.Kind][]sighting{}
	for _, seen := range r.sightings() {
		k := seen.step.Kind
		hasRoom := seen.now.Stamp != nil && seen.now.Stamp.Fields != nil
		if hasRoom && r.Client.Routes(k).Update != nil && merge.Outdated(seen.now.Stamp.Fields, seen.fields) {
			byKind[k] = append(byKind[k], seen)
		}
	}
	if len(byKind) == 0 {
		return nil
	}

	for _, k := range r.plan.Pack.Platform.Order {
		if err := r.restampKind(ctx, k, byKind[k]); err != nil {
			return err
		}
	}
	return r.observe(ctx)
}

// restampKind writes one stamp by itself first. Any other field that this changes, such
// as a counter of revisions, would never be as a stamp says, and so is marked as volatile in all.
func (r *run) restampKind(ctx context.Context, k *platform.Kind, all []sighting) error {
	if len(all) == 0 {
		return nil
	}
	if err := r.restamp(ctx, all[:1]); err != nil {
		return err
	}

	objects, err := r.Client.List(ctx, k)
	if err != nil {
		return err
	}
	first := newListing(k, objects, "").byID[all[0].now.ID]
	volatile := changedByRestamp(all[0], first)
	if len(volatile) == 0 {
		return r.restamp(ctx, all[1:])
	}

	all[0].now = first
	for i := range all {
		for _, path := range volatile {
			all[i].fields = all[i].fields.With(stamp.Field{Path: path, Origin: stamp.Volatile})
		}
	}
	return r.restamp(ctx, all)
}

// changedByRestamp returns the fields that the server had filled in, and has changed since. After may be nil.
func changedByRestamp(before sighting, after *target.Object) (paths value.Paths) {
	for _, f := range before.fields {
		servers := f.Origin == stamp.Filled || f.Origin == stamp.Found
		if after != nil && servers && !value.Alike(f.Path.Get(before.now.Normal), f.Path.Get(after.Normal)) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func (r *run) restamp(ctx context.Context, some []sighting) error {
	var tasks round
	for _, seen := range some {
		written := r.written[seen.step]
		record := *written.record
		record.Fields = seen.fields

		// An update that sends the whole object must not lose the values that the target never shows.
		object := seen.now.Body
		for _, unit := range seen.step.Kind.Hidden(written.object) {
			object = unit.Path.Set(object, unit.Value)
		}

		r.written[seen.step] = state{id: seen.now.ID, object: object, mark: seen.now.Stamp, record: written.record, shown: seen.now}
		tasks = append(tasks, &task{step: seen.step, verb: updating, restamp: &record})
	}

	if len(tasks) == 0 {
		return nil
	}
	return r.runRound(ctx, tasks)
}
