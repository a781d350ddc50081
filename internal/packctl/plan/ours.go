package plan

import (
	"fmt"
	"slices"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/value"
)

// An update is the planning of one of our objects that both the pack and the target have.
//
//	The pack has    The target has          Without a decision
//	changed it      left it alone           it is written
//	changed it      changed other fields    it is written, and the edits stay
//	changed it      changed the same field  a question
//	left it alone   changed it              a question, unless an earlier deploy has left those edits in place
type update struct {
	*planner
	comparison
	step *Step

	packChanged bool
	byField     map[string]Choice // the answers for single fields, by path
	choices     []Choice
	choice      Choice // the answer for the object
}

// planOurs plans an object whose counterpart is ours.
func (p *planner) planOurs(s *Step, c comparison) {
	u := &update{
		planner:     p,
		comparison:  c,
		step:        s,
		packChanged: c.newTag || slices.ContainsFunc(c.differences, func(d merge.Difference) bool { return d.Side != merge.OnTarget }),
		choices:     []Choice{ChooseOverwrite, ChooseKeep, ChooseMerge},
	}

	edited := slices.ContainsFunc(c.differences, holdEdits)
	s.Drifted = edited && s.Stamp != nil && !s.OwnedByParent()
	if edited {
		u.readDecisions()
	}
	c.setChanges(s, u.holds)
	if !u.canMerge() {
		u.giveUpMerging()
	}

	switch u.ask() {
	case Undecided:
	case ChooseKeep:
		s.Action = Keep
	case ChooseReplace:
		s.Action = Create
		s.Replace = true
		s.Held = nil
		s.Resets = nil
	default:
		u.write()
	}
}

func (u *update) readDecisions() {
	s := u.step
	u.choice = u.choose(s, u.choices, scopeAll)
	if s.Question != nil { // a person has picked this one among several, to give it the pack's values
		u.choice = ChooseOverwrite
	}

	u.byField = map[string]Choice{}
	for _, d := range u.differences {
		if d.Side == merge.InPack {
			continue
		}
		if choice := u.chooseForField(s, d.Path); choice != Undecided {
			u.byField[d.Path.String()] = choice
			s.fieldChoices = append(s.fieldChoices, d.Path.String()+"="+string(choice))
		}
	}
}

// isAtIssue reports whether a difference needs an answer for the object.
func (u *update) isAtIssue(d merge.Difference) bool {
	switch {
	case d.Side == merge.InPack || u.byField[d.Path.String()] != Undecided:
		return false
	case d.Side == merge.Both:
		return true
	case u.newTag && u.step.Kind.Upload != nil: // any edit may be a sign that the content was replaced
		return true
	}
	return !u.packChanged && !d.Kept
}

// holds reports whether the target's value stays. An open question counts as overwrite, so that all hazards show at once.
func (u *update) holds(d merge.Difference) bool {
	if choice := u.byField[d.Path.String()]; choice != Undecided {
		return choice == ChooseKeep
	}

	switch {
	case d.Side == merge.InPack:
		return false
	case u.choice == ChooseMerge:
		return true
	case u.choice == ChooseOverwrite && !d.Unset:
		return false
	case u.choice == ChooseOverwrite && !u.packChanged && u.choose(u.step, u.choices, scopeObject) == ChooseOverwrite:
		return false
	}
	return !u.isAtIssue(d)
}

// canMerge is false if writing the pack's other values would change a held one, as where the server derives one field from another.
func (u *update) canMerge() bool {
	s := u.step
	if len(s.Held) == len(u.untouched) || !s.ChangesValues() {
		return true
	}

	merged, err := s.Kind.Normal(s.Merge(s.Have.Body, u.withTargetIDs(s)))
	return err == nil && !slices.ContainsFunc(s.Held, func(path value.Path) bool {
		return !value.Alike(path.Get(merged), path.Get(s.Have.Normal))
	})
}

func (u *update) giveUpMerging() {
	for i, d := range u.differences {
		if d.Side == merge.OnTarget {
			u.differences[i].Side = merge.Both
		}
	}

	u.choices = []Choice{ChooseOverwrite, ChooseKeep}
	u.choice = u.choose(u.step, u.choices, scopeAll)
	u.byField = nil
	u.setChanges(u.step, holdNone)
}

// ask puts the gravest question that the step raises, and returns what to do. Where nothing is at stake, it asks nobody.
func (u *update) ask() Choice {
	s := u.step
	h := u.hazards(s)
	switch {
	case h.fixed != nil:
		return u.askAboutReplacing(s, h.fixed, u.waysOut(h.fixed)...)
	case h.destroyed != nil:
		return u.planner.ask(s, Loses, h.describeLoss()+u.describeOverwritten(), append([]Choice{ChooseDestroy}, u.waysOut(h.destroyed)...)...)
	case s.Question != nil:
		return ChooseOverwrite
	case u.choice == Undecided && !slices.ContainsFunc(u.differences, u.isAtIssue):
		return ChooseMerge
	}

	switch {
	case s.OwnedByParent():
		return u.planner.ask(s, Edited, "it differs, and has no stamp to show which side changed", u.choices...)
	case slices.ContainsFunc(u.differences, func(d merge.Difference) bool { return d.Side == merge.Both }):
		return u.planner.ask(s, Conflict, "", u.choices...)
	}
	return u.planner.ask(s, Edited, "", u.choices...)
}

// waysOut returns the choices that avoid a hazardous change. If it only undoes an edit, the edit can stay.
func (u *update) waysOut(hazard value.Path) []Choice {
	undoesEdit := slices.ContainsFunc(u.differences, func(d merge.Difference) bool { return holdEdits(d) && d.Path.Overlaps(hazard) })
	if undoesEdit && slices.Contains(u.choices, ChooseMerge) {
		return []Choice{ChooseKeep, ChooseMerge}
	}
	return []Choice{ChooseKeep}
}

// describeOverwritten names the edits that are lost along with the data, if there are any.
func (u *update) describeOverwritten() string {
	var paths []string
	for _, d := range u.differences {
		if holdEdits(d) && !u.step.Held.Overlap(d.Path) {
			paths = append(paths, d.Path.String())
		}
	}

	if len(paths) == 0 || u.step.OwnedByParent() {
		return ""
	}
	return fmt.Sprintf("; the target's edits to %s would be overwritten", FirstFew(paths))
}

// write settles whether anything is left to write.
func (u *update) write() {
	s := u.step
	s.Action = Update
	if s.ChangesValues() {
		return
	}

	newKey := s.Stamp != nil && s.Stamp.Key != s.Key
	outdated := merge.Outdated(s.Base, u.sides.Record(s.Held)) && !s.OwnedByParent() && s.Earlier == nil
	switch {
	case outdated && s.Drifted:
		s.Why = "it stays as it is, and its edits are noted"
	case outdated || newKey || u.newTag:
		s.Why = "only the stamp is out of date"
	default:
		s.Action = Unchanged
	}
}
