package run

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/task"
	. "toolfit/internal/support/testkit"
)

func TestPlans(t *testing.T) {
	Property(t, func(t *rapid.T) {
		var tasks []*task.Task
		for i := range rapid.IntRange(1, 5).Draw(t, "tasks") {
			tasks = append(tasks, &task.Task{Name: fmt.Sprint("t", i), Base: fmt.Sprint("t", i)})
		}
		arms := []*experiment.Arm{{Name: "a"}, {Name: "b"}, {Name: "baseline"}}
		trials, seed, shards := rapid.IntRange(1, 12).Draw(t, "trials"), rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 7).Draw(t, "shards")

		whole, seeds, lead := plan(tasks, arms, trials, seed, Shard{}), map[record.Key]uint64{}, 0
		for _, s := range whole {
			seeds[s.Key] = s.seed
			if lead += map[string]int{"a": 1, "b": -1}[s.Arm]; lead < -1 || lead > 1 {
				t.Fatalf("one arm is %d trials ahead at %s", lead, s.Key)
			}
		}
		if want := len(tasks) * (2*trials + min(trials, 2)); len(seeds) != want || len(whole) != want {
			t.Fatalf("%d slots, %d distinct, want %d", len(whole), len(seeds), want)
		}
		distinct := map[uint64]bool{}
		for key, value := range seeds {
			if key.Arm = "a"; seeds[key] != value {
				t.Fatalf("the arms of %s have different seeds", key)
			}
			distinct[value] = true
		}
		if len(distinct) != len(tasks)*trials {
			t.Fatal("two trials share a seed")
		}
		for index := 1; index <= shards; index++ {
			more := plan(tasks, arms, trials+3, seed, Shard{index, shards})
			for i, s := range plan(tasks, arms, trials, seed, Shard{index, shards}) {
				if value, ok := seeds[s.Key]; !ok || value != s.seed || more[i].Key != s.Key {
					t.Fatalf("%s is twice in the shards, has another seed, or moves when trials are added", s.Key)
				}
				delete(seeds, s.Key)
			}
		}
		if len(seeds) > 0 {
			t.Fatalf("no shard has %v", seeds)
		}
	})
}

func TestALocalModelChangesArmsAsSeldomAsARoundAllows(t *testing.T) {
	arms := []*experiment.Arm{{Name: "a"}, {Name: "b"}}
	tasks := []*task.Task{{Name: "s"}, {Name: "t"}}

	var order []string
	for _, slot := range armByArm(plan(tasks, arms, 2, 1, Shard{}), arms) {
		order = append(order, slot.String())
	}
	Equal(t, "the order", strings.Join(order, " "), "s/a/1 t/a/1 s/b/1 t/b/1 s/b/2 t/b/2 s/a/2 t/a/2")
}
