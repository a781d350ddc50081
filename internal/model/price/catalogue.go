package price

import (
	_ "embed"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"toolfit/internal/model/modelname"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/yamlfile"
)

// catalogueJSON is made by scripts/update-prices from genai-prices, by Pydantic Services Inc. Its licence is in catalogue.LICENSE.
//
//go:embed catalogue.json
var catalogueJSON []byte

//go:embed supplement.yaml
var supplementYAML string

// A Catalogue holds providers' list prices.
type Catalogue struct {
	Source    string      `json:"source"`
	Date      string      `json:"date"`
	Providers []*Provider `json:"providers"`

	supplement supplement
}

// A Provider sells models at one address.
type Provider struct {
	ID      string     `json:"id"`
	Address string     `json:"address"`           // a regular expression for the start of its base URL
	Resells []string   `json:"resells,omitempty"` // providers whose prices hold for the models that it does not list
	Models  []*Listing `json:"models"`
}

// A Listing is one model at one provider. The first whose names match counts.
type Listing struct {
	ID    string `json:"id"`
	Names string `json:"names"` // a regular expression over lower case
	Price *Price `json:"price"` // nil if the model is not billed by tokens of text
	// Later holds the prices that were announced and not yet in force, by their first day.
	Later map[string]*Price `json:"later,omitempty"`

	date string
}

// priceOn returns the price that is in force on a day.
func (l *Listing) priceOn(day string) *Price {
	p := l.Price
	for _, first := range slices.Sorted(maps.Keys(l.Later)) {
		if first <= day {
			p = l.Later[first]
		}
	}
	return p
}

// A supplement is what the catalogue lacks.
type supplement struct {
	Date    string             `json:"date"`
	Models  map[string]*Price  `json:"models"`
	Fast    map[string]float64 `json:"fast"`
	Aliases map[string]string  `json:"aliases"`
}

// builtin is read on first use. A test holds that both files are sound.
var builtin = sync.OnceValue(func() *Catalogue {
	c := new(Catalogue)
	if err := json.Unmarshal(catalogueJSON, c); err != nil {
		panic(err)
	}
	if _, err := yamlfile.Parse("supplement.yaml", supplementYAML, &c.supplement); err != nil {
		panic(err)
	}

	today := time.Now().UTC().Format(time.DateOnly)
	for _, provider := range c.Providers {
		for _, listed := range provider.Models {
			listed.date = c.Date
			listed.Price = listed.priceOn(today)
			if factor, ok := c.supplement.Fast[listed.ID]; ok && provider.ID == anthropic {
				listed.Price.Tiers = map[string]*Price{"fast": listed.Price.times(factor)}
			}
		}
	}
	return c
})

const anthropic = "anthropic"

// makers are the providers of models that only they and their resellers can serve, so that the name alone tells
// the list price. An open model costs what its host asks, and has a price only at an address that the catalogue knows.
var makers = map[string]lazyregexp.Regexp{
	anthropic: lazyregexp.New(`^claude-`),
	"openai":  lazyregexp.New(`^(gpt-\d|o\d(-|$))`),
	"google":  lazyregexp.New(`^gemini-`),
	"x-ai":    lazyregexp.New(`^grok-`),
}

func makerOf(name string) string {
	for maker, names := range makers {
		if names.MatchString(modelname.Bare(name)) {
			return maker
		}
	}
	return ""
}

// bedrockName matches the names of Amazon Bedrock, whose regions cost more than the maker's list price.
var bedrockName = lazyregexp.New(`(^|[./])(anthropic|openai)\.`)

// providerAt returns the ID of the provider with a base URL, or "".
func (c *Catalogue) providerAt(address string) string {
	for _, provider := range c.Providers {
		if start := regexp.MustCompile("^(?:" + provider.Address + ")"); start.MatchString(address) {
			return provider.ID
		}
	}
	return ""
}

// A lookup is a model's name at a provider, which may be "".
type lookup struct{ provider, name string }

// found remembers each lookup, since one compiles a pattern for each of a provider's models.
var found sync.Map

// find returns a model's listing, or nil.
func (c *Catalogue) find(provider, name string) *Listing {
	key := lookup{provider, strings.ToLower(name)}
	listed, ok := found.Load(key)
	if !ok {
		listed, _ = found.LoadOrStore(key, c.search(key.provider, key.name))
	}
	return listed.(*Listing)
}

func (c *Catalogue) search(provider, name string) *Listing {
	if full, ok := c.supplement.Aliases[modelname.Bare(name)]; ok {
		name = full
	}

	maker := makerOf(name)
	switch {
	case provider != "":
	case maker != "" && bedrockName.MatchString(name):
		provider = "aws"
	default:
		provider = maker
	}

	spellings := []string{name, modelname.Unrouted(name), modelname.Bare(name)}
	if provider == maker { // a maker's patterns are not meant for routes
		spellings = spellings[1:]
	}
	for _, spelling := range spellings {
		if listed := c.listing(provider, spelling); listed != nil {
			return listed
		}
	}

	for id, p := range c.supplement.Models {
		if provider == maker && modelname.Same(id, name) {
			return &Listing{ID: id, Price: p, date: c.supplement.Date}
		}
	}
	return nil
}

func (c *Catalogue) listing(providerID, name string) *Listing {
	i := slices.IndexFunc(c.Providers, func(p *Provider) bool { return p.ID == providerID })
	if i < 0 {
		return nil
	}

	provider := c.Providers[i]
	for _, listed := range provider.Models {
		if regexp.MustCompile(listed.Names).MatchString(name) {
			return listed
		}
	}
	for _, other := range provider.Resells {
		if listed := c.listing(other, name); listed != nil {
			return listed
		}
	}
	return nil
}

// ProviderAt names the provider with a base URL, or returns "" if the catalogue does not know it.
func ProviderAt(address string) string { return builtin().providerAt(address) }

// Hosted reports whether a name is that of a model which nobody can run on a server of their own.
func Hosted(model string) bool {
	_, isAlias := builtin().supplement.Aliases[modelname.Bare(model)]
	return isAlias || makerOf(model) != ""
}

// IsOther reports whether a reply's model is known not to be the one that was asked for.
// A name that the catalogue lacks may be a proxy's own, and "-latest" may stand for any.
func IsOther(asked, answered string) bool {
	if makerOf(asked) == "" || strings.HasSuffix(asked, "-latest") || modelname.Same(asked, answered) {
		return false
	}

	wanted := builtin().find("", modelname.Unrouted(asked))
	got := builtin().find("", modelname.Unrouted(answered))
	return wanted != nil && (got == nil || got.ID != wanted.ID)
}
