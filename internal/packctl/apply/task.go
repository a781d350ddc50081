package apply

import (
	"slices"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// A verb is what a write does. Its value stands in the journal and in messages.
type verb string

const (
	creating verb = "create"
	updating verb = "update"
	deleting verb = "delete"
)

func (v verb) request(routes *platform.Routes) *platform.Request {
	switch v {
	case creating:
		return routes.Create
	case updating:
		return routes.Update
	}
	return routes.Delete
}

// A task is one write of one object.
type task struct {
	step     *plan.Step
	verb     verb
	without  []platform.Link // left null for now, to break a cycle
	vacate   value.Paths     // only these are written, to give up their values
	restamp  *stamp.Stamp    // only this is written
	children []*task         // created or deleted by the same request
	final    bool            // with this write, the step is done

	waits      map[*task][]platform.Link // the tasks that must come first, with the references that say so
	dependents []*task                   // the tasks that wait, or have waited, for this one
	placed     bool                      // it is in a queue, a round or a parent's request
}

// waitFor has t wait for another task, because of a reference.
func (t *task) waitFor(first *task, link platform.Link) {
	if t.waits == nil {
		t.waits = map[*task][]platform.Link{}
	}
	if t.waits[first] == nil {
		first.dependents = append(first.dependents, t)
	}
	t.waits[first] = append(t.waits[first], link)
}

// unplaced drops the placed tasks from the list, in place.
func unplaced(tasks []*task) []*task {
	return slices.DeleteFunc(tasks, func(t *task) bool { return t.placed })
}

func allOptional(links []platform.Link) bool {
	return !slices.ContainsFunc(links, func(link platform.Link) bool { return !link.Optional })
}

// A queue holds the tasks that wait for nothing, by kind.
type queue struct {
	kinds []*platform.Kind // in the order in which they are taken
	ready map[*platform.Kind][]*task
}

func newQueue(kinds []*platform.Kind, tasks []*task) *queue {
	q := &queue{kinds: kinds, ready: map[*platform.Kind][]*task{}}
	q.offer(tasks...)
	return q
}

// offer adds those of the tasks that wait for nothing.
func (q *queue) offer(tasks ...*task) {
	for _, t := range tasks {
		if len(t.waits) == 0 && !t.placed {
			t.placed = true
			q.ready[t.step.Kind] = append(q.ready[t.step.Kind], t)
		}
	}
}

// finish ends the waiting for these tasks.
func (q *queue) finish(tasks ...*task) {
	for _, t := range tasks {
		for _, dependent := range t.dependents {
			delete(dependent.waits, t)
			q.offer(dependent)
		}
	}
}

// next takes all that is ready of the first kind that has any.
func (q *queue) next() []*task {
	for _, k := range q.kinds {
		tasks := q.take(k)
		if len(tasks) > 0 {
			return tasks
		}
	}
	return nil
}

// hasReady reports whether anything is ready of a kind or of an earlier one.
func (q *queue) hasReady(upTo *platform.Kind) bool {
	kinds := q.kinds[:slices.Index(q.kinds, upTo)+1]
	return slices.ContainsFunc(kinds, func(k *platform.Kind) bool { return len(q.ready[k]) > 0 })
}

// take takes all that is ready of one kind.
func (q *queue) take(k *platform.Kind) []*task {
	tasks := q.ready[k]
	delete(q.ready, k)
	return tasks
}
