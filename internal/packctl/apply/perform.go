package apply

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// A delivery is the tries of one batch.
type delivery struct {
	*run
	batch batch // the writes that the target is not known to have
	lost  bool  // a try may have reached the server
}

// perform sends a batch until the target has it, and never sends what the target may have already.
func (r *run) perform(ctx context.Context, b batch) error {
	d := &delivery{run: r, batch: b}

	var err error
	gaveUp := r.Client.Retry(ctx, func() (again *target.Failure) {
		again, err = d.try(ctx)
		return again
	})
	if err = firstOf(gaveUp, err); err != nil {
		return d.fail(err)
	}
	return nil
}

// try returns a failure that is worth another try, or else how the delivery ended.
func (d *delivery) try(ctx context.Context) (again *target.Failure, err error) {
	if err := d.checkUntouched(ctx, &d.batch); err != nil || len(d.batch.writes) == 0 {
		return nil, d.unlessArrived(ctx, err)
	}
	if ctx.Err() != nil {
		return nil, target.ErrInterrupted
	}
	if err := d.checkLease(); err != nil {
		return nil, err
	}

	result, err := d.send(ctx, d.batch)
	if accepted, ok := result.(target.Accepted); ok && err == nil {
		return nil, d.awaitAccepted(ctx, accepted)
	}
	if err == nil {
		return nil, d.confirm(ctx, result)
	}
	failure, ok := errors.AsType[*target.Failure](err)
	if !ok {
		return nil, err
	}

	d.watch.forget()
	switch failure.Outcome {
	case target.Busy:
		return failure, nil
	case target.Refused:
		return d.refused(ctx, failure)
	}
	return d.await(ctx, failure)
}

func (d *delivery) refused(ctx context.Context, failure *target.Failure) (again *target.Failure, err error) {
	switch {
	case failure.Status == http.StatusPreconditionFailed:
		return nil, d.unlessArrived(ctx, fmt.Errorf("%w (%w)", errEdited, failure))
	case d.shortenStamps(failure):
		return failure, nil
	}

	// Only a single write that the server has rejected is surely not done.
	err = d.unlessArrived(ctx, failure)
	d.lost = d.lost || !failure.ClientError() || d.batch.list
	return nil, err
}

// unlessArrived returns the error, unless it comes of an earlier try that has landed after all.
func (d *delivery) unlessArrived(ctx context.Context, err error) error {
	if err == nil || !d.lost {
		return err
	}
	if arrived, _ := d.checkArrival(ctx); arrived {
		return nil
	}
	return err
}

// await gives a write whose reply was lost the time to land, and returns the failure if it is then to be sent again.
func (d *delivery) await(ctx context.Context, failure *target.Failure) (again *target.Failure, err error) {
	d.lost = true
	arrived, err := d.Client.Await(ctx, func() (bool, error) { return d.checkArrival(ctx) })
	switch {
	case arrived:
		return nil, nil
	case err == nil && failure.Outcome == target.Lost:
		return failure, nil
	}

	d.mu.Lock()
	d.inDoubt = true
	d.mu.Unlock()

	if err != nil {
		return nil, fmt.Errorf("%w; then %w", failure, err)
	}
	return nil, fmt.Errorf("%w (the server may still be at it, so give it time before you discover again)", failure)
}

