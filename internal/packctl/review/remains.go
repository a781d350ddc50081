package review

import (
	"slices"

	"toolfit/internal/packctl/plan"
)

// inputs are the parts of a basis that no deploy changes.
var inputs = []plan.PartKind{plan.PackPart, plan.VariablesPart, plan.PlatformPart, plan.TargetPart, plan.CommandPart}

// Remains reports whether a plan does nothing but what is left of a reviewed one that stopped halfway.
func Remains(reviewed, now *Report) bool {
	for _, kind := range inputs {
		if part := (plan.Part{Kind: kind}); reviewed.Basis[part] != now.Basis[part] {
			return false
		}
	}
	if now.Installed != reviewed.Installed && now.Installed != now.Version {
		return false
	}

	approved := map[string]*Item{}
	for _, item := range reviewed.Items {
		approved[item.name()] = item
	}
	return !slices.ContainsFunc(now.Items, func(item *Item) bool { return !item.remainsOf(approved[item.name()]) })
}

// remainsOf takes the object's reviewed item, which may be nil.
func (i *Item) remainsOf(reviewed *Item) bool {
	switch {
	case !i.Action.Writes():
		return true
	case reviewed == nil || !reviewed.Action.Writes():
		return false
	case i.Question == nil: // so it takes nothing of the customer's; a create may have become an update, and a replace a create
		return i.Action != plan.Delete || reviewed.Action == plan.Delete
	}

	// A wide decision must not answer for an edit, or for data, that nobody has seen.
	isNew := func(f Field) bool { return isEdited(f) && !slices.Contains(reviewed.Fields, f) }
	return i.answer() == reviewed.answer() && i.Question.Detail == reviewed.Question.Detail && !slices.ContainsFunc(i.Fields, isNew)
}

// Trouble says in one line why a run did not succeed, or returns "".
func (r *Report) Trouble() string {
	if r.Run.Error != "" || r.Succeeded() {
		return r.Run.Error
	}
	return "it reads back otherwise: " + r.mismatches()[0]
}
