package apply

import (
	"fmt"
	"slices"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
)

// A round is tasks of one kind and verb that need only earlier rounds.
type round []*task

// order puts a plan's writes in the order in which they can succeed:
//
//	give up unique values → delete what is replaced → create and update → move and take off stamps → delete
//
// Deletes come last, so that a run which stops has lost nothing that is still in use.
func order(p *plan.Plan) ([]round, error) {
	var replacing, releasing []*task
	for _, s := range p.Steps {
		switch {
		case s.Replace && s.With == nil:
			replacing = append(replacing, &task{step: s, verb: deleting, children: carriedBy(p, s)})
		case s.Action == plan.Release || s.Restamp:
			releasing = append(releasing, &task{step: s, verb: updating, final: true})
		}
	}

	writes, err := orderWrites(p)
	if err != nil {
		return nil, err
	}
	return slices.Concat(byKind(vacating(p)), byKind(replacing), writes, byKind(releasing), orderDeletes(p)), nil
}

// carriedBy returns the deletes of the objects that go with a replaced one.
func carriedBy(p *plan.Plan, replaced *plan.Step) (tasks []*task) {
	for _, s := range p.Steps {
		root := s
		for root.Replace && root.With != nil {
			root = root.With
		}
		if root == replaced && s != replaced {
			tasks = append(tasks, &task{step: s, verb: deleting})
		}
	}
	return tasks
}

// vacating returns one task for each object that must give up unique values.
func vacating(p *plan.Plan) (tasks []*task) {
	byHolder := map[*plan.Step]*task{}
	for _, clash := range p.Clashes {
		if clash.Holder.Replace { // its delete gives the value up
			continue
		}

		t := byHolder[clash.Holder]
		if t == nil {
			t = &task{step: clash.Holder, verb: updating}
			byHolder[clash.Holder] = t
			tasks = append(tasks, t)
		}
		t.vacate = append(t.vacate, clash.Path)
	}
	return tasks
}

// byKind starts a new round wherever the kind or the verb changes.
func byKind(tasks []*task) (rounds []round) {
	for i, t := range tasks {
		if i == 0 || t.step.Kind != tasks[i-1].step.Kind || t.verb != tasks[i-1].verb {
			rounds = append(rounds, nil)
		}
		last := len(rounds) - 1
		rounds[last] = append(rounds[last], t)
	}
	return rounds
}

// orderWrites puts each create and update after the creates of what it refers to.
func orderWrites(p *plan.Plan) (rounds []round, err error) {
	tasks := writeTasks(p)
	q := newQueue(p.Pack.Platform.Order, tasks)

	for {
		tasks = append(tasks, breakRowCycles(q, tasks)...)
		if ready := q.next(); ready != nil {
			rounds = append(rounds, placeWrites(p, q, ready)...)
			continue
		}

		tasks = unplaced(tasks)
		if len(tasks) == 0 {
			return rounds, nil
		}
		later := breakCycle(q, tasks)
		if later == nil {
			return nil, fmt.Errorf("%s waits for objects that refer to each other in a circle; "+
				"mark one of the references optional or unchecked in the platform file", tasks[0].step.Name())
		}
		tasks = append(tasks, later...)
	}
}

// breakRowCycles lets rows that wait for each other go ahead of the later kinds, whose automations would fire for them.
func breakRowCycles(q *queue, tasks []*task) (later []*task) {
	for _, k := range q.kinds {
		if k.Rows == nil || q.hasReady(k) {
			continue
		}
		waiting := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.placed || t.step.Kind != k })
		later = append(later, breakCycle(q, waiting)...)
	}
	return later
}

