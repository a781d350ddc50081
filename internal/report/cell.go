package report

import (
	"toolfit/internal/harness"
	"toolfit/internal/report/stats"
)

// A Cell is one arm's trials of one task. A mean is nil where no trial counts
// towards it, or where a price is unknown.
type Cell struct {
	Task   string `json:"task,omitempty"`
	Arm    string `json:"arm"`
	Agent  string `json:"agent"`
	Model  string `json:"model"`
	Trials int    `json:"trials"` // errors included
	Passed int    `json:"passed"`
	Valid  int    `json:"valid"`
	Clean  int    `json:"clean"`
	Errors int    `json:"errors"`

	PassRate  *Rate `json:"pass_rate"`
	CleanRate *Rate `json:"clean_rate"`

	TimedOut int    `json:"timed_out"`
	Capped   int    `json:"token_capped"`
	Unknown  int    `json:"validity_unknown"`
	Blocked  int    `json:"blocked_calls"`
	Flagged  int    `json:"flagged"` // trials that asked a stand-in for something that it lacks
	NoRoute  string `json:"no_route,omitempty"`
	Judged   int    `json:"model_judged,omitempty"` // trials whose outcome a model has decided

	MeanCleanTokens   *float64 `json:"mean_clean_tokens"`
	MeanCleanCost     *float64 `json:"mean_clean_cost"`
	MeanCleanColdCost *float64 `json:"mean_clean_cold_cost,omitempty"`
	MeanCleanRequests *float64 `json:"mean_clean_requests"`
	MeanCleanCalls    *float64 `json:"mean_clean_tool_calls"`
	MeanCleanSeconds  *float64 `json:"mean_clean_seconds"`
	MeanPassedTokens  *float64 `json:"mean_passed_tokens"`
	MeanPassedCost    *float64 `json:"mean_passed_cost"`
	MeanTokens        *float64 `json:"mean_tokens"`
	MeanCost          *float64 `json:"mean_cost"`
	// What all scored trials took, over the number of clean ones.
	TokensPerClean *float64 `json:"tokens_per_clean"`
	CostPerClean   *float64 `json:"cost_per_clean"`
	// PeakContext is the largest request of any scored trial, in tokens; 0 if that is not known.
	PeakContext int64 `json:"peak_context"`
	// LowerBound says that some scored trial used more than was counted.
	LowerBound bool `json:"lower_bound"`
	// CostLeavesOut names what some scored trial was billed for at no known price.
	CostLeavesOut []string `json:"cost_leaves_out,omitempty"`

	all    []*harness.Trial
	scored []*harness.Trial // those that did not end in an error
	passed []*harness.Trial
	clean  []*harness.Trial
}

// A Rate is a share of the scored trials, with Wilson's 95% interval unless the run is scripted.
type Rate struct {
	Value float64  `json:"value"`
	Low   *float64 `json:"low,omitempty"`
	High  *float64 `json:"high,omitempty"`
}

// newCell sums up an arm's trials, of which there is at least one. The task is "" for a cell over several tasks.
func newCell(task, arm string, trials []*harness.Trial, scripted bool) *Cell {
	scored := where(trials, isScored)
	passed := where(scored, func(t *harness.Trial) bool { return t.Passed })
	clean := where(scored, (*harness.Trial).Clean)

	c := &Cell{
		Task:   task,
		Arm:    arm,
		Agent:  trials[0].Agent,
		Model:  trials[0].Model,
		Trials: len(trials),
		Passed: len(passed),
		Clean:  len(clean),
		Errors: len(trials) - len(scored),

		PassRate:  newRate(len(passed), len(scored), scripted),
		CleanRate: newRate(len(clean), len(scored), scripted),

		MeanCleanTokens:   tokens.mean(clean),
		MeanCleanCost:     cost.mean(clean),
		MeanCleanColdCost: coldCost.mean(clean),
		MeanCleanRequests: requests.mean(clean),
		MeanCleanCalls:    toolCalls.mean(clean),
		MeanCleanSeconds:  seconds.mean(clean),
		MeanPassedTokens:  tokens.mean(passed),
		MeanPassedCost:    cost.mean(passed),
		MeanTokens:        tokens.mean(scored),
		MeanCost:          cost.mean(scored),
		TokensPerClean:    tokens.per(scored, len(clean)),
		CostPerClean:      cost.per(scored, len(clean)),

		CostLeavesOut: unpricedParts(scored),

		all:    trials,
		scored: scored,
		passed: passed,
		clean:  clean,
	}
	for _, t := range scored {
		c.tally(t)
	}
	return c
}

// tally adds a scored trial to the cell's counts.
func (c *Cell) tally(t *harness.Trial) {
	if t.Valid {
		c.Valid++
	}
	if t.TimedOut {
		c.TimedOut++
	}
	if t.Capped {
		c.Capped++
	}
	if t.Unknown {
		c.Unknown++
	}
	if isFlagged(t) {
		c.Flagged++
	}
	if isJudged(t) {
		c.Judged++
	}
	if t.LowerBound {
		c.LowerBound = true
	}
	if t.NoRoute != "" && c.Task != "" {
		c.NoRoute = t.NoRoute
	}

	c.Blocked += t.Blocked
	c.PeakContext = max(c.PeakContext, t.PeakContext)
}

func newRate(hits, of int, scripted bool) *Rate {
	if of == 0 {
		return nil
	}

	rate := stats.Rate{Hits: hits, Of: of}
	if scripted {
		return &Rate{Value: rate.Share()}
	}
	low, high := rate.Wilson()
	return &Rate{Value: rate.Share(), Low: &low, High: &high}
}

// fairRate is the clean rate that two runs are compared by. It leaves out the trials that
// may have failed for a gap in a stand-in.
func (c *Cell) fairRate() stats.Rate {
	excused := count(c.scored, func(t *harness.Trial) bool { return isFlagged(t) && !t.Clean() })
	return stats.Rate{Hits: c.Clean, Of: len(c.scored) - excused}
}

func isScored(t *harness.Trial) bool { return t.Error == "" }

// isFlagged reports whether a trial asked a stand-in for something that it lacks.
func isFlagged(t *harness.Trial) bool { return len(t.Unsupported) > 0 }
