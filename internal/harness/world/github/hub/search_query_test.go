package hub

import (
	"slices"
	"testing"
)

func FuzzQuery(f *testing.F) {
	f.Add(`( slow OR "an export" ) AND -label:bug,docs NOT repo:org/r comments:1..* in:title sort:created-asc`)
	f.Add(`))( user:org created:>=2026-01-02T10:00 "open`)
	found := subject{
		repo:       &repo{owner: &user{login: "org"}, name: "r"},
		texts:      map[string]string{"title": "Slow export"},
		usualTexts: []string{"title"},
		facts:      map[string][]string{"label": {"bug"}, "comments": {"3"}, "created": {"2026-01-02"}},
	}

	f.Fuzz(func(t *testing.T, text string) {
		q := parseQuery(text)
		q.matches(found)

		for _, term := range q.terms {
			if slices.Contains([]string{"(", ")", "AND", "OR", "NOT"}, term) {
				continue
			}
			plain := query{terms: []string{term}}
			negated := query{terms: []string{"NOT", term}}
			if plain.matches(found) == negated.matches(found) {
				t.Errorf("NOT changes nothing for %q", term)
			}
		}
	})
}
