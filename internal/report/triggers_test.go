package report

import (
	"path/filepath"
	"strings"
	"testing"

	"toolfit/internal/harness"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

// queryTrials has a trial for each letter: the skill was loaded (L) or not (N), the time ran out (T), or the provider failed (E).
func queryTrials(task string, wanted bool, letters string) (trials []*harness.Trial) {
	for i, letter := range letters {
		t := &harness.Trial{
			Key:     harness.Key{Task: task, Arm: "skill", Number: i + 1},
			Trigger: &harness.Trigger{Skill: "pdf", Query: task + "?", Wanted: wanted, Loaded: letter == 'L'},
		}
		if strings.ContainsRune("TE", letter) {
			t.Error = "trouble"
		}
		if letter == 'T' {
			t.Ending.Kind = harness.EndedUndecided
		}
		trials = append(trials, t)
	}
	return trials
}

func reportOf(t *testing.T, source *Source, format string) string {
	return written(t, newReport(source, Options{}), format)
}

func TestTriggerRates(t *testing.T) {
	for letters, want := range map[string]string{
		"LLLLLLLLNN":   "8/10, 80% (49-94%)",
		"LLLLLLLLNNEE": "8/10, 80% (49-94%)",
		"LLLLLLLLNNTT": "8/10, 80% (39-95%)", // Wilson's lower end for 8 of 12, and its upper end for 10 of 12
		"TT":           "-",
	} {
		Equal(t, letters, newTriggerRate(queryTrials("q", true, letters), false).String(), want)
	}
}

func TestTriggersAndJudgesAreKeptApartInEachFormat(t *testing.T) {
	onlyTriggers := &Source{Trials: append(queryTrials("read", true, "LLN"), queryTrials("chat", false, "NNL")...)}
	for _, format := range []string{"text", "md", "html"} {
		text := reportOf(t, onlyTriggers, format)
		Contains(t, text, "pdf is loaded in 67% of the trials", "2/3, 67%", "missed in 1 of 3: read?", "loaded needlessly in 1 of 3: chat?")
		Lacks(t, text, "Cost, as means", "What a task costs")
	}

	judged := &harness.Trial{Key: harness.Key{Task: "essay", Arm: "skill", Number: 1}, Usage: transcript.Usage{Input: 100}, Cost: new(0.5)}
	judged.Judged = &harness.Judged{Grades: []harness.Grade{{Statement: "It is short.", Model: "m"}}, Usage: transcript.Usage{Input: 7}, Cost: new(0.25)}
	both := &Source{Trials: append(onlyTriggers.Trials, judged)}
	Contains(t, reportOf(t, both, "text"), "1 task", "untrue in 1 of 1: It is short.")
	Contains(t, reportOf(t, both, "json"), `"mean_cost": 0.5,`, `"mean_tokens": 100,`, `"cost_usd": 0.25`)

	fromCSV, err := Load(filepath.Join(Folder(t, map[string]string{"t.csv": reportOf(t, both, "csv")}), "t.csv"))
	Must(t, err)
	for _, source := range []*Source{both, fromCSV[0]} {
		Contains(t, reportOf(t, source, "text"), "skill (model-judged)", "m graded 1 trial", "7 tokens and $0.25", "2/3, 67%", "1/3, 33%")
	}
}
