package apply

import (
	"slices"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
)

// orderDeletes puts each delete after those of the objects that refer to it, and takes the kinds in reverse.
// Those that rows may refer to come last, since no plan sees those references.
func orderDeletes(p *plan.Plan) (rounds []round) {
	kinds := slices.Clone(p.Pack.Platform.Order)
	slices.Reverse(kinds)
	last := slices.DeleteFunc(slices.Clone(kinds), func(k *platform.Kind) bool { return !k.DeleteLast })
	kinds = append(slices.DeleteFunc(kinds, func(k *platform.Kind) bool { return k.DeleteLast }), last...)

	tasks := deleteTasks(p)
	q := newQueue(kinds, tasks)

	for {
		if ready := q.next(); ready != nil {
			rounds = append(rounds, ready)
			q.finish(ready...)
			continue
		}

		tasks = unplaced(tasks)
		if len(tasks) == 0 {
			return rounds
		}
		rounds = append(rounds, byKind(breakDeleteCycle(q, tasks))...)
	}
}

// deletes indexes the steps of a plan that delete.
type deletes struct {
	plan  *plan.Plan
	byID  map[platform.Name]*plan.Step
	tasks map[*plan.Step]*task // of those that get a request of their own
}

// deleteTasks returns the plan's deletes, each waiting for those of the objects that refer to it.
func deleteTasks(p *plan.Plan) (tasks []*task) {
	d := deletes{plan: p, byID: map[platform.Name]*plan.Step{}, tasks: map[*plan.Step]*task{}}
	var steps []*plan.Step
	for _, s := range p.Steps {
		if s.Action == plan.Delete {
			d.byID[s.Have.Name()] = s
			steps = append(steps, s)
		}
	}

	for _, s := range steps {
		if d.needsRequest(s) {
			d.tasks[s] = &task{step: s, verb: deleting, final: true}
			tasks = append(tasks, d.tasks[s])
		}
	}
	for _, s := range steps {
		d.connect(s)
	}
	return tasks
}

// carrier returns the step whose request deletes this one's object. It may be the step itself.
func (d deletes) carrier(s *plan.Step) *plan.Step {
	for d.tasks[s] == nil && s.With != nil {
		s = s.With
	}
	return s
}

// needsRequest is false for an object that goes with its parent, unless it blocks a
// delete that may have to come before its parent's, as a relation between two tables does, or its parent's own.
func (d deletes) needsRequest(s *plan.Step) bool {
	if s.With == nil {
		return true
	}
	if d.plan.Routes(s.Kind).Delete == nil {
		return false
	}

	parent := d.carrier(s)
	for _, link := range checkedLinks(s.Have) {
		to := d.byID[link.To]
		if to == nil || link.OnDelete != platform.Block {
			continue
		}
		if d.plan.Rank(d.carrier(to).Kind) >= d.plan.Rank(parent.Kind) {
			return true
		}
	}
	return false
}

// connect adds a step to the request that deletes it, and has the deletes of what it refers to wait for that request.
func (d deletes) connect(s *plan.Step) {
	t := d.tasks[d.carrier(s)]
	carried := t.step != s
	if carried {
		t.children = append(t.children, &task{step: s, verb: deleting, final: true})
	}

	for _, link := range checkedLinks(s.Have) {
		to := d.byID[link.To]
		if to == nil || d.carrier(to) == t.step {
			continue
		}
		if !carried || link.OnDelete == platform.Block {
			d.tasks[d.carrier(to)].waitFor(t, link)
		}
	}
}

func checkedLinks(o *target.Object) []platform.Link {
	return slices.DeleteFunc(o.Kind.Links(o.Body), func(link platform.Link) bool { return !isChecked(link) })
}

// breakDeleteCycle returns the updates that clear the optional references among
// deletes that wait for each other. If there are none, it lets the last delete
// go ahead, since only the server can tell whether the cycle matters.
func breakDeleteCycle(q *queue, waiting []*task) (updates []*task) {
	for _, t := range waiting {
		update := &task{step: t.step, verb: updating}
		for _, dependent := range t.dependents {
			links := dependent.waits[t]
			if links == nil || !allOptional(links) {
				continue
			}
			for _, link := range links {
				update.vacate = append(update.vacate, link.Path)
			}
			delete(dependent.waits, t)
		}

		if update.vacate != nil {
			updates = append(updates, update)
		}
	}

	if updates == nil {
		waiting[len(waiting)-1].waits = nil
	}
	q.offer(waiting...)
	return updates
}
