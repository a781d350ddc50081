package schedule

import (
	"fmt"
	"slices"

	"toolfit/internal/harness/record"
	"toolfit/internal/report"
	"toolfit/internal/support/phrase"
)

// maxUnscoredRounds is how many rounds may pass while an arm has only errors on some task.
const maxUnscoredRounds = 3

// Rounds hands out one driver's trials a round at a time, until its verdict stands. A round is one trial of
// each task on each arm that can still win. All that it goes by is in the stored trials, so a resume takes the same way.
type Rounds struct {
	Rule record.Rule `json:"rule"`
	Last int         `json:"last"`

	// Number is that of the latest round that was handed out.
	Number int `json:"number"`
	// Out names the arms that can no longer win.
	Out []string `json:"out,omitempty"`
	// Weighed counts the trials that were there at the latest look.
	Weighed int `json:"weighed"`

	// One of these is set once no round follows.
	Over  bool   `json:"over,omitempty"`
	Fault string `json:"fault,omitempty"`
}

// Ended reports whether no round follows.
func (r *Rounds) Ended() bool { return r.Over || r.Fault != "" }

// Next returns the trials of the next round that has any left to run, or none once the rounds have ended.
// Todo are all that had no result at the start, whether or not their arm will need them. Of two trials
// with one key, the later counts. Notes are for the user.
func (r *Rounds) Next(trials []*record.Trial, todo Keys) (due Keys, notes []string) {
	trials = latestOfEach(trials)
	r.Weighed = len(trials)

	for {
		seen := slices.DeleteFunc(slices.Clone(trials), func(t *record.Trial) bool { return t.Number > r.Number })
		standing := report.Stand(seen, r.Rule)

		// A round that an earlier start has begun is completed before anything is concluded.
		if begun := len(seen) < len(trials); !begun {
			notes = append(notes, r.conclude(standing, seen)...)
		}
		if r.Ended() {
			return nil, notes
		}
		notes = append(notes, r.drop(standing.Out)...)

		r.Number++
		for _, key := range todo {
			if key.Number == r.Number && !slices.Contains(r.Out, key.Arm) {
				due = append(due, key)
			}
		}
		if len(due) > 0 {
			return due, notes
		}
	}
}

func latestOfEach(trials []*record.Trial) []*record.Trial {
	latestFirst := slices.Clone(trials)
	slices.Reverse(latestFirst)
	slices.SortStableFunc(latestFirst, record.Order)
	return slices.CompactFunc(latestFirst, func(a, b *record.Trial) bool { return record.Order(a, b) == 0 })
}

// conclude ends the rounds if none should follow.
func (r *Rounds) conclude(standing report.Standing, seen []*record.Trial) (notes []string) {
	after := "after " + phrase.Count(r.Number, "round")
	latest := slices.DeleteFunc(slices.Clone(seen), func(t *record.Trial) bool { return t.Number < r.Number })
	onlyErrors := len(latest) > 0 && !slices.ContainsFunc(latest, func(t *record.Trial) bool { return t.Error == "" })

	switch {
	case standing.Verdict.Settled():
		r.Over = true
		return []string{fmt.Sprintf("Decided %s: %s", after, standing.Verdict.Headline())}
	case r.Number >= r.Last:
		r.Over = true
		return []string{fmt.Sprintf("Not decided %s, which is the limit. To go on, repeat the command with a higher --trials.", after)}
	case r.Number > 0 && len(latest) == 0:
		r.Over = true
		return []string{"Not decided, and max_trials allows no further round."}
	case onlyErrors:
		r.Fault = fmt.Sprintf("every trial of round %d ended in an error", r.Number)
	case r.Number >= maxUnscoredRounds && len(standing.Unscored) > 0:
		r.Fault = fmt.Sprintf("%s, some task has given %s no result that counts", after, phrase.Series(standing.Unscored))
	}
	return nil
}

// drop takes the arms that can no longer win.
func (r *Rounds) drop(out []string) (notes []string) {
	for _, arm := range out {
		if !slices.Contains(r.Out, arm) {
			notes = append(notes, fmt.Sprintf("After %s, %s can no longer win, and gets no more trials.", phrase.Count(r.Number, "round"), arm))
		}
	}
	r.Out = out
	return notes
}
