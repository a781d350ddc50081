package plan

import "strings"

// A Question is something that only a person may settle.
type Question struct {
	Reason  Reason   `json:"reason"`
	Detail  string   `json:"detail,omitempty"` // for people
	Choices []Choice `json:"choices"`
	Choice  Choice   `json:"choice,omitempty"`
}

// A Reason says why a person must decide. Its value is stored in reports.
type Reason string

// The reasons.
const (
	Foreign   Reason = "not ours"
	Edited    Reason = "edited on the target"
	Conflict  Reason = "changed on both sides"
	Deleted   Reason = "deleted on the target"
	Missing   Reason = "missing" // never asked, but a decision that names the object can skip it
	Gone      Reason = "gone from the pack"
	Ambiguous Reason = "ambiguous"
	Loses     Reason = "would destroy data"
	Cascades  Reason = "would affect others' objects"
	Needed    Reason = "still needed"
	Fixed     Reason = "cannot be changed in place"
)

// A Choice is an answer to a question, as a person types it. It is stored in
// reports and enters the plan's hash, so its value must never change.
type Choice string

// The choices. Adopt and reuse may also pick one object on the target, as in "adopt:42".
const (
	Undecided       Choice = ""
	ChooseReuse     Choice = "reuse"
	ChooseAdopt     Choice = "adopt"
	ChooseSkip      Choice = "skip"
	ChooseCreate    Choice = "create"
	ChooseOverwrite Choice = "overwrite"
	ChooseKeep      Choice = "keep"
	ChooseMerge     Choice = "merge"
	ChooseDelete    Choice = "delete"
	ChooseRelease   Choice = "release"
	ChooseDestroy   Choice = "destroy"
	ChooseReplace   Choice = "replace"
)

var allChoices = []Choice{
	ChooseReuse, ChooseAdopt, ChooseSkip, ChooseCreate, ChooseOverwrite,
	ChooseKeep, ChooseMerge, ChooseDelete, ChooseRelease, ChooseDestroy, ChooseReplace,
}

// picking returns the choice for the object on the target with this id.
func (c Choice) picking(id string) Choice { return c + ":" + Choice(id) }

// split undoes picking. The id is "" if the choice picks no object.
func (c Choice) split() (plain Choice, id string) {
	word, id, _ := strings.Cut(string(c), ":")
	return Choice(word), id
}

// Words returns choices as a person types them.
func Words(choices []Choice) []string {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	return words
}

// ask puts a question on a step and returns the answer, or Undecided. It leaves
// the step open; the caller sets the action that follows from the answer.
func (p *planner) ask(s *Step, reason Reason, detail string, choices ...Choice) Choice {
	choice := p.choose(s, choices, scopeAll)
	s.Question = &Question{Reason: reason, Detail: detail, Choices: choices, Choice: choice}
	s.Action = Open
	return choice
}
