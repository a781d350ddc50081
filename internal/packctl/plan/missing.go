package plan

import (
	"fmt"
	"slices"

	"toolfit/internal/packctl/platform"
)

// planMissing plans one of the pack's objects that the target does not have.
func (p *planner) planMissing(s *Step) {
	if s.Question != nil { // others match it, and that has been asked about
		return
	}
	choices := []Choice{ChooseCreate, ChooseSkip}

	s.deleted = p.isDeleted[s.Name()]
	s.Drifted = s.deleted && s.Kind.Rows == nil
	switch {
	case !s.deleted || p.wentWithParent(s):
		if p.choose(s, choices, scopeObject) == ChooseSkip {
			s.Action = Skip
			s.Question = &Question{Reason: Missing, Choices: choices, Choice: ChooseSkip}
		}
	case s.Kind.Rows != nil:
		if p.choose(s, choices, scopeObject) != ChooseCreate {
			s.Action = Skip
			s.Why = "it was created once, and has been deleted on the target"
		}
	default:
		p.askAboutDeleted(s, choices)
	}
}

// wentWithParent reports whether an object's fate is that of another which is missing, since that one's delete takes it along.
func (p *planner) wentWithParent(s *Step) bool {
	return slices.ContainsFunc(s.Want.Links, func(link platform.Link) bool {
		parent := p.wanted[link.To]
		if link.OnDelete != platform.Cascade || parent == nil || parent.Have != nil || p.Rank(parent.Kind) >= p.Rank(s.Kind) {
			return false
		}
		return p.isDeleted[link.To] || s.Kind.Rows != nil
	})
}

// askAboutDeleted also takes the answers for an edit, since a delete is one: overwrite undoes it, and keep leaves it.
func (p *planner) askAboutDeleted(s *Step, choices []Choice) {
	choice := p.choose(s, append([]Choice{ChooseOverwrite, ChooseKeep, ChooseMerge}, choices...), scopeAll)
	s.Question = &Question{Reason: Deleted, Choices: choices}

	switch choice {
	case Undecided:
		s.Action = Open
	case ChooseCreate, ChooseOverwrite:
		s.Question.Choice = ChooseCreate
	default:
		s.Action = Skip
		s.Question.Choice = ChooseSkip
	}
}

// A dependency leads from a step to one whose object refers to its own.
type dependency struct {
	step *Step
	link platform.Link
}

// spreadSkips skips all that depends on a skipped object.
func (p *planner) spreadSkips() {
	dependents := map[*Step][]dependency{}
	var queue []*Step
	for _, s := range p.Steps {
		for _, link := range s.Want.Links {
			if to := p.wanted[link.To]; to != nil {
				dependents[to] = append(dependents[to], dependency{step: s, link: link})
			}
		}
		if s.Action == Skip {
			queue = append(queue, s)
		}
	}

	for len(queue) > 0 {
		skipped := queue[0]
		queue = queue[1:]

		for _, d := range dependents[skipped] {
			s := d.step
			if s.Action == Skip || (skipped.deleted && !d.needsItToExist()) {
				continue
			}
			s.Action = Skip
			s.Why = fmt.Sprintf("it depends on %s, which is skipped", skipped.Name())
			s.Question = nil
			s.Replace = false
			s.deleted = s.deleted || skipped.deleted

			if s.Have == nil || !skipped.deleted {
				queue = append(queue, s)
			}
		}
	}
}

// needsItToExist reports whether the step would write a reference that the server checks.
// What a customer has deleted holds up no more than that.
func (d dependency) needsItToExist() bool {
	idIsLacking := d.link.Kind.IDs == platform.ByServer
	checked := !d.link.Soft && !d.link.Unchecked
	return (checked || idIsLacking) && (d.step.Have == nil || d.step.rewrites(d.link.Path))
}
