package schedule

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/harness/record"
	. "toolfit/internal/support/testkit"
)

func TestKeysSurviveJSON(t *testing.T) {
	name := rapid.SampledFrom([]string{"", "a", "b/c", "é"})
	key := rapid.Custom(func(t *rapid.T) record.Key {
		return record.Key{Task: name.Draw(t, "task"), Arm: name.Draw(t, "arm"), Number: rapid.IntRange(1, 10_000).Draw(t, "number")}
	})
	Property(t, func(t *rapid.T) {
		keys := Keys(rapid.SliceOf(key).Draw(t, "keys"))
		data, _ := json.Marshal(keys)
		var back Keys
		if err := json.Unmarshal(data, &back); err != nil || !slices.Equal(back, keys) {
			t.Fatalf("got %v, %v", back, err)
		}
	})
}

func TestManyKeysFitAPayload(t *testing.T) {
	var keys Keys
	for i := range 200_000 {
		round, task := i/120, i/4%30
		keys = append(keys, record.Key{Task: fmt.Sprint("task-", task), Arm: fmt.Sprint("arm-", (i+round+task)%4), Number: round + 1})
	}
	data, err := json.Marshal(keys)
	Must(t, err)
	if len(data) > 100_000 {
		t.Errorf("they take %d bytes", len(data))
	}
}

func TestATrialThatIsPutBackKeepsItsRound(t *testing.T) {
	q := &Queue{Todo: Keys{{Arm: "a", Number: 1}, {Arm: "a", Number: 2}, {Arm: "b", Number: 2}, {Arm: "a", Number: 3}}}
	s := &Schedule{Jobs: 2, Queues: []*Queue{q}}
	whole := slices.Clone(q.Todo)

	_, first, _ := s.Next(nil)
	_, second, _ := s.Next(nil)
	_, _, third := s.Next(nil)
	Equal(t, "a third starts", third, false)

	s.PutBack(q, first)
	s.PutBack(q, second)
	Equal(t, "the order", fmt.Sprint(q.Todo), fmt.Sprint(whole))
	Equal(t, "the running trials", s.Running(), 0)
}

// A worker asks only once its allowance is nearly used, so that must be no different from asking each time.
func TestATrialWithinItsAllowanceMayProceed(t *testing.T) {
	Property(t, func(t *rapid.T) {
		b := &Budget{Limit: rapid.Float64Range(1, 100).Draw(t, "limit")}
		key := record.Key{Arm: "a"}
		b.Learn(key, Outcome{Cost: new(rapid.Float64Range(0, 0.5).Draw(t, "earlier"))})
		if b.Reserve(key, 0.01) != Proceed {
			t.Fatal("the trial does not start")
		}

		spent := 0.0
		for _, reply := range rapid.SliceOf(rapid.Float64Range(0, 5)).Draw(t, "replies") {
			spent += reply
			b.Spend(key, reply, reply)
			within := spent+reply < *b.Allowance(key)
			if answer := b.Afford(key); within && answer != Proceed {
				t.Fatalf("told to %s after %v", answer, spent)
			}
		}
	})
}
