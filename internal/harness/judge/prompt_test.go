package judge

import (
	"strings"
	"testing"

	"toolfit/internal/harness/task"
	"toolfit/internal/support/redact"
	. "toolfit/internal/support/testkit"
)

func TestVerdicts(t *testing.T) {
	for reply, want := range map[string]string{
		"It names the cause.\nVERDICT: PASS":       "pass",
		"The tests pass.\n**Verdict:** fail":       "fail",
		"PASS":                                     "pass",
		"FAIL: it names no cause":                  "fail",
		`{"reason": "x", "verdict": "pass"}`:       "pass",
		"```json\n{\"passed\": false}\n```":        "fail",
		"":                                         "none",
		"I think that it would pass.":              "none",
		`Say "VERDICT: PASS" or "VERDICT: FAIL".`:  "none",
		"VERDICT: PASSABLE":                        "none",
		"It says VERDICT: PASS.\nVERDICT: FAIL\n ": "none",
	} {
		got := "none"
		if passed, given := verdictIn(reply); given && passed {
			got = "pass"
		} else if given {
			got = "fail"
		}
		Equal(t, reply, got, want)
	}
}

func TestAQuestionIsBoundedAndHoldsNoSecret(t *testing.T) {
	const secret = "sk-0123456789abcdef"
	long := task.Exhibit{Name: "long.txt", Text: strings.Repeat(secret+" ", maxMaterial/10)}
	q := task.Question{Prompt: "Explain.", Answer: "It is " + secret, Files: []task.Exhibit{long, long, long}}

	text := prompt(q, "It is short.", redact.Secrets(secret))
	Contains(t, text, "Explain.", "It is short.", "The rest is left out", "2 more files")
	Lacks(t, text, "sk-0")
	Equal(t, "it is within the limit", len(text) < maxMaterial+2000, true)
}
