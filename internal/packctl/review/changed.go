package review

import (
	"maps"
	"slices"
	"strings"

	"toolfit/internal/packctl/plan"
)

// partWords has what people read for each kind of part of a basis. The object's
// name follows, if the part has one. These words enter no hash and no stored key.
var partWords = map[plan.PartKind]string{
	plan.ObjectPart:    "",
	plan.DataPart:      "the data in ",
	plan.ChoicePart:    "the choice for ",
	plan.PackPart:      "the pack",
	plan.VariablesPart: "the variables",
	plan.PlatformPart:  "the platform file",
	plan.TargetPart:    "the target file",
	plan.CommandPart:   "the command",
	plan.BlocksPart:    "what stands in the way",
	plan.InstalledPart: "the installed version",
}

// Changed names what differs between the bases of two plans. What the person
// changed comes before what follows from it: the objects and the blocks.
func Changed(before, after *Report) []string {
	var causes, effects []string
	add := func(part plan.Part, suffix string) {
		name := partWords[part.Kind] + part.Object + suffix
		if part.Kind == plan.ObjectPart || part.Kind == plan.BlocksPart {
			effects = append(effects, name)
		} else {
			causes = append(causes, name)
		}
	}

	// The variables' fingerprint is salted with the target's identity, so with another target it tells nothing.
	otherTarget := before.targetFingerprint() != after.targetFingerprint()

	for _, part := range sortedParts(after.Basis) {
		old, existed := before.Basis[part]
		switch {
		case !existed:
			add(part, " (new)")
		case part.Kind == plan.VariablesPart && otherTarget:
		case old != after.Basis[part]:
			add(part, "")
		}
	}
	for _, part := range sortedParts(before.Basis) {
		if _, exists := after.Basis[part]; !exists {
			add(part, " (gone)")
		}
	}
	return append(causes, effects...)
}

func sortedParts(basis plan.Basis) []plan.Part {
	return slices.SortedFunc(maps.Keys(basis), func(a, b plan.Part) int { return strings.Compare(a.Key(), b.Key()) })
}

func (r *Report) targetFingerprint() string { return r.Basis[plan.Part{Kind: plan.TargetPart}] }
