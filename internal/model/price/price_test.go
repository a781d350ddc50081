package price

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	. "toolfit/internal/support/testkit"

	"toolfit/internal/model/transcript"
)

func TestTheEmbeddedFilesAreSound(t *testing.T) {
	c := builtin()
	for _, provider := range c.Providers {
		for _, listed := range provider.Models {
			_, err := regexp.Compile(listed.Names)
			Must(t, err)
		}
	}
	for alias := range c.supplement.Aliases {
		Equal(t, alias+" has a price", new(Table).Find(alias) != nil, true)
	}
	for model := range c.supplement.Fast {
		Equal(t, model+" has a fast price", new(Table).Find(model).Tiers["fast"] != nil, true)
	}
}

func TestWhichListingANameGets(t *testing.T) {
	for _, c := range []struct{ address, name, want string }{
		{"", "claude-sonnet-4-6", "claude-sonnet-4-6"},
		{"", "Anthropic/Claude-Sonnet-4.6", "claude-sonnet-4-6"},
		{"", "claude-opus-5-5[1m]", "claude-opus-5-5"},
		{"", "claude-haiku-4-5-20251001", "claude-haiku-4-5"},
		{"", "claude-sonnet-4", "claude-sonnet-4-0"},
		{"", "sonnet", "claude-sonnet-5-6"},
		{"", "anthropic/claude-opus-5.6", "claude-opus-5-6"},
		{"", "us.anthropic.claude-sonnet-4-6", "regional.anthropic.claude-sonnet-4-6-v1:0"},
		{"", "bedrock/global.anthropic.claude-sonnet-4-6", "global.anthropic.claude-sonnet-4-6-v1:0"},
		{"", "openai/gpt-5.4-mini", "gpt-5.4-mini"},
		{"https://api.deepseek.com/v1", "deepseek-chat", "deepseek-chat"},
		{"https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4.6", "anthropic/claude-sonnet-4.6"},
		{"https://x.openai.azure.com/openai/v1", "gpt-5.5", "gpt-5.5"},
		{"https://llm.example.com/v1", "deepseek-chat", ""},
		{"", "openai/gpt-oss-20b", ""},
		{"", "claude-sonnet-9", ""},
		{"", "gpt-5.5-turbo", ""},
	} {
		got := ""
		if listed := new(Table).listing(ProviderAt(c.address), c.name); listed.Price != nil {
			got = listed.ID
		}
		Equal(t, c.address+" "+c.name, got, c.want)
	}
}

func TestIsOther(t *testing.T) {
	for _, c := range []struct {
		asked, answered string
		want            bool
	}{
		{"claude-sonnet-4-5", "claude-sonnet-4-5-20250929", false},
		{"us.anthropic.claude-sonnet-4-6", "claude-sonnet-4-6", false},
		{"gpt-5.6", "gpt-5.6-sol", false},
		{"sonnet", "claude-sonnet-5-5", false},
		{"gpt-5-in-production", "gpt-5-2025-08-07", false},
		{"claude-opus-5-6", "claude-opus-4-8", true},
		{"claude-sonnet-4-6", "glm-5", true},
		{"gpt-5.4", "gpt-5.4-mini", true},
	} {
		Equal(t, c.asked+" answered by "+c.answered, IsOther(c.asked, c.answered), c.want)
	}
}

const ownPrices = `format: 1
models:
  m:
    {input: 1, cache_write: 2, cache_write_1h: 4, cache_read: 0.5, output: 10, fees: {web_search: 10},
     long: {above: 2000000, input: 2, output: 3}, tiers: {fast: {input: 5, output: 50}}, hours: {"23:00-01:00": {input: 7, output: 0}}}
  helper: {input: 100, output: 0}
  claude-sonnet-5-6: {input: 9, output: 0}
`

func load(t *testing.T, text string) (*Table, error) {
	return Load(filepath.Join(Folder(t, map[string]string{"prices.yaml": text}), "prices.yaml"))
}

func TestWhatAReplyCosts(t *testing.T) {
	table, err := load(t, ownPrices)
	Must(t, err)

	const million = 1_000_000
	type terms = transcript.Terms
	plain := transcript.Usage{Input: million}
	nested := func(model string) terms { return terms{Nested: []transcript.Nested{{Model: model, Usage: plain}}} }
	for name, c := range map[string]struct {
		charge Charge
		want   string
	}{
		"input":                             {Charge{Usage: plain}, "1"},
		"cache lifetimes":                   {Charge{Usage: transcript.Usage{CacheWrite: 2 * million, CacheWriteHour: million}}, "6"},
		"a long context":                    {Charge{Usage: transcript.Usage{Input: million, CacheRead: 2 * million, Output: million}}, "34"},
		"a tier":                            {Charge{Usage: plain, Terms: terms{Tier: "fast"}}, "5"},
		"a region":                          {Charge{Usage: plain, Terms: terms{Tier: "fast", Region: "us"}}, "5.5"},
		"at night":                          {Charge{Usage: plain, Time: time.Date(2026, 1, 1, 0, 30, 0, 0, time.UTC)}, "7"},
		"searches":                          {Charge{Usage: plain, Terms: terms{Uses: map[string]int64{"web_search": 5}}}, "1.05"},
		"an advisor":                        {Charge{Usage: plain, Terms: nested("helper")}, "101"},
		"an unknown one":                    {Charge{Usage: plain, Terms: nested("x")}, "at least 1 [the model x, which worked inside a reply]"},
		"an unknown tier":                   {Charge{Usage: plain, Terms: terms{Tier: "ultra"}}, "at least 1 [the tier ultra]"},
		"an unknown region":                 {Charge{Usage: plain, Terms: terms{Region: "eu"}}, "at least 1 [the region eu]"},
		"an unknown tool":                   {Charge{Usage: plain, Terms: terms{Uses: map[string]int64{"x": 1}}}, "at least 1 [the provider's tool x]"},
		"a cheaper tier":                    {Charge{Usage: plain, Terms: terms{Tier: "flex"}}, "unknown"},
		"an overridden alias":               {Charge{Model: "sonnet", Usage: plain}, "9"},
		"a hosted model that is not listed": {Charge{Model: "claude-sonnet-9", Usage: plain}, "unknown"},
	} {
		if c.charge.Time.IsZero() {
			c.charge.Time = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
		}
		cost := Billing{Table: table, Model: "m"}.Cost(c.charge)

		got := fmt.Sprintf("%.6g", cost.Dollars)
		switch {
		case cost.Unknown:
			got = "unknown"
		case len(cost.Missing) > 0:
			got = fmt.Sprint("at least ", got, " ", cost.Missing)
		}
		Equal(t, name, got, c.want)
	}
}

func TestALocalModelIsFreeWhateverItsName(t *testing.T) {
	Equal(t, "free", Billing{Table: new(Table), Model: "ollama/claude-sonnet-4-6", Local: true}.Free(), true)
}

func TestMistakesInAPriceFile(t *testing.T) {
	for price, want := range map[string]string{
		"{input: 1}":                                "give m an input and an output price",
		"{input: 1, output: 1, fees: {x: -1}}":      "below 0",
		"{input: 1, output: 1, tiers: {fast: {}}}":  "give fast an input",
		"{input: 1, output: 1, hours: {night: {}}}": "like 00:30-16:30",
	} {
		_, err := load(t, "format: 1\nmodels:\n  m: "+price+"\n")
		Fails(t, err, "prices.yaml:3", want)
	}
}
