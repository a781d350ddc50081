package price

import (
	"cmp"
	"maps"
	"slices"

	"toolfit/internal/model/modelname"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/yamlfile"
)

// Format is the version of a price file.
const Format = 1

// A Table is the user's own prices, which come before the catalogue's.
type Table struct {
	Format int              `json:"format"`
	Date   string           `json:"date"`
	Models map[string]Price `json:"models"`
}

// Load reads the price file at path. For "" it returns a table that adds nothing to the catalogue.
func Load(path string) (*Table, error) {
	table := new(Table)
	if path == "" {
		return table, nil
	}

	doc, err := yamlfile.Read(path, table)
	if err != nil {
		return nil, err
	}
	if table.Format > Format {
		return nil, doc.Errorf([]string{"format"}, "this is format %d, and this toolfit reads up to %d; upgrade toolfit", table.Format, Format)
	}

	for _, model := range slices.Sorted(maps.Keys(table.Models)) {
		if err := check(doc, []string{"models", model}, new(table.Models[model])); err != nil {
			return nil, err
		}
	}
	return table, nil
}

var spanOfHours = lazyregexp.New(`^\d\d:\d\d-\d\d:\d\d$`)

func check(doc *yamlfile.Document, key []string, p *Price) error {
	if p == nil || p.Input == nil || p.Output == nil {
		return doc.Errorf(key, "give %s an input and an output price, in dollars per million tokens", key[len(key)-1])
	}

	figures := slices.Collect(maps.Values(p.Fees))
	for _, rate := range []*float64{p.Input, p.Output, p.CacheRead, p.CacheWrite, p.CacheWriteHour} {
		if rate != nil {
			figures = append(figures, *rate)
		}
	}
	if p.Long != nil {
		figures = append(figures, p.Long.Input, p.Long.Output, p.Long.CacheRead)
	}
	if slices.Min(figures) < 0 {
		return doc.Errorf(key, "a price cannot be below 0")
	}

	for tier, other := range p.Tiers {
		if err := check(doc, slices.Concat(key, []string{"tiers", tier}), other); err != nil {
			return err
		}
	}
	for span, other := range p.Hours {
		spanKey := slices.Concat(key, []string{"hours", span})
		if !spanOfHours.MatchString(span) {
			return doc.Errorf(spanKey, "write the hours in UTC like 00:30-16:30, not %q", span)
		}
		if err := check(doc, spanKey, other); err != nil {
			return err
		}
	}
	return nil
}

// Own returns the price that the user has given a model, or nil.
func (t *Table) Own(model string) *Price {
	for _, name := range []string{model, modelname.Undated(model), modelname.Bare(model)} {
		if p, ok := t.Models[name]; ok {
			return &p
		}
	}
	return nil
}

// Find returns the price of a model whose provider is not known, or nil.
func (t *Table) Find(model string) *Price { return t.listing("", model).Price }

// listing returns one without a price if there is none.
func (t *Table) listing(provider, model string) Listing {
	catalogue := builtin()
	listed := *cmp.Or(catalogue.find(provider, model), &Listing{ID: model, date: catalogue.Date})

	if own := cmp.Or(t.Own(model), t.Own(listed.ID)); own != nil {
		listed.Price = own
		listed.date = cmp.Or(t.Date, catalogue.Date)
	}
	return listed
}

// OwnWindow returns the window that the user's file gives a model, or 0. A
// hosted provider refuses what does not fit, and may allow more than the catalogue knows.
func (t *Table) OwnWindow(model string) int64 { return t.Models[model].Window }
