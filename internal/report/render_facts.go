package report

import (
	"fmt"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/report/stats"
	"toolfit/internal/support/phrase"
)

// sentence says a fact under the headline of some advice.
func (f Fact) sentence(under Advice) string {
	rule := under.Rule
	succeeds := rule.describe(f.Rate)
	floor := phrase.Percent(rule.Floor)

	switch f.Kind {
	case FactNoScoredArm:
		return "No arm has scored trials to judge by."
	case FactNoSuccess:
		return "No trial " + rule.wording("was clean.", "passed.")
	case FactTooFewTrials:
		return fmt.Sprintf("%s %s, too few to judge by.", f.Arm, succeeds)
	case FactUnreliable:
		return fmt.Sprintf("The best, %s, %s.", f.Arm, succeeds)
	case FactBelowFloor:
		return fmt.Sprintf("The best, %s, %s; more trials would tell whether it reaches %s.", f.Arm, succeeds, floor)
	case FactBest:
		if under.Conclusion == Fits { // the headline has just named the arm
			return fmt.Sprintf("It %s.", succeeds)
		}
		return fmt.Sprintf("%s %s.", f.Arm, succeeds)
	case FactOther:
		return fmt.Sprintf("%s %s%s.", f.Arm, succeeds, f.priceClause(rule))
	case FactMistake:
		return f.Mistake.sentence(f.Arm)
	case FactTrade:
		return f.Trade.String()
	case FactMayReachFloor:
		return fmt.Sprintf("%s may yet reach the floor of %s.", f.Arm, floor)
	case FactMayMissFloor:
		return fmt.Sprintf("%s costs least, but so few trials leave open that it is far below the floor of %s.", f.Arm, floor)
	case FactOnlyArm:
		return "No other arm ran."
	case FactNotRun:
		return fmt.Sprintf("%s did not run.", firstFew(f.Names))
	case FactTooClose:
		return fmt.Sprintf("The difference is so small that over %d more trials an arm would be needed.", stats.MaxMore)
	case FactTrialsToSettle:
		return fmt.Sprintf("About %s an arm would settle it.", phrase.Count(f.Count, "more trial"))
	case FactThin:
		return fmt.Sprintf("This rests on only %s of %s: the true rate of %s may be as low as %s.",
			phrase.Count(f.Rate.Of, "trial"), phrase.Count(f.Count, "task"), f.Arm, phrase.Percent(f.Share))
	case FactBasis:
		return f.describeBasis()
	case FactArmsLeftOut:
		return fmt.Sprintf("%s could not be weighed, for want of scored trials.", firstFew(f.Names))
	case FactFitsBestOn:
		return fmt.Sprintf("%s fits best on %s.", f.Arm, firstFew(f.Names))
	case FactUnreliableOn:
		return fmt.Sprintf("%s is not reliable on %s.", f.Arm, firstFew(f.Names))
	case FactUndecidedOn:
		return fmt.Sprintf("Task by task, it is undecided on %s.", firstFew(f.Names))
	case FactNoRoute:
		return fmt.Sprintf("%s has no route: %s.", f.Arm, strings.TrimSuffix(f.Reason, "."))
	case FactNoRouteFor:
		return fmt.Sprintf("%s has no route for %s.", f.Arm, firstFew(f.Names))
	case FactOtherwiseCold:
		return "This rests on the provider's cache, which the trials shared. Had each begun with it empty, " +
			"the verdict would be: " + f.Cold.Headline()
	}
	return ""
}

// wording picks the words for what the rule counts as a success.
func (r Rule) wording(clean, passed string) string {
	if r.Success == harness.SuccessPassed {
		return passed
	}
	return clean
}

// result is what a cost is counted by.
func (r Rule) result() string { return r.wording("clean result", "pass") }

// describe is like "is clean in 4 of 5 trials".
func (r Rule) describe(rate stats.Rate) string {
	return fmt.Sprintf("%s %d of %s", r.wording("is clean in", "passes"), rate.Hits, phrase.Count(rate.Of, "trial"))
}

func (f Fact) priceClause(rule Rule) string {
	if f.Price == nil {
		return ""
	}

	text := fmt.Sprintf(" and takes %s the %s for a %s", f.Price, f.Price.Metric.word(), rule.result())
	if f.Tokens != nil {
		text += fmt.Sprintf(", at %sx the tokens", factor(f.Tokens.Value))
	}
	return text
}

func (f Fact) describeBasis() string {
	if len(f.Names) == 0 && f.Count == 2 {
		return "These figures are over both tasks."
	}
	if len(f.Names) == 0 {
		return fmt.Sprintf("These figures are over all %s.", phrase.Count(f.Count, "task"))
	}
	return fmt.Sprintf("These figures are over %s that every arm ran, and leave out %s.", phrase.Count(f.Count, "task"), firstFew(f.Names))
}

func (t *Trade) String() string {
	more := phrase.Number(t.More) + " more tokens"
	each := phrase.Number(t.More/t.FewerFailures) + " tokens"
	if t.Metric == cost {
		more = phrase.Dollars(t.More) + " more"
		each = phrase.Dollars(t.More / t.FewerFailures)
	}

	fewer := strings.TrimSuffix(fmt.Sprintf("%.1f", t.FewerFailures), ".0")
	return fmt.Sprintf("%s is clearly more reliable: in 100 attempts it takes %s for %s fewer failures, which is %s for each.",
		t.Arm, more, fewer, each)
}

func (m *Mistake) sentence(arm string) string {
	which := fmt.Sprintf("In %d of the %s of %s", m.Trials, phrase.Count(m.Of, "failure"), arm)
	if m.Of == 1 {
		which = "In the one failure of " + arm
	}

	text := strings.TrimSuffix(m.Text, ".")
	switch m.Kind {
	case MistakeOfEscape:
		return fmt.Sprintf("%s, it left its surface by %s.", which, text)
	case MistakeOfTool:
		return fmt.Sprintf("%s, %s returned the error: %s.", which, m.Tool, text)
	case MistakeOfCheck:
		return fmt.Sprintf("%s, the check said: %s.", which, text)
	}
	return fmt.Sprintf("%s, %s.", which, text)
}
