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
		return causeSkills
	case logs.Reminder:
		return causeReminders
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

// addFixed splits the fixed context as far as the log shows it, and returns what a byte of schema cost.
func (costs causeCosts) addFixed(log *parsedLog, fixed fixedContext) (perByte amount) {
	var schemaBytes float64
	for _, schema := range log.Schemas {
		schemaBytes += float64(schema.Bytes)
	}
	if schemaBytes == 0 || fixed.tokens == 0 {
		costs.add(causeSystemAndSchemas, fixed.cost)
		return amount{}
	}

	allBytes := max(fixed.tokens*bytesPerToken, schemaBytes+float64(log.SystemBytes))
	perByte = fixed.cost.times(1 / allBytes)
	schemas := perByte.times(schemaBytes)
	costs.add(causeSchemas, schemas)
	costs.add(causeSystem, fixed.cost.minus(schemas))
	return perByte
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
	p.Estimated = p.Estimated || other.Estimated
}
