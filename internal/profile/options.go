package profile

import (
	"strconv"
	"time"

	"toolfit/internal/model/price"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// Options say what to count, and how to group it. Only Prices is needed.
type Options struct {
	Prices *price.Table
	// Since and Until bound the requests that count, and Split is where to compare before with after. Each may be zero.
	Since, Until, Split time.Time
	By                  Dimension
	// Catalog stands in where a log does not show its fixed context.
	Catalog *Catalog
	// Limit is the size in bytes from which the replay takes the relay to save a result, or 0 for the relay's default.
	Limit int

	roots      int // how many paths were given
	onlyCauses bool
}

func (o *Options) hasWindow() bool { return !o.Since.IsZero() || !o.Until.IsZero() }

func (o *Options) isInside(when time.Time) bool {
	if !o.hasWindow() {
		return true
	}
	return !when.IsZero() && !when.Before(o.Since) && (o.Until.IsZero() || when.Before(o.Until))
}

// startsOutside reports whether a thread's first request is outside the window, and with it the prompt that came before.
func (o *Options) startsOutside(t *thread) bool {
	for _, it := range t.items {
		if it.request != nil {
			return !o.isInside(it.request.Time)
		}
	}
	return o.hasWindow()
}

var daysAgo = lazyregexp.New(`^(\d{1,4})d$`)

// ParseDate reads a day, a moment, or so many days ago, in the local time zone.
// It returns when that starts, and when it ends. A moment does both at once.
func ParseDate(flag, text string, now time.Time) (start, end time.Time, err error) {
	if found := daysAgo.FindStringSubmatch(text); found != nil {
		days, _ := strconv.Atoi(found[1])
		text = now.AddDate(0, 0, -days).Format(time.DateOnly)
	}

	for _, layout := range []string{time.DateOnly, "20060102"} {
		if day, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return day, day.AddDate(0, 0, 1), nil
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return moment, moment, nil
		}
	}
	return start, end, usererror.Errorf("%s is %q; write a day like 2026-12-01, a moment like 2026-12-01T14:30, or days ago like 7d",
		flag, text)
}
