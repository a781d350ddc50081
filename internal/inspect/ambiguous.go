package inspect

import (
	"slices"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

var (
	camelHump = lazyregexp.New(`(\p{Ll})(\p{Lu})`)
	word      = lazyregexp.New(`[\pL\pN]+`)
)

// wordsOf returns the words of a name or a text, in lower case.
func wordsOf(text string) []string {
	return word.FindAllString(strings.ToLower(camelHump.ReplaceAllString(text, "$1 $2")), -1)
}

// A choice is a tool or a skill, as a model sees it when it picks one.
type choice struct {
	finding Finding // says which it is
	clients []string
	name    []string
	words   map[string]bool // of its description
}

var fillers = strings.Fields("a an the of to in for from and or with by on this that its is are all")

func newChoice(finding Finding, clients []string, name, description string) choice {
	c := choice{finding: finding, clients: clients, name: wordsOf(name), words: map[string]bool{}}
	for _, w := range wordsOf(description) {
		if !slices.Contains(fillers, w) {
			c.words[strings.TrimSuffix(w, "s")] = true
		}
	}
	return c
}

// The shares of their words that two descriptions have in common, from which they count as alike.
const (
	alike             = 0.9
	alikeUnderOneName = 0.5
)

// resembles reports whether a model has nothing to go by. In "List the open issues" and "List the open pulls" it has:
// the one word that differs is in a name.
func (c choice) resembles(other choice) bool {
	shared := 0
	for w := range c.words {
		if other.words[w] {
			shared++
		}
	}
	likeness := float64(shared) / float64(max(len(c.words)+len(other.words)-shared, 1))

	if slices.Equal(c.name, other.name) {
		return likeness >= alikeUnderOneName || c.finding.Skill != ""
	}
	return likeness >= alike && !c.standsOutFrom(other) && !other.standsOutFrom(c)
}

func (c choice) standsOutFrom(other choice) bool {
	return slices.ContainsFunc(c.name, func(w string) bool {
		w = strings.TrimSuffix(w, "s")
		return c.words[w] && !other.words[w]
	})
}

// findAmbiguous names each tool or skill that resembles an earlier one, once.
func findAmbiguous(r *Report) (found []Finding) {
	var tools, skills []choice
	for _, s := range r.Servers {
		for _, t := range s.Tools {
			tools = append(tools, newChoice(Finding{Server: s.Name, Tool: t.Name}, s.Clients, t.Name, t.Description))
		}
	}
	for _, s := range r.Skills {
		if s.Tokens > 0 {
			skills = append(skills, newChoice(Finding{Skill: s.Name}, s.Clients, s.Name, s.Description))
		}
	}

	for _, choices := range [][]choice{tools, skills} {
		for i, c := range choices {
			competes := func(other choice) bool { return together(c.clients, other.clients) && c.resembles(other) }
			if first := slices.IndexFunc(choices[:i], competes); first >= 0 {
				found = append(found, indistinct(c.finding, choices[first].finding))
			}
		}
	}
	return found
}
