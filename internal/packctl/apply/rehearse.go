package apply

import (
	"errors"
	"fmt"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
)

// Rehearse makes up every request of a plan without sending it, and returns why some would fail.
func Rehearse(p *plan.Plan, c *target.Client) (blocks []plan.Block) {
	rounds, err := order(p)
	if err != nil {
		return []plan.Block{{Kind: plan.RehearsalFailed, Text: err.Error() + "."}}
	}

	r := newRun(p, c, nil, nil)
	for _, tasks := range rounds {
		for _, t := range tasks {
			if err := r.rehearse(t); err != nil {
				blocks = append(blocks, plan.Block{
					Kind:     plan.RehearsalFailed,
					Subjects: []string{t.step.Name().String()},
					Text:     fmt.Sprintf("%s: %v.", t.step.Name(), err),
				})
			}
		}
	}
	return blocks
}

func (r *run) rehearse(t *task) error {
	k := t.step.Kind
	if t.verb == updating && !k.Stamp.Ledger && r.client.Routes(k).Update == nil {
		return errors.New("it must be updated on the way, and the platform file has no update for it")
	}

	w, err := r.prepare(t)
	if err != nil || w.body == nil {
		return err
	}

	// A later task may update what this one creates.
	if t.verb == creating {
		object := w.object
		if k.IDs == platform.ByServer { // any id will do for one that the server is to choose
			object = idPath(k).Set(object, idPath(k).Get(t.step.Want.Body))
		}
		r.written[t.step] = state{object: object, stamp: w.stamp}
	}

	call, err := r.batchOf(w).call()
	if err != nil {
		return err
	}
	return r.client.Fits(call)
}
