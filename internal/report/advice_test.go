package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"toolfit/internal/harness"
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
			cheap("t") + steady("t"), Fits, "a", []FactKind{FactBest, FactOther, FactThin},
			"a fits. It is clean in 5 of 5 trials. b is clean in 5 of 5 trials and takes 1.94x",
		},
		"leaving the surface gains nothing": {
			trials("t", "a", "ppppp", 100) + steady("t"), Fits, "b", []FactKind{FactBest, FactOther, FactThin},
			"b fits. It is clean in 5 of 5 trials. a is clean in 0 of 5 trials.",
		},
		"reliability comes before cost": {
			trials("t", "a", "cpppp", 100) + steady("t"), Fits, "b", []FactKind{FactBest, FactOther, FactThin}, "b fits.",
		},
		"errors count in no rate": {
			trials("t", "a", "cccee", 1000, 1010) + steady("t"), Fits, "a", []FactKind{FactBest, FactOther, FactThin},
			"a fits. It is clean in 3 of 3 trials.",
		},
		"a lone arm": {
			steady("t"), Fits, "b", []FactKind{FactBest, FactOnlyArm, FactThin}, "No other arm ran.",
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
			trials("t", "a", "ppppp", 1000) + trials("t", "b", "fffff", 900), NoneFits, "", []FactKind{FactNoSuccess},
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
			cheap("t") + steady("t") + steady("u"), Fits, "a", []FactKind{FactBest, FactOther, FactThin, FactBasis, FactFitsBestOn},
			"These figures are over 1 task that every arm ran, and leave out u. b fits best on u.",
		},
		"a task that the choice is wrong for": {
			cheap("t") + trials("u", "a", "cccff", 1000), Fits, "a", []FactKind{FactBest, FactOnlyArm, FactThin, FactBasis, FactUnreliableOn},
			"a is not reliable on u.",
		},
		"a variant does not count": {
			cheap("t") + trials("t@vague", "a", "fffff", 1000), Fits, "a", []FactKind{FactBest, FactOnlyArm, FactThin, FactBasis}, "leave out t@vague.",
		},
		"a rare failure is no reason to pay a hundred times as much": {
			trials("t", "a", "f"+strings.Repeat("c", 99), 100) + trials("t", "b", strings.Repeat("c", 100), 10_000),
			Fits, "a", []FactKind{FactBest, FactOther}, "takes 99",
		},
		"a costlier arm that is clearly more reliable": {
			trials("t", "a", strings.Repeat("cccccccccf", 10), 100) + trials("t", "b", strings.Repeat("c", 100), 10_000),
			Fits, "a", []FactKind{FactBest, FactOther, FactTrade}, "in 100 attempts it takes $99.00 more for 10 fewer failures, which is $9.90 for each",
		},
		"failed attempts count": {
			trials("t", "a", strings.Repeat("ccccccfccccccf", 30), 1000) + trials("t", "b", strings.Repeat("c", 420), 1050),
			Fits, "b", []FactKind{FactBest, FactOther}, "takes 1.11x",
		},
		"a cheap arm that may be far below the floor": {
			trials("t", "a", "ccccf", 100) + steady("t"), Tied, "",
			[]FactKind{FactBest, FactOther, FactMayMissFloor, FactTrialsToSettle}, "leave open that it is far below the floor of 80%",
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
	for kind := FactNoScoredArm; kind <= FactOtherwiseCold; kind++ {
		fact := Fact{Kind: kind, Mistake: &Mistake{}, Trade: &Trade{}, Cold: &Advice{}}
		if fact.sentence(Advice{}) == "" {
			t.Errorf("kind %d has none", kind)
		}
	}
}

func TestAVerdictOnThreeTrialsShowsHowLittleThatIsAndTheMistake(t *testing.T) {
	source := &Source{}
	for number := 1; number <= 3; number++ {
		good := &harness.Trial{Key: harness.Key{Task: "t", Arm: "mcp", Number: number}, Passed: true}
		bad := &harness.Trial{Key: harness.Key{Task: "t", Arm: "cli", Number: number}}
		bad.Failures = []string{fmt.Sprintf("issue %d has no label", number)}
		bad.Tools = map[string]harness.ToolUses{
			"git_status": {Calls: 3, Errors: 2, Messages: []harness.Message{{Text: `Unrecognized key: "repo"`, Count: 2}}},
		}
		for _, trial := range []*harness.Trial{good, bad} {
			trial.Valid = true
			source.Trials = append(source.Trials, trial)
		}
	}

	r := newReport(source, Options{})
	Contains(t, r.Verdict.String(), "mcp fits.", "rests on only 3 trials of 1 task",
		`In 3 of the 3 failures of cli, git_status returned the error: Unrecognized key: "repo".`)
	Contains(t, written(t, r, "text"),
		`cli, git_status, 6 of 9 calls: Unrecognized key: "repo"`, "t on cli, 3 of 3 trials: issue 1 has no label")
}

func TestATaskThatOneArmRanSpeaksOnlyOfThatArm(t *testing.T) {
	r := fromText(t, header+cheap("t")+steady("t")+trials("u", "a", "fffff", 1000))
	Equal(t, "the advice", r.Advice[1].String(), "a does not fit. No trial was clean. b did not run.")
}

func TestTheRuleCanBeSet(t *testing.T) {
	escapes := trials("t", "a", "ppppp", 100) + steady("t")
	patchy := trials("t", "a", strings.Repeat("cccff", 20), 100) + trials("t", "b", strings.Repeat("c", 100), 2000)
	near := trials("t", "a", strings.Repeat("c", 30), 1000, 1010) + trials("t", "b", strings.Repeat("c", 30), 1010, 1000, 1005)

	for _, c := range []struct {
		rows string
		rule harness.Rule
		want string
	}{
		{escapes, harness.Rule{}, "b fits."},
		{escapes, harness.Rule{Success: harness.SuccessPassed}, "a fits."},
		{patchy, harness.Rule{}, "b fits."},
		{patchy, harness.Rule{Floor: new(0.5)}, "a fits."},
		{near, harness.Rule{}, "Undecided between b and a."},
		{near, harness.Rule{Margin: new(0.05)}, "b and a fit alike: their costs are within 5%."},
	} {
		r := matrixOf(t, Options{Rule: c.rule}, csvFile(t, header+c.rows)).single()
		Equal(t, "the verdict", r.Verdict.Headline(), c.want)
	}
}
