package plan

import (
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// A comparison is one of the pack's objects held against its counterpart on the target.
type comparison struct {
	changes []Change
	resets  []value.Path
	edited  bool // the target's values are not those last written
	stale   bool // the stamp is not the one that a write would leave
}

// firstAt returns the path of the first change that is at one of the paths, or nil.
func (c comparison) firstAt(paths value.Paths) value.Path {
	for _, change := range c.changes {
		if paths.Cover(change.Path) {
			return change.Path
		}
	}
	return nil
}

// resolve returns an object of the pack with the target's ids, in its normal form.
func (p *planner) resolve(s *Step) (value.Object, error) {
	targetID := func(link platform.Link) (any, bool) {
		if id, known := p.ids[link.To]; known {
			return id, true
		}
		serverWillChoose := link.Kind.IDs == platform.ByServer && p.Pack.Find(link.To) != nil
		return "(the id of the new " + link.To.String() + ")", serverWillChoose
	}
	return s.Kind.Normal(platform.Point(s.Want.Body, s.Want.Links, targetID))
}

// A comparer works out the comparison of one step.
type comparer struct {
	comparison
	step      *Step
	allSecret bool // any of the target's values may be a secret

	wanted    []value.Unit // the pack's values
	same      []value.Unit // the target's values that equal the pack's
	different []value.Unit // the target's values that do not
}

// compare looks only at the fields that the pack sets, and those that an earlier version of it set.
func (p *planner) compare(s *Step, normal value.Object) comparison {
	c := &comparer{step: s, allSecret: secretsMoved(s), wanted: s.Kind.Units(normal)}
	c.compareValues()

	if s.Stamp == nil || s.OwnedByParent() { // there is no digest to say which side changed
		c.edited = len(c.changes) > 0
		return c.comparison
	}

	c.compareHidden(p.Pack.Name)
	if len(c.different) == 0 && stamp.Sum(c.same...) == s.Stamp.Digest {
		c.stale = c.stale || s.Stamp.Key != s.Key
		return c.comparison
	}

	c.stale = true
	written, solved := c.lastWritten()
	// The search gives up among too many fields, so the likeliest case is tried by itself.
	packsFieldsAsWritten := stamp.Sum(slices.Concat(c.same, c.different)...) == s.Stamp.Digest
	c.edited = !solved && !packsFieldsAsWritten
	c.resetDropped(written)
	return c.comparison
}

// secretsMoved reports whether an earlier write put secrets in other places than the pack has them now.
func secretsMoved(s *Step) bool {
	onObject := s.Have.Stamp != nil && s.Have.Stamp.Secrets != ""
	if s.Stamp == nil {
		return onObject
	}
	hadSecrets := onObject || s.Stamp.Secrets != ""
	return hadSecrets && s.Stamp.Secrets != stamp.Places(s.Want.Secret)
}

func (c *comparer) addChange(at value.Path, from, to any) {
	secret := c.allSecret || c.step.Want.Secret.Touch(at) || c.step.Have.Secret.Touch(at)
	c.changes = append(c.changes, Change{Path: at, From: from, To: to, Secret: secret})
}

func (c *comparer) compareValues() {
	for _, unit := range c.wanted {
		now := value.Unit{Path: unit.Path, Value: unit.Path.Get(c.step.Have.Normal)}
		from := value.Plain(now.Value)
		to := value.Plain(unit.Value)

		if value.Equal(from, to) {
			c.same = append(c.same, now)
		} else {
			c.different = append(c.different, now)
			value.Differences(unit.Path, from, to, c.addChange)
		}
	}
}

// compareHidden holds the values that the target never shows against the stamp's tag.
func (c *comparer) compareHidden(packName string) {
	s := c.step
	hidden := s.Kind.Hidden(s.Want.Body)
	if stamp.Tag(packName, s.Key, hidden) == s.Stamp.Tag {
		return
	}

	c.stale = true
	for _, unit := range hidden {
		c.changes = append(c.changes, Change{Path: unit.Path, Secret: true})
	}
}

// lastWritten returns those of the target's values that add up to the stamp's
// digest, which is a sum over fields (see stamp.Digest). If some do, they are what
// was last written, and nobody has edited them.
func (c *comparer) lastWritten() (written []value.Unit, solved bool) {
	s := c.step
	inPack := map[string]bool{}
	for _, unit := range c.wanted {
		inPack[unit.Path.String()] = true
	}
	others := slices.DeleteFunc(s.Kind.Units(s.Have.Normal), func(u value.Unit) bool { return inPack[u.Path.String()] })

	if written, ok := s.Stamp.Digest.Solve(nil, slices.Concat(c.same, c.different, others)); ok {
		return written, true
	}
	// There may be too many fields to try them all. Take it that the pack set the equal ones before too.
	return s.Stamp.Digest.Solve(c.same, slices.Concat(c.different, others))
}

// resetDropped sets back to their defaults the fields that were written and that the pack no longer sets.
func (c *comparer) resetDropped(written []value.Unit) {
	k := c.step.Kind
	for _, unit := range written {
		path := unit.Path
		stillSet := slices.ContainsFunc(c.wanted, func(u value.Unit) bool { return value.Paths{u.Path}.Touch(path) })
		if stillSet || k.Paths.Fixed.Cover(path) || c.step.Have.Destructive.Cover(path) {
			continue
		}

		if !value.Equal(value.Plain(unit.Value), value.Plain(k.Default(path))) {
			c.resets = append(c.resets, path)
			c.addChange(path, unit.Value, k.Default(path))
		}
	}
}
