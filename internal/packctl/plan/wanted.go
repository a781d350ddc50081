package plan

import (
	"fmt"
	"slices"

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
		if s.Have == nil {
			continue
		}
		normal, err := p.resolve(s)
		if err != nil {
			return err
		}

		c := p.compare(s, normal)
		s.Changes = c.changes
		s.Resets = c.resets
		if s.Stamp != nil {
			p.planOurs(s, c)
		} else {
			p.planForeign(s, c)
		}
	}

	p.spreadSkips()
	p.checkReferences()
	return nil
}

// hazards are the changes that a plain update must not make. A path is nil if there is no such change.
type hazards struct {
	fixed     value.Path // the first change to a field that an update cannot change
	destroyed value.Path // the first change that would destroy data
}

func (p *planner) hazards(s *Step, c comparison) hazards {
	h := hazards{fixed: c.firstAt(s.Kind.Paths.Fixed)}

	// Where the platform file has no way to ask, the object is taken to hold data.
	destructive := c.firstAt(s.Have.Destructive)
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
	h := p.hazards(s, c)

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
	case s.OwnedByParent() && len(c.changes) == 0:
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

// planOurs plans an object whose counterpart has our stamp.
func (p *planner) planOurs(s *Step, c comparison) {
	if len(c.changes) == 0 {
		s.Action = Unchanged
		if c.stale {
			s.Action = Update
			s.Why = "only the stamp is out of date"
		}
		return
	}

	switch p.askAboutOurs(s, c) {
	case ChooseKeep:
		s.Action = Keep
	case ChooseReplace:
		s.Action = Create
		s.Replace = true
	case ChooseOverwrite, ChooseDestroy:
		s.Action = Update
	}
}

// askAboutOurs returns what to do with one of ours that differs. Where nothing is at stake, it asks nobody.
func (p *planner) askAboutOurs(s *Step, c comparison) Choice {
	h := p.hazards(s, c)
	switch {
	case h.fixed != nil && !s.Adopted && p.replaceable(s.Kind):
		detail := fmt.Sprintf("to change %s, it must be deleted and made again", h.fixed)
		return p.ask(s, Fixed, detail, ChooseReplace, ChooseKeep)
	case h.fixed != nil:
		return p.ask(s, Fixed, fmt.Sprintf("to change %s, give it another id in the pack", h.fixed), ChooseKeep)
	case h.destroyed != nil:
		return p.ask(s, Loses, h.describeLoss(), ChooseDestroy, ChooseKeep)
	case s.Question != nil: // a person has picked this one among several
		return ChooseOverwrite
	case c.edited && s.OwnedByParent():
		return p.ask(s, Edited, "it differs, and has no stamp to show which side changed", ChooseOverwrite, ChooseKeep)
	case c.edited:
		return p.ask(s, Edited, "", ChooseOverwrite, ChooseKeep)
	}
	return ChooseOverwrite
}

// replaceable reports whether deleting an object of the kind can touch nothing else.
func (p *planner) replaceable(k *platform.Kind) bool {
	if k.CanHoldData() {
		return false
	}
	for _, other := range p.Pack.Platform.Order {
		if slices.ContainsFunc(other.Refs, func(r *platform.Ref) bool { return r.Kind == k }) {
			return false
		}
	}
	return true
}

// spreadSkips skips all that depends on a skipped object.
func (p *planner) spreadSkips() {
	dependents := map[*Step][]*Step{}
	var queue []*Step
	for _, s := range p.Steps {
		for _, link := range s.Want.Links {
			if to := p.wanted[link.To]; to != nil {
				dependents[to] = append(dependents[to], s)
			}
		}
		if s.Action == Skip {
			queue = append(queue, s)
		}
	}

	for len(queue) > 0 {
		skipped := queue[0]
		queue = queue[1:]

		for _, s := range dependents[skipped] {
			if s.Action == Skip {
				continue
			}
			s.Action = Skip
			s.Why = fmt.Sprintf("it depends on %s, which is skipped", skipped.Name())
			s.Question = nil
			s.Replace = false
			queue = append(queue, s)
		}
	}
}

// checkReferences blocks the plan once for each object that is referred to and is nowhere.
func (p *planner) checkReferences() {
	reported := map[platform.Name]bool{}
	for _, s := range p.Steps {
		if s.Action == Skip {
			continue
		}
		for _, link := range s.Want.Links {
			_, observed := p.Snapshot.Objects[link.Kind]
			exists := p.wanted[link.To] != nil || p.byID[link.To] != nil
			if observed && !exists && !reported[link.To] {
				reported[link.To] = true
				p.block(MissingReference, "%s refers to %s, which neither the pack nor the target has.", s.Name(), link.To)
			}
		}
	}
}
