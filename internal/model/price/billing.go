package price

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"toolfit/internal/model/transcript"
)

// Billing prices the replies of the model that a user has named.
type Billing struct {
	Table *Table `json:"table"`
	Model string `json:"model"`
	// Provider is the catalogue's name for who serves the model, if it knows the address.
	Provider string `json:"provider,omitempty"`
	// Local is set if the model runs on the user's own server.
	Local bool `json:"local,omitempty"`
}

// Free reports whether the model is local and has been given no price. Dollars are then left out, and not counted as zero.
func (b Billing) Free() bool { return b.Local && b.Price(b.Model) == nil }

// Date returns the day on which the model's price was listed.
func (b Billing) Date() string { return b.Table.listing(b.Provider, b.Model).date }

// Price returns the price of a reply that came under some model's name, or nil. A server may answer
// under a name of its own, and then a price for the name that the user gave is the one meant.
func (b Billing) Price(answeredAs string) *Price {
	if b.Local { // its name may be borrowed from a hosted model
		return b.Table.Own(b.Model)
	}

	p := b.Table.listing(b.Provider, answeredAs).Price
	if p != nil || Hosted(answeredAs) {
		return p
	}
	return b.Table.listing(b.Provider, b.Model).Price
}

// A Charge is what a provider bills for one reply.
type Charge struct {
	Model string // that answered
	Time  time.Time
	Usage transcript.Usage
	Terms transcript.Terms
}

// A Cost is a Charge in dollars.
type Cost struct {
	Dollars float64
	// Unknown is set if the model has no price.
	Unknown bool
	// Missing names each part of the bill that has no price. Dollars is then a lower bound.
	Missing []string
}

// usOnlyFactor is what Anthropic charges for keeping a request in the United States.
const usOnlyFactor = 1.1

// cheaperTiers cost less than the standard one, whose price would therefore be no lower bound.
var cheaperTiers = []string{"flex", "batch"}

// Cost prices a reply.
func (b Billing) Cost(charge Charge) (cost Cost) {
	p := b.Price(charge.Model)
	if p == nil {
		return Cost{Unknown: charge.Usage.Total() > 0}
	}
	rates := p.Under(charge.Terms, charge.Time)
	if rates.Price == nil {
		return Cost{Unknown: true}
	}

	context, output := rates.Price.Parts(charge.Usage)
	cost = Cost{Dollars: rates.Factor*(context+output) + rates.Fees, Missing: rates.Missing}

	for _, nested := range charge.Terms.Nested {
		if other := b.Table.listing(b.Provider, nested.Model).Price; other != nil {
			context, output := other.Parts(nested.Usage)
			cost.Dollars += rates.Factor * (context + output)
		} else {
			cost.Missing = append(cost.Missing, fmt.Sprintf("the model %s, which worked inside a reply", nested.Model))
		}
	}
	return cost
}

// Rates are a price as it holds for one reply.
type Rates struct {
	Price  *Price  // nil if it is not known, not even as a lower bound
	Factor float64 // on the tokens' dollars
	Fees   float64 // in dollars
	// Missing names each part of the bill that has no price.
	Missing []string
}

// Under returns the rates for a reply with some terms, at some time.
func (p *Price) Under(terms transcript.Terms, when time.Time) Rates {
	r := Rates{Price: p, Factor: 1, Missing: slices.Clone(terms.Unread)}
	if len(p.Hours) > 0 {
		r.Price = p.at(when)
	}

	switch {
	case terms.Tier == "":
	case r.Price.Tiers[terms.Tier] != nil:
		r.Price = r.Price.Tiers[terms.Tier]
	case slices.Contains(cheaperTiers, terms.Tier):
		return Rates{}
	default:
		r.Missing = append(r.Missing, "the tier "+terms.Tier)
	}

	switch terms.Region {
	case "":
	case "us":
		r.Factor = usOnlyFactor
	default:
		r.Missing = append(r.Missing, "the region "+terms.Region)
	}

	r.addFees(terms.Uses)
	return r
}

func (r *Rates) addFees(uses map[string]int64) {
	const thousand = 1000
	r.Fees += r.Price.Fees[EachRequest] / thousand
	if len(uses) == 0 {
		return
	}

	for _, tool := range slices.Sorted(maps.Keys(uses)) {
		if fee, listed := r.Price.Fees[tool]; listed {
			r.Fees += fee * float64(uses[tool]) / thousand
		} else {
			r.Missing = append(r.Missing, "the provider's tool "+tool)
		}
	}
}
