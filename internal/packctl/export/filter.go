package export

import (
	"regexp"
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// A filter is KIND or KIND/PATTERN, where * is any text. It tries the id and the title, or a row's table, in any case.
type filter struct {
	text       string
	kind       *platform.Kind
	pattern    *regexp.Regexp
	hasPattern bool // or else it takes the whole kind
}

// filters say what a pack takes.
type filters struct {
	only   []filter // if there are none, it takes all but content
	except []filter
	with   []filter // content that it takes too
}

// names reports whether the filters ask for an object itself, and not only because another refers to it.
func (f filters) names(o *target.Object) bool {
	isContent := o.Kind.Rows != nil || o.Kind.Upload != nil
	return anyMatches(f.only, o) || anyMatches(f.with, o) || (len(f.only) == 0 && !isContent)
}

// namesTable reports whether the filters ask for the rows of a table.
func (f filters) namesTable(k *platform.Kind, table string) bool {
	return slices.ContainsFunc(slices.Concat(f.only, f.with), func(each filter) bool { return each.matchesTable(k, table) })
}

func (f filter) matchesTable(k *platform.Kind, table string) bool {
	return f.kind == k && f.pattern.MatchString(table)
}

func parseFilters(p *platform.Platform, texts []string) ([]filter, error) {
	var filters []filter
	for _, text := range texts {
		f, err := parseFilter(p, text)
		if err != nil {
			return nil, err
		}
		filters = append(filters, f)
	}
	return filters, nil
}

func parseFilter(p *platform.Platform, text string) (filter, error) {
	kindName, pattern, hasPattern := strings.Cut(text, "/")
	if !hasPattern {
		pattern = "*"
	}

	kind := p.Kinds[strings.ToLower(kindName)]
	if kind == nil {
		hint := suggest.Clause(kindName, value.SortedKeys(p.Kinds))
		return filter{}, usererror.Errorf("%s: no kind %q; %s", text, kindName, hint)
	}

	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, ""))
	expression := "(?is)^" + strings.ReplaceAll(quoted, `\*`, ".*") + "$"
	return filter{text: text, kind: kind, pattern: regexp.MustCompile(expression), hasPattern: hasPattern}, nil
}

func (f filter) matches(o *target.Object) bool {
	if o.Kind != f.kind {
		return false
	}
	if o.Kind.Rows != nil {
		table, _ := platform.TableOf(o.Body)
		return f.matchesTable(o.Kind, table)
	}
	return f.pattern.MatchString(o.ID) || f.pattern.MatchString(o.Kind.Title(o.Body))
}

func anyMatches(filters []filter, o *target.Object) bool {
	return slices.ContainsFunc(filters, func(f filter) bool { return f.matches(o) })
}

// checkPatterns fails for a pattern that matches nothing, since it is most likely misspelt.
func checkPatterns(filters []filter, inv *inventory) error {
	for _, f := range filters {
		namesTable := slices.ContainsFunc(value.SortedKeys(inv.tables[f.kind]), f.pattern.MatchString)
		if f.hasPattern && !namesTable && !slices.ContainsFunc(inv.objects, f.matches) {
			return usererror.Errorf("%s matches nothing on the target; * stands for any text", f.text)
		}
	}
	return nil
}
