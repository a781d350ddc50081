package histories_test

import (
	"flag"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"toolfit/internal/packctl/histories"
	. "toolfit/internal/support/testkit"
)

var count = flag.Int("histories", 150, "how many histories to play in memory")

func TestHistories(t *testing.T) {
	const quick = 30

	seeds := *count
	if testing.Short() {
		seeds = quick
	}

	var mu sync.Mutex
	total := histories.Tally{}
	t.Run("seed", func(t *testing.T) {
		for seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()

				var tally histories.Tally
				synctest.Test(t, func(t *testing.T) { tally = histories.Play(t, uint64(seed), histories.InMemory()) })

				mu.Lock()
				defer mu.Unlock()
				for event, n := range tally {
					total[event] += n
				}
			})
		}
	})

	t.Log(total)
	if !testing.Short() {
		Contains(t, fmt.Sprint(total), "changed on both sides", "edited on the target", "deleted on the target", "gone from the pack",
			"affect others", "refused for the lease", "stopped for an edit", "kill and late", "502 and late")
	}
}
