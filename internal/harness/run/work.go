package run

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
	"toolfit/internal/support/phrase"
)

// work is one driver's part of a run.
type work struct {
	*driver
	examined []*preflight.Examined
	earlier  stored
	manifest *record.Manifest

	todo     schedule.Keys      // the trials that have no result yet
	broken   []*record.Trial    // those whose arm cannot run, each as an error
	unfit    []string           // the arms that cannot run, though they may have no trial left
	heldBack bool               // nothing of todo is to start
	guesses  map[string]float64 // a rough cost of one trial, by arm

	dir string // is set once the run starts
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
		w.say(fmt.Sprintf("Resuming: %s of %s done.", phrase.Number(done), phrase.Count(len(slots), "trial")))
	}

	for _, slot := range left {
		key := slot.Key
		key.Agent = w.id().Agent
		key.Model = w.id().Model

		arm := byName[slot.Arm].Found
		switch {
		case arm.Ran():
			w.todo = append(w.todo, key)
		case !w.inRounds() || slot.Number == 1: // no further round would come
			failed := harness.Spec{Key: key, Seed: slot.seed, Model: w.model.Model}.NewRecord(w.manifest.Isolation)
			failed.SetError(cause.Harness, arm.Problem)
			w.broken = append(w.broken, failed)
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

// spec returns that of a trial whose arm has been examined on this machine. The manifest has its time limit.
func (d *driver) spec(key record.Key, arms []*preflight.Examined, m *record.Manifest) harness.Spec {
	t := d.experiment.Task(key.Task)
	arm := arms[slices.IndexFunc(arms, func(arm *preflight.Examined) bool { return arm.Settings.Name == key.Arm })]

	spec := arm.Spec(t, key.Number, seedFor(d.Seed, t, key.Number))
	spec.TimeLimit = d.timeLimit(t, m)
	spec.Judges = d.judgesOf(t)
	if d.model.Scripted {
		spec.Solution = d.experiment.Solution(t, arm.Settings, d.Solution)
	}
	return spec
}

// writeStart writes the manifest, and an error for each trial of an arm that cannot run.
func (w *work) writeStart() error {
	if w.earlier.manifest != nil {
		w.manifest.Absorb(w.earlier.manifest)
	}
	if err := w.manifest.Write(w.dir); err != nil {
		return err
	}

	for _, t := range w.broken {
		if err := record.Replace(w.dir, t, nil); err != nil {
			return err
		}
	}
	return nil
}

// newPlan gives each driver its part and its queue. Drivers share the lane of their model, and that of their server.
func (s *session) newPlan(all []*work, budget *schedule.Budget) (*Plan, error) {
	order := &schedule.Schedule{Jobs: s.Jobs, Tasks: map[string]int{}, Lanes: map[string]int{}}
	seededAs := map[string]string{}
	for i, t := range s.tasks {
		order.Tasks[t.Name] = i
		seededAs[t.Name] = t.Base
	}
	join := func(q *schedule.Queue, lane string, limit int) {
		if limit > 0 {
			order.Lanes[lane] = min(cmp.Or(order.Lanes[lane], limit), limit)
			q.Lanes = append(q.Lanes, lane)
		}
	}

	p := &Plan{Schedule: order, Budget: budget}
	for _, w := range all {
		dir, err := filepath.Rel(s.Out, w.dir)
		if err != nil {
			return nil, err
		}
		part := &Part{
			Dir:      dir,
			Manifest: w.manifest,
			Billing:  w.model.Billing,
			SeededAs: seededAs,
			Prefix:   w.prefix(),
			Broken:   w.broken,
			Unfit:    w.unfit,
		}
		q := &schedule.Queue{Local: w.model.Billing.Free(), Paid: w.isPaid(), Guesses: w.guesses}

		switch {
		case w.heldBack:
		case w.inRounds():
			part.Todo = w.todo
			part.Earlier = w.earlier.trials
			q.Rounds = &schedule.Rounds{Rule: w.manifest.Rule, Last: w.trials()}
		default:
			part.Todo = w.todo
			q.Todo = slices.Clone(w.todo)
		}
		join(q, "model "+w.choice.Label(), w.choice.Concurrency)
		join(q, "server "+w.model.Address, w.model.Slots)

		p.Parts = append(p.Parts, part)
		order.Queues = append(order.Queues, q)
	}
	return p, nil
}
