package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/csvfile"
)

// writeCSV writes a row for each trial, which Load can read back.
func (m *Matrix) writeCSV(w io.Writer) error {
	// The writer keeps its first error until the end.
	out := csv.NewWriter(w)
	_ = out.Write(csvColumns)
	for _, r := range m.Reports {
		for _, t := range r.allTrials() {
			_ = out.Write(csvRow(r.Experiment, r.Rule.UntilDecided, t))
		}
	}

	out.Flush()
	return out.Error()
}

// csvRow returns a trial's cells, in the order of csvColumns.
func csvRow(experiment string, untilDecided bool, t *harness.Trial) []string {
	milliseconds := fmt.Sprintf("%.0f", t.Seconds*1000)
	unsupported := strings.Join(t.Unsupported, listSeparator)

	values := []any{
		experiment, t.Task, t.Arm, t.Number, t.Passed, t.Valid, t.TimedOut, t.Requests, t.ToolCalls,
		t.Usage.Input, t.Usage.CacheWrite, t.Usage.CacheRead, t.Usage.Output, milliseconds, csvDollars(t.Cost),
		t.Seed, t.Error, t.Scripted, t.LowerBound, t.Blocked, t.NoRoute, unsupported, t.PeakContext, t.Ending.Kind,
		t.StopReason, csvDollars(t.ColdCost), strings.Join(t.Unpriced, listSeparator),
	}
	values = slices.Concat(values, csvJudged(t.Judged), csvTrigger(t.Trigger), []any{t.Agent, t.Model, untilDecided})

	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = csvfile.Inert(fmt.Sprint(value))
	}
	return cells
}

func csvJudged(judged *harness.Judged) []any {
	if judged == nil {
		return []any{"", "", ""}
	}

	var models []string
	for _, grade := range judged.Grades {
		models = append(models, grade.Model)
	}
	return []any{strings.Join(slices.Compact(models), listSeparator), judged.Usage.Total(), csvDollars(judged.Cost)}
}

func csvTrigger(trigger *harness.Trigger) []any {
	if trigger == nil {
		return []any{"", "", ""}
	}
	return []any{trigger.Skill, trigger.Wanted, trigger.Loaded}
}

func csvDollars(cost *float64) string {
	if cost == nil {
		return ""
	}
	return strconv.FormatFloat(*cost, 'f', -1, 64)
}
