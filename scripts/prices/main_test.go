package main

import (
	"testing"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

func TestConvertModel(t *testing.T) {
	const plain = `{"input_mtok":1,"output_mtok":2}`
	for _, c := range []struct{ from, want string }{
		{`{"prices":` + plain + `,"context_window":9}`, `{"input":1,"output":2,"window":9}`},
		{`{"prices":{"input_mtok":1}}`, `null`},
		{
			`{"prices":[{"prices":` + plain + `},
				{"constraint":{"start_date":"2026-02-01"},"prices":{"input_mtok":3,"output_mtok":4}},
				{"constraint":{"start_date":"2027-01-01"},"prices":{"input_mtok":5,"output_mtok":6}}]}`,
			`{"input":3,"output":4}`,
		},
		{
			`{"prices":[{"prices":` + plain + `},{"constraint":{"start_time":"01:00:00Z","end_time":"04:30:00Z"},"prices":` + plain + `}]}`,
			`{"input":1,"output":2,"hours":{"01:00-04:30":{"input":1,"output":2}}}`,
		},
		{
			`{"prices":{"input_mtok":{"base":1,"tiers":[{"start":9,"price":2}]},"output_mtok":{"base":2,"tiers":[{"start":9,"price":3}]}}}`,
			`{"input":1,"output":2,"long":{"above":9,"input":2,"output":1.5}}`,
		},
		{
			`{"prices":` + plain + `,"price_variants":[{"when":{"service_tier":"fast"},"prices":{"input_mtok":7,"web_searches_kcount":10}}]}`,
			`{"input":1,"output":2,"tiers":{"fast":{"input":7,"output":2,"fees":{"web_search":10}}}}`,
		},
	} {
		Equal(t, c.from, string(plainjson.Compact(convertModel(gjson.Parse(c.from), "2026-06-01"))), c.want)
	}
}

func TestAnAnnouncedPriceIsKeptWithItsFirstDay(t *testing.T) {
	model := gjson.Parse(`{"prices":[{"prices":{"input_mtok":1,"output_mtok":2}},
		{"constraint":{"start_date":"2026-02-01"},"prices":{"input_mtok":3,"output_mtok":4}},
		{"constraint":{"start_date":"2027-01-01"},"prices":{"input_mtok":5,"output_mtok":6}}]}`)

	Equal(t, "the later prices", string(plainjson.Compact(laterPrices(model, "2026-06-01"))), `{"2027-01-01":{"input":5,"output":6}}`)
}

func TestPattern(t *testing.T) {
	rule := `{"or":[{"equals":"A.1"},{"starts_with":"b"},{"and":[]},{"regex":"^c\\d$"}]}`
	Equal(t, "the pattern", pattern(gjson.Parse(rule)), `^a\.1$|^b|(?i:^c\d$)`)
}
