package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	. "toolfit/internal/support/testkit"
)

// An action is as much of action.yml as it takes to run its steps.
type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			Env map[string]string
			Run string
		}
	}
}

func TestActionlintAcceptsTheActionAndTheWorkflows(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	text := ReadFile(t, "../action.yml")
	pullRequest := ReadFile(t, "../examples/pull-request.yml")

	// actionlint reads an action's inputs, but not its steps. So these are also laid out as a workflow's.
	var read action
	Must(t, yaml.Unmarshal([]byte(text), &read))
	asWorkflow := "on:\n  workflow_call:\n    inputs:\n"
	for name := range read.Inputs {
		asWorkflow += "      " + name + ": {type: string}\n"
	}
	_, steps, _ := strings.Cut(text, "  steps:\n")
	asWorkflow += "jobs:\n  steps:\n    runs-on: ubuntu-24.04\n    steps:\n" + steps

	u.write(map[string]string{
		".git/HEAD":                          "",
		"toolfit/action.yml":                 text,
		".github/workflows/steps.yml":        asWorkflow,
		".github/workflows/pull-request.yml": pullRequest,
		".github/workflows/test.yml":         ReadFile(t, "../.github/workflows/test.yml"),
		".github/workflows/shards.yml":       ReadFile(t, "../examples/github-actions.yml"),
	})
	actionlint := Need(t, "actionlint")
	Equal(t, "what actionlint says", u.run(actionlint).all(), "")

	u.write(map[string]string{".github/workflows/pull-request.yml": strings.Replace(pullRequest, "baseline:", "basline:", 1)})
	Contains(t, u.exits(1, actionlint).all(), `"basline" is not defined`)
}

func TestTheActionWritesTheComparisonToTheSummary(t *testing.T) {
	t.Parallel()
	Slow(t)
	var read action
	Must(t, yaml.Unmarshal([]byte(ReadFile(t, "../action.yml")), &read))
	step := read.Runs.Steps[1]

	u := newUser(t)
	play := func(code int, solution string, with map[string]string) (summary string) {
		u.write(note("  cli: {shell: {allow: [echo]}}", `solutions = {"cli": lambda agent, params: agent.shell("`+solution+`").text}`))
		u.write(map[string]string{"summary": ""})
		Must(t, os.RemoveAll(u.path("toolfit-results")))

		args := []string{"GITHUB_STEP_SUMMARY=summary"}
		for variable, expression := range step.Env {
			input := strings.Trim(strings.TrimPrefix(expression, "${{ inputs."), " }")
			value, given := with[input]
			if !given {
				value = read.Inputs[input].Default
			}
			args = append(args, variable+"="+value)
		}
		u.exits(code, "env", append(args, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)...)
		return ReadFile(t, u.path("summary"))
	}

	Contains(t, play(0, "echo hello > note.txt", map[string]string{"experiment": "x", "min-clean": "100% cli=50%"}), "Passed: cli is clean")
	u.write(map[string]string{"base line.json": ReadFile(t, u.path("toolfit-results/baseline.json"))})

	with := map[string]string{"experiment": "x", "baseline": "base line.json", "run-flags": "--model reference\n--jobs 2"}
	Contains(t, play(0, "echo hello > note.txt", with), "What moved", "Nothing that the manifests record")
	Contains(t, play(1, "echo bye > note.txt", with), "Missed: cli was clean in 1 of 1 trial, and is in 0 of 1")
	Contains(t, ReadFile(t, u.path("toolfit-results/junit.xml")), "<failure", "there is no note")
}
