package profile

import (
	"cmp"
	"math"
	"slices"

	"toolfit/internal/profile/logs"
)

// The kinds of cause.
const (
	Fixed        = "fixed"
	Prompts      = "prompts"
	Results      = "results"
	Arguments    = "arguments"
	Model        = "model"
	Unattributed = "unattributed"
)

// Kinds lists them all.
var Kinds = []string{Fixed, Prompts, Results, Arguments, Model, Unattributed}

var kindNames = map[string]string{
	Fixed:        "fixed context",
	Prompts:      "the user's prompts",
	Results:      "tool results",
	Arguments:    "tool arguments",
	Model:        "the model's own words",
	Unattributed: "unattributed",
}

// Describe names a kind for a reader.
func Describe(kind string) string { return kindNames[kind] }

// A cause is a reason why tokens were spent.
type cause struct{ kind, name string }

// The causes that are not named after a tool.
var (
	causeSystemAndSchemas = cause{kind: Fixed, name: "system prompt and tool schemas"}
	causeSystem           = cause{kind: Fixed, name: "system prompt"}
	causeSchemas          = cause{kind: Fixed, name: "tool schemas"}
	causeSubagentFixed    = cause{kind: Fixed, name: "subagents' prompts and schemas"}
	causeSkills           = cause{kind: Fixed, name: "skill text"}
	causeReminders        = cause{kind: Fixed, name: "the agent's reminders"}
	causePrompts          = cause{kind: Prompts}
	causeSummaries        = cause{kind: Model, name: "summaries and copied history"}
	causeThinking         = cause{kind: Model, name: "thinking"}
	causeText             = cause{kind: Model, name: "text"}
	causeNotShown         = cause{kind: Unattributed, name: "context that the log does not show"}
	causeOnlyInFinal      = cause{kind: Unattributed, name: "only in a log's own total"}
	causeNested           = cause{kind: Unattributed, name: "another model's work inside a reply"}
	causeLaterOutput      = cause{kind: Unattributed, name: "output that only a later log counts"}
)

func (it *item) cause() cause {
	switch it.kind {
	case logs.Call:
		return cause{kind: Arguments, name: it.tool}
	case logs.Result:
		return cause{kind: Results, name: cmp.Or(it.tool, "a call that the log does not show")}
	case logs.Prompt:
		return causePrompts
	case logs.Skill:
		return cause{kind: Fixed, name: cmp.Or(it.piece, causeSkills.name)}
	case logs.Reminder:
		return cause{kind: Fixed, name: cmp.Or(it.piece, causeReminders.name)}
	case logs.Summary:
		return causeSummaries
	case logs.Thought:
		return causeThinking
	case logs.Said:
		return causeText
	}
	return causeNotShown
}

// causeCosts holds what each cause has cost so far.
type causeCosts map[cause]amount

func (costs causeCosts) add(c cause, cost amount) {
	if cost.tokens > 0 {
		costs[c] = costs[c].plus(cost)
	}
}

// parts lists the causes, the largest first, rounded so that they still add up to the total.
func (costs causeCosts) parts(total int64) []Part {
	parts := []Part{}
	left := total
	for c, cost := range costs {
		tokens := int64(math.Round(cost.tokens))
		if tokens <= 0 {
			continue
		}

		left -= tokens
		parts = append(parts, Part{
			Kind:      c.kind,
			Name:      c.name,
			Tokens:    tokens,
			Cost:      cost.cost(),
			Priced:    max(cost.dollars, 0),
			Estimated: c != causeOnlyInFinal,
			amount:    cost,
		})
	}

	slices.SortFunc(parts, func(x, y Part) int {
		return cmp.Or(cmp.Compare(y.Tokens, x.Tokens), cmp.Compare(x.Kind+x.Name, y.Kind+y.Name))
	})
	if len(parts) > 0 {
		parts[0].Tokens += left
	}
	return parts
}

func sumByKind(parts []Part) []Part {
	sums := []Part{}
	for _, kind := range Kinds {
		sum := Part{Kind: kind}
		for _, part := range parts {
			if part.Kind == kind {
				sum.add(part)
			}
		}
		if sum.Tokens > 0 {
			sums = append(sums, sum)
		}
	}
	return sums
}

func (p *Part) add(other Part) {
	p.Tokens += other.Tokens
	p.amount = p.amount.plus(other.amount)
	p.Cost = p.amount.cost()
	p.Priced = max(p.amount.dollars, 0)
	p.Estimated = p.Estimated || other.Estimated
}
