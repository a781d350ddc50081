package report

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"toolfit/internal/harness"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/csvfile"
	"toolfit/internal/support/usererror"
)

// csvColumns are those of a trials file, in the order in which we write them.
var csvColumns = []string{
	"experiment", "task", "arm", "trial", "passed", "valid", "timed_out", "turns", "tool_calls",
	"input_tokens", "cache_creation_tokens", "cache_read_tokens", "output_tokens", "wall_ms", "cost_usd",
	"seed", "error", "scripted", "lower_bound", "blocked", "no_route", "unsupported", "peak_context", "cause",
	"stop_reason", "cold_cost_usd", "cost_leaves_out",
	"judged_by", "judge_tokens", "judge_cost_usd", "trigger_skill", "should_trigger", "triggered",
	"agent", "model", "until_decided",
}

// requiredColumns are all that another harness's file needs.
var requiredColumns = []string{"task", "arm", "passed", "valid", "input_tokens", "output_tokens"}

// listSeparator stands between the items of a column that holds a list.
const listSeparator = "; "

func parseTrialsFile(path, text string) (*trialsFile, error) {
	sheet, err := csvfile.ParseSheet(path, text, requiredColumns, csvColumns)
	if err != nil {
		return nil, err
	}
	if len(sheet.Rows) == 0 {
		return nil, usererror.At(path, sheet.Line, "there are no trials under this header")
	}

	reader := &sheetReader{
		file:       &trialsFile{path: path, sheet: sheet},
		rowsInCell: map[sheetCell]int{},
		lineOf:     map[sheetTrial]int{},
		spellings:  map[foldedName]string{},
	}
	for _, row := range sheet.Rows {
		if err := reader.read(row); err != nil {
			return nil, err
		}
	}
	return reader.file, nil
}

// A sheetReader reads the rows of one file, and holds each against those above it.
type sheetReader struct {
	file *trialsFile

	rowsInCell map[sheetCell]int
	lineOf     map[sheetTrial]int
	spellings  map[foldedName]string // the first one of each name
}

type sheetCell struct {
	experiment, task, arm string
	driver                harness.Driver
}

// A sheetTrial is what no two rows may share.
type sheetTrial struct {
	cell   sheetCell
	number int
	seed   string
}

// A foldedName is a name without its letter case, Unicode form and final dots.
type foldedName struct{ column, name string }

func (r *sheetReader) read(row *csvfile.Row) error {
	t := &trialsRow{Trial: readTrial(row), file: r.file, experiment: row.Text("experiment"), untilDecided: row.Flag("until_decided")}
	cell := sheetCell{experiment: t.experiment, task: t.Task, arm: t.Arm, driver: t.Driver()}
	r.rowsInCell[cell]++
	if !r.file.sheet.Has("trial") {
		t.Number = r.rowsInCell[cell]
	}
	if !r.file.sheet.Has("seed") {
		t.Seed = uint64(t.Number)
	}

	id := sheetTrial{cell: cell, number: t.Number, seed: row.Text("seed")}
	if row.Err() == nil && r.lineOf[id] > 0 {
		row.Errorf("line %d has trial %d of %s on %s too; remove one, or renumber it",
			r.lineOf[id], t.Number, t.Task, t.Arm)
	}
	for _, column := range []string{"experiment", "task", "arm", "agent", "model"} {
		r.checkSpelling(row, column, row.Text(column))
	}

	r.lineOf[id] = row.Line
	r.file.rows = append(r.file.rows, t)
	return row.Err()
}

// checkSpelling refuses a name that is all but the same as an earlier one in its column.
func (r *sheetReader) checkSpelling(row *csvfile.Row, column, name string) {
	folded := strings.ToLower(strings.TrimRight(norm.NFKC.String(name), "."))
	key := foldedName{column: column, name: folded}
	if r.spellings[key] == "" {
		r.spellings[key] = name
	}

	if r.spellings[key] != name {
		row.Errorf("%q is spelled %q further up; spell them alike, or give them clearly different names",
			name, r.spellings[key])
	}
}

// readTrial leaves any mistake in the row's Err.
func readTrial(row *csvfile.Row) *harness.Trial {
	t := &harness.Trial{
		Key: harness.Key{
			Task:   row.Text("task"),
			Arm:    row.Text("arm"),
			Agent:  row.Text("agent"),
			Model:  row.Text("model"),
			Number: int(row.Count("trial")),
		},
		Seed:        uint64(row.Count("seed")),
		Error:       row.Text("error"),
		TimedOut:    row.Flag("timed_out"),
		Scripted:    row.Flag("scripted"),
		Requests:    int(row.Count("turns")),
		ToolCalls:   int(row.Count("tool_calls")),
		Seconds:     row.Number("wall_ms") / 1000,
		NoRoute:     row.Text("no_route"),
		StopReason:  row.Text("stop_reason"),
		PeakContext: row.Count("peak_context"),
		Ending:      harness.Ending{Kind: harness.EndingKind(row.Text("cause"))},
		Usage: transcript.Usage{
			Input:      row.Count("input_tokens"),
			CacheWrite: row.Count("cache_creation_tokens"),
			CacheRead:  row.Count("cache_read_tokens"),
			Output:     row.Count("output_tokens"),
		},
	}

	// A trial that ended in an error needs only its names.
	for _, column := range requiredColumns {
		needed := isScored(t) || column == "task" || column == "arm"
		if needed && row.Text(column) == "" {
			row.Errorf("%s is empty; fill it in, or say in a column error why the trial has no result", column)
		}
	}
	t.Passed = row.Flag("passed") && isScored(t)
	t.Valid = row.Flag("valid") && isScored(t)
	t.Blocked = int(row.Count("blocked"))

	// Harnesses that read an agent's own totals have none for a trial that they killed.
	presumedShort := t.TimedOut && row.Text("lower_bound") == ""
	t.LowerBound = row.Flag("lower_bound") || presumedShort

	// A cost of 0 is believed only of a trial that used no tokens.
	dollars := row.Small("cost_usd")
	free := row.Text("cost_usd") != "" && t.Usage.Total() == 0
	if dollars > 0 || free {
		t.Cost = &dollars
	}

	if row.Text("cold_cost_usd") != "" {
		t.ColdCost = new(row.Small("cold_cost_usd"))
	}
	if parts := row.Text("cost_leaves_out"); parts != "" {
		t.Unpriced = strings.Split(parts, listSeparator)
	}
	if lacks := row.Text("unsupported"); lacks != "" {
		t.Unsupported = strings.Split(lacks, listSeparator)
	}

	t.Judged = readJudged(row)
	if skill := row.Text("trigger_skill"); skill != "" {
		t.Trigger = &harness.Trigger{Skill: skill, Wanted: row.Flag("should_trigger"), Loaded: row.Flag("triggered")}
	}
	return t
}

// readJudged returns nil for a trial that no model has graded. The file has the judges' names, but not what they said.
func readJudged(row *csvfile.Row) *harness.Judged {
	if row.Text("judge_tokens") == "" {
		return nil
	}

	judged := &harness.Judged{Usage: transcript.Usage{Input: row.Count("judge_tokens")}}
	if row.Text("judge_cost_usd") != "" {
		judged.Cost = new(row.Small("judge_cost_usd"))
	}
	for model := range strings.SplitSeq(row.Text("judged_by"), listSeparator) {
		if model != "" {
			judged.Grades = append(judged.Grades, harness.Grade{Model: model, Passed: true})
		}
	}
	return judged
}
