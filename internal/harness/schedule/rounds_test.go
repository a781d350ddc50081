package schedule

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"toolfit/internal/harness/record"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

// playRounds runs arms that are named for what they do, after some earlier trials. It returns all trials, and what was said.
func playRounds(arms []string, last int, earlier []*record.Trial) (r *Rounds, all []*record.Trial, said string) {
	var todo Keys
	done := map[record.Key]bool{}
	for _, t := range earlier {
		done[t.Key] = true
	}
	for number := 1; number <= last; number++ {
		for _, arm := range arms {
			if key := (record.Key{Task: "t", Arm: arm, Number: number}); !done[key] {
				todo = append(todo, key)
			}
		}
	}

	r = &Rounds{Rule: record.Rule{UntilDecided: true}, Last: last}
	all = slices.Clone(earlier)
	for !r.Ended() {
		due, notes := r.Next(all, todo)
		said += strings.Join(notes, "\n")
		for _, key := range due {
			all = append(all, playedTrial(key))
		}
	}
	return r, all, said
}

func playedTrial(key record.Key) *record.Trial {
	tokens := map[string]int{"cheap": 1000, "twin": 1000, "costly": 3000, "noisy": 400 + 1200*(key.Number%2), "failing": 100}[key.Arm]
	t := &record.Trial{Key: key, Seed: uint64(key.Number), Passed: key.Arm != "failing", Verdict: record.Verdict{Valid: true}}
	t.Usage = transcript.Usage{Input: int64(tokens + key.Number%3*len(key.Arm))}
	if key.Arm == "broken" {
		t.SetError("harness", "an outage")
	}
	return t
}

func trialsOf(arm string, all []*record.Trial) (count int) {
	for _, t := range all {
		if t.Arm == arm {
			count++
		}
	}
	return count
}

func TestWhenRoundsEnd(t *testing.T) {
	for arms, want := range map[string]string{
		"cheap costly failing": "cheap fits.",
		"cheap twin":           "fit alike",
		"failing":              "No surface fits.",
		"cheap noisy":          "Not decided after 40 rounds",
		"cheap broken":         "after 3 rounds, some task has given broken no result",
		"broken":               "every trial of round 1 ended in an error",
	} {
		r, _, said := playRounds(strings.Fields(arms), 40, nil)
		Contains(t, fmt.Sprint(said, r.Fault), want)
		Equal(t, arms+": the run is over", r.Over, r.Fault == "")
	}
}

func TestRoundsDropAnArmAndResumeTheSameWay(t *testing.T) {
	arms := []string{"cheap", "costly", "failing"}
	_, whole, said := playRounds(arms, 40, nil)
	Contains(t, said, "failing can no longer win")
	if failing, cheap := trialsOf("failing", whole), trialsOf("cheap", whole); failing > 4 || cheap <= failing || cheap > 20 {
		t.Errorf("the failing arm had %d trials, and the winner %d", failing, cheap)
	}

	for killedAfter := range len(whole) + 1 {
		_, resumed, _ := playRounds(arms, 40, whole[:killedAfter])
		Equal(t, "the trials", len(resumed), len(whole))
	}
}
