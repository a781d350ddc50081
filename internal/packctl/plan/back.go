package plan

import (
	"slices"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// Back makes a plan the way back from a deploy. Its pack has the objects that the deploy changed or deleted,
// as they were before. They are compared three ways as ever, so an edit since the deploy is not lost.
type Back struct {
	Earlier   map[platform.Name]*Earlier // for each of the pack's objects
	Created   map[platform.Name]bool     // the keys of the objects that the deploy created
	WasAbsent bool                       // the deploy was the pack's first
	Notes     []string                   // on what cannot come back
}

// Earlier is what a rollback knows of one object beside its values.
type Earlier struct {
	ID       string        // on the target
	Record   *stamp.Record // nil if it was not ours
	Changed  value.Paths   // the fields that the deploy was to write; no other is touched
	Withheld value.Paths   // those that held secrets, and were not kept
	Deleted  bool
	Released bool
}

// earlier returns nil unless the plan is a rollback.
func (p *Plan) earlier(s *Step) *Earlier {
	if p.Back == nil {
		return nil
	}
	return p.Back.Earlier[s.Name()]
}

// pairBack gives a step the object that was not ours before the deploy, or is not since, and so has no stamp to be found by.
func (p *planner) pairBack(s *Step) {
	e := p.earlier(s)
	if e == nil || s.Have != nil || (e.Record != nil && !e.Released) {
		return
	}

	o := p.byID[platform.Name{Kind: s.Kind, ID: e.ID}]
	if o != nil && p.owner[o] == nil {
		p.pair(s, o)
	}
}

// planBack plans an object in a rollback, and reports whether it has. If not, it is planned as in any deploy.
func (p *planner) planBack(s *Step) (planned bool, err error) {
	e := p.earlier(s)
	if e == nil {
		return false, nil
	}
	s.Earlier = e

	switch {
	case e.Record == nil && s.Stamp == nil:
		s.Action = Keep
		s.Why = "it is not the pack's, as before the deploy"
		return true, nil
	case s.Have == nil || (s.Stamp == nil && !e.Released):
		return false, nil
	}

	s.Want = p.withCurrentSecrets(s, e)
	normal, err := p.resolve(s)
	if err != nil {
		return false, err
	}
	p.holders[s.Have] = s
	s.Adopted = e.Record == nil || e.Record.Adopted

	c := p.compare(s, normal)
	c.differences = slices.DeleteFunc(c.differences, func(d merge.Difference) bool {
		untouched := !e.Changed.Overlap(d.Path)
		if untouched {
			c.untouched = append(c.untouched, d.Path)
		}
		return untouched
	})
	if s.Want.Upload == nil { // what the target never shows was not kept
		c.hidden = nil
		c.newTag = false
	} else if !c.newTag && p.installations[p.Pack.Name].Unfinished { // the deploy may have died between an upload and its record
		s.Reupload = true
		c.newTag = true
		c.hidden = hiddenChanges(s, s.Kind.Hidden(s.Want.Body))
	}

	p.planOurs(s, c)
	if s.Action == Unchanged && !s.hasRecordOf(e) {
		s.Action = Update
		s.Why = "only its stamp goes back"
	}
	return true, nil
}

func (s *Step) hasRecordOf(e *Earlier) bool {
	if e.Record == nil || s.Stamp == nil {
		return false
	}
	return e.Record.Fields == nil || !merge.Outdated(e.Record.Fields, s.Base)
}

// withCurrentSecrets returns the step's object with the target's values in place of those that were withheld.
func (p *planner) withCurrentSecrets(s *Step, e *Earlier) *pack.Object {
	want := *s.Want
	for _, path := range e.Withheld {
		if path.Exists(s.Have.Body) && !s.Kind.Paths.Hidden.Touch(path) {
			want.Body = path.Set(want.Body, path.Get(s.Have.Body))
		}
	}
	want.Secret = e.Withheld
	return &want
}

// leavesAlone reports whether the plan is a rollback that has nothing to do with one of ours.
func (p *Plan) leavesAlone(name platform.Name) bool {
	return p.Back != nil && !p.Back.Created[name] && p.wanted[name] == nil
}
