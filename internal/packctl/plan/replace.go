package plan

import (
	"fmt"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// A replacement is what deleting an object and making it again would do.
type replacement struct {
	remade   []*Step  // the pack's other objects that go with it, and are made again too
	losses   []string // what would not come back
	obstacle string   // why it cannot be done, or ""
}

// askAboutReplacing asks about one of ours in which a field that no update can change is to change.
// It returns ChooseReplace for any answer that has it made again.
func (p *planner) askAboutReplacing(s *Step, fixed value.Path, waysOut ...Choice) Choice {
	r := p.replacementOf(s)
	if r.obstacle != "" {
		return p.ask(s, Fixed, fmt.Sprintf("%s, so to change %s, give it another id in the pack", r.obstacle, fixed), waysOut...)
	}

	reason := Fixed
	consent := ChooseReplace
	detail := fmt.Sprintf("to change %s, it must be deleted and made again", fixed)
	switch {
	case len(r.losses) > 0:
		s.Affected = r.losses
		reason = Loses
		consent = ChooseDestroy
		detail += ", which loses " + FirstFew(r.losses)
	case s.Drifted:
		detail += ", without its edits on the target"
	}

	choice := p.ask(s, reason, detail, append([]Choice{consent}, waysOut...)...)
	if choice != consent {
		return choice
	}
	for _, child := range r.remade {
		p.remadeWith[child] = s
	}
	return ChooseReplace
}

// replacementOf follows the delete through all its cascades. The plan then rests on each object that it meets.
func (p *planner) replacementOf(s *Step) (r replacement) {
	if madeByServer, _ := s.Kind.Part.Holds(s.Have.Body); s.Adopted || madeByServer {
		return replacement{obstacle: "it is not the pack's to delete"}
	}

	gone := p.cascadeOf(s.Have)
	isGone := map[*target.Object]bool{}
	for _, o := range gone {
		isGone[o] = true
	}

	for _, o := range gone {
		p.restOn(o)
		if p.holdsData(o) {
			r.losses = append(r.losses, "the data in "+label(o))
		}
		if o != s.Have {
			p.addCarried(&r, o)
		}

		for _, ref := range p.referencesTo(o) {
			if !isGone[ref.from] {
				p.addLeftBehind(&r, ref)
			}
		}
	}
	return r
}

// cascadeOf returns an object and all that its delete takes along.
func (p *planner) cascadeOf(root *target.Object) []*target.Object {
	gone := []*target.Object{root}
	seen := map[*target.Object]bool{root: true}
	for i := 0; i < len(gone); i++ {
		for _, ref := range p.referencesTo(gone[i]) {
			if ref.OnDelete == platform.Cascade && !seen[ref.from] {
				seen[ref.from] = true
				gone = append(gone, ref.from)
			}
		}
	}
	return gone
}

func (p *planner) addCarried(r *replacement, o *target.Object) {
	holder := p.holders[o]
	madeByServer, _ := o.Kind.Part.Holds(o.Body)

	switch {
	case holder != nil && holder.Want != nil:
		r.remade = append(r.remade, holder)
		if holder.Adopted || p.wasEdited(o) {
			r.losses = append(r.losses, "the edits to "+label(o))
		}
	case !madeByServer || p.owner[o] != nil:
		r.losses = append(r.losses, label(o))
	}
}

// addLeftBehind judges an object that stays, and refers to one that is deleted.
func (p *planner) addLeftBehind(r *replacement, ref reference) {
	newID := ref.to.Kind.IDs == platform.ByServer
	switch {
	case ref.Soft && !newID:
	case ref.OnDelete == platform.Block || newID:
		r.obstacle = label(ref.from) + " needs it"
	case p.holders[ref.from] == nil:
		r.losses = append(r.losses, "the reference in "+label(ref.from))
	}
	p.restOn(ref.from)
}

// remakeCarried has the pack's objects created again that go with a replaced one.
func (p *planner) remakeCarried() {
	for s, parent := range p.remadeWith {
		if !parent.Replace { // it is skipped after all
			continue
		}
		s.Action = Create
		s.Replace = true
		s.With = parent
		s.Held = nil
		s.Resets = nil
		s.Question = nil
		s.Adopted = false
	}
}

// referencesTo returns the references to an object from all others but rows, which only their table's data stands for.
func (p *planner) referencesTo(o *target.Object) []reference {
	if p.references != nil {
		return p.references[o]
	}

	p.references = map[*target.Object][]reference{}
	for _, k := range p.Pack.Platform.Order {
		for _, from := range p.Snapshot.Objects[k] {
			for _, link := range k.Links(from.Body) {
				if to := p.byID[link.To]; to != nil && to != from && k.Rows == nil {
					p.references[to] = append(p.references[to], reference{Ref: link.Ref, from: from, to: to})
				}
			}
		}
	}
	return p.references[o]
}
