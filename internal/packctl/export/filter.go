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

// A filter is KIND or KIND/PATTERN, where * is any text. It tries the id and the title, in any case.
type filter struct {
	text       string
	kind       *platform.Kind
	pattern    *regexp.Regexp
	hasPattern bool // or else it takes the whole kind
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
	return f.pattern.MatchString(o.ID) || f.pattern.MatchString(o.Kind.Title(o.Body))
}

func anyMatches(filters []filter, o *target.Object) bool {
	return slices.ContainsFunc(filters, func(f filter) bool { return f.matches(o) })
}

// checkPatterns fails for a pattern that matches nothing, since it is most likely misspelt.
func checkPatterns(filters []filter, objects []*target.Object) error {
	for _, f := range filters {
		if f.hasPattern && !slices.ContainsFunc(objects, f.matches) {
			return usererror.Errorf("%s matches nothing on the target; * stands for any text", f.text)
		}
	}
	return nil
}
