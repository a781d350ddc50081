package plan

import (
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// findCounterparts adds a step for each of the pack's objects, and settles which
// object on the target, if any, it is about. Those with a single stamp come
// first, since matching the others may need their ids.
func (p *planner) findCounterparts() error {
	for _, o := range p.Pack.Objects {
		s := &Step{Kind: o.Kind, Key: o.Key, Want: o, Action: Create}
		p.Steps = append(p.Steps, s)
		p.wanted[o.Name()] = s
		if ours := p.ours[o.Name()]; len(ours) == 1 {
			p.pair(s, ours[0])
		}
		p.pairBack(s)
	}

	for _, s := range p.Steps {
		if s.Have != nil {
			continue
		}
		normal, err := p.resolve(s)
		if err != nil {
			return err
		}
		p.identify(s, p.candidates(s, normal))
	}
	return nil
}

// pair makes an object on the target the counterpart of one in the pack.
func (p *planner) pair(s *Step, o *target.Object) {
	s.Have = o
	p.ids[s.Name()] = rawID(s.Kind, o.Body)

	if p.isOurs(o) && p.holders[o] == nil {
		s.Stamp = p.owner[o]
		s.Adopted = s.Stamp.Adopted
		p.holders[o] = s
	}
}

// rawID returns an object's id as references spell it, which need not be as text.
func rawID(k *platform.Kind, body value.Object) any { return k.Paths.ID[0].Get(body) }

// candidates returns the objects that could be the counterpart of one that has no single stamp.
func (p *planner) candidates(s *Step, normal value.Object) []*target.Object {
	if ours := p.ours[s.Name()]; len(ours) > 0 {
		return ours
	}
	if o := p.byID[s.Name()]; o != nil && s.Kind.IDs != platform.ByServer {
		return []*target.Object{o}
	}

	var foreign []*target.Object
	for _, o := range p.Matching(s.Kind, normal) {
		if !p.isOurs(o) {
			foreign = append(foreign, o)
		} else if p.hasFormerKey(o) {
			return []*target.Object{o}
		}
	}
	return foreign
}

// hasFormerKey reports whether one of ours is stamped with a key that only an
// earlier version of the pack gave it, and can take another.
func (p *planner) hasFormerKey(o *target.Object) bool {
	k := o.Kind
	keyIsGone := p.Pack.Find(platform.Name{Kind: k, ID: p.owner[o].Key}) == nil
	keyMayChange := k.IDs == platform.ByName || k.IDs == platform.ByServer
	return p.holders[o] == nil && keyIsGone && keyMayChange
}

// identify settles which of the candidates, if any, the step is about.
func (p *planner) identify(s *Step, candidates []*target.Object) {
	for _, o := range candidates {
		p.restOn(o)
	}

	var chosen *target.Object
	switch {
	case len(candidates) > 1:
		chosen = p.askWhich(s, candidates)
	case len(candidates) == 1:
		chosen = p.unlessCreatedBeside(s, candidates[0])
	}

	switch {
	case chosen != nil:
		p.pair(s, chosen)
	case s.Kind.IDs == platform.ByUUID:
		p.ids[s.Name()] = s.Key
	case s.Kind.IDs != platform.ByServer:
		p.ids[s.Name()] = rawID(s.Kind, s.Want.Body)
	}
}

// unlessCreatedBeside returns the only candidate, or nil if a person chose to create the pack's object beside it.
// That choice is needed before the others, since what refers to the object must know its id.
func (p *planner) unlessCreatedBeside(s *Step, o *target.Object) *target.Object {
	if p.isOurs(o) || !mayCreateBeside(s, o) {
		return o
	}
	choices := p.foreignChoices(s, o, ChooseAdopt)
	if p.choose(s, choices, scopeAll) != ChooseCreate {
		return o
	}

	p.ask(s, Foreign, p.whose(o), choices...)
	s.Action = Create
	return nil
}

// askWhich asks a person to pick one of several candidates. It returns nil if none is picked.
func (p *planner) askWhich(s *Step, candidates []*target.Object) *target.Object {
	stamped := len(p.ours[s.Name()]) > 0

	var ids []string
	var choices []Choice
	for _, o := range candidates {
		ids = append(ids, o.ID)
		if !stamped {
			choices = append(choices, ChooseReuse.picking(o.ID))
		}
		if stamped || p.adoptable(o) {
			choices = append(choices, ChooseAdopt.picking(o.ID))
		}
	}
	choices = append(choices, ChooseSkip)
	if !stamped && !exclusive(s.Kind) {
		choices = append(choices, ChooseCreate)
	}

	detail := "these all match it: "
	if stamped {
		detail = "these all carry its stamp, and those not adopted will lose it: "
	}

	choice, id := p.ask(s, Ambiguous, detail+strings.Join(ids, ", "), choices...).split()
	switch choice {
	case ChooseSkip:
		s.Action = Skip
	case ChooseCreate:
		s.Action = Create
	case ChooseReuse, ChooseAdopt:
		return candidates[slices.Index(ids, id)]
	}
	return nil
}

// exclusive reports whether the platform allows no second object that matches.
func exclusive(k *platform.Kind) bool {
	return k.IDs == platform.ByName || slices.ContainsFunc(k.Paths.Match, k.Paths.Unique.Cover)
}

// mayCreateBeside reports whether the target could hold the step's object as well as this one.
func mayCreateBeside(s *Step, o *target.Object) bool {
	idIsFree := s.Kind.IDs == platform.ByServer || o.ID != s.Key
	return idIsFree && !exclusive(s.Kind)
}

// adoptable reports whether an object is nobody's, and can take a stamp.
func (p *planner) adoptable(o *target.Object) bool {
	return p.owner[o] == nil && !o.System && !p.ownsByParent(o.Kind) && o.Kind.Rows == nil
}

// ownsByParent reports whether an object of the kind can be ours only through its parent's stamp.
func (p *Plan) ownsByParent(k *platform.Kind) bool { return k.Stamp.Parent != "" && !p.KeepsLedger() }

// whose says whom a foreign object belongs to.
func (p *planner) whose(o *target.Object) string {
	name := o.Name().String()
	if o.System {
		return name + " is the platform's own"
	}
	if owner := p.owner[o]; owner != nil {
		return name + " belongs to the pack " + owner.Pack
	}
	return name + " is there already"
}

// foreignChoices returns what may be done about a foreign object.
// The choice that would make it ours, if one is given, is offered only where it can be adopted.
func (p *planner) foreignChoices(s *Step, o *target.Object, takeOver ...Choice) []Choice {
	choices := []Choice{ChooseReuse}
	if p.adoptable(o) {
		choices = append(choices, takeOver...)
	}
	choices = append(choices, ChooseSkip)
	if mayCreateBeside(s, o) {
		choices = append(choices, ChooseCreate)
	}
	return choices
}

// listUnowned gives an uninstall a step for each of the pack's objects that is
// on the target with nothing to show that it is ours.
func (p *planner) listUnowned() {
	for _, o := range p.Pack.Objects {
		if o.Kind.Single || o.Kind.Rows != nil {
			continue
		}
		if ours := p.ours[o.Name()]; len(ours) > 0 {
			p.ids[o.Name()] = rawID(o.Kind, ours[0].Body)
			continue
		}

		s := &Step{Kind: o.Kind, Key: o.Key, Want: o, Action: Keep}
		normal, err := p.resolve(s)
		if err != nil {
			continue
		}
		candidates := p.candidates(s, normal)
		first := slices.IndexFunc(candidates, func(have *target.Object) bool { return !p.isOurs(have) })
		if first < 0 {
			continue
		}

		s.Have = candidates[first]
		s.Why = p.whose(s.Have) + ", and nothing shows that this pack made it"
		p.ids[o.Name()] = rawID(o.Kind, s.Have.Body)
		p.Steps = append(p.Steps, s)
	}
}
