package trial

import (
	"testing"
	"testing/synctest"
	"time"

	. "toolfit/internal/support/testkit"
)

func TestWhenTheTimeRunsOut(t *testing.T) {
	const (
		limit    = 10 * time.Second
		patience = 5 * time.Second
	)
	await := func(takes, givenBack time.Duration) func(*clock) {
		return func(c *clock) {
			settle := c.Await()
			time.Sleep(takes)
			settle(givenBack)
		}
	}

	for name, c := range map[string]struct {
		happens func(*clock)
		want    time.Duration
	}{
		"nothing happens":             {func(*clock) {}, limit},
		"a reply in time":             {await(3*time.Second, 0), limit},
		"a wasted wait":               {await(3*time.Second, 3*time.Second), 13 * time.Second},
		"one wasted past the limit":   {await(12*time.Second, 12*time.Second), 22 * time.Second},
		"a reply that comes too late": {await(12*time.Second, 0), 12 * time.Second},
		"a reply that never comes":    {func(c *clock) { c.Await() }, limit + patience},
		"two pauses that overlap": {func(c *clock) {
			first := c.Pause()
			second := c.Pause()
			time.Sleep(time.Minute)
			first()
			time.Sleep(time.Minute)
			second()
		}, limit + 2*time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			expired := make(chan time.Duration, 2)
			c.happens(startClock(limit, patience, func() { expired <- time.Since(began) }))
			Equal(t, name, <-expired, c.want)
		})
	}
}
