package apply

import (
	"fmt"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
)

// Rehearse makes up every request of a plan without sending it, and returns why some would fail.
func Rehearse(p *plan.Plan, c *target.Client) []plan.Block {
	rounds, err := order(p)
	if err != nil {
		return []plan.Block{{Kind: plan.RehearsalFailed, Text: err.Error() + "."}}
	}
	if len(rounds) == 0 {
		return nil
	}

	_, blocks := newRun(p, Means{Client: c}).rehearseAll(rounds)
	return blocks
}

func (r *run) rehearseAll(rounds []round) (writes []*write, blocks []plan.Block) {
	for _, tasks := range rounds {
		for _, t := range tasks {
			w, err := r.rehearse(t)
			if err == nil {
				writes = append(writes, w)
				continue
			}

			blocks = append(blocks, plan.Block{
				Kind:     plan.RehearsalFailed,
				Subjects: []string{t.step.Name().String()},
				Text:     fmt.Sprintf("%s: %v.", t.step.Name(), err),
			})
		}
	}
	return writes, blocks
}

func (r *run) rehearse(t *task) (*write, error) {
	w, err := r.prepare(t)
	if err != nil || w.body == nil {
		return w, err
	}
	if r.requestFor(w) == nil {
		return nil, fmt.Errorf("the platform file has no way to %s it", t.verb)
	}

	// A later task may update what this one creates.
	if t.verb == creating {
		created := state{}.after(w)
		if k := w.kind; k.IDs == platform.ByServer { // any id will do for one that the server is to choose
			created.object = idPath(k).Set(w.object, idPath(k).Get(t.step.Want.Body))
		}
		r.written[t.step] = created
	}

	call, err := r.batchOf(w).call()
	if err != nil {
		return nil, err
	}
	return w, r.Client.Fits(call)
}
