package trial_test

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/helper"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/harness/trial"
	"toolfit/internal/model/price"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/redact"
	. "toolfit/internal/support/testkit"
)

// runSpec is the argument with which this test's program runs the Spec on its input, and prints the Result.
const runSpec = "run-spec"

func TestMain(m *testing.M) {
	if code, ok := helper.Main(os.Args[1:]); ok {
		os.Exit(code)
	}
	if len(os.Args) != 2 || os.Args[1] != runSpec {
		os.Exit(m.Run())
	}

	var spec harness.Spec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		panic(err)
	}
	_, _ = os.Stdout.Write(plainjson.Compact(execute(spec)))
}

// execute runs a trial on an executor that knows nothing but the spec.
func execute(spec harness.Spec) harness.Result {
	scratch, err := sandbox.NewScratch()
	if err != nil {
		panic(err)
	}
	defer scratch.Remove()
	box, err := sandbox.NewBubblewrap(scratch)
	if err != nil {
		panic(err)
	}

	executor := trial.NewExecutor(trial.Host{Library: new(trial.Library), Sandbox: box, Scratch: scratch})
	result, err := executor.Run(context.Background(), spec)
	if err != nil {
		panic(err)
	}
	return result
}

const secret = "not-for-any-file"

func newSpec(t *testing.T, solution string) harness.Spec {
	if err := sandbox.Available(); err != nil {
		Lacking(t, err)
	}
	t.Setenv("ARM_TOKEN", secret)
	dir := Folder(t, map[string]string{
		"experiment.yaml": "format: 1\narms:\n  cli: {shell: {allow: [echo, sleep]}, env: {TOKEN: \"${ARM_TOKEN}\"}}\n",
		"tasks/note.star": `prompt = "Write {word} into note.txt."
def setup(ctx):
    ctx.state["word"] = ctx.rand.hex(8)
    return ctx.state
def check(ctx):
    expect(ctx.read("note.txt") == ctx.state["word"] + "\n", "there is no note")
def runs(command):
    return lambda agent, params: agent.shell(command.replace("WORD", params["word"])).text
solutions = {
    "cli": runs("echo WORD > note.txt; echo $TOKEN"),
    "cli:outside": runs("echo WORD | tee note.txt"),
    "cli:slow": runs("sleep 600"),
    "cli:stuck": lambda agent, params: agent.no_route("it cannot be done"),
}
`})

	prices, err := price.Load("")
	Must(t, err)
	return harness.Spec{
		Key:        record.Key{Task: "note", Arm: "cli", Agent: "builtin", Model: "reference", Number: 1},
		Seed:       7,
		Experiment: dir,
		Recipe:     "builtin",
		Model:      harness.Model{Name: "gpt-5.5", Protocol: "chat", Scripted: true, Billing: price.Billing{Table: prices, Model: "gpt-5.5"}},
		Solution:   solution,
		TimeLimit:  time.Minute,
	}
}

func TestHowATrialEnds(t *testing.T) {
	for name, c := range map[string]struct {
		solution string
		change   func(*harness.Spec)
		want     string
	}{
		"a solution":          {solution: "cli", want: "clean"},
		"no solution":         {want: "failed: there is no note"},
		"another program":     {solution: "cli:outside", want: "passed; not valid (program: tee note.txt)"},
		"the same, enforced":  {solution: "cli:outside", change: func(s *harness.Spec) { s.Enforced = true }, want: "failed: there is no note; 1 blocked"},
		"no route":            {solution: "cli:stuck", want: "no route: it cannot be done"},
		"the time runs out":   {solution: "cli:slow", change: func(s *harness.Spec) { s.TimeLimit = 3 * time.Second }, want: "failed: the time ran out (the limit is 3s)"},
		"an arm that is gone": {change: func(s *harness.Spec) { s.Key.Arm = "mcp" }, want: "error: the experiment has no arm mcp"},
		"a server's tools are not offered": {
			change: func(s *harness.Spec) { s.Servers = map[string][]string{"notes": {"add"}} },
			want: "error: the model is offered 0 of the 1 tools of the MCP server notes; " +
				"an agent leaves out a tool whose schema it refuses, and toolfit inspect names those",
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := newSpec(t, c.solution)
			if c.change != nil {
				c.change(&spec)
			}
			Equal(t, "the outcome", execute(spec).Record.Outcome(), c.want)
		})
	}
}

// varying matches what differs between two runs of one trial: times, and the transcript's random id.
var varying = regexp.MustCompile(`"(started|seconds|timestamp|model_seconds|session_id)": ?[^,\n}]+`)

func steady(result harness.Result) string {
	text := string(plainjson.Indented(result.Record))
	for _, name := range slices.Sorted(maps.Keys(result.Files)) {
		text += name + "\n" + string(result.Files[name])
	}
	return varying.ReplaceAllString(text, "")
}

func TestASpecRunsTheSameInAnotherProcess(t *testing.T) {
	spec := newSpec(t, "cli")
	here := execute(spec)

	encoded := plainjson.Compact(spec)
	other := exec.Command(os.Args[0], runSpec)
	other.Stdin = bytes.NewReader(encoded)
	printed, err := other.Output()
	Must(t, err)
	var there harness.Result
	Must(t, json.Unmarshal(printed, &there))

	Equal(t, "the result", steady(there), steady(here))
	Contains(t, steady(there), `"passed": true`, `"agent": "builtin"`, "echo $TOKEN", redact.Mark)
	Lacks(t, steady(there)+string(encoded), secret)
}
