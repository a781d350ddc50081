package retry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	. "toolfit/internal/support/testkit"
)

func TestDo(t *testing.T) {
	busy := errors.New("busy")
	fatal := errors.New("fatal")

	for name, c := range map[string]struct {
		results []error
		want    error
		waited  time.Duration
	}{
		"success needs no wait":          {[]error{nil}, nil, 0},
		"an unmarked error is final":     {[]error{Later(busy), fatal}, fatal, time.Second},
		"waits double up to the longest": {[]error{Later(busy), Later(busy), Later(busy), nil}, nil, (1 + 2 + 3) * time.Second},
		"the tries run out":              {[]error{After(0, busy), After(0, busy), After(0, busy), After(0, busy)}, busy, 0},
		"a least wait":                   {[]error{AtLeast(5*time.Second, busy), AtLeast(0, busy), nil}, nil, (5 + 2) * time.Second},
		"the context ends first":         {[]error{After(time.Hour, busy)}, busy, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()

				var waited time.Duration
				policy := Policy{Tries: 4, First: time.Second, Longest: 3 * time.Second, Waiting: func() func() {
					began := time.Now()
					return func() { waited += time.Since(began) }
				}}
				tries := 0
				_, err := Do(ctx, policy, func() (int, error) {
					tries++
					return tries, c.results[tries-1]
				})

				Equal(t, "the error", err, c.want)
				Equal(t, "the tries", tries, len(c.results))
				Equal(t, "the wait", waited.Round(time.Millisecond), c.waited)
			})
		})
	}
}

func TestAsked(t *testing.T) {
	for text, want := range map[string]string{
		"2":                             "2s true",
		"0.5":                           "500ms true",
		"Mon, 02 Jan 2006 15:04:05 GMT": "0s true",
		"-1":                            "0s false",
		"NaN":                           "0s false",
		"":                              "0s false",
	} {
		Equal(t, text, fmt.Sprint(Asked(http.Header{"Retry-After": {text}})), want)
	}
}
