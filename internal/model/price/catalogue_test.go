package price

import (
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestAnAnnouncedPriceHoldsFromItsFirstDay(t *testing.T) {
	listed := Listing{
		Price: &Price{Input: new(2.0)},
		Later: map[string]*Price{
			"2026-12-01": {Input: new(4.0)},
			"2027-03-01": {Input: new(3.0)},
		},
	}

	for day, want := range map[string]float64{"2026-11-30": 2, "2026-12-01": 4, "2027-02-28": 4, "2027-03-01": 3} {
		Equal(t, "the input price on "+day, *listed.priceOn(day).Input, want)
	}
}

func TestTheCatalogueGivesThePriceOfToday(t *testing.T) {
	// Its price was $2 until 2026-12-01.
	Equal(t, "the input price", *new(Table).Find("gemini-4-argon").Input, 4.0)
}
