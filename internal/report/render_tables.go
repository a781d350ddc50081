package report

import (
	"fmt"
	"slices"
	"strconv"

	"toolfit/internal/profile"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
)

// A column is one figure of a cell.
type column struct {
	head    string
	text    func(*Cell) string
	dollars bool // the column is left out where nothing has a price
	// neededBy, if set, leaves the column out of a table in which no cell needs it.
	neededBy func(*Cell) bool
}

var (
	passedColumn = column{
		head: "passed",
		text: func(c *Cell) string { return c.fractionWithInterval(c.Passed, c.PassRate) },
	}
	validColumn = column{
		head: "valid",
		text: func(c *Cell) string { return c.fraction(c.Valid) },
	}
	cleanColumn = column{
		head: "clean",
		text: func(c *Cell) string { return c.fractionWithInterval(c.Clean, c.CleanRate) },
	}
	errorsColumn = column{
		head: "errors",
		text: func(c *Cell) string { return strconv.Itoa(c.Errors) },
	}
	timedOutColumn = column{
		head: "timed out",
		text: func(c *Cell) string { return strconv.Itoa(c.TimedOut) },
	}
	blockedColumn = column{
		head:     "blocked",
		text:     func(c *Cell) string { return strconv.Itoa(c.Blocked) },
		neededBy: func(c *Cell) bool { return c.Blocked != 0 },
	}
)

// The columns of each table of cells.
var (
	successColumns = []column{passedColumn, validColumn, cleanColumn, errorsColumn, timedOutColumn, blockedColumn}

	costColumns = []column{
		meanColumn(tokens), meanColumn(cost), meanColumn(requests), meanColumn(toolCalls), meanColumn(seconds),
	}

	scriptedColumns = append([]column{passedColumn, validColumn, cleanColumn, errorsColumn, blockedColumn}, costColumns...)

	passingColumns = []column{
		{
			head: "tokens",
			text: func(c *Cell) string { return tokens.format(c.MeanPassedTokens, c.passed) },
		},
		{
			head:    "dollars",
			text:    func(c *Cell) string { return cost.format(c.MeanPassedCost, c.passed) },
			dollars: true,
		},
	}

	costWithFailuresColumns = []column{
		{
			head: "tokens per pass",
			text: func(c *Cell) string { return tokens.formatPer(c.scored, c.Passed) },
		},
		{
			head:    "dollars per pass",
			text:    func(c *Cell) string { return cost.formatPer(c.scored, c.Passed) },
			dollars: true,
		},
		{
			head: "tokens per clean result",
			text: func(c *Cell) string { return tokens.formatPer(c.scored, c.Clean) },
		},
		{
			head:    "dollars per clean result",
			text:    func(c *Cell) string { return cost.formatPer(c.scored, c.Clean) },
			dollars: true,
		},
	}
)

func meanColumn(m Metric) column {
	return column{head: m.word(), text: m.formatMean, dollars: m == cost}
}

// cellTable gives each cell a row, under the name of its task.
func (r *Report) cellTable(columns []column, tasks []*row) document.Table {
	columns = where(columns, func(col column) bool {
		if col.dollars {
			return !r.Unpriced
		}
		return col.neededBy == nil || slices.ContainsFunc(cellsOf(tasks), col.neededBy)
	})

	t := document.Table{Head: []string{""}}
	for _, col := range columns {
		t.Head = append(t.Head, col.head)
	}

	for _, task := range tasks {
		if task.name != "" {
			t.Add(task.name)
		}
		for _, c := range task.cells {
			line := []string{c.label()}
			for _, col := range columns {
				line = append(line, col.text(c))
			}
			t.Add(line...)
		}
	}
	return t
}

// writeCostWithFailures writes only the cells for which it says something new.
func (r *Report) writeCostWithFailures(w document.Writer) {
	if r.Scripted {
		return
	}

	if tasks := r.rowsWhere(func(c *Cell) bool { return c.Passed > c.Clean }); len(tasks) > 0 {
		w.Heading("Cost, as means over the trials that passed, valid or not")
		w.Table(r.cellTable(passingColumns, tasks))
	}
	if tasks := r.rowsWhere(func(c *Cell) bool { return c.Passed > 0 && c.Clean < len(c.scored) }); len(tasks) > 0 {
		w.Heading("Cost with the failed attempts")
		w.Table(r.cellTable(costWithFailuresColumns, tasks))
	}
}

// rowsWhere returns the tasks that have a cell to keep, with only such cells.
func (r *Report) rowsWhere(keep func(*Cell) bool) (tasks []*row) {
	for _, task := range r.tasks {
		if cells := where(task.cells, keep); len(cells) > 0 {
			tasks = append(tasks, &row{name: task.name, cells: cells})
		}
	}
	return tasks
}

