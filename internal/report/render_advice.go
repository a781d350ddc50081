package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/support/phrase"
	"toolfit/internal/support/plainjson"
)

func (a Advice) String() string { return strings.TrimSpace(a.Headline() + " " + a.Evidence()) }

// MarshalJSON writes the advice with its sentences.
func (a Advice) MarshalJSON() ([]byte, error) {
	var alike []string
	if a.Conclusion == Alike {
		alike = a.Arms
	}
	var trades []*Trade
	for _, fact := range a.Facts {
		if fact.Kind == FactTrade {
			trades = append(trades, fact.Trade)
		}
	}

	return plainjson.Compact(struct {
		Task       string   `json:"task,omitempty"`
		Kind       string   `json:"kind"`
		Arm        string   `json:"arm,omitempty"`
		Headline   string   `json:"headline"`
		Evidence   string   `json:"evidence"`
		MoreTrials int      `json:"more_trials,omitempty"`
		Alike      []string `json:"within_margin,omitempty"`
		Trades     []*Trade `json:"trades,omitempty"`
	}{
		Task:       a.Task,
		Kind:       a.Conclusion.jsonKind(),
		Arm:        a.Arm(),
		Headline:   a.Headline(),
		Evidence:   a.Evidence(),
		MoreTrials: a.MoreTrials,
		Alike:      alike,
		Trades:     trades,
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
	case TheseDoNotFit:
		if len(a.Arms) == 1 {
			return a.Arms[0] + " does not fit."
		}
		return firstFew(a.Arms) + " do not fit."
	case Alike:
		return fmt.Sprintf("%s fit alike: their costs are within %s.", firstFew(a.Arms), phrase.Percent(a.Rule.Margin))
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
		sentences = append(sentences, fact.sentence(a))
	}
	return strings.Join(sentences, " ")
}

// Title is the headline as one short sentence. A script's headline has one for each arm.
func (r *Report) Title() string {
	if r.OnlyTriggers() {
		return r.Headline()
	}
	return r.Verdict.Title()
}

// Title names only the cheapest and the costliest of a script's arms.
func (a Advice) Title() string {
	ratios := where(a.Costs, func(ratio Ratio) bool { return ratio.Metric == tokens })
	if len(ratios) == 0 {
		return a.Headline()
	}

	ratios = append(ratios, Ratio{Arm: ratios[0].Against, Value: 1})
	slices.SortStableFunc(ratios, func(a, b Ratio) int { return cmp.Compare(a.Value, b.Value) })
	least := ratios[0]
	most := ratios[len(ratios)-1]
	title := fmt.Sprintf("%s takes the fewest tokens, and %s %sx as many.", least.Arm, most.Arm, factor(most.Value/least.Value))

	if cheapest := a.fewestDollars(); cheapest != "" && cheapest != least.Arm {
		title += fmt.Sprintf(" In dollars %s is cheapest, since tokens differ in price.", cheapest)
	}
	return title
}

// fewestDollars returns the arm of a script that costs least, or "" if dollars are not known.
func (a Advice) fewestDollars() string {
	ratios := where(a.Costs, func(ratio Ratio) bool { return ratio.Metric == cost })
	if len(ratios) == 0 {
		return ""
	}

	least := slices.MinFunc(ratios, func(a, b Ratio) int { return cmp.Compare(a.Value, b.Value) })
	if least.Value < 1 {
		return least.Arm
	}
	return least.Against
}
