package run

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/record"
	"toolfit/internal/support/phrase"
)

// work is one driver's part of a run.
type work struct {
	*driver
	examined []*preflight.Examined
	earlier  stored
	manifest *record.Manifest

	todo     []harness.Spec     // the trials that have no result yet
	broken   []harness.Spec     // those whose arm cannot run
	unfit    []string           // the arms that cannot run, though they may have no trial left
	heldBack bool               // nothing of todo is to start
	guesses  map[string]float64 // a rough cost of one trial, by arm

	// These are set once the run starts.
	dir    string
	queue  *queue
	rounds *rounds // nil unless the trials are handed out in rounds
}

// inRounds reports whether the verdict decides how many trials run. A script has none.
func (d *driver) inRounds() bool { return d.Rule.UntilDecided && !d.model.Scripted }

// trials returns how many each task gets on each arm, at most.
func (d *driver) trials() int {
	switch {
	case d.inRounds():
		return cmp.Or(d.Trials, defaultRounds)
	case d.model.Scripted && d.Rule.UntilDecided:
		return 1
	case d.model.Scripted: // a script does the same each time
		return cmp.Or(d.Trials, 1)
	}
	return cmp.Or(d.Trials, defaultTrials)
}

// plan finds the trials that are left, and how many the driver will have once they are done.
func (w *work) plan() {
	var arms []*experiment.Arm
	byName := map[string]*preflight.Examined{}
	for _, arm := range w.examined {
		if arm.Found.Skipped == "" {
			arms = append(arms, w.asPlanned(arm.Settings))
			byName[arm.Settings.Name] = arm
		}
		if arm.Found.Problem != "" {
			w.unfit = append(w.unfit, arm.Settings.Name)
		}
	}

	slots := plan(w.tasks, arms, w.trials(), w.Seed, w.Shard)
	if len(w.only) > 0 {
		slots = w.namedSlots(arms)
	}
	if w.model.Billing.Free() {
		slots = armByArm(slots, arms)
	}
	left, total := w.earlier.remaining(slots)
	w.manifest.Planned = total

	done := len(slots) - len(left)
	switch {
	case done > 0 && w.inRounds():
		w.say(fmt.Sprintf("Resuming: %s done.", phrase.Count(done, "trial")))
	case done > 0:
		w.say(fmt.Sprintf("Resuming: %d of %s done.", done, phrase.Count(len(slots), "trial")))
	}

	for _, slot := range left {
		arm := byName[slot.Arm]
		switch {
		case arm.Found.Ran():
			w.todo = append(w.todo, w.spec(slot, arm))
		case !w.inRounds() || slot.Number == 1: // no further round would come
			w.broken = append(w.broken, w.spec(slot, arm))
		}
	}
}

// asPlanned lifts the baseline's usual cap in a run that drops failing arms by itself. One that succeeds must be weighed like any other.
func (w *work) asPlanned(arm *experiment.Arm) *experiment.Arm {
	if !w.inRounds() || arm.MaxTrials != nil {
		return arm
	}
	uncapped := *arm
	uncapped.MaxTrials = new(0)
	return &uncapped
}

func (w *work) spec(slot slot, arm *preflight.Examined) harness.Spec {
	spec := arm.Spec(slot.task, slot.Number, slot.seed)
	spec.TimeLimit = w.timeLimit(slot.task, w.earlier.manifest)
	spec.Judges = w.judgesOf(slot.task)
	if w.model.Scripted {
		spec.Solution = w.experiment.Solution(slot.task, arm.Settings, w.Solution)
	}
	return spec
}

// writeStart writes the manifest, and an error for each trial of an arm that cannot run.
func (w *work) writeStart() error {
	// The problems are taken first, since the earlier manifest may hold their arms in working order.
	var failed []*record.Trial
	for _, spec := range w.broken {
		t := spec.NewRecord(w.manifest.Isolation)
		t.SetError(cause.Harness, w.manifest.Arm(spec.Key.Arm).Problem)
		failed = append(failed, t)
	}

	if w.earlier.manifest != nil {
		w.manifest.Absorb(w.earlier.manifest)
	}
	if err := w.manifest.Write(w.dir); err != nil {
		return err
	}

	for _, t := range failed {
		if err := record.Begin(w.dir, t.Key); err != nil {
			return err
		}
		if err := record.Finish(w.dir, t, nil); err != nil {
			return err
		}
	}
	return nil
}

// enqueue gives each driver its queue. Drivers share the lane of their model, and that of their server.
func enqueue(all []*work) (queues []*queue) {
	lanes := map[string]*lane{}
	join := func(q *queue, name string, limit int) {
		if limit == 0 {
			return
		}
		if lanes[name] == nil {
			lanes[name] = &lane{limit: limit}
		}
		lanes[name].limit = min(lanes[name].limit, limit)
		q.lanes = append(q.lanes, lanes[name])
	}

	for _, w := range all {
		q := &queue{dir: w.dir, local: w.model.Billing.Free(), paid: w.isPaid(), guesses: w.guesses}
		switch {
		case w.heldBack:
		case w.inRounds():
			w.rounds = newRounds(w.manifest.Rule, w.trials(), w.todo, w.earlier.trials, w.say)
			q.nextRound = w.rounds.next
		default:
			q.todo = w.todo
		}

		server, _ := url.Parse(w.model.endpoint.BaseURL)
		join(q, "model "+w.choice.Label(), w.choice.Concurrency)
		join(q, "server "+server.Host, w.model.slots)
		w.queue = q
		queues = append(queues, q)
	}
	return queues
}

// closeRounds notes in the manifest that no more trials are planned, if the rounds have come to their end.
func (w *work) closeRounds() error {
	if w.rounds == nil || !w.rounds.over {
		return nil
	}
	w.manifest.Planned = len(w.rounds.trials)
	return w.manifest.Write(w.dir)
}

// undone counts the trials that this start could still have run.
func (w *work) undone() int {
	if w.heldBack || w.rounds != nil && w.rounds.over {
		return 0
	}
	return len(w.todo) - len(w.queue.finished)
}

// fault returns what has stopped this driver alone, or nil.
func (w *work) fault() error {
	switch {
	case w.queue.lasting != nil:
		return errors.New(w.queue.lasting.Record.Error)
	case w.rounds != nil:
		return w.rounds.err
	}
	return nil
}
