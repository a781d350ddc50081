package report

import (
	"toolfit/internal/harness"
)

// An Ending is the trials of an arm that failed in one way which their check could not see.
type Ending struct {
	Arm    string             `json:"arm"`
	Cause  harness.EndingKind `json:"cause"`
	Trials int                `json:"trials"`
	Of     int                `json:"of"`
	// Example is the detail of the first such trial.
	Example string `json:"example,omitempty"`
}

func findEndings(arms []*Cell) []*Ending {
	endings := []*Ending{}
	for _, arm := range arms {
		for _, kind := range harness.EndingKinds() {
			ended := where(arm.scored, func(t *harness.Trial) bool { return !t.Passed && t.Ending.Kind == kind })
			if len(ended) == 0 {
				continue
			}
			endings = append(endings, &Ending{
				Arm:     arm.Arm,
				Cause:   kind,
				Trials:  len(ended),
				Of:      len(arm.scored),
				Example: ended[0].Ending.Detail,
			})
		}
	}
	return endings
}
