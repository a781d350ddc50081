package apply

import (
	"context"
	"errors"
	"fmt"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
)

// A delivery is the tries of one batch.
type delivery struct {
	*run
	batch   batch           // the writes that the target is not known to have
	failure *target.Failure // of the last try
}

// perform sends a batch until the target has it, and never sends what the target may have already.
func (r *run) perform(ctx context.Context, b batch) error {
	d := &delivery{run: r, batch: b}

	var err error
	gaveUp := target.Retry(ctx, func() (again *target.Failure) {
		again, err = d.try(ctx)
		return again
	})
	if gaveUp == nil {
		return err
	}

	// There will be no other try, but the last may have arrived.
	arrived, err := d.checkArrival(ctx)
	if arrived || err != nil {
		return err
	}
	return r.fail(d.batch, gaveUp)
}

// try returns a failure that is worth another try, or else how the delivery ended.
func (d *delivery) try(ctx context.Context) (again *target.Failure, err error) {
	// This comes after the pause between tries, which gives the server time to finish.
	if d.failure != nil {
		arrived, err := d.checkArrival(ctx)
		if arrived || err != nil {
			return nil, err
		}
		if d.failure.Outcome == target.Pending {
			const advice = "the server may still be at it, so give it time before you discover again"
			return nil, d.fail(d.batch, fmt.Errorf("%w (%s)", d.failure, advice))
		}
	}

	if ctx.Err() != nil {
		return nil, target.ErrInterrupted
	}
	result, err := d.send(ctx, d.batch)
	if err == nil {
		return nil, d.confirm(ctx, d.batch, result)
	}

	failure, ok := errors.AsType[*target.Failure](err)
	if !ok || failure.Outcome == target.Refused {
		return nil, d.fail(d.batch, err)
	}
	d.failure = failure
	return failure, nil
}

// checkArrival takes out of the batch the writes that the target has in spite of
// the last failure, and reports whether that was all of them.
func (d *delivery) checkArrival(ctx context.Context) (all bool, err error) {
	if d.failure.Outcome == target.Busy || ctx.Err() != nil {
		return false, nil
	}

	d.batch.writes, err = d.lookUp(ctx, d.batch)
	if err != nil {
		return false, d.fail(d.batch, fmt.Errorf("%w; then %w", d.failure, err))
	}
	return len(d.batch.writes) == 0, nil
}

// send makes a batch's request once, with a line in the journal before and after.
func (r *run) send(ctx context.Context, b batch) (any, error) {
	call, err := b.call()
	if err != nil {
		return nil, err
	}
	if err := r.journal.add(eventSending, b, nil); err != nil {
		return nil, err
	}

	r.mu.Lock()
	r.Requests++
	r.mu.Unlock()

	// Ctrl-C lets the write in flight end, so that its outcome is known.
	result, err := r.client.Send(context.WithoutCancel(ctx), call)

	outcome := eventDone
	if err != nil {
		outcome = eventFailed
	}
	_ = r.journal.add(outcome, b, err) // a journal that cannot be written stops the next request
	return result, err
}

// fail records that a batch has failed, and returns the error that ends the run.
func (r *run) fail(b batch, err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()

	// A single create that the server rejected has made nothing for its entry in the ledger to claim.
	failure, ok := errors.AsType[*target.Failure](err)
	madeNothing := ok && failure.ClientError() && b.verb() == creating && !b.list

	for _, w := range b.writes {
		for _, each := range w.withChildren() {
			if !each.ofLedger() {
				r.Failed[each.step] = true
			}
		}
		if madeNothing {
			delete(r.ledger.entries, w.name)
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
func (r *run) confirm(ctx context.Context, b batch, result any) error {
	k := b.kind()
	needsIDs := b.verb() == creating && (k.IDs == platform.ByServer || k.Stamp.Ledger)
	if !needsIDs {
		for _, w := range b.writes {
			r.finish(w)
		}
		return nil
	}

	objects := objectsInReply(k, result)
	if len(b.writes) == 1 && len(objects) == 1 {
		b.writes[0].created = objects[0]
		r.finish(b.writes[0])
		return nil
	}

	b.writes = r.settle(b.writes, objects)
	if len(b.writes) == 0 {
		return nil
	}

	var err error
	b.writes, err = r.lookUp(ctx, b)
	if len(b.writes) == 0 {
		return nil
	}
	unlisted := errors.New("the server said yes, but it does not list the object with its stamp and match")
	return r.fail(b, errors.Join(unlisted, err))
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
