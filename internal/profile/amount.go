package profile

import (
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/phrase"
)

// An amount is tokens with their cost. What an unpriced model used gets a
// weight in place of dollars, which ranks it and is never shown.
type amount struct{ tokens, dollars, weight float64 }

func (a amount) plus(b amount) amount {
	return amount{tokens: a.tokens + b.tokens, dollars: a.dollars + b.dollars, weight: a.weight + b.weight}
}

func (a amount) times(factor float64) amount {
	return amount{tokens: a.tokens * factor, dollars: a.dollars * factor, weight: a.weight * factor}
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

// costOf prices usage. The price may be nil.
func costOf(p *price.Price, usage transcript.Usage) requestCost {
	isPriced := p != nil
	if !isPriced {
		p = nominalPrice
	}
	newAmount := func(tokens int64, dollars float64) amount {
		if isPriced {
			return amount{tokens: float64(tokens), dollars: dollars}
		}
		return amount{tokens: float64(tokens), weight: dollars}
	}

	context, output := p.Parts(usage)
	cached, _ := p.Parts(transcript.Usage{CacheRead: usage.CacheRead})
	return requestCost{
		context: newAmount(usage.Context(), context),
		cached:  newAmount(usage.CacheRead, cached),
		output:  newAmount(usage.Output, output),
	}
}

// Dollars writes a cost that may be unknown.
func Dollars(cost *float64) string {
	if cost == nil {
		return "unknown"
	}
	return phrase.Dollars(*cost)
}
