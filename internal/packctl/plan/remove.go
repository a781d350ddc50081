package plan

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
)

// A removal works out what becomes of the objects that are ours and no longer wanted.
type removal struct {
	*planner
	steps    []*Step
	leaving  map[*target.Object]bool // an open question counts as a yes, so that all questions show at once
	incoming map[*target.Object][]reference
	outgoing map[*target.Object][]reference
}

func (p *planner) planRemovals() {
	r := &removal{
		planner:  p,
		leaving:  map[*target.Object]bool{},
		incoming: map[*target.Object][]reference{},
		outgoing: map[*target.Object][]reference{},
	}

	for _, k := range p.Pack.Platform.Order {
		for _, o := range p.Snapshot.Objects[k] {
			unwanted := p.isOurs(o) && p.holders[o] == nil && !p.leavesAlone(platform.Name{Kind: k, ID: p.owner[o].Key})
			if unwanted && k.Rows == nil { // a row is the customer's
				r.add(o)
			}
		}
	}
	p.Steps = append(p.Steps, r.steps...)
	defer r.noteEdited()
	if len(r.leaving) == 0 {
		return
	}

	r.indexReferences()
	// An object that stays changes what deleting the others would do. Each round can only keep more, so this ends.
	for again := true; again; {
		again = r.decideAll()
	}
}

// noteEdited names the objects whose edits on the target go with them.
func (r *removal) noteEdited() {
	var edited []string
	for _, s := range r.steps {
		s.Drifted = r.wasEdited(s.Have)
		if s.Drifted && r.leaving[s.Have] {
			edited = append(edited, s.Name().String())
		}
	}

	if len(edited) > 0 {
		r.Notes = append(r.Notes, "These would be deleted with the edits that were made on the target: "+FirstFew(edited)+".")
	}
}

// giveBack has the fields that the pack set in a single object go back, but for those that have been edited since.
func giveBack(s *Step) {
	s.Action = Release
	s.Why = "the fields that the pack set go back to what they were"
	s.Base = s.Stamp.Fields

	c := comparison{sides: s.Sides(nil)}
	c.differences = c.sides.Compare()
	c.setChanges(s, holdEdits)
}

// add gives a step to one of ours that none of the pack's objects is paired with.
func (r *removal) add(o *target.Object) {
	owner := r.owner[o]
	s := &Step{Kind: o.Kind, Key: owner.Key, Have: o, Stamp: owner, Adopted: owner.Adopted}

	wanted := r.wanted[s.Name()]
	switch {
	case wanted != nil && wanted.Have == nil: // one of several with the stamp, and none is picked
		return
	case wanted != nil:
		s.Action = Release
		s.Why = "another object with the same stamp was picked"
	case s.Kind.Single:
		giveBack(s)
	case s.Adopted:
		s.Action = Release
		s.Why = "it was there before the pack, so it only loses the stamp"
	default:
		r.leaving[o] = true
	}

	if r.sharesStamp(s) {
		s.Key += "#" + o.ID
	}
	r.steps = append(r.steps, s)
	r.holders[o] = s
}

// sharesStamp reports whether other objects on the target are stamped with the same key.
func (r *removal) sharesStamp(s *Step) bool {
	return len(r.ours[platform.Name{Kind: s.Kind, ID: s.Stamp.Key}]) > 1
}

// decideAll plans each leaving object, and reports whether any stays after all.
func (r *removal) decideAll() (anyStays bool) {
	for _, s := range r.steps {
		if !r.leaving[s.Have] {
			continue
		}
		r.decide(s)
		if !r.leaving[s.Have] {
			anyStays = true
		}
	}
	return anyStays
}