// awaitAccepted gives a write that the server has only accepted the time to show, since the next may need it.
func (d *delivery) awaitAccepted(ctx context.Context, accepted target.Accepted) error {
	d.lost = true
	arrived, err := d.Client.Await(ctx, func() (bool, error) { return d.checkArrival(ctx) })
	if arrived {
		return nil
	}

	// An update may never show as it was sent, which the reading back will tell.
	if err == nil && d.batch.verb() == updating {
		return d.confirm(ctx, accepted.Result)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	d.inDoubt = true
	return errors.Join(errors.New("the server has accepted it, and does not show it yet; "+
		"describe its jobs under job in the platform file, or raise settle in the target file"), err)
}

// checkArrival takes out of the batch the writes that the target has, and reports whether that was all of them.
func (d *delivery) checkArrival(ctx context.Context) (all bool, err error) {
	d.batch.writes, err = d.lookUp(ctx, d.batch)
	return err == nil && len(d.batch.writes) == 0, err
}

// shortenStamps prepares the batch again with short stamps, if the server may have refused it for their length.
func (d *delivery) shortenStamps(failure *target.Failure) (shortened bool) {
	const roomEverywhere = 100 // characters, in the tightest fields for a description

	badInput := target.HasStatus(failure, http.StatusBadRequest, http.StatusUnprocessableEntity)
	var long []*write
	for _, w := range d.batch.writes {
		for _, each := range w.withChildren() {
			if each.mark == nil || each.mark.Fields == nil {
				continue
			}
			if text := each.kind.Paths.Stamp.Get(each.kind.Mark(each.object, each.mark)); len(value.Text(text)) > roomEverywhere {
				long = append(long, each)
			}
		}
	}
	if !badInput || len(long) == 0 {
		return false
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	for _, w := range long {
		d.short[w.kind] = true
	}
	for _, w := range d.batch.writes {
		again, err := d.prepare(w.task)
		if err != nil {
			return false
		}
		*w = *again
	}
	return true
}

// send makes a batch's request once, with a line in the journal before and after.
func (r *run) send(ctx context.Context, b batch) (any, error) {
	call, err := b.call()
	if err != nil {
		return nil, err
	}
	if err := r.Journal.add(eventSending, b, nil); err != nil {
		return nil, err
	}

	r.mu.Lock()
	r.Requests++
	r.mu.Unlock()

	// Ctrl-C lets the write in flight end, so that its outcome is known.
	result, err := r.Client.Send(context.WithoutCancel(ctx), call)

	outcome := eventDone
	if err != nil {
		outcome = eventFailed
	}
	_ = r.Journal.add(outcome, b, err) // a journal that cannot be written stops the next request
	return result, err
}

// fail records that the batch has failed, and returns the error that ends the run.
func (d *delivery) fail(err error) error {
	d.mu.Lock()
	defer d.mu.Unlock()

	b := d.batch
	for _, w := range b.writes {
		for _, each := range w.withChildren() {
			d.Failed[each.step] = true
			if intent := d.ledger.intents[each.task]; intent != nil {
				intent.doubtful = d.lost
			}
		}
	}

	what := b.writes[0].name
	if len(b.writes) > 1 {
		what = fmt.Sprintf("%s and %d more", what, len(b.writes)-1)
	}
	return fmt.Errorf("could not %s %s (%s): %w", b.verb(), what, b.request, err)
}

// confirm finishes a batch that succeeded. Where the run needs the ids of new
// objects, it takes them from the reply, which may have them in any order, or lack them.
func (d *delivery) confirm(ctx context.Context, result any) error {
	b := &d.batch
	k := b.kind()
	var objects []*target.Object
	if b.verb() != deleting && k.Rows == nil {
		objects = objectsInReply(k, result)
	}

	needsIDs := b.verb() == creating && k.IDs == platform.ByServer
	switch {
	case len(b.writes) == 1 && len(objects) == 1 && b.verb() == creating:
		b.writes[0].shown = objects[0]
		d.finish(b.writes[0])
		return nil
	case !needsIDs:
		d.finishWith(b.writes, objects)
		return nil
	}

	b.writes = d.settle(b.writes, objects, false)
	if len(b.writes) == 0 {
		return nil
	}
	arrived, err := d.checkArrival(ctx)
	if arrived {
		return nil
	}

	d.lost = true
	return errors.Join(errors.New("the server said yes, but it does not list the object with its stamp and match"), err)
}

// finishWith finishes writes, each with the object in the reply that has its id.
func (r *run) finishWith(writes []*write, objects []*target.Object) {
	listed := newListing(writes[0].kind, objects, r.plan.Pack.Name)
	for _, w := range writes {
		w.shown = listed.byID[w.kind.Identify(w.object)]
		r.finish(w)
	}
}

// objectsInReply returns those items of a result that are objects of the kind.
func objectsInReply(k *platform.Kind, result any) (objects []*target.Object) {
	items, isList := result.([]any)
	if !isList {
		items = []any{result}
	}

	for _, item := range items {
		o, err := target.NewObject(k, item, nil)
		if err == nil && o != nil {
			objects = append(objects, o)
		}
	}
	return objects
}
