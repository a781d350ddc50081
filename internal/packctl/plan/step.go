package plan

import (
	"slices"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// An Action is what a plan does with an object. Its value is stored in reports
// and enters the plan's hash, so it must never change.
type Action string

// The actions.
const (
	Create    Action = "create"
	Update    Action = "update"
	Delete    Action = "delete"
	Release   Action = "release" // it stays, and loses the stamp
	Unchanged Action = "unchanged"
	Reuse     Action = "reuse" // someone else's stands in for it
	Skip      Action = "skip"
	Keep      Action = "keep"
	Open      Action = "decide" // a person has yet to answer its question
)

// Writes reports whether the action changes the target.
func (a Action) Writes() bool { return a == Create || a == Update || a == Delete || a == Release }

// A Step is the plan for one object.
type Step struct {
	Kind     *platform.Kind
	Key      string
	Action   Action
	Why      string         // for people, where the action does not speak for itself
	Want     *pack.Object   // nil if the pack does not have it
	Have     *target.Object // nil if the target does not have it
	Stamp    *stamp.Stamp   // ours on Have, wherever it is kept
	Question *Question

	Base    stamp.Fields // Have as it was last written; nil if that is not known
	Changes []Change
	Held    value.Paths  // the edits on the target that a write leaves in place
	Resets  []value.Unit // the fields that the pack does not set, with the values that they go back to

	Adopted bool
	Drifted bool  // the object was edited or deleted on the target
	Restamp bool  // it is unchanged, but its stamp is to be moved or renewed
	Replace bool  // Have is deleted first
	With    *Step // the step whose delete takes this object along

	Affected []string // the labels of others' objects that its delete removes or changes
	Earlier  *Earlier // in a rollback, whose record it gets back
	Reupload bool     // its content is sent, though its record says that the target has it

	fieldChoices []string // the decisions about single fields that apply
	deleted      bool     // it is missing because it, or one that it needs, was deleted on the target
}

// A Change is one difference between the target and the pack.
type Change struct {
	Path     value.Path
	From, To any
	Side     merge.Side // "" where there is no base to tell

	Secret  bool
	Held    bool // the target's value stays
	Kept    bool // it has stayed through an earlier deploy
	Unset   bool // the pack does not set the field, and To is what it goes back to
	Unknown bool // that is not known
}

// isWritten reports whether a write would change the field.
func (c Change) isWritten() bool { return !c.Held && !c.Unknown }

// Writes reports whether the step changes the target.
func (s *Step) Writes() bool { return s.Action.Writes() || s.Restamp }

// ChangesValues reports whether a write of the step changes more than the object's stamp.
func (s *Step) ChangesValues() bool { return slices.ContainsFunc(s.Changes, Change.isWritten) }

// Sides returns the three states of the step's object, given the pack's in its normal form.
func (s *Step) Sides(normal value.Object) merge.Sides {
	sides := merge.Sides{Kind: s.Kind, Want: normal}
	if s.Want != nil {
		sides.Secret = s.Want.Secret
	}
	if s.Have == nil || s.Replace {
		return sides
	}

	sides.Base = s.Base
	sides.Now = s.Have.Normal
	sides.Secret = slices.Concat(sides.Secret, s.Have.Secret)
	sides.Risky = slices.Concat(s.Kind.Paths.Fixed, s.Have.Destructive)
	return sides
}

// Merge returns an object of the target with the pack's values, but for the held ones.
func (s *Step) Merge(object, desired value.Object) value.Object {
	for _, unit := range s.Resets {
		object = unit.Path.Set(object, unit.Value)
	}
	for _, unit := range s.Kind.Units(desired) {
		if !s.Held.Overlap(unit.Path) {
			object = unit.Path.Set(object, unit.Value)
		}
	}
	return object
}

// Name returns the step's kind and key.
func (s *Step) Name() platform.Name { return platform.Name{Kind: s.Kind, ID: s.Key} }

// Title returns what people call the object, if that is not its key.
func (s *Step) Title() (title string) {
	if s.Want != nil {
		title = s.Kind.Title(s.Want.Body)
	} else {
		title = s.Kind.Title(s.Have.Body)
	}

	if title == s.Key {
		return ""
	}
	return title
}

// OwnedByParent reports whether only its parent's stamp shows whose the object is.
func (s *Step) OwnedByParent() bool { return s.Stamp != nil && s.Stamp.Inherited }

// rewrites reports whether the step's write takes away the value that the target has at a path.
// An open question counts as a yes.
func (s *Step) rewrites(path value.Path) bool {
	switch {
	case s.Replace:
		return true
	case s.Action != Update && s.Action != Open && s.Action != Release:
		return false
	}
	return slices.ContainsFunc(s.Changes, func(c Change) bool { return c.isWritten() && c.Path.Overlaps(path) })
}