// decide plans one leaving object.
func (r *removal) decide(s *Step) {
	s.Action = Delete
	s.Question = nil
	s.With = nil

	// What a delete does to others is judged at the object that is deleted, not at those that go with it.
	var effects impact
	if carrier := r.carrier(s.Have); carrier != nil {
		s.With = r.holders[carrier]
	} else {
		effects = r.impactOf(s.Have)
	}

	s.Affected = effects.affected
	choice := r.askAboutDelete(s, effects)
	switch {
	case choice == ChooseKeep:
		r.keep(s, Keep, "")
	case choice == ChooseRelease:
		r.keep(s, Release, "")
	case len(effects.neededBy) > 0: // it stays whatever the answer
		r.keep(s, Open, "")
	case choice != Undecided:
		s.Action = Delete
	}
}

// askAboutDelete asks the gravest question that a delete raises, if it raises any.
func (r *removal) askAboutDelete(s *Step, effects impact) Choice {
	stay := []Choice{ChooseKeep}
	if !r.ownsByParent(s.Kind) {
		stay = append(stay, ChooseRelease)
	}
	destroyOrStay := append([]Choice{ChooseDestroy}, stay...)
	deleteOrStay := append([]Choice{ChooseDelete}, stay...)
	carried := s.With != nil

	switch {
	case len(effects.neededBy) > 0:
		return r.ask(s, Needed, "needed by "+FirstFew(effects.neededBy), stay...)

	case !r.isCovered(s.Have) && r.holdsData(s.Have):
		detail := "it holds data, or could not be asked"
		if len(effects.affected) > 0 {
			detail += "; deleting it also affects " + FirstFew(effects.affected)
		}
		return r.ask(s, Loses, detail, destroyOrStay...)

	case len(effects.affected) > 0:
		return r.ask(s, Cascades, "deleting it also affects "+FirstFew(effects.affected), destroyOrStay...)

	case r.sharesStamp(s):
		return r.ask(s, Ambiguous, "others carry the same stamp, so it may be someone's copy", deleteOrStay...)

	case !carried && !r.Uninstall && (r.Back == nil || r.wasEdited(s.Have)):
		detail := ""
		if r.Back != nil {
			detail = "the deploy created it, and it has been edited since"
		}
		if s.OwnedByParent() {
			detail = "it has no stamp, so someone else may have added it to one of our " + s.Kind.Place.Parent
		}
		return r.ask(s, Gone, detail, deleteOrStay...)
	}

	// There is no question, but a decision that names the object or its kind may still hold it back.
	choice := r.choose(s, deleteOrStay, scopeKind)
	if slices.Contains(stay, choice) {
		s.Question = &Question{Reason: Gone, Choices: deleteOrStay, Choice: choice}
	}
	return choice
}

// keep holds an object back, and with it those of ours that it cannot do without.
func (r *removal) keep(s *Step, action Action, why string) {
	s.Action = action
	s.Why = why
	s.With = nil
	r.leaving[s.Have] = false

	for _, ref := range r.outgoing[s.Have] {
		if !ref.Unchecked {
			r.keepAlong(ref.to, action, fmt.Sprintf("%s stays, and needs it", s.Name()))
		}
	}

	for _, ref := range r.incoming[s.Have] {
		if ref.OnDelete != platform.Cascade || r.carrier(ref.from) != nil {
			continue
		}
		// An uninstall still takes our panels off a dashboard that stays, but not our fields out of a table.
		k := ref.from.Kind
		if !r.Uninstall || k.CanHoldData() || k.Place.Parent != "" {
			r.keepAlong(ref.from, action, fmt.Sprintf("it is part of %s, which stays", s.Name()))
		}
	}
}

// keepAlong holds back a leaving object for the sake of another that stays with this action.
// It loses its stamp only if the other does, and if it has one.
func (r *removal) keepAlong(o *target.Object, others Action, why string) {
	if !r.leaving[o] {
		return
	}

	action := Keep
	if others == Release && !r.ownsByParent(o.Kind) {
		action = Release
	}
	s := r.holders[o]
	s.Question = nil
	r.keep(s, action, why)
}

// FirstFew lists names, and only counts those beyond what a person would read.
func FirstFew(names []string) string {
	const shown = 20

	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
