package report

import (
	"slices"

	"toolfit/internal/harness"
)

// A Source is one driver's trials.
type Source struct {
	Experiment string
	Driver     harness.Driver
	Rule       harness.Rule      // that the trials were run by
	Manifest   *harness.Manifest // nil for trials from a CSV file
	Trials     []*harness.Trial
	Scripted   bool
	Notes      []Caveat // of the files that were read

	firstPath string          // the one that the rest are held against
	reader    *harness.Reader // of the trials' other files
	seeded    bool            // trials with the same seed met the same world
}

// unpriced reports whether the trials used tokens, and none that did has a cost.
func (s *Source) unpriced() bool {
	used := where(s.Trials, func(t *harness.Trial) bool { return t.Usage.Total() > 0 })
	if len(used) == 0 {
		return s.Manifest != nil && s.Manifest.Price == nil
	}
	return !slices.ContainsFunc(used, func(t *harness.Trial) bool { return t.Cost != nil })
}

// local reports whether the model ran on the user's own server. A trial's time then depends on the trial before it.
func (s *Source) local() bool {
	if s.Manifest == nil || s.Manifest.Server == nil {
		return false
	}
	return s.Manifest.Server.Local || s.Manifest.Price == nil
}

// Missing counts those that were planned and have no record.
func (s *Source) Missing() int {
	if s.Manifest == nil {
		return 0
	}
	return max(0, s.Manifest.Planned-len(s.Trials))
}

// note adds a caveat, unless there is one of its kind.
func (s *Source) note(c Caveat) {
	if !slices.ContainsFunc(s.Notes, func(other Caveat) bool { return other.Kind == c.Kind }) {
		s.Notes = append(s.Notes, c)
	}
}

// countOnce keeps one of the trials that have the same identity: the first that was scored.
// A later one repeats the same draw, and to choose among them by their results would bias the rates.
func countOnce[ID comparable](s *Source, identity func(*harness.Trial) ID) {
	var distinct []*harness.Trial
	place := map[ID]int{}
	repeated := map[ID]bool{}
	for _, t := range s.Trials {
		id := identity(t)
		i, seen := place[id]
		if !seen {
			place[id] = len(distinct)
			distinct = append(distinct, t)
			continue
		}

		repeated[id] = true
		if kept := distinct[i]; isScored(t) && (!isScored(kept) || t.Started.Before(kept.Started)) {
			distinct[i] = t
		}
	}

	s.Trials = distinct
	if len(repeated) > 0 {
		s.note(Caveat{Kind: CaveatRepeats, Trials: len(repeated)})
	}
}
