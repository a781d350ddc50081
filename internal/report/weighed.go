package report

// Weighed is an arm over the tasks of the verdict.
type Weighed struct {
	Arm       string `json:"arm"`
	Tasks     int    `json:"tasks"`
	Trials    int    `json:"trials"`
	Successes int    `json:"successes"`
	// These are what a success takes, failed attempts included, with each task counted alike.
	TokensPerResult *float64 `json:"tokens_per_result"`
	CostPerResult   *float64 `json:"cost_per_result"`
	// Out is set if the arm can no longer win.
	Out bool `json:"out"`

	cell *Cell
}

// weighedArms returns them in the experiment's order.
func (r *Report) weighedArms() []*Weighed {
	all := []*Weighed{}
	w := r.Verdict.basis
	if w == nil {
		return all
	}

	for _, arm := range r.armNames() {
		if c := w.contender(arm); c != nil {
			all = append(all, &Weighed{
				Arm:             arm,
				Tasks:           len(w.tasks),
				Trials:          c.rate.Of,
				Successes:       c.rate.Hits,
				TokensPerResult: c.perResult(tokens),
				CostPerResult:   c.perResult(cost),
				Out:             w.isOut(c),
				cell:            newCell("", arm, c.trials(), false),
			})
		}
	}
	return all
}
