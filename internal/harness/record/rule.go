package record

import "cmp"

// A Success is what a trial must be in order to count for its arm.
type Success string

// The kinds of Success.
const (
	SuccessClean  Success = "clean"
	SuccessPassed Success = "passed" // whether or not it stayed inside its surface
)

// A Rule says how a verdict is reached. What is unset is left to the report's defaults.
type Rule struct {
	// Floor is the share of its trials in which an arm must succeed.
	Floor   *float64 `json:"floor,omitempty"`
	Success Success  `json:"success,omitempty"`
	// Margin is the share by which costs may differ and still count as alike.
	Margin *float64 `json:"margin,omitempty"`
	// UntilDecided says that the results were looked at after every round, so that intervals must allow for it.
	UntilDecided bool `json:"until_decided,omitempty"`
}

// Over returns the rule with all that it leaves unset taken from another. Looks at the results cannot be taken back.
func (r Rule) Over(other Rule) Rule {
	return Rule{
		Floor:        cmp.Or(r.Floor, other.Floor),
		Success:      cmp.Or(r.Success, other.Success),
		Margin:       cmp.Or(r.Margin, other.Margin),
		UntilDecided: r.UntilDecided || other.UntilDecided,
	}
}
