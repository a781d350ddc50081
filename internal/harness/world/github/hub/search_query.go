package hub

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"toolfit/internal/support/lazyregexp"
)

// A subject is what a search can find.
type subject struct {
	repo       *repo
	texts      map[string]string   // by the names that "in:" takes
	usualTexts []string            // the names of those that are searched without "in:"
	facts      map[string][]string // by qualifier; one without a key is unsupported
}

// A query is GitHub's search syntax: words, phrases, qualifiers, minus, NOT, AND, OR and brackets.
type query struct {
	terms []string
	in    []string
	sort  string

	// unknownQualifier is set by matching, if the query has one that a subject lacks.
	unknownQualifier string
}

// searchTerm matches a bracket, or a run of other characters in which quotes may hold anything.
var searchTerm = lazyregexp.New(`[()]|(?:[^\s()"]|"[^"]*"?)+`)

// maxTerms bounds the depth of brackets too. GitHub takes 256 characters of words.
const maxTerms = 256

func parseQuery(text string) *query {
	q := new(query)
	for _, term := range searchTerm.FindAllString(text, maxTerms) {
		key, value, _ := strings.Cut(term, ":")
		switch key {
		case "in":
			q.in = append(q.in, strings.Split(value, ",")...)
		case "sort":
			q.sort = value
		default:
			q.terms = append(q.terms, term)
		}
	}
	return q
}

// A conjunction is the state of the terms between two ORs. All of them must
// hold, except that several scopes (repo:, org: or user:) widen a search.
type conjunction struct {
	failed   bool
	hasScope bool
	inScope  bool
}

func (c *conjunction) add(held bool) {
	if !held {
		c.failed = true
	}
}

func (c *conjunction) addScope(held bool) {
	c.hasScope = true
	if held {
		c.inScope = true
	}
}

func (c *conjunction) holds() bool { return !c.failed && (c.inScope || !c.hasScope) }

func isScope(term string) bool {
	key, _, _ := strings.Cut(term, ":")
	return key == "repo" || key == "org" || key == "user"
}

func (q *query) matches(s subject) bool {
	matched, _ := q.evaluate(s, q.terms)
	return matched
}

// evaluate reads terms up to a closing bracket, and returns those after it.
func (q *query) evaluate(s subject, terms []string) (matched bool, rest []string) {
	var current conjunction
	negated := false // by a NOT before this term

	for len(terms) > 0 {
		term := terms[0]
		terms = terms[1:]

		switch {
		case term == ")":
			return matched || current.holds(), terms
		case term == "AND":
			// Terms side by side mean the same.
		case term == "NOT":
			negated = true
		case term == "OR":
			matched = matched || current.holds()
			current = conjunction{}
		case term == "(":
			var held bool
			held, terms = q.evaluate(s, terms)
			current.add(held != negated)
			negated = false
		case isScope(term) && !negated:
			current.addScope(q.holds(s, term))
		default:
			bare, minus := strings.CutPrefix(term, "-")
			held := q.holds(s, bare) != minus
			current.add(held != negated)
			negated = false
		}
	}
	return matched || current.holds(), nil
}

var qualifier = lazyregexp.New(`^([a-z-]+):(.+)$`)

// holds tests one word, phrase or qualifier.
func (q *query) holds(s subject, term string) bool {
	match := qualifier.FindStringSubmatch(term)
	if match == nil {
		return q.hasText(s, term)
	}

	facts := q.facts(s, match[1])
	for want := range strings.SplitSeq(match[2], ",") {
		want = strings.Trim(want, `"`)
		if slices.ContainsFunc(facts, func(fact string) bool { return satisfies(fact, want) }) {
			return true
		}
	}
	return false
}

func (q *query) hasText(s subject, phrase string) bool {
	names := q.in
	if names == nil {
		names = s.usualTexts
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains(indexed(s.texts[name]), indexed(phrase))
	})
}

// facts returns the values that a subject has for a qualifier.
func (q *query) facts(s subject, key string) []string {
	switch key {
	case "repo":
		return []string{s.repo.fullName()}
	case "org", "user", "owner":
		return []string{s.repo.owner.login}
	}

	facts, known := s.facts[key]
	if !known {
		q.unknownQualifier = key
	}
	return facts
}

// satisfies tests a fact against a qualifier's value, which may be a range of
// numbers or dates, like >3 or 2026-01-01..2026-02-01.
func satisfies(fact, want string) bool {
	if low, high, ok := strings.Cut(want, ".."); ok {
		notBelow := low == "*" || compareFact(fact, low) >= 0
		notAbove := high == "*" || compareFact(fact, high) <= 0
		return notBelow && notAbove
	}

	bound := strings.TrimLeft(want, "<>=")
	operator := strings.TrimSuffix(want, bound)
	if operator == "" {
		return strings.EqualFold(fact, want)
	}

	order := compareFact(fact, bound)
	switch {
	case order < 0:
		return strings.Contains(operator, "<")
	case order > 0:
		return strings.Contains(operator, ">")
	}
	return strings.Contains(operator, "=")
}

// compareFact compares as numbers if the bound is one. Otherwise it compares
// as dates, and cuts off a time of day, which facts do not have.
func compareFact(fact, bound string) int {
	if limit, err := strconv.Atoi(bound); err == nil {
		number, _ := strconv.Atoi(fact)
		return cmp.Compare(number, limit)
	}
	return strings.Compare(fact, bound[:min(len(bound), len(fact))])
}

// indexed is a text as a search index has it: only whole words match, and punctuation is lost.
func indexed(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	return " " + strings.Join(words, " ") + " "
}
