// Package price turns tokens into dollars. It never guesses: a model that is not listed has an unknown
// cost, however like a known one it is named, and a charge that is not understood makes a cost "at least".
package price

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"toolfit/internal/model/transcript"
)

// A Price is in dollars per million tokens. A cache price that is left out is that of input.
type Price struct {
	Input          *float64 `json:"input"`
	Output         *float64 `json:"output"`
	CacheRead      *float64 `json:"cache_read,omitempty"`
	CacheWrite     *float64 `json:"cache_write,omitempty"`
	CacheWriteHour *float64 `json:"cache_write_1h,omitempty"`
	Long           *Long    `json:"long,omitempty"`
	// Fees are in dollars per thousand uses, by the name of the provider's tool or EachRequest.
	Fees   map[string]float64 `json:"fees,omitempty"`
	Window int64              `json:"window,omitempty"` // the most tokens that a request may have

	// These take the whole price's place: at a speed or service tier, or at hours in UTC such as "00:30-16:30".
	Tiers map[string]*Price `json:"tiers,omitempty"`
	Hours map[string]*Price `json:"hours,omitempty"`
}

// EachRequest is the name of a fee that every request pays.
const EachRequest = "request"

// Long holds the factors by which a request costs more once its context is above a size.
type Long struct {
	Above     int64   `json:"above"`
	Input     float64 `json:"input"`
	Output    float64 `json:"output"`
	CacheRead float64 `json:"cache_read,omitempty"` // if it is not that of Input
}

// Parts returns what one request's context and its output cost.
func (p *Price) Parts(u transcript.Usage) (context, output float64) {
	const million = 1e6
	at := func(tokens int64, rate *float64) float64 { return float64(tokens) * *rate }

	writeRate := cmp.Or(p.CacheWrite, p.Input)
	read := at(u.CacheRead, cmp.Or(p.CacheRead, p.Input))
	fresh := at(u.Input, p.Input) +
		at(u.CacheWrite-u.CacheWriteHour, writeRate) +
		at(u.CacheWriteHour, cmp.Or(p.CacheWriteHour, writeRate))
	output = at(u.Output, p.Output)

	if p.Long != nil && u.Context() > p.Long.Above {
		read *= cmp.Or(p.Long.CacheRead, p.Long.Input, 1)
		fresh *= cmp.Or(p.Long.Input, 1)
		output *= cmp.Or(p.Long.Output, 1)
	}
	return (read + fresh) / million, output / million
}

// at returns the price that holds at a time of day.
func (p *Price) at(when time.Time) *Price {
	now := when.UTC().Format("15:04")
	for _, span := range slices.Sorted(maps.Keys(p.Hours)) {
		from, to, _ := strings.Cut(span, "-")
		inside := from <= now && now < to
		if to < from { // it spans midnight
			inside = from <= now || now < to
		}
		if inside {
			return p.Hours[span]
		}
	}
	return p
}

// times returns the rates of tokens multiplied by a factor.
func (p *Price) times(factor float64) *Price {
	scaled := func(rate *float64) *float64 {
		if rate == nil {
			return nil
		}
		return new(*rate * factor)
	}
	return &Price{
		Input:          scaled(p.Input),
		Output:         scaled(p.Output),
		CacheRead:      scaled(p.CacheRead),
		CacheWrite:     scaled(p.CacheWrite),
		CacheWriteHour: scaled(p.CacheWriteHour),
		Long:           p.Long,
		Fees:           p.Fees,
	}
}

// String gives the four main rates.
func (p *Price) String() string {
	if p == nil {
		return "unknown"
	}
	return fmt.Sprintf("$%g input, $%g cache write, $%g cache read, $%g output",
		*p.Input, *cmp.Or(p.CacheWrite, p.Input), *cmp.Or(p.CacheRead, p.Input), *p.Output)
}

// Whole gives all of a price that can change a bill.
func (p *Price) Whole() string {
	parts := []string{p.String()}
	if p == nil {
		return parts[0]
	}

	if p.CacheWriteHour != nil {
		parts = append(parts, fmt.Sprintf("$%g cache write for an hour", *p.CacheWriteHour))
	}
	if long := p.Long; long != nil {
		parts = append(parts, fmt.Sprintf("above %d tokens %g times the input, %g times the cache read and %g times the output",
			long.Above, long.Input, cmp.Or(long.CacheRead, long.Input), long.Output))
	}
	for _, use := range slices.Sorted(maps.Keys(p.Fees)) {
		parts = append(parts, fmt.Sprintf("$%g a thousand for %s", p.Fees[use], use))
	}
	for _, others := range []map[string]*Price{p.Tiers, p.Hours} {
		for _, name := range slices.Sorted(maps.Keys(others)) {
			parts = append(parts, fmt.Sprintf("at %s (%s)", name, others[name].Whole()))
		}
	}
	return strings.Join(parts, ", ")
}