// writeWeighed gives the figures of a verdict over several tasks. Those of a lone task follow anyway.
func (r *Report) writeWeighed(w document.Writer) {
	if len(r.tasks) < 2 || len(r.Weighed) == 0 {
		return
	}

	t := document.Table{Head: []string{"", "passed", "valid", "clean", "tokens per " + r.Rule.result()}}
	if !r.Unpriced {
		t.Head = append(t.Head, "dollars")
	}
	for _, arm := range r.Weighed {
		c := arm.cell
		line := []string{arm.Arm, passedColumn.text(c), validColumn.text(c), cleanColumn.text(c), arm.format(tokens, arm.TokensPerResult)}
		if !r.Unpriced {
			line = append(line, arm.format(cost, arm.CostPerResult))
		}
		t.Add(line...)
	}

	w.Heading("Arms, over the " + phrase.Count(r.Weighed[0].Tasks, "task") + " of the verdict, failed attempts included")
	w.Table(t)
}

func (a *Weighed) format(m Metric, perResult *float64) string {
	if a.Successes == 0 {
		return noFigure
	}
	return m.format(perResult, a.cell.scored)
}

// writePeaks gives each task a row and each arm a column. It writes nothing where no peak is known.
func (r *Report) writePeaks(w document.Writer) {
	var arms nameOrder
	for _, c := range r.Cells {
		if c.PeakContext > 0 {
			arms.add(c.Arm)
		}
	}
	if len(arms.names) == 0 {
		return
	}

	t := document.Table{Head: append([]string{""}, arms.names...)}
	for _, task := range r.tasks {
		line := []string{task.name}
		for _, arm := range arms.names {
			c := task.cell(arm)
			if c != nil && c.PeakContext > 0 {
				line = append(line, phrase.Number(c.PeakContext))
			} else {
				line = append(line, noFigure)
			}
		}
		t.Add(line...)
	}

	w.Heading("Peak context, in tokens")
	w.Table(t)
}

func (r *Report) writeCauses(w document.Writer) {
	const armsInATable = 3 // more would be too wide for a terminal

	if len(r.Causes) == 0 {
		return
	}
	w.Heading("Where a clean trial's tokens went (estimated, mean of " + phrase.Count(r.Causes[0].Tasks, "task") + ")")
	for arms := range slices.Chunk(r.Causes, armsInATable) {
		w.Table(r.causesTable(arms))
	}
}

func (r *Report) causesTable(arms []*Causes) document.Table {
	t := document.Table{Head: []string{""}}
	for _, arm := range arms {
		t.Head = append(t.Head, arm.Arm)
		if !r.Unpriced {
			t.Head = append(t.Head, "dollars")
		}
	}

	for _, kind := range profile.Kinds {
		// All the report's arms count here, so that its tables have the same rows.
		if !slices.ContainsFunc(r.Causes, func(c *Causes) bool { return c.Kinds[kind].Tokens > 0 }) {
			continue
		}

		line := []string{profile.Describe(kind)}
		for _, arm := range arms {
			line = append(line, phrase.Number(arm.Kinds[kind].Tokens))
			if !r.Unpriced {
				line = append(line, profile.Dollars(arm.Kinds[kind].Cost))
			}
		}
		t.Add(line...)
	}
	return t
}

func (r *Report) writeToolErrors(w document.Writer) {
	const (
		maxRows        = 2 * maxListed // a table is quicker to read than a list
		messagesOfTool = 3
	)

	failing := where(r.Tools, func(tool *Tool) bool { return tool.Errors > 0 })
	if len(failing) == 0 {
		return
	}

	t := document.Table{Head: []string{"arm", "tool", "calls", "errors", "rate"}, Left: 2}
	for _, tool := range failing[:min(len(failing), maxRows)] {
		t.Add(tool.Arm, tool.Name, phrase.Number(tool.Calls), phrase.Number(tool.Errors), phrase.Percent(tool.ErrorRate))
	}
	w.Heading("Tools that returned errors")
	w.Table(t)

	var said []string
	for _, tool := range failing {
		for _, message := range tool.Messages[:min(len(tool.Messages), messagesOfTool)] {
			said = append(said, fmt.Sprintf("%s, %s, %d of %s: %s", tool.Arm, tool.Name,
				message.Count, phrase.Count(tool.Calls, "call"), message.Text))
		}
	}
	if len(said) > 0 {
		w.List(shorten(said))
	}
}
