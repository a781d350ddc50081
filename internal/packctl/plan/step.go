package plan

import (
	"slices"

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

	Changes []Change
	Resets  []value.Path // fields that an earlier version of the pack set and this one does not
	Adopted bool
	Replace bool  // Have is deleted first
	With    *Step // the step whose delete takes this object along
}

// A Change is one difference between the target and the pack.
type Change struct {
	Path     value.Path
	From, To any
	Secret   bool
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

// OwnedByParent reports whether the object has no stamp of its own, so that only its parent's shows whose it is.
func (s *Step) OwnedByParent() bool { return ownedByParent(s.Kind) }

func ownedByParent(k *platform.Kind) bool { return k.Stamp.Parent != "" }

// rewrites reports whether the step's write takes away the value that the target has at a path.
// An open question counts as a yes.
func (s *Step) rewrites(path value.Path) bool {
	switch {
	case s.Want == nil:
		return false
	case s.Replace:
		return true
	case s.Action != Update && s.Action != Open:
		return false
	}
	return slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Path.Covers(path) || path.Covers(c.Path) })
}
