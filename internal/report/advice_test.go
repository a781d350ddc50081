package report

import (
	"slices"
	"testing"

	. "toolfit/internal/support/testkit"
)

// steady is an arm b that is always clean, at about 2,000 tokens.
func steady(task string) string { return trials(task, "b", "ccccc", 2000, 2100, 1900) }

// cheap is an arm a that is always clean, at about half of that.
func cheap(task string) string { return trials(task, "a", "ccccc", 1000, 1100) }

func TestVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		rows       string
		conclusion Conclusion
		arm        string
		facts      []FactKind
		text       string // a part of it
	}{
		"the cheaper of two reliable arms": {
			cheap("t") + steady("t"), Fits, "a", []FactKind{FactBest, FactOther},
			"a fits. It is clean in 5 of 5 trials. b is clean in 5 of 5 trials and takes 1.94x",
		},
		"leaving the surface gains nothing": {
			trials("t", "a", "ppppp", 100) + steady("t"), Fits, "b", []FactKind{FactBest, FactOther},
			"b fits. It is clean in 5 of 5 trials. a is clean in 0 of 5 trials.",
		},
		"reliability comes before cost": {
			trials("t", "a", "cpppp", 100) + steady("t"), Fits, "b", []FactKind{FactBest, FactOther}, "b fits.",
		},
		"errors count in no rate": {
			trials("t", "a", "cccee", 1000, 1010) + steady("t"), Fits, "a", []FactKind{FactBest, FactOther},
			"a fits. It is clean in 3 of 3 trials.",
		},
		"a lone arm": {
			steady("t"), Fits, "b", []FactKind{FactBest, FactOnlyArm}, "No other arm ran.",
		},
		"costs within noise": {
			trials("t", "a", "ccccc", 1000, 3000, 1500) + steady("t"), Tied, "",
			[]FactKind{FactBest, FactOther, FactTrialsToSettle}, "Undecided between a and b. a is clean in 5 of 5 trials.",
		},
		"equal costs": {
			trials("t", "a", "ccccc", 2000, 2100, 1900) + steady("t"), Tied, "",
			[]FactKind{FactBest, FactOther, FactTooClose}, "so small that over 500 more trials an arm would be needed.",
		},
		"an arm with only errors might fit": {
			trials("t", "a", "eeeee", 1) + steady("t"), NeedsMoreTrials, "", []FactKind{FactBest, FactOnlyArm, FactArmsLeftOut},
			"More trials are needed. b is clean in 5 of 5 trials.",
		},
		"too few trials": {
			trials("t", "a", "c", 1000) + trials("t", "b", "c", 9000), NeedsMoreTrials, "", []FactKind{FactTooFewTrials},
			"More trials are needed. a is clean in 1 of 1 trial, too few to judge by.",
		},
		"no clean trial": {
			trials("t", "a", "ppppp", 1000) + trials("t", "b", "fffff", 900), NoneFits, "", []FactKind{FactNoCleanTrial},
			"No surface fits. No trial was clean.",
		},
		"unreliable beyond noise": {
			trials("t", "a", "cffff", 1000), NoneFits, "", []FactKind{FactUnreliable}, "The best, a, is clean in 1 of 5 trials.",
		},
		"unreliable within noise": {
			trials("t", "a", "cccff", 1000), NotYetReliable, "", []FactKind{FactBelowFloor}, "whether it reaches 80%.",
		},
		"nothing scored": {
			trials("t", "a", "ee", 1), NothingScored, "", []FactKind{FactNoScoredArm}, "Nothing can be said yet.",
		},
		"a task that one arm lacks": {
			cheap("t") + steady("t") + steady("u"), Fits, "a", []FactKind{FactBest, FactOther, FactTasksLeftOut, FactFitsBestOn},
			"This leaves out 1 task that not every arm ran. b fits best on u.",
		},
		"a task that the choice is wrong for": {
			cheap("t") + trials("u", "a", "cccff", 1000), Fits, "a", []FactKind{FactBest, FactOnlyArm, FactUnreliableOn},
			"a is not reliable on u.",
		},
		"a variant does not count": {
			cheap("t") + trials("t@vague", "a", "fffff", 1000), Fits, "a", []FactKind{FactBest, FactOnlyArm}, "5 of 5 trials.",
		},
		"a script recommends nothing": {
			asScripted(trials("t", "a", "c", 1000) + steady("t")), CostsOnly, "", nil,
			"b takes 2.02x the tokens and 2.02x the dollars of a.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := fromText(t, header+c.rows)
			Equal(t, "the conclusion", r.Verdict.Conclusion, c.conclusion)
			Equal(t, "the arm", r.Verdict.Arm(), c.arm)

			var kinds []FactKind
			for _, fact := range r.Verdict.Facts {
				kinds = append(kinds, fact.Kind)
			}
			if !slices.Equal(kinds, c.facts) {
				t.Errorf("the facts are %v, want %v", kinds, c.facts)
			}

			Contains(t, r.Verdict.String(), c.text)
			if r.Scripted {
				Lacks(t, written(t, r, "json"), `"low"`)
			}
		})
	}
}

func TestEveryKindOfFactHasASentence(t *testing.T) {
	for kind := FactNoScoredArm; kind <= FactNoRouteFor; kind++ {
		fact := Fact{Kind: kind, Escape: &Escape{}}
		if fact.sentence(Fits) == "" {
			t.Errorf("kind %d has none", kind)
		}
	}
}