// writeTasks returns the plan's creates and updates, each waiting for the creates that it needs.
func writeTasks(p *plan.Plan) (tasks []*task) {
	creates := map[*plan.Step]*task{}
	for _, s := range p.Steps {
		switch s.Action {
		case plan.Create:
			creates[s] = &task{step: s, verb: creating, final: true}
			tasks = append(tasks, creates[s])
		case plan.Update:
			tasks = append(tasks, &task{step: s, verb: updating, final: true})
		}
	}

	for _, t := range tasks {
		for _, link := range t.step.Want.Links {
			create := creates[p.Step(link.To)]
			if create == nil {
				continue
			}
			_, idIsKnown := p.ID(link.To)
			mustExist := isChecked(link) && create != t
			if !idIsKnown || mustExist {
				t.waitFor(create, link)
			}
		}
	}
	return tasks
}

// isChecked reports whether the server needs the object that a reference names to exist.
func isChecked(link platform.Link) bool { return !link.Soft && !link.Unchecked }

// placeWrites makes rounds of the tasks of one kind that are ready: first the creates, then the updates.
func placeWrites(p *plan.Plan, q *queue, ready []*task) []round {
	k := ready[0].step.Kind
	create := p.Routes(k).Create

	var creates, updates []*task
	for len(ready) > 0 {
		t := ready[0]
		ready = ready[1:]
		if t.verb == updating {
			updates = append(updates, t)
			continue
		}

		creates = append(creates, t)
		nest(t)
		q.finish(t)
		q.finish(t.children...)

		// Where a batch is written in order, what waited for this object can follow it in the same one.
		if create.Ordered && k.IDs != platform.ByServer {
			ready = append(ready, q.take(k)...)
		}
	}
	return byKind(append(creates, updates...))
}

// nest moves into a parent's create the children that wait for nothing else.
func nest(parent *task) {
	for _, nesting := range parent.step.Kind.Children {
		if !nesting.Inline {
			continue
		}
		for _, t := range parent.dependents {
			if canNest(t, parent, nesting) {
				t.placed = true
				parent.children = append(parent.children, t)
			}
		}
	}
}

func canNest(t, parent *task, nesting *platform.Child) bool {
	k := t.step.Kind
	if k.Name != nesting.Kind || t.verb != creating || t.placed || len(t.waits) != 1 {
		return false
	}
	// The parent's reply would not tell the child's id, which these need.
	if k.IDs == platform.ByServer || k.Upload != nil {
		return false
	}
	return slices.ContainsFunc(t.waits[parent], func(link platform.Link) bool { return link.Path.String() == nesting.Link })
}

// breakCycle lets the creates of one kind go ahead without their optional
// references, and returns the updates that add those afterwards.
func breakCycle(q *queue, waiting []*task) (later []*task) {
	inCycle := onCycles(waiting)
	for _, t := range waiting {
		otherKind := len(later) > 0 && later[0].step.Kind != t.step.Kind
		if t.verb != creating || otherKind || !inCycle[t] {
			continue
		}
		var links []platform.Link
		for _, some := range t.waits {
			links = append(links, some...)
		}
		if !allOptional(links) {
			continue
		}

		update := &task{step: t.step, verb: updating, final: true}
		update.waitFor(t, platform.Link{})
		for other := range t.waits {
			update.waitFor(other, platform.Link{})
		}
		later = append(later, update)

		t.without = links
		t.waits = nil
		t.final = false
		q.offer(t)
	}
	return later
}

// onCycles returns the tasks on a cycle or between two. It strips off, one after the other,
// those that no task waits for, since they merely hang on a cycle and need no second write.
func onCycles(waiting []*task) map[*task]bool {
	waiters := map[*task]int{}
	for _, t := range waiting {
		for other := range t.waits {
			waiters[other]++
		}
	}

	left := map[*task]bool{}
	var loose []*task
	for _, t := range waiting {
		left[t] = waiters[t] > 0
		if !left[t] {
			loose = append(loose, t)
		}
	}

	for i := 0; i < len(loose); i++ {
		for other := range loose[i].waits {
			waiters[other]--
			if waiters[other] == 0 {
				left[other] = false
				loose = append(loose, other)
			}
		}
	}
	return left
}
