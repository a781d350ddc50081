package report

import (
	"fmt"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

// reportOfCosts has five clean trials an arm. The billed and cold dollars of mcp are given; those of cli are both about 2.
func reportOfCosts(t *testing.T, billed, cold int, leftOut string) *Report {
	rows := []string{"task,arm,trial,passed,valid,input_tokens,output_tokens,cost_usd,cold_cost_usd,cost_leaves_out"}
	for n := range 5 {
		rows = append(rows,
			fmt.Sprintf("t,cli,%d,true,true,1,1,2.0%[1]d,2.0%[1]d,", n),
			fmt.Sprintf("t,mcp,%d,true,true,1,1,%d,%d,%s", n, billed, cold, leftOut))
	}

	return fromText(t, strings.Join(rows, "\n"))
}

func TestAVerdictThatRestsOnTheSharedCacheSaysSo(t *testing.T) {
	flipped := reportOfCosts(t, 1, 5, "")
	Equal(t, "the verdict", flipped.Verdict.Headline(), "mcp fits.")
	Contains(t, flipped.Verdict.Evidence(), "the verdict would be: cli fits.")
	Contains(t, fmt.Sprint(flipped.Caveats), "$5.00 on mcp (billed $1.00)")

	Lacks(t, reportOfCosts(t, 4, 5, "").Verdict.Evidence(), "cache")
	Lacks(t, fmt.Sprint(reportOfCosts(t, 4, 4, "").Caveats), "shared")
}

func TestDollarsThatLeaveSomethingOutAreMarked(t *testing.T) {
	r := reportOfCosts(t, 4, 4, "the tier ultra")
	Contains(t, fmt.Sprint(r.Caveats), "The dollars of 5 trials are only at least", "the tier ultra")
	Equal(t, "the dollars", cost.formatMean(r.cell("t", "mcp")), "≥$4.00")
	Equal(t, "the tokens", tokens.formatMean(r.cell("t", "mcp")), "2")
}
