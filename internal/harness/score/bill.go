package score

import (
	"slices"

	"toolfit/internal/harness/record"
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/profile"
)

// A Bill is what a trial used.
type Bill struct {
	OfStep      map[int]*float64 // the dollars of each request that has a price, by its step's id
	Usage       transcript.Usage
	Requests    int
	PeakContext int64
	// LowerBound is set if a reply broke off, or came without its counts.
	LowerBound bool

	// Cost is nil if the model is free, or if a reply has no price.
	Cost *float64
	// ColdCost is Cost, had the provider's cache been empty at the start.
	ColdCost *float64
	// Unpriced names what both leave out.
	Unpriced []string
	// Causes estimates where the tokens went.
	Causes map[string]record.Spend
}

// Count adds up a transcript's replies.
func Count(t *transcript.Transcript, billing price.Billing) Bill {
	bill := Bill{Causes: map[string]record.Spend{}, OfStep: map[int]*float64{}}
	var billed, cold float64
	priced := !billing.Free()
	for _, step := range t.Steps {
		if step.Metrics == nil {
			continue
		}

		charge := price.Charge{Model: step.Model, Time: step.Time, Usage: step.Metrics.Usage(), Terms: step.Extra.Terms}
		cost := billing.Cost(charge)
		billed += cost.Dollars
		if !cost.Unknown && !billing.Free() {
			bill.OfStep[step.ID] = &cost.Dollars
		}
		priced = priced && !cost.Unknown
		bill.Unpriced = append(bill.Unpriced, cost.Missing...)

		alone := charge
		alone.Usage = withoutOthersCache(charge.Usage, bill.PeakContext)
		cold += billing.Cost(alone).Dollars

		bill.add(charge)
		bill.LowerBound = bill.LowerBound || step.Extra.Cut
	}

	slices.Sort(bill.Unpriced)
	bill.Unpriced = slices.Compact(bill.Unpriced)
	if priced {
		bill.Cost = &billed
		bill.ColdCost = &cold
	}
	for _, part := range profile.Transcript(t, billing.Price) {
		bill.Causes[part.Kind] = record.Spend{Tokens: part.Tokens, Cost: part.Cost}
	}
	return bill
}

func (b *Bill) add(charge price.Charge) {
	b.Requests++
	b.PeakContext = max(b.PeakContext, charge.Usage.Context())
	b.Usage.Add(charge.Usage)
	for _, nested := range charge.Terms.Nested {
		b.Usage.Add(nested.Usage)
	}
}

// withoutOthersCache returns a request's usage with the cache reads that its own trial cannot
// have written counted as writes. A trial can have written no more than its largest request so far.
func withoutOthersCache(usage transcript.Usage, largestEarlier int64) transcript.Usage {
	others := max(usage.CacheRead-largestEarlier, 0)
	usage.CacheRead -= others
	usage.CacheWrite += others
	if usage.CacheWriteHour > 0 {
		usage.CacheWriteHour += others
	}
	return usage
}
