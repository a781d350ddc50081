package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/csvfile"
)

// writeCSV writes a row for each trial, which Load can read back.
func (r *Report) writeCSV(w io.Writer) error {
	// The writer keeps its first error until the end.
	out := csv.NewWriter(w)
	_ = out.Write(csvColumns)
	for _, c := range r.Cells {
		for _, t := range c.all {
			_ = out.Write(csvRow(r.Experiment, t))
		}
	}

	out.Flush()
	return out.Error()
}

// csvRow returns a trial's cells, in the order of csvColumns.
func csvRow(experiment string, t *harness.Trial) []string {
	milliseconds := fmt.Sprintf("%.0f", t.Seconds*1000)
	unsupported := strings.Join(t.Unsupported, listSeparator)

	values := []any{
		experiment, t.Task, t.Arm, t.Number, t.Passed, t.Valid, t.TimedOut, t.Requests, t.ToolCalls,
		t.Usage.Input, t.Usage.CacheWrite, t.Usage.CacheRead, t.Usage.Output, milliseconds, csvDollars(t.Cost),
		t.Seed, t.Error, t.Scripted, t.LowerBound, t.Blocked, t.NoRoute, unsupported, t.PeakContext, t.Ending.Kind,
		t.StopReason, csvDollars(t.ColdCost), strings.Join(t.Unpriced, listSeparator),
	}
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = csvfile.Inert(fmt.Sprint(value))
	}
	return cells
}

func csvDollars(cost *float64) string {
	if cost == nil {
		return ""
	}
	return strconv.FormatFloat(*cost, 'f', -1, 64)
}
