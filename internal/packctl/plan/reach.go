package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/support/phrase"
)

// An ability is something that a transport may be unable to do for a kind.
// Its value orders the list of what is lacking, and enters a blocked plan's hash.
type ability string

const (
	toCreate     ability = "create"
	toDelete     ability = "delete"
	toKeepLedger ability = "ledger"
	toReach      ability = "reach"
	toUpdate     ability = "update"
)

// A lack is an ability that the plan needs for a kind, and the transport does not have.
type lack struct {
	ability ability
	kind    string
}

func (l lack) String() string {
	if l.ability == toKeepLedger {
		return "keep the ledger for " + l.kind
	}
	return string(l.ability) + " " + l.kind
}

// checkReach blocks what the transport cannot do.
func (p *planner) checkReach() {
	p.checkRoutes()

	deletes := 0
	for _, s := range p.Steps {
		if s.sendsDelete() {
			deletes++
		}
	}
	if deletes == 0 {
		return
	}

	if p.DeletesOff != "" {
		p.Blocks = append(p.Blocks, Block{
			Kind:     DeletesDisabled,
			Subjects: []string{strconv.Itoa(deletes), p.DeletesOff},
			Text: fmt.Sprintf("The MCP server has deletes switched off, and the plan needs %s. It said: %s",
				phrase.Count(deletes, "delete"), p.DeletesOff),
		})
	}
	p.noteUnseenDependents()
}

// sendsDelete reports whether the step needs a request that deletes.
func (s *Step) sendsDelete() bool { return (s.Replace || s.Action == Delete) && s.With == nil }

// checkRoutes adds one block that counts the objects for which a request is lacking.
func (p *planner) checkRoutes() {
	counts := map[lack]int{}
	for _, o := range p.Pack.Objects {
		if p.Routes(o.Kind) == nil {
			counts[lack{ability: toReach, kind: o.Kind.Name}]++
		}
	}
	for _, s := range p.Steps {
		if ability, lacks := p.lackingAbility(s); lacks {
			counts[lack{ability: ability, kind: s.Kind.Name}]++
		}
	}
	if len(counts) == 0 {
		return
	}

	lacks := slices.SortedFunc(maps.Keys(counts), func(a, b lack) int {
		return cmp.Or(cmp.Compare(a.ability, b.ability), cmp.Compare(a.kind, b.kind))
	})
	var subjects, phrases []string
	for _, l := range lacks {
		subjects = append(subjects, string(l.ability), l.kind, strconv.Itoa(counts[l]))
		phrases = append(phrases, fmt.Sprintf("%s (%d)", l, counts[l]))
	}
	p.Blocks = append(p.Blocks, Block{
		Kind:     NoRoute,
		Subjects: subjects,
		Text:     fmt.Sprintf("%s has no way to %s.", p.transportName(), strings.Join(phrases, ", ")),
	})
}

// lackingAbility returns the first thing that a step needs and the transport cannot do for a kind that it reaches.
func (p *planner) lackingAbility(s *Step) (_ ability, lacks bool) {
	routes := p.Routes(s.Kind)
	if routes == nil {
		return "", false
	}

	inLedger := s.Kind.Stamp.Ledger
	hasStamp := s.Have != nil && s.Have.Stamp != nil
	changesObject := s.ChangesValues() || hasStamp || s.Kind.StampsObjects()
	sendsUpdate := (s.Action == Update || s.Action == Release) && changesObject
	writesEntry := inLedger && (s.Action == Create || s.Action == Update)
	switch {
	case s.Action == Create && routes.Create == nil:
		return toCreate, true
	case sendsUpdate && routes.Update == nil:
		return toUpdate, true
	case s.sendsDelete() && routes.Delete == nil:
		return toDelete, true
	case writesEntry && !p.KeepsLedger():
		return toKeepLedger, true
	}
	return "", false
}

// noteUnseenDependents warns if objects that the transport does not list could refer to what is deleted.
func (p *planner) noteUnseenDependents() {
	var unreached []string
	anyRefers := false
	for _, k := range p.Pack.Platform.Order {
		if p.Routes(k) == nil {
			unreached = append(unreached, k.Name)
			anyRefers = anyRefers || len(k.Refs) > 0
		}
	}

	if anyRefers {
		p.Notes = append(p.Notes, fmt.Sprintf("%s does not show %s. Any that depend on what is deleted go unseen.",
			p.transportName(), phrase.Series(unreached)))
	}
}

// transportName starts a sentence about what the transport can do.
func (p *planner) transportName() string {
	if p.Snapshot.ByMCP {
		return "The MCP server"
	}
	return "The platform file"
}
