// Package stats says how far a few trials can be trusted. Runs have about five
// trials an arm and costs with a long tail, so it errs towards wide intervals:
// "undecided" costs a user some more trials, and a false difference costs a
// wrong choice.
package stats

// UsualTrials is how many trials an arm needs before their spread can be seen.
const UsualTrials = 5

// MaxMore is the most further trials that are ever suggested.
const MaxMore = 500

// All intervals are two-sided 95% ones.
const (
	alpha = 0.05     // the share of intervals that miss
	z     = 1.959964 // the normal quantile for that
)
