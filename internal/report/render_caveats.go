package report

import (
	"fmt"
	"strconv"
	"strings"

	"toolfit/internal/support/phrase"
	"toolfit/internal/support/plainjson"
)

// scriptedNote goes with every output of a scripted run.
const scriptedNote = "Scripted: reference solutions played the model, and tokens and dollars are estimated. " +
	"This prices each surface when nothing goes wrong. It says nothing of how a model behaves, so it recommends none."

// MarshalJSON writes the caveat as its text.
func (c Caveat) MarshalJSON() ([]byte, error) { return plainjson.Compact(c.String()), nil }

func (c Caveat) String() string {
	trials := phrase.Count(c.Trials, "trial")
	m := c.Manifest

	switch c.Kind {
	case CaveatMissingShards:
		return "This is only part of a run. Shards that are missing: " + firstFew(c.Names) + "."
	case CaveatForeignTurns:
		return "Requests are the file's column turns, which another harness may count differently."
	case CaveatPairedByNumber:
		return "The file has no column seed, so trials of a task with the same number are taken as pairs."
	case CaveatNoCacheTokens:
		return "The file lacks the column cache_creation_tokens or cache_read_tokens, so those tokens are not counted."
	case CaveatRepeats:
		return fmt.Sprintf("%s came more than once, as a copy or a rerun with the same seed. Only the first result of each counts. "+
			"To add trials, run with another --seed.", trials)
	case CaveatNamedByFile:
		return "The files have no column model, and give different results for the same seeds. So each is reported apart, under its name."
	case CaveatPooledFiles:
		return "The files have no column model, so they are taken to be of one. If they are not, add that column."

	case CaveatUnfinished:
		return fmt.Sprintf("The run is unfinished: %s of its %s have no record yet.",
			phrase.Number(c.Trials), phrase.Count(m.Planned, "trial"))
	case CaveatLocalModel:
		return m.DescribeModel()
	case CaveatSampling:
		return fmt.Sprintf("Every request was sent with %s.", m.Sampling)
	case CaveatLocalTimes:
		return "Times decide nothing here, and have no ratio. A local server keeps only the start of its last prompt, " +
			"so a trial can take several times as long after one of another arm as after one of its own."
	case CaveatArmSkipped:
		return fmt.Sprintf("The arm %s was skipped: %s.", c.Arm.Name, strings.TrimSuffix(c.Arm.Skipped, "."))
	case CaveatToolSearch:
		return fmt.Sprintf("MCP schemas were loaded on demand in %s.", firstFew(c.Names))
	case CaveatEnforced:
		return fmt.Sprintf("Calls outside the surface were refused before they ran in %s. "+
			"They are counted apart, as blocked.", firstFew(c.Names))
	case CaveatOnlyBuiltin:
		return "Only the builtin agent ran, and its ratios may not carry over to another. Claude Code and Codex add thousands of tokens " +
			"to every request, which brings the arms closer together. To measure that, add --agent claude-code."
	case CaveatUntilDecided:
		return "The run was looked at after every round, and arms that could no longer win were dropped. " +
			"The verdict's intervals allow for that; those in the tables do not."
	case CaveatAgent:
		return c.Names[0]
	case CaveatSolution:
		return fmt.Sprintf("The solutions named %q were played where a task has one.", m.Solution)
	case CaveatPrices:
		return fmt.Sprintf("Dollars are at the prices of %s as of %s: %s, per million tokens.",
			m.PricedAs, m.PriceDate, m.Price)

	case CaveatOnlyFiles:
		return fmt.Sprintf("%s was clean in %s that only read and wrote files. "+
			"That prices no surface; keep the task's state out of the work folder.", c.Cell.title(), trials)
	case CaveatOverWindow:
		return fmt.Sprintf("%s, which would not fit the window of %s (%s). "+
			"A real agent would fail there, or compact and lose detail.",
			describePeak(c.Cell), m.PricedAs, phrase.Number(m.Price.Window))
	case CaveatOverUsualWindow:
		return fmt.Sprintf("%s, which would not fit a model with a window of %s.",
			describePeak(c.Cell), phrase.Number(usualWindow))
	case CaveatFlagged:
		return fmt.Sprintf("Flagged: %s, trial %s, asked the stand-in for what it lacks (%s). "+
			"That is our gap and not the surface's: "+
			"such a trial may cost too much, and if it is not clean the advice leaves it out.",
			c.Cell.title(), firstFewNumbers(c.Numbers), firstFew(c.Names))

	case CaveatErrors:
		return trials + " ended in an error. Errors count in no rate and no mean."
	case CaveatLowerBound:
		return trials + " used more tokens than could be counted, " +
			"so the means that include them (marked ≥) are lower bounds."
	case CaveatUnknownCost:
		return "The cost of " + trials + " is unknown, and so is each mean in dollars that includes one."
	case CaveatUnpricedParts:
		return fmt.Sprintf("The dollars of %s are only at least as shown (marked ≥), since there is no price for %s.",
			trials, firstFew(c.Names))
	case CaveatTokenCap:
		return trials + " stopped at the token cap."
	case CaveatHiddenCalls:
		return "In " + trials + " the agent hid its calls in a script. Their validity is unknown, so they are not clean."
	case CaveatNoSandbox:
		return trials + " ran without a sandbox, so their isolation is unproven."
	case CaveatRescored:
		return "Rescoring has changed the verdict of " + trials + ". The first verdicts are kept beside the new ones."

	case CaveatNotJudged:
		return trials + " passed without the judge that their task names, so their prose is unchecked."
	case CaveatUnpriced:
		return "The model has no price, so the report and its verdict go by tokens."
	case CaveatManyRatios:
		return "Each interval is a 95% one on its own. Among many ratios, about one in twenty misses the truth."
	case CaveatSharedCache:
		return "Trials shared the provider's cache, and dollars are as billed. Had each begun with it empty, " +
			"a clean trial would have cost " + describeColdCosts(c.Arms) + "."
	}
	return ""
}

func describeColdCosts(arms []*Cell) string {
	var costs []string
	for _, c := range arms {
		costs = append(costs, fmt.Sprintf("%s on %s (billed %s)", phrase.Dollars(*c.MeanCleanColdCost), c.Arm, phrase.Dollars(*c.MeanCleanCost)))
	}
	return phrase.Series(costs)
}

func describePeak(c *Cell) string {
	return fmt.Sprintf("%s reached a context of %s tokens", c.title(), phrase.Number(c.PeakContext))
}

func firstFewNumbers(numbers []int) string {
	var names []string
	for _, n := range numbers {
		names = append(names, strconv.Itoa(n))
	}
	return firstFew(names)
}
