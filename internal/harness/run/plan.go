package run

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
	"toolfit/internal/model/price"
	"toolfit/internal/support/phrase"
)

// A Plan is one start of a run, examined and approved. It is plain data that
// survives JSON, so it can be carried out and concluded on other machines.
type Plan struct {
	// Parts has one for each of the schedule's queues, in their order.
	Parts    []*Part            `json:"parts"`
	Schedule *schedule.Schedule `json:"schedule"`
	Budget   *schedule.Budget   `json:"budget"`
}

// A Part is one driver's share of a plan.
type Part struct {
	// Dir is the driver's folder, as a path from the run's.
	Dir      string           `json:"dir"`
	Manifest *record.Manifest `json:"manifest"`
	Billing  price.Billing    `json:"billing"`
	// SeededAs has the name by which each task is seeded, which its prompt variants share.
	SeededAs map[string]string `json:"seeded_as"`
	// Prefix starts a line about the driver. It is empty if there is no other.
	Prefix string `json:"prefix,omitempty"`

	// Todo are the trials that have no result yet, and may start.
	Todo schedule.Keys `json:"todo"`
	// Broken are those whose arm cannot run, each as an error.
	Broken []*record.Trial `json:"broken,omitempty"`
	// Unfit names the arms that cannot run, though they may have no trial left.
	Unfit []string `json:"unfit,omitempty"`
	// Earlier are the trials of earlier starts, where rounds must weigh them.
	Earlier []*record.Trial `json:"earlier,omitempty"`
}

// PartOf returns the one that a trial belongs to, or nil.
func (p *Plan) PartOf(key record.Key) *Part {
	if i := slices.IndexFunc(p.Parts, func(part *Part) bool { return part.Manifest.Driver() == key.Driver() }); i >= 0 {
		return p.Parts[i]
	}
	return nil
}

// In returns the driver's folder in a run's.
func (p *Part) In(run string) string { return filepath.Join(run, p.Dir) }

// ErrorRecord returns that of a trial which could not be run, for a fault of ours.
func (p *Part) ErrorRecord(key record.Key, why string) *record.Trial {
	spec := harness.Spec{
		Key:   key,
		Seed:  seedOf(p.Manifest.Seed, p.SeededAs[key.Task], key.Number),
		Model: harness.Model{Scripted: p.Manifest.Scripted, Billing: p.Billing},
	}
	t := spec.NewRecord(p.Manifest.Isolation)
	t.SetError(cause.Harness, why)
	return t
}

// NextRound is given the trials that this start has finished. It returns those of the next round, and notes for the user.
func (p *Part) NextRound(rounds *schedule.Rounds, finished []*record.Trial) (due schedule.Keys, notes []string) {
	due, notes = rounds.Next(slices.Concat(p.Earlier, finished), p.Todo)
	for i := range notes {
		notes[i] = p.Prefix + notes[i]
	}
	return due, notes
}

// An Interruption is what has ended a start from outside. The zero value is nothing.
type Interruption string

// The interruptions, as a message names them.
const (
	Interrupted Interruption = "interrupted"
	Cancelled   Interruption = "cancelled"
)

// An Ending is how the trials of a plan came to an end, besides what its schedule and its budget say.
type Ending struct {
	Interruption Interruption
	// Err is why a trial was given up, or could not be stored.
	Err error
}

// Conclude closes the plan once no trial is running, and says how the run ended.
// It returns an error unless the run needs nothing more than a higher budget.
func (p *Plan) Conclude(dir string, ending Ending, say func(string)) error {
	if err := p.Close(dir); err != nil {
		return err
	}

	var (
		undone, errored int
		faults          []error
		unfit           []string
	)
	left := ""
	for i, part := range p.Parts {
		q := p.Schedule.Queues[i]
		undone += part.undone(q)
		errored += q.Errors + len(part.Broken)
		faults = append(faults, part.fault(q))
		for _, arm := range part.Unfit {
			if !slices.Contains(unfit, arm) {
				unfit = append(unfit, arm)
			}
		}
		if q.Rounds != nil {
			left = "at most "
		}
	}
	left += phrase.Count(undone, "trial")
	fault := errors.Join(faults...)

	switch {
	case ending.Interruption != "":
		return fmt.Errorf("%s with %s to go; to resume, repeat the command with --out %s", ending.Interruption, left, dir)
	case p.Budget.Halted != "":
		return fmt.Errorf("stopped with %s to go, since %s\nOnce that is mended, repeat the command with --out %s", left, p.Budget.Halted, dir)
	case ending.Err != nil:
		return ending.Err
	case fault != nil:
		return fmt.Errorf("stopped with %s to go, since %w\nOnce that is mended, repeat the command with --out %s", left, fault, dir)
	case p.Schedule.OutOfMoney:
		say(fmt.Sprintf("Stopped with %s to go: the budget is spent, or too little is left for another trial (%s of %s). "+
			"To resume, repeat the command with --out %s and a higher --budget.",
			left, phrase.Dollars(p.Budget.Spent), phrase.Dollars(p.Budget.Limit), dir))
	default:
		say("The run is in " + dir)
	}

	if errored > 0 {
		return fmt.Errorf("%s ended in an error; to try again, repeat the command with --out %s", phrase.Count(errored, "trial"), dir)
	}
	if len(unfit) > 0 {
		return fmt.Errorf("%s can no longer run, so the results in %s are not those of today's tools", phrase.Series(unfit), dir)
	}
	return nil
}

// Close writes down in a run's folder what only the end of the trials shows.
func (p *Plan) Close(dir string) error {
	for i, part := range p.Parts {
		if err := part.close(dir, p.Schedule.Queues[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Part) close(run string, q *schedule.Queue) error {
	if q.Fault != nil && q.Fault.Lasting == harness.LastingToolsUnseen {
		if err := p.withdraw(run, q.Fault.Error); err != nil {
			return err
		}
	}

	if q.Rounds == nil || !q.Rounds.Over {
		return nil
	}
	p.Manifest.Planned = q.Rounds.Weighed
	return p.Manifest.Write(p.In(run))
}

// withdraw makes errors of this start's trials in which the model made no call, once
// the server is known to drop tools. A few small tools leave no trace in the counts.
func (p *Part) withdraw(run, fault string) error {
	trials, err := record.ReadTrials(p.In(run))
	if err != nil {
		return err
	}

	for _, t := range trials {
		if t.Error != "" || t.ToolCalls > 0 || !slices.Contains(p.Todo, t.Key) {
			continue
		}
		t.SetError(cause.InputDropped, "withdrawn, since in a later trial "+fault)
		if err := t.Write(); err != nil {
			return err
		}
	}
	return nil
}

// undone counts the trials that this start could still have run.
func (p *Part) undone(q *schedule.Queue) int {
	if q.Rounds != nil && q.Rounds.Over {
		return 0
	}
	return len(p.Todo) - q.Finished
}

// fault returns what has stopped this driver alone, or nil.
func (p *Part) fault(q *schedule.Queue) error {
	switch {
	case q.Fault != nil:
		return errors.New(p.Prefix + q.Fault.Error)
	case q.Rounds != nil && q.Rounds.Fault != "":
		return errors.New(p.Prefix + q.Rounds.Fault)
	}
	return nil
}
