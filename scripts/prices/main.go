// Prices turns the data of genai-prices into toolfit's catalogue. It is the program behind scripts/update-prices.
//
//	prices SOURCE DATE < providers.json > catalogue.json
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/price"
	"toolfit/internal/support/plainjson"
)

func main() {
	log.SetFlags(0)
	providers, err := io.ReadAll(os.Stdin)
	if err != nil || !gjson.ValidBytes(providers) || len(os.Args) != 3 {
		log.Fatal("usage: prices SOURCE DATE < providers.json")
	}

	catalogue := price.Catalogue{Source: os.Args[1], Date: os.Args[2]}
	for _, provider := range gjson.ParseBytes(providers).Array() {
		catalogue.Providers = append(catalogue.Providers, convertProvider(provider, catalogue.Date))
	}

	// With a line for each model, a refresh can be reviewed.
	fmt.Printf("%s\n", bytes.ReplaceAll(plainjson.Compact(catalogue), []byte(`{"id":`), []byte("\n"+`{"id":`)))
}

func convertProvider(from gjson.Result, date string) *price.Provider {
	provider := &price.Provider{ID: from.Get("id").Str, Address: from.Get("api_pattern").Str}
	for _, other := range from.Get("fallback_model_providers").Array() {
		provider.Resells = append(provider.Resells, other.Str)
	}

	for _, model := range from.Get("models").Array() {
		listed := &price.Listing{ID: model.Get("id").Str, Names: pattern(model.Get("match"))}
		if _, err := regexp.Compile(listed.Names); err != nil || listed.Names == "" {
			log.Printf("left out, since its names cannot be read: %s at %s", listed.ID, provider.ID)
			continue
		}

		// One without a price stays listed, or a later model's wider pattern would take its name.
		listed.Price = convertModel(model, date)
		listed.Later = laterPrices(model, date)
		provider.Models = append(provider.Models, listed)
	}
	return provider
}

// pattern returns a rule for names as a regular expression over lower case, or "" if it cannot be one.
func pattern(rule gjson.Result) string {
	for kind, value := range rule.ForEach {
		text := regexp.QuoteMeta(strings.ToLower(value.Str))
		switch kind.Str {
		case "equals":
			return "^" + text + "$"
		case "starts_with":
			return "^" + text
		case "ends_with":
			return text + "$"
		case "contains":
			return text
		case "regex":
			return "(?i:" + value.Str + ")"
		case "and":
			// The later parts only rule out speech models, by a lookahead that Go cannot read.
			if strings.HasPrefix(value.Get("1.regex").Str, "^(?!") {
				return pattern(value.Get("0"))
			}
		case "or":
			var choices []string
			for _, choice := range value.Array() {
				if one := pattern(choice); one != "" {
					choices = append(choices, one)
				}
			}
			return strings.Join(choices, "|")
		}
	}
	return ""
}

// laterPrices returns the prices that begin after a date, by their first day.
func laterPrices(model gjson.Result, date string) map[string]*price.Price {
	later := map[string]*price.Price{}
	for _, entry := range append(model.Get("prices").Array(), model.Get("price_variants").Array()...) {
		if first := entry.Get("constraint.start_date").Str; first > date {
			later[first] = convertModel(model, first)
		}
	}
	return later
}

// convertModel returns the price that holds on a date, or nil if toolfit cannot bill by it.
func convertModel(model gjson.Result, date string) *price.Price {
	hasBegun := func(entry gjson.Result) bool { return entry.Get("constraint.start_date").Str <= date }

	rates := model.Get("prices")
	hours := map[string]*price.Price{}
	if rates.IsArray() { // a later entry overrules an earlier one
		for _, entry := range rates.Array() {
			from, to := entry.Get("constraint.start_time").Str, entry.Get("constraint.end_time").Str
			switch {
			case from != "":
				hours[clockTime(from)+"-"+clockTime(to)] = convertRates(entry.Get("prices").Map())
			case hasBegun(entry):
				rates = entry.Get("prices")
				clear(hours)
			}
		}
	}

	p := convertRates(rates.Map())
	if p == nil {
		return nil
	}
	p.Window = model.Get("context_window").Int()
	p.Hours = hours

	p.Tiers = map[string]*price.Price{}
	for _, variant := range model.Get("price_variants").Array() {
		tier := variant.Get("when.service_tier").Str
		changed := variant.Get("prices").Map()
		if tier == "" || len(changed) == 0 || !hasBegun(variant) {
			continue
		}

		merged := rates.Map()
		for name, rate := range changed {
			merged[name] = rate
		}
		if converted := convertRates(merged); converted != nil {
			p.Tiers[tier] = converted
		}
	}
	return p
}

func clockTime(withSeconds string) string { return withSeconds[:len("15:04")] }

// convertRates returns nil unless the rates are for text in and out, with at most one step for a long context.
func convertRates(rates map[string]gjson.Result) *price.Price {
	base := func(name string) *float64 {
		rate, listed := rates[name]
		switch {
		case !listed:
			return nil
		case rate.IsObject():
			return new(rate.Get("base").Num)
		}
		return new(rate.Num)
	}

	p := &price.Price{
		Input:          base("input_mtok"),
		Output:         base("output_mtok"),
		CacheRead:      base("cache_read_mtok"),
		CacheWrite:     base("cache_write_mtok"),
		CacheWriteHour: base("cache_write_1h_mtok"),
		Fees:           map[string]float64{},
	}
	_, billsReasoningApart := rates["output_reasoning_mtok"]
	if p.Input == nil || p.Output == nil || billsReasoningApart {
		return nil
	}

	for name, use := range feeNames {
		if fee := base(name); fee != nil {
			p.Fees[use] = *fee
		}
	}

	input, output := stepOf(rates["input_mtok"]), stepOf(rates["output_mtok"])
	if input.above != output.above {
		return nil
	}
	if input.above > 0 {
		p.Long = &price.Long{Above: input.above, Input: input.factor, Output: output.factor}
		if read := stepOf(rates["cache_read_mtok"]); p.CacheRead != nil && read.factor != input.factor {
			p.Long.CacheRead = read.factor
		}
	}
	return p
}

var feeNames = map[string]string{
	"web_searches_kcount":     "web_search",
	"storage_searches_kcount": "file_search",
	"requests_kcount":         price.EachRequest,
}

// A step is the factor by which a rate rises above a size of context.
type step struct {
	above  int64
	factor float64
}

func stepOf(rate gjson.Result) step {
	const precision = 1e6
	switch tiers := rate.Get("tiers").Array(); len(tiers) {
	case 0:
		return step{factor: 1}
	case 1:
		factor := tiers[0].Get("price").Num / rate.Get("base").Num
		return step{above: tiers[0].Get("start").Int(), factor: math.Round(factor*precision) / precision}
	}
	log.Fatalf("a rate has several steps, and toolfit knows only one: %s", rate.Raw)
	return step{}
}
