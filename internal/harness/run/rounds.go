package run

import (
	"fmt"
	"maps"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
	"toolfit/internal/report"
	"toolfit/internal/support/phrase"
)

// maxUnscoredRounds is how many rounds may pass while an arm has only errors on some task.
const maxUnscoredRounds = 3

// rounds hands out one driver's trials a round at a time, until its verdict stands. A round is one trial of
// each task on each arm that can still win. All that it goes by is in the stored trials, so a resume takes the same way.
type rounds struct {
	rule record.Rule
	last int
	todo map[int][]harness.Spec // by round; each that has no result, whether or not its arm will need it
	say  func(string)

	trials map[record.Key]*record.Trial
	number int // of the latest round that was handed out
	out    []string

	// One of these is set once no round follows.
	over bool
	err  error
}

func newRounds(rule record.Rule, last int, todo []harness.Spec, earlier []*record.Trial, say func(string)) *rounds {
	r := &rounds{rule: rule, last: last, todo: map[int][]harness.Spec{}, say: say, trials: map[record.Key]*record.Trial{}}
	for _, spec := range todo {
		r.todo[spec.Key.Number] = append(r.todo[spec.Key.Number], spec)
	}
	r.take(earlier)
	return r
}

func (r *rounds) take(trials []*record.Trial) {
	for _, t := range trials {
		r.trials[t.Key] = t
	}
}

// upTo returns the trials of the rounds up to one.
func (r *rounds) upTo(number int) []*record.Trial {
	all := slices.SortedFunc(maps.Values(r.trials), record.Order)
	return slices.DeleteFunc(all, func(t *record.Trial) bool { return t.Number > number })
}

// next returns the trials of the next round that has any left to run, or none if the run is over.
func (r *rounds) next(finished []*record.Trial) []harness.Spec {
	r.take(finished)
	for {
		seen := r.upTo(r.number)
		standing := report.Stand(seen, r.rule)

		// A round that an earlier start has begun is completed before anything is concluded.
		if begun := len(seen) < len(r.trials); !begun && r.ends(standing, seen) {
			return nil
		}
		r.announce(standing.Out)

		r.number++
		due := slices.DeleteFunc(r.todo[r.number], func(spec harness.Spec) bool { return slices.Contains(standing.Out, spec.Key.Arm) })
		if len(due) > 0 {
			return due
		}
	}
}

// ends reports whether no round follows, and says why.
func (r *rounds) ends(standing report.Standing, seen []*record.Trial) bool {
	after := "after " + phrase.Count(r.number, "round")
	latest := slices.DeleteFunc(slices.Clone(seen), func(t *record.Trial) bool { return t.Number < r.number })
	onlyErrors := len(latest) > 0 && !slices.ContainsFunc(latest, func(t *record.Trial) bool { return t.Error == "" })

	switch {
	case standing.Verdict.Settled():
		r.over = true
		r.say(fmt.Sprintf("Decided %s: %s", after, standing.Verdict.Headline()))
	case r.number >= r.last:
		r.over = true
		r.say(fmt.Sprintf("Not decided %s, which is the limit. To go on, repeat the command with a higher --trials.", after))
	case r.number > 0 && len(latest) == 0:
		r.over = true
		r.say("Not decided, and max_trials allows no further round.")
	case onlyErrors:
		r.err = fmt.Errorf("every trial of round %d ended in an error", r.number)
	case r.number >= maxUnscoredRounds && len(standing.Unscored) > 0:
		r.err = fmt.Errorf("%s, some task has given %s no result that counts", after, phrase.Series(standing.Unscored))
	default:
		return false
	}
	return true
}

func (r *rounds) announce(out []string) {
	for _, arm := range out {
		if !slices.Contains(r.out, arm) {
			r.say(fmt.Sprintf("After %s, %s can no longer win, and gets no more trials.", phrase.Count(r.number, "round"), arm))
		}
	}
	r.out = out
}
