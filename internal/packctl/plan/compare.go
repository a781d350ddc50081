package plan

import (
	"slices"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// withTargetIDs returns an object of the pack with the target's ids.
func (p *Plan) withTargetIDs(s *Step) value.Object {
	return platform.Point(s.Want.Body, s.Want.Links, func(link platform.Link) (any, bool) {
		if id, known := p.ids[link.To]; known {
			return id, true
		}
		serverWillChoose := link.Kind.IDs == platform.ByServer && p.Pack.Find(link.To) != nil
		return "(the id of the new " + link.To.String() + ")", serverWillChoose
	})
}

// resolve is withTargetIDs in the normal form.
func (p *Plan) resolve(s *Step) (value.Object, error) { return s.Kind.Normal(p.withTargetIDs(s)) }

// A comparison is one of the pack's objects held against its counterpart on the target.
type comparison struct {
	sides       merge.Sides
	differences []merge.Difference
	hidden      []Change    // to the values that the target never shows
	untouched   value.Paths // differences that are none of the plan's business
	newTag      bool        // those values have changed, even if none is left
}

// compare also gives the step its base.
func (p *planner) compare(s *Step, normal value.Object) comparison {
	c := comparison{sides: s.Sides(normal)}
	if secretsMoved(s) {
		c.sides.Secret = value.Paths{{"*"}}
	}

	switch {
	case s.Stamp != nil:
		s.Base = c.sides.Recall(s.Stamp.Record)
	case s.Kind.Single:
		s.Base = stamp.Fields{}
	default:
		s.Base = c.sides.Adopt()
	}
	c.sides.Base = s.Base
	c.differences = c.sides.Compare()

	if s.Stamp == nil && !s.Kind.Single || s.OwnedByParent() { // there is no tag to hold the hidden values against
		return c
	}
	hidden := s.Kind.Hidden(s.Want.Body)
	oldTag := ""
	if s.Stamp != nil {
		oldTag = s.Stamp.Tag
	}
	c.newTag = stamp.Tag(p.Pack.Name, s.Key, hidden) != oldTag
	if c.newTag {
		c.hidden = hiddenChanges(s, hidden)
	}
	return c
}

func hiddenChanges(s *Step, hidden []value.Unit) (changes []Change) {
	for _, unit := range hidden {
		change := Change{Path: unit.Path, Side: merge.InPack, Secret: true}
		if !s.Kind.Paths.Unreadable.Cover(unit.Path) { // an upload
			change = Change{Path: unit.Path, Side: merge.InPack, From: "(the earlier content)", To: "(new content)"}
		}
		changes = append(changes, change)
	}
	return changes
}

// secretsMoved reports whether an earlier write put secrets in other places than the pack has them now, and did not note which.
func secretsMoved(s *Step) bool {
	onObject := s.Have.Stamp != nil && s.Have.Stamp.Secrets != ""
	if s.Stamp == nil {
		return onObject
	}
	hadSecrets := onObject || s.Stamp.Secrets != ""
	return hadSecrets && s.Stamp.Fields == nil && s.Stamp.Secrets != stamp.Places(s.Want.Secret)
}

// setChanges gives a step its changes, with the differences that hold picks left as the target has them.
func (c comparison) setChanges(s *Step, hold func(merge.Difference) bool) {
	s.Changes = nil
	s.Held = slices.Clone(c.untouched)
	s.Resets = nil

	for _, d := range c.differences {
		change := Change{Side: d.Side, Held: hold(d), Kept: d.Kept, Unset: d.Unset, Unknown: d.Unknown}
		if s.Stamp == nil && !s.Kind.Single {
			change.Side = ""
		}
		if change.Held {
			s.Held = append(s.Held, d.Path)
		} else if d.Unset && !d.Unknown {
			s.Resets = append(s.Resets, value.Unit{Path: d.Path, Value: d.Pack})
		}

		value.Differences(d.Path, value.Plain(d.Target), value.Plain(d.Pack), func(at value.Path, from, to any) {
			change.Path = at
			change.From = from
			change.To = to
			change.Secret = c.sides.IsSecret(at)
			s.Changes = append(s.Changes, change)
		})
		if value.Alike(d.Target, d.Pack) { // it has been cleared, and what it held is not known
			change.Path = d.Path
			s.Changes = append(s.Changes, change)
		}
	}
	s.Changes = append(s.Changes, c.hidden...)
}

func holdNone(merge.Difference) bool { return false }

// holdEdits holds all that was changed on the target.
func holdEdits(d merge.Difference) bool { return d.Side != merge.InPack }

// firstWrittenAt returns the path of the step's first change that is written at one of the paths, or nil.
func (s *Step) firstWrittenAt(paths value.Paths) value.Path {
	for _, change := range s.Changes {
		if change.isWritten() && paths.Cover(change.Path) {
			return change.Path
		}
	}
	return nil
}
