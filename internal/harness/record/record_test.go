package record

import (
	"fmt"
	"testing"

	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/surface"
	. "toolfit/internal/support/testkit"
)

func TestOutcome(t *testing.T) {
	valid := Verdict{Valid: true}
	piped := surface.Violation{Rule: surface.RuleProgram, Text: "grep"}

	for want, trial := range map[string]Trial{
		"clean":                              {Passed: true, Verdict: valid},
		"clean; timed out; 2 blocked":        {Passed: true, TimedOut: true, Verdict: Verdict{Valid: true, Blocked: 2}},
		"passed; not valid (program: grep)":  {Passed: true, Verdict: Verdict{Violations: []surface.Violation{piped}}},
		"passed; validity unknown":           {Passed: true, Verdict: Verdict{Unknown: true}},
		"failed: no note; a remark":          {Failures: []string{"no note", "no title"}, Notes: []string{"a remark"}, Verdict: valid},
		"failed: the model repeated itself":  {Failures: []string{"no note"}, Ending: cause.Ending{Kind: cause.Repeated}, Verdict: valid},
		"failed; the last reply was empty":   {Ending: cause.Ending{Kind: cause.EmptyReply}, Verdict: valid},
		"no route: the server cannot search": {NoRoute: "the server cannot search", Verdict: valid},
		"error: it broke off":                {Error: "it broke\n off", TimedOut: true},
	} {
		Equal(t, "the outcome", trial.Outcome(), want)
	}
}

func TestWhatARunsFolderHolds(t *testing.T) {
	const manifest = `{"format":1,"agent":{"name":"builtin"},"model":"some-model"}`
	const stored = `{"format":1,"task":"t","arm":"a","trial":1}`

	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a record without agent and model": {map[string]string{"trials/t/a/1/record.json": stored}, "t/a/1 builtin some-model"},
		"a trial that did not end":         {map[string]string{"trials/t/a/1/agent.out": ""}, ""},
		"a copy of a trial's folder":       {map[string]string{"trials/t/a/1 copy/record.json": stored}, ""},
		"a damaged record":                 {map[string]string{"trials/t/a/1/record.json": "{"}, "damaged"},
		"a newer format":                   {map[string]string{"trials/t/a/1/record.json": `{"format":99}`}, "upgrade toolfit"},
		"another program's file":           {map[string]string{"trials/t/a/1/record.json": `{}`}, "toolfit did not write this file"},
	} {
		t.Run(name, func(t *testing.T) {
			c.files[ManifestFile] = manifest
			trials, err := ReadTrials(Folder(t, c.files))
			if err != nil {
				Equal(t, "an error is wanted", c.want != "", true)
				Fails(t, err, c.want)
				return
			}

			got := ""
			for _, trial := range trials {
				got += fmt.Sprint(trial.Key, " ", trial.Agent, " ", trial.Model)
			}
			Equal(t, "the trials", got, c.want)
		})
	}
}

func TestARunsFolderHasOneWriter(t *testing.T) {
	run := t.TempDir()
	unlock, err := Lock(run)
	Must(t, err)

	_, err = Lock(run)
	Fails(t, err, "another toolfit is running")

	unlock()
	unlock, err = Lock(run)
	Must(t, err)
	unlock()
}
