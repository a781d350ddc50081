package plan

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// wildcard stands in a decision for any kind or any key.
const wildcard = "*"

// A Decision answers the questions about one object, one kind ("*" for Key) or all ("*" for both).
type Decision struct {
	Target string // the only one that it is for, or "" for all
	Kind   string
	Key    string // or the object's title; either may end in ":FIELD"
	Choice Choice
}

func (d Decision) String() string { return d.Kind + "/" + d.Key + "=" + string(d.Choice) }

// Decisions are in the order given.
type Decisions []Decision

// For returns the decisions that hold on a target. Its own come last, so that they win over like ones for all.
func (ds Decisions) For(target string) Decisions {
	var forAll, own Decisions
	for _, d := range ds {
		switch d.Target {
		case "":
			forAll = append(forAll, d)
		case target:
			own = append(own, d)
		}
	}
	return append(forAll, own...)
}

// ParseDecision reads KIND/KEY=CHOICE, KIND=CHOICE or *=CHOICE, each of which may follow "TARGET:".
func ParseDecision(p *platform.Platform, text string) (Decision, error) {
	equals := strings.LastIndex(text, "=")
	if equals < 0 {
		return Decision{}, usererror.Errorf("%q is not KIND/KEY=CHOICE or KIND=CHOICE", text)
	}

	kind, key, hasKey := strings.Cut(strings.TrimSpace(text[:equals]), "/")
	if !hasKey {
		key = wildcard
	}
	targetName := ""
	if colon := strings.LastIndex(kind, ":"); colon >= 0 {
		targetName = kind[:colon]
		kind = kind[colon+1:]
	}

	word, id, picks := strings.Cut(strings.TrimSpace(text[equals+1:]), ":")
	d := Decision{Target: targetName, Kind: strings.ToLower(kind), Key: key, Choice: Choice(strings.ToLower(word))}

	if d.Kind != wildcard && p.Kinds[d.Kind] == nil {
		return d, usererror.Errorf("%s: no kind %q; %s", text, kind, suggest.Clause(kind, value.SortedKeys(p.Kinds)))
	}
	if !slices.Contains(allChoices, d.Choice) {
		return d, usererror.Errorf("%s: no choice %q; %s", text, word, suggest.Clause(word, Words(allChoices)))
	}
	if picks {
		d.Choice = d.Choice.picking(id)
	}
	return d, nil
}

// A scope says how closely a decision names an object. A higher one takes precedence.
type scope int

const (
	scopeNone scope = iota // it is about other objects
	scopeAll
	scopeKind
	scopeObject
)

// scope takes the step's title, which may stand for its key.
func (d Decision) scope(s *Step, title string) scope {
	namesTitle := title != "" && d.Key == title
	switch {
	case d.Kind != wildcard && d.Kind != s.Kind.Name:
		return scopeNone
	case d.Key == s.Key || namesTitle:
		return scopeObject
	case d.Key != wildcard:
		return scopeNone
	case d.Kind != wildcard:
		return scopeKind
	}
	return scopeAll
}

// choose returns the answer among these: the object's own, else its kind's, else
// one for all; of equals, the last. Decisions wider than widest do not count.
func (p *planner) choose(s *Step, choices []Choice, widest scope) Choice {
	title := s.Title()
	choice := Undecided
	best := scopeNone

	for i, d := range p.Decisions {
		scope := d.scope(s, title)
		if scope < widest || scope < best {
			continue
		}

		switch {
		case slices.Contains(choices, d.Choice):
			best = scope
			choice = d.Choice
			p.used[i] = true
		case scope == scopeObject && scope > best:
			// An object's own decision that does not fit leaves the question
			// open, since a wider one is then surely not what was meant.
			best = scope
			choice = Undecided
		}
	}
	return choice
}

// chooseForField returns the answer of the last decision that reads KIND/KEY:FIELD=overwrite or keep.
func (p *planner) chooseForField(s *Step, path value.Path) Choice {
	choice := Undecided
	for i, d := range p.Decisions {
		key, namesField := strings.CutSuffix(d.Key, ":"+path.String())
		if !namesField || (d.Choice != ChooseOverwrite && d.Choice != ChooseKeep) {
			continue
		}

		d.Key = key
		if d.scope(s, s.Title()) != scopeNone {
			choice = d.Choice
			p.used[i] = true
		}
	}
	return choice
}

// noteUnusedDecisions tells of each decision about one object that answered nothing.
func (p *planner) noteUnusedDecisions() {
	for i, d := range p.Decisions {
		if !p.used[i] && d.Key != wildcard {
			p.Notes = append(p.Notes, fmt.Sprintf("The choice %s answers no question.", d))
		}
	}
}
