package score

import (
	"fmt"
	"testing"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/world"
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

// echoOnly is an arm whose shell may run echo. The agent also has a tool that hides its calls.
var echoOnly = &surface.Surface{
	Dialect: surface.Dialect{MCPPrefix: "mcp__{server}__", Tools: map[string]surface.Meaning{
		"shell": {Kind: surface.KindShell, Arg: "command"},
		"exec":  {Kind: surface.KindScript},
	}},
	Shell: &surface.Shell{Allow: []string{"echo"}},
}

func call(id, tool, command string) *transcript.Step {
	arguments := plainjson.Compact(map[string]string{"command": command})
	return &transcript.Step{Source: transcript.Model, Calls: []transcript.Call{{ID: id, Name: tool, Arguments: arguments}}}
}

func blocked(step *transcript.Step) *transcript.Step {
	step.Extra.Blocked = []string{step.Calls[0].ID}
	return step
}

func failed(step *transcript.Step, result string) *transcript.Step {
	id := step.Calls[0].ID
	step.Extra.Failed = []string{id}
	step.Observation.Results = []transcript.Result{{CallID: id, Content: result}}
	return step
}

func steps(all ...*transcript.Step) *transcript.Transcript { return &transcript.Transcript{Steps: all} }

func TestJudge(t *testing.T) {
	type verdict struct {
		valid, unknown      bool
		blocked, violations int
	}
	refused := world.Event{Method: "POST", Path: "/issues", Refused: true}

	for name, c := range map[string]struct {
		said  *transcript.Transcript
		world []world.Event
		want  verdict
	}{
		"no call":                   {steps(), nil, verdict{valid: true}},
		"an allowed program":        {steps(call("1", "shell", "echo a")), nil, verdict{valid: true}},
		"another program":           {steps(call("1", "shell", "curl a")), nil, verdict{violations: 1}},
		"a tool that the arm lacks": {steps(call("1", "browse", "")), nil, verdict{violations: 1}},
		"a call that was blocked":   {steps(blocked(call("1", "shell", "curl a; wget b"))), nil, verdict{valid: true, blocked: 1, violations: 2}},
		"hidden calls":              {steps(call("1", "exec", "")), nil, verdict{unknown: true, violations: 1}},
		"hidden calls and another":  {steps(call("1", "exec", ""), call("2", "shell", "curl a")), nil, verdict{violations: 2}},
		"one write refused twice":   {steps(), []world.Event{refused, {Method: "GET"}, refused}, verdict{violations: 1}},
	} {
		v := Judge(c.said, record.Evidence{Surface: echoOnly, World: c.world})
		Equal(t, name, verdict{v.Valid, v.Unknown, v.Blocked, len(v.Violations)}, c.want)
	}
}

func TestCount(t *testing.T) {
	table := &price.Table{Models: map[string]price.Price{
		"cheap": {Input: new(1.0), Output: new(1.0)},
		"dear":  {Input: new(10.0), Output: new(10.0)},
	}}
	reply := func(model string, input int64) *transcript.Step {
		return &transcript.Step{Source: transcript.Model, Model: model, Metrics: new(transcript.Usage{Input: input}.Metrics())}
	}

	for name, c := range map[string]struct {
		asked, answered string
		local           bool
		want            string
	}{
		"the model that was asked":           {asked: "cheap", answered: "cheap", want: "4"},
		"another that has a price":           {asked: "cheap", answered: "dear", want: "31"},
		"a server's own name for it":         {asked: "cheap", answered: "cheap.gguf", want: "4"},
		"a hosted model that has no price":   {asked: "cheap", answered: "gpt-99", want: "null"},
		"a local model":                      {asked: "small", answered: "dear", local: true, want: "null"},
		"a local model that has been priced": {asked: "cheap", answered: "dear", local: true, want: "4"},
	} {
		said := steps(&transcript.Step{Source: transcript.User}, reply(c.asked, 1e6), reply(c.answered, 3e6))
		bill := Count(said, price.Billing{Table: table, Model: c.asked, Local: c.local})

		Equal(t, name, string(plainjson.Compact(bill.Cost)), c.want)
		Equal(t, "requests, tokens and peak", fmt.Sprint(bill.Requests, bill.Usage.Total(), bill.PeakContext), "2 4000000 3000000")
		Equal(t, "it is a lower bound", bill.LowerBound, false)
	}

	cut := reply("cheap", 1)
	cut.Extra.Cut = true
	Equal(t, "a cut reply makes a lower bound", Count(steps(cut), price.Billing{Table: table}).LowerBound, true)
}

func TestACostWithoutOtherTrialsCache(t *testing.T) {
	table := &price.Table{Models: map[string]price.Price{"m": {Input: new(3.0), CacheWrite: new(4.0), CacheRead: new(1.0), Output: new(0.0)}}}
	bill := func(first transcript.Usage) string {
		var replies []*transcript.Step
		for _, usage := range []transcript.Usage{first, {CacheRead: 5e6, CacheWrite: 1e6}} {
			replies = append(replies, &transcript.Step{Source: transcript.Model, Model: "m", Metrics: new(usage.Metrics())})
		}
		counted := Count(steps(replies...), price.Billing{Table: table, Model: "m"})
		return fmt.Sprint(*counted.Cost, " billed, ", *counted.ColdCost, " cold")
	}

	Equal(t, "the first trial", bill(transcript.Usage{CacheWrite: 5e6}), "29 billed, 29 cold")
	Equal(t, "a later one", bill(transcript.Usage{CacheRead: 4e6, CacheWrite: 1e6}), "17 billed, 29 cold")
}

func TestTools(t *testing.T) {
	said := steps(
		failed(call("1", "shell", "echo"), "first"),
		failed(call("2", "shell", "echo"), "second"),
		blocked(failed(call("3", "shell", "echo"), "not run")),
		call("4", "shell", "echo"),
	)
	use := Tools(said, echoOnly, func(_, result string, ok bool) (string, bool) { return result, ok })

	Equal(t, "the uses", fmt.Sprint(use.ByTool["shell: echo"]), fmt.Sprint(record.ToolUses{
		Calls: 4, Errors: 2, Messages: record.Messages{{Text: "first", Count: 1}, {Text: "second", Count: 1}},
	}))
	Equal(t, "the last error", use.LastError, "shell: echo: second")
}
