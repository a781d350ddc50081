package plan

import (
	"fmt"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
)

// planWanted plans the pack's objects. It first finds each one's counterpart,
// since comparing needs the target's ids of all that an object refers to.
func (p *planner) planWanted() error {
	if err := p.findCounterparts(); err != nil {
		return err
	}

	for _, s := range p.Steps {
		if err := p.planStep(s); err != nil {
			return err
		}
	}

	p.spreadSkips()
	p.remakeCarried()
	p.checkReferences()
	p.noteTwins()
	if p.Back != nil {
		p.Notes = append(p.Notes, p.Back.Notes...)
	}
	return nil
}

func (p *planner) planStep(s *Step) error {
	if planned, err := p.planBack(s); planned || err != nil {
		return err
	}
	if s.Have == nil {
		p.planMissing(s)
		return nil
	}
	normal, err := p.resolve(s)
	if err != nil {
		return err
	}

	switch {
	case s.Kind.Rows != nil:
		p.planRow(s, normal)
	case s.Kind.Single: // it is every pack's to set fields in
		s.Adopted = true
		p.holders[s.Have] = s
		p.planOurs(s, p.compare(s, normal))
	case s.Stamp != nil:
		p.planOurs(s, p.compare(s, normal))
	default:
		p.planForeign(s, p.compare(s, normal))
	}
	return nil
}

// hazards are the changes that a plain update must not make. A path is nil if there is no such change.
type hazards struct {
	fixed     value.Path // the first change to a field that an update cannot change
	destroyed value.Path // the first change that would destroy data
}

func (p *planner) hazards(s *Step) hazards {
	h := hazards{fixed: s.firstWrittenAt(s.Kind.Paths.Fixed)}

	// Where the platform file has no way to ask, the object is taken to hold data.
	destructive := s.firstWrittenAt(s.Have.Destructive)
	if destructive != nil && (!s.Kind.CanHoldData() || p.holdsData(s.Have)) {
		h.destroyed = destructive
	}
	return h
}

func (h hazards) describeLoss() string {
	return fmt.Sprintf("it may hold data, and %s would change", h.destroyed)
}

// planForeign plans an object whose counterpart is not ours.
func (p *planner) planForeign(s *Step, c comparison) {
	c.setChanges(s, holdNone)
	h := p.hazards(s)

	var choice Choice
	switch {
	case s.Question != nil: // a person has picked this one among several
		choice, _ = s.Question.Choice.split()
		if choice == ChooseAdopt && (h.fixed != nil || h.destroyed != nil) {
			field := h.fixed
			if field == nil {
				field = h.destroyed
			}
			p.block(CannotAdopt, "%s cannot adopt %s, since %s would have to change; reuse it or skip it.",
				s.Name(), s.Have.ID, field)
		}
	case p.ownsByParent(s.Kind) && len(s.Changes) == 0:
		s.Action = Reuse
		s.Why = "it is as the pack has it; no stamped parent shows that it is ours"
		return
	default:
		choice = p.askAboutForeign(s, h)
	}

	switch choice {
	case ChooseReuse:
		s.Action = Reuse
	case ChooseSkip:
		s.Action = Skip
	case ChooseAdopt, ChooseDestroy:
		p.adopt(s)
	}
}

func (p *planner) askAboutForeign(s *Step, h hazards) Choice {
	whose := p.whose(s.Have)
	switch {
	case h.fixed != nil:
		detail := fmt.Sprintf("%s, and its %s cannot be changed", whose, h.fixed)
		return p.ask(s, Foreign, detail, p.foreignChoices(s, s.Have)...)
	case h.destroyed != nil && p.adoptable(s.Have):
		return p.ask(s, Loses, whose+"; "+h.describeLoss(), p.foreignChoices(s, s.Have, ChooseDestroy)...)
	}
	return p.ask(s, Foreign, whose, p.foreignChoices(s, s.Have, ChooseAdopt)...)
}

func (p *planner) adopt(s *Step) {
	if other := p.holders[s.Have]; other != nil {
		p.block(AdoptedTwice, "%s and %s would both adopt %s; choose otherwise for one of them.",
			other.Name(), s.Name(), s.Have.Name())
	}

	s.Action = Update
	s.Adopted = true
	p.holders[s.Have] = s
}

// planRow plans a row that the target has. Once it has been created whole, it is the customer's.
func (p *planner) planRow(s *Step, normal value.Object) {
	if s.Stamp != nil && s.Stamp.Fields == nil {
		s.Action = Unchanged
		return
	}

	c := p.compare(s, normal)
	c.setChanges(s, holdEdits)
	switch {
	case s.Stamp != nil && s.ChangesValues():
		s.Action = Update
		s.Why = "an earlier run created it, and stopped before it was whole"
	case s.Stamp != nil:
		s.Action = Unchanged
		s.Changes = nil
	case len(s.Changes) == 0:
		s.Action = Reuse
		s.Why = "it is there already, as the pack has it"
	default:
		p.planForeign(s, c)
	}
}

// checkReferences blocks the plan once for each object that is referred to and is nowhere.
func (p *planner) checkReferences() {
	reported := map[platform.Name]bool{}
	for _, s := range p.Steps {
		if s.Action == Skip || (p.Back != nil && s.Action == Keep) {
			continue
		}
		for _, link := range s.Want.Links {
			if p.Back != nil && s.Have != nil && !s.rewrites(link.Path) {
				continue
			}
			_, observed := p.Snapshot.Objects[link.Kind]
			exists := p.wanted[link.To] != nil || p.byID[link.To] != nil
			if observed && !exists && !reported[link.To] {
				reported[link.To] = true
				p.block(MissingReference, "%s refers to %s, which neither the pack nor the target has.", s.Name(), link.To)
			}
		}
	}
}

// noteTwins names each of ours that has a double which nobody owns, as a create that landed late leaves.
func (p *planner) noteTwins() {
	var twins []string
	for _, s := range p.Steps {
		if s.Stamp == nil || s.Kind.IDs != platform.ByServer {
			continue
		}
		for _, o := range p.Matching(s.Kind, s.Have.Normal) {
			if p.owner[o] == nil && value.Equal(s.Kind.Paths.ID.Remove(o.Normal), s.Kind.Paths.ID.Remove(s.Have.Normal)) {
				twins = append(twins, fmt.Sprintf("%s (of %s)", o.Name(), s.Key))
			}
		}
	}

	if len(twins) > 0 {
		p.Notes = append(p.Notes, "These are duplicates that no pack owns, and are left alone: "+FirstFew(twins)+".")
	}
}
