package target

import (
	"net/http"
	"sync/atomic"
	"time"
)

// A clock tells the server's time, so that writers on machines whose own clocks differ agree on when a lease runs out.
type clock struct {
	ahead atomic.Int64 // nanoseconds by which the server's clock is ahead of ours
}

// set takes the time from a reply.
func (c *clock) set(header http.Header) {
	const precision = 2 * time.Second // the header has whole seconds, and takes time to arrive

	told, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return
	}
	if (told.Sub(c.now())).Abs() > precision {
		c.ahead.Store(int64(time.Until(told)))
	}
}

// now has no monotonic reading, since that stands still while a laptop sleeps.
func (c *clock) now() time.Time { return time.Now().UTC().Round(0).Add(time.Duration(c.ahead.Load())) }

// Now returns the time on the server, as far as its replies have told it.
func (c *Client) Now() time.Time { return c.clock.now() }
