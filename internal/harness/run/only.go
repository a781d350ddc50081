package run

import (
	"slices"
	"strconv"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// This file is for --trial, which runs single trials again.

var trialName = lazyregexp.New(`^(.+)/([^/]+)/([1-9]\d{0,4})$`)

// narrow limits the options to the tasks and arms of the trials that they name, and returns the keys of those.
func (o *Options) narrow() (keys []record.Key, err error) {
	if len(o.Only) > 0 && (len(o.Tasks)+len(o.Arms)+o.Trials+o.Shard.Count > 0 || o.Rule.UntilDecided) {
		return nil, usererror.Errorf("--trial says what to run, so leave out --task, --arm, --trials, --shard and --until-decided")
	}

	for _, name := range o.Only {
		parts := trialName.FindStringSubmatch(name)
		if parts == nil {
			return nil, usererror.Errorf("--trial is %q; write TASK/ARM/N, like branch/mcp/2, or give a number of trials with --trials", name)
		}

		number, _ := strconv.Atoi(parts[3])
		if key := (record.Key{Task: parts[1], Arm: parts[2], Number: number}); !slices.Contains(keys, key) {
			keys = append(keys, key)
			o.Tasks = append(o.Tasks, key.Task)
			o.Arms = append(o.Arms, key.Arm)
		}
	}
	return keys, nil
}

// namedSlots returns the named trials that are on one of the arms, with the seeds that they have in a whole run.
func (s *session) namedSlots(arms []*experiment.Arm) (slots []slot) {
	for _, key := range s.only {
		t := s.experiment.Task(key.Task)
		if t.RunsOn(key.Arm) && slices.ContainsFunc(arms, func(arm *experiment.Arm) bool { return arm.Name == key.Arm }) {
			slots = append(slots, slot{Key: key, task: t, seed: seedFor(s.Seed, t, key.Number)})
		}
	}
	return slots
}
