package report

import (
	"fmt"
	"strings"

	"toolfit/internal/report/stats"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/plainjson"
)

func (a Advice) String() string { return strings.TrimSpace(a.Headline() + " " + a.Evidence()) }

// MarshalJSON writes the advice with its sentences.
func (a Advice) MarshalJSON() ([]byte, error) {
	return plainjson.Compact(struct {
		Task       string `json:"task,omitempty"`
		Kind       string `json:"kind"`
		Arm        string `json:"arm,omitempty"`
		Headline   string `json:"headline"`
		Evidence   string `json:"evidence"`
		MoreTrials int    `json:"more_trials,omitempty"`
	}{
		Task:       a.Task,
		Kind:       a.Conclusion.jsonKind(),
		Arm:        a.Arm(),
		Headline:   a.Headline(),
		Evidence:   a.Evidence(),
		MoreTrials: a.MoreTrials,
	}), nil
}

// jsonKind gives one name to all the ways of being undecided.
func (c Conclusion) jsonKind() string {
	switch c {
	case Fits:
		return "fits"
	case NoneFits:
		return "none"
	case CostsOnly:
		return "scripted"
	}
	return "undecided"
}

// Headline says the conclusion.
func (a Advice) Headline() string {
	switch a.Conclusion {
	case Fits:
		return a.Arm() + " fits."
	case NoneFits:
		return "No surface fits."
	case Tied:
		return "Undecided between " + firstFew(a.Arms) + "."
	case NotYetReliable:
		return "No surface has shown that it fits."
	case NeedsMoreTrials:
		return "More trials are needed."
	case CostsOnly:
		return describeCosts(a.Costs)
	}
	return "Nothing can be said yet."
}

func describeCosts(ratios []Ratio) string {
	if len(ratios) == 0 {
		return "No two arms have clean trials to compare."
	}

	var sentences []string
	for _, group := range groupRatios(ratios) {
		first := group[0]
		text := fmt.Sprintf("%s takes %s the tokens", first.Arm, first)
		if dollars, ok := group.find(cost); ok {
			text += fmt.Sprintf(" and %s the dollars", dollars)
		}
		text += " of " + first.Against
		if first.Tasks > 0 {
			text += " over " + phrase.Count(first.Tasks, "task")
		}
		sentences = append(sentences, text+".")
	}
	return strings.Join(sentences, " ")
}

// Evidence says the facts, a sentence for each.
func (a Advice) Evidence() string {
	var sentences []string
	for _, fact := range a.Facts {
		sentences = append(sentences, fact.sentence(a.Conclusion))
	}
	return strings.Join(sentences, " ")
}

// sentence says a fact under the headline of a conclusion.
func (f Fact) sentence(under Conclusion) string {
	clean := fmt.Sprintf("clean in %d of %s", f.Clean.Hits, phrase.Count(f.Clean.Of, "trial"))

	switch f.Kind {
	case FactNoScoredArm:
		return "No arm has scored trials to judge by."
	case FactNoCleanTrial:
		return "No trial was clean."
	case FactTooFewTrials:
		return fmt.Sprintf("%s is %s, too few to judge by.", f.Arm, clean)
	case FactUnreliable:
		return fmt.Sprintf("The best, %s, is %s.", f.Arm, clean)
	case FactBelowFloor:
		return fmt.Sprintf("The best, %s, is %s; more trials would tell whether it reaches %s.",
			f.Arm, clean, phrase.Percent(reliableShare))
	case FactBest:
		if under == Fits { // the headline has just named the arm
			return fmt.Sprintf("It is %s.", clean)
		}
		return fmt.Sprintf("%s is %s.", f.Arm, clean)
	case FactOther:
		return fmt.Sprintf("%s is %s%s.", f.Arm, clean, f.priceClause())
	case FactEscape:
		return fmt.Sprintf("%s left its surface by %s.", f.Escape.Arm, f.Escape)
	case FactOnlyArm:
		return "No other arm ran."
	case FactTooClose:
		return fmt.Sprintf("The difference is so small that over %d more trials an arm would be needed.", stats.MaxMore)
	case FactTrialsToSettle:
		return fmt.Sprintf("About %s an arm would settle it.", phrase.Count(f.Count, "more trial"))
	case FactTasksLeftOut:
		return fmt.Sprintf("This leaves out %s that not every arm ran.", phrase.Count(f.Count, "task"))
	case FactArmsLeftOut:
		return fmt.Sprintf("%s could not be weighed, for want of scored trials.", firstFew(f.Names))
	case FactFitsBestOn:
		return fmt.Sprintf("%s fits best on %s.", f.Arm, firstFew(f.Names))
	case FactUnreliableOn:
		return fmt.Sprintf("%s is not reliable on %s.", f.Arm, firstFew(f.Names))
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

func (f Fact) priceClause() string {
	if f.Price == nil {
		return ""
	}

	text := fmt.Sprintf(" and takes %s the %s", f.Price, f.Price.Metric.word())
	if f.Tokens != nil {
		text += fmt.Sprintf(", at %sx the tokens", factor(f.Tokens.Value))
	}
	return text
}
