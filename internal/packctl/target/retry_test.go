package target

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "toolfit/internal/support/testkit"
)

func TestAReadIsRepeatedWithinItsLimits(t *testing.T) {
	const (
		fourPauses  = "250ms 500ms 1s 2s"
		outOfTime   = "more than the limit of 5m0s"
		untilLimit  = fourPauses + " 4s 8s 16s 16s 16s 16s 16s 16s 16s 16s 16s 16s 16s 16s 16s 16s 16s 16s 16s"
		interrupted = "interrupted"
	)

	for _, c := range []struct {
		name       string
		status     int
		retryAfter string
		deadline   time.Duration
		pauses     string
		err        string
	}{
		{name: "a refusal is final", status: 404, err: "404: Not Found"},
		{name: "a server's error gets four more tries", status: 500, pauses: fourPauses, err: "500: Internal"},
		{name: "so does a gateway's timeout", status: 504, pauses: fourPauses, err: "504: Gateway Timeout"},
		{name: "429 is waited out for five minutes", status: 429, pauses: untilLimit, err: outOfTime},
		{name: "so is 503", status: 503, pauses: untilLimit, err: outOfTime},
		{name: "the server's wait counts where it is longer", status: 502, retryAfter: "1", pauses: "1s 1s 1s 2s", err: "502"},
		{name: "a wait past the limit is not begun", status: 429, retryAfter: "200", pauses: "3m20s", err: outOfTime},
		{name: "an interrupt ends the wait", status: 429, deadline: time.Second, pauses: "250ms 500ms", err: interrupted},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx := t.Context()
				if c.deadline > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, c.deadline)
					defer cancel()
				}

				var pauses []string
				var last time.Time
				err := (&Client{Target: &Target{Times: defaultTimes}}).retryRead(ctx, func() error {
					if !last.IsZero() {
						pauses = append(pauses, fmt.Sprint(time.Since(last)))
					}
					last = time.Now()
					return statusFailure(&http.Response{StatusCode: c.status, Header: http.Header{"Retry-After": {c.retryAfter}}})
				})

				Fails(t, err, c.err)
				Equal(t, "the pauses", strings.Join(pauses, " "), c.pauses)
			})
		})
	}
}
