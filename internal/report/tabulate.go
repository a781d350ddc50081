package report

import (
	"cmp"
	"slices"
	"strings"

	"toolfit/internal/harness"
)

// A row is one task's cells.
type row struct {
	name  string
	cells []*Cell
}

// cell returns an arm's cell, or nil if the arm did not run the task.
func (t *row) cell(arm string) *Cell {
	for _, c := range t.cells {
		if c.Arm == arm {
			return c
		}
	}
	return nil
}

// isVariant reports whether the task is another wording of one that may be there too.
func (t *row) isVariant() bool { return strings.Contains(t.name, "@") }

func cellsOf(tasks []*row) []*Cell {
	cells := []*Cell{}
	for _, task := range tasks {
		cells = append(cells, task.cells...)
	}
	return cells
}

// tabulate sorts the trials into a row for each task, and a cell for each arm over all its tasks.
// Those of trigger sets are left out. Arms are in the experiment's order, and each variant comes after its task.
func tabulate(source *Source) (rows []*row, totals []*Cell) {
	var arms, tasks nameOrder
	if source.Manifest != nil {
		for _, arm := range source.Manifest.Arms {
			arms.add(arm.Name)
		}
	}

	type cellKey struct{ task, arm string }
	byCell := map[cellKey][]*harness.Trial{}
	byArm := map[string][]*harness.Trial{}
	for _, t := range source.Trials {
		if isTrigger(t) {
			continue
		}
		arms.add(t.Arm)
		tasks.add(t.Task)
		key := cellKey{task: t.Task, arm: t.Arm}
		byCell[key] = append(byCell[key], t)
		byArm[t.Arm] = append(byArm[t.Arm], t)
	}

	for _, name := range variantsAfterTheirTasks(tasks) {
		task := &row{name: name}
		for _, arm := range arms.names {
			if trials, ran := byCell[cellKey{task: name, arm: arm}]; ran {
				task.cells = append(task.cells, newCell(name, arm, trials, source.Scripted))
			}
		}
		rows = append(rows, task)
	}

	totals = []*Cell{}
	for _, arm := range arms.names {
		if trials, ran := byArm[arm]; ran {
			totals = append(totals, newCell("", arm, trials, source.Scripted))
		}
	}
	return rows, totals
}

// variantsAfterTheirTasks returns the names in their order, but with each variant moved behind its task.
// We name a variant like "task@directed", and other harnesses like "task_directed".
func variantsAfterTheirTasks(tasks nameOrder) []string {
	placeOfBase := func(name string) int {
		for i, c := range name {
			if c != '@' && c != '_' {
				continue
			}
			if place, known := tasks.place[name[:i]]; known {
				return place
			}
		}
		return tasks.place[name]
	}

	names := slices.Clone(tasks.names)
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(placeOfBase(a)-placeOfBase(b), strings.Compare(a, b))
	})
	return names
}

// A nameOrder lists names as they were first seen. Its zero value is an empty list.
type nameOrder struct {
	names []string
	place map[string]int // in names
}

func (o *nameOrder) add(name string) {
	if _, seen := o.place[name]; seen {
		return
	}

	if o.place == nil {
		o.place = map[string]int{}
	}
	o.place[name] = len(o.names)
	o.names = append(o.names, name)
}
