package profile

import (
	"cmp"
	"strings"

	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/phrase"
)

// An amount is tokens with their cost. What an unpriced model used gets a
// weight in place of dollars, which ranks it and is never shown.
type amount struct {
	tokens, dollars, weight float64
	unpriced                float64 // of the tokens
}

func (a amount) plus(b amount) amount {
	return amount{tokens: a.tokens + b.tokens, dollars: a.dollars + b.dollars, weight: a.weight + b.weight, unpriced: a.unpriced + b.unpriced}
}

func (a amount) times(factor float64) amount {
	return amount{tokens: a.tokens * factor, dollars: a.dollars * factor, weight: a.weight * factor, unpriced: a.unpriced * factor}
}

func (a amount) minus(b amount) amount { return a.plus(b.times(-1)) }

// perToken returns the amount of one of its tokens.
func (a amount) perToken() amount {
	if a.tokens <= 0 {
		return amount{}
	}
	return a.times(1 / a.tokens)
}

// rank orders amounts by cost, whether their models have prices or not.
func (a amount) rank() float64 { return a.dollars + a.weight }

// roundingWeight is a weight so small that it is only what subtractions have left.
const roundingWeight = 1e-12

// cost returns the dollars, or nil if some of the tokens have no price.
func (a amount) cost() *float64 {
	if a.weight > roundingWeight {
		return nil
	}
	return new(max(a.dollars, 0))
}

// nominalPrice gives an unpriced model's tokens their weights, in the usual proportions.
var nominalPrice = &price.Price{Input: new(3.0), Output: new(15.0), CacheRead: new(0.3), CacheWrite: new(3.75)}

// A requestCost is a request's usage as amounts.
type requestCost struct {
	context amount
	cached  amount // the part of the context that was read from the cache
	output  amount
}

func (c requestCost) total() amount { return c.context.plus(c.output) }

// costOf prices usage. The rates may have no price.
func costOf(rates price.Rates, usage transcript.Usage) requestCost {
	p := cmp.Or(rates.Price, nominalPrice)
	newAmount := func(tokens int64, dollars float64) amount {
		if rates.Price != nil {
			return amount{tokens: float64(tokens), dollars: rates.Factor * dollars}
		}
		return amount{tokens: float64(tokens), weight: dollars, unpriced: float64(tokens)}
	}

	context, output := p.Parts(usage)
	cached, _ := p.Parts(transcript.Usage{CacheRead: usage.CacheRead})
	cost := requestCost{
		context: newAmount(usage.Context(), context),
		cached:  newAmount(usage.CacheRead, cached),
		output:  newAmount(usage.Output, output),
	}

	// A fee is for what the model did, such as a search.
	if usage.Output > 0 {
		cost.output.dollars += rates.Fees
	} else if usage.Context() > 0 {
		cost.context.dollars += rates.Fees
	}
	return cost
}

// atLeast writes the dollars, or their lower bound if some of the tokens have no price.
func (a amount) atLeast() string {
	switch {
	case a.cost() != nil:
		return phrase.Dollars(*a.cost())
	case a.dollars > 0 && !strings.HasPrefix(phrase.Dollars(a.dollars), "<"):
		return "≥" + phrase.Dollars(a.dollars)
	}
	return "unknown"
}

// Dollars writes a cost that may be unknown.
func Dollars(cost *float64) string {
	if cost == nil {
		return "unknown"
	}
	return phrase.Dollars(*cost)
}
