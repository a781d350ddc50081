package report

import (
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/support/usererror"
)

// A Comparison is what moved for one driver from one run to another, and what differs between them.
type Comparison struct {
	Format      int                  `json:"format"`
	Driver      string               `json:"driver,omitempty"` // set where a run has several
	Scripted    bool                 `json:"scripted"`
	Differences []harness.Difference `json:"differences"`
	// Confounded is set if some arm met more than one change, so that no one of them can be called the cause.
	Confounded bool    `json:"confounded"`
	Arms       []*Move `json:"arms"` // each over the tasks that it ran in both
	Cells      []*Move `json:"cells"`
	Notes      []Note  `json:"notes"`

	before, after *Report
}

// A Move is an arm's results in both runs. Its ratios are the second run's over the first's.
type Move struct {
	Task   string  `json:"task,omitempty"`
	Arm    string  `json:"arm"`
	Before *Cell   `json:"before"`
	After  *Cell   `json:"after"`
	Ratios []Ratio `json:"ratios"`
	// CleanMoved is set if the clean rate changed beyond noise.
	CleanMoved bool `json:"clean_moved"`

	// fellBelowCache is set if a scripted arm's dollars rose for no other reason than that its requests became too short to cache.
	fellBelowCache bool
}

// A Note is a limit to what a comparison shows. Its kind says which of the other fields are set.
type Note struct {
	Kind   NoteKind
	Cells  []*Cell
	Arm    string
	Causes []harness.DifferenceCause
}

// A NoteKind is the kind of a Note.
type NoteKind int

// The kinds of Note, with the fields that each sets.
const (
	NoteOnlyBefore NoteKind = iota + 1 // the second run lacks these Cells
	NoteOnlyAfter                      // the first run lacks these Cells
	NoteNoManifest                     // a run came from a CSV file
	NoteConfounded                     // Arm met several Causes
	NoteBelowCache                     // Arm's dollars rose because its context shrank
)

func compare(before, after *Report) (*Comparison, error) {
	if before.Scripted != after.Scripted {
		return nil, usererror.Errorf("one run is scripted and the other a model's; " +
			"estimates and measurements cannot be compared")
	}

	c := &Comparison{
		Format:      Format,
		Scripted:    before.Scripted,
		Differences: []harness.Difference{},
		Notes:       []Note{},
		before:      before,
		after:       after,
	}
	for _, arm := range before.armNames() {
		c.addMoves(arm)
	}
	if len(c.Arms) == 0 {
		return nil, usererror.Errorf("the two runs share no task on the same arm, so there is nothing to compare")
	}

	for _, move := range where(c.Arms, func(m *Move) bool { return m.fellBelowCache }) {
		c.Notes = append(c.Notes, Note{Kind: NoteBelowCache, Arm: move.Arm})
	}
	c.noteUnmatched(NoteOnlyBefore, before.Cells)
	c.noteUnmatched(NoteOnlyAfter, after.Cells)
	if !c.hasManifests() {
		c.Notes = append(c.Notes, Note{Kind: NoteNoManifest})
		return c, nil
	}

	c.Differences = append(c.Differences, harness.Differences(before.source.Manifest, after.source.Manifest)...)
	for _, move := range c.Arms {
		causes := causesFor(move.Arm, c.Differences)
		if len(causes) > 1 {
			c.Confounded = true
			c.Notes = append(c.Notes, Note{Kind: NoteConfounded, Arm: move.Arm, Causes: causes})
		}
	}
	return c, nil
}

func (c *Comparison) hasManifests() bool {
	return c.before.source.Manifest != nil && c.after.source.Manifest != nil
}

// metrics returns those that both runs give ratios of.
func (c *Comparison) metrics() []Metric {
	return where(c.before.metrics(), func(m Metric) bool { return slices.Contains(c.after.metrics(), m) })
}

// addMoves adds a move for each task that an arm ran in both runs, and one over all of those.
func (c *Comparison) addMoves(arm string) {
	var (
		pairs                     []cellPair
		trialsBefore, trialsAfter []*harness.Trial
	)
	for _, task := range c.before.tasks {
		before := task.cell(arm)
		after := c.after.cell(task.name, arm)
		if before == nil || after == nil {
			continue
		}

		pair := cellPair{arm: after, against: before}
		c.Cells = append(c.Cells, c.newMove(before, after, []cellPair{pair}))
		pairs = append(pairs, pair)
		trialsBefore = append(trialsBefore, before.all...)
		trialsAfter = append(trialsAfter, after.all...)
	}
	if len(pairs) == 0 {
		return
	}

	before := newCell("", arm, trialsBefore, c.Scripted)
	after := newCell("", arm, trialsAfter, c.Scripted)
	c.Arms = append(c.Arms, c.newMove(before, after, pairs))
}

func (c *Comparison) newMove(before, after *Cell, pairs []cellPair) *Move {
	m := &Move{
		Task:       before.Task,
		Arm:        before.Arm,
		Before:     before,
		After:      after,
		Ratios:     ratiosOf(c.metrics(), pairs, c.Scripted),
		CleanMoved: c.cleanMoved(before, after),
	}

	dollars, _ := ratioGroup(m.Ratios).find(cost)
	m.fellBelowCache = c.Scripted && dollars.Value > 1 && fellBelowCache(pairs)
	return m
}

// fellBelowCache reports whether a script's input went from the cache to full price, while no task took more tokens of either kind.
// Only a request below the cache's minimum is billed at full price there.
func fellBelowCache(pairs []cellPair) (fell bool) {
	type mean struct{ uncached, input, output float64 }
	meanOf := func(c *Cell) (m mean) {
		share := 1 / float64(c.Clean)
		for _, t := range c.clean {
			m.uncached += share * float64(t.Usage.Input)
			m.input += share * float64(t.Usage.Total()-t.Usage.Output)
			m.output += share * float64(t.Usage.Output)
		}
		return m
	}

	const slack = 1.01 // ids and paths make a script's tokens vary a little
	for _, pair := range where(pairs, cellPair.bothHaveCleanTrials) {
		before := meanOf(pair.against)
		after := meanOf(pair.arm)
		if after.input > slack*before.input || after.output > slack*before.output {
			return false
		}
		fell = fell || after.uncached > slack*before.uncached
	}
	return fell
}

func (c *Comparison) cleanMoved(before, after *Cell) bool {
	was := before.fairRate()
	is := after.fairRate()
	switch {
	case was.Of == 0 || is.Of == 0:
		return false
	case c.Scripted: // a script has no noise
		return was.Share() != is.Share()
	}
	return was.Above(is) || is.Above(was)
}

// noteUnmatched notes those of one run's cells that are part of no move.
func (c *Comparison) noteUnmatched(kind NoteKind, cells []*Cell) {
	unmatched := where(cells, func(cell *Cell) bool {
		return !slices.ContainsFunc(c.Cells, func(m *Move) bool { return m.Before == cell || m.After == cell })
	})
	if len(unmatched) > 0 {
		c.Notes = append(c.Notes, Note{Kind: kind, Cells: unmatched})
	}
}

// causesFor returns each change that an arm met, with a change to tasks last.
func causesFor(arm string, differences []harness.Difference) []harness.DifferenceCause {
	var ofArm, ofTasks []harness.DifferenceCause
	for _, d := range differences {
		switch {
		case d.Kind == harness.DiffSeed || d.Kind == harness.DiffExperiment:
			// Another seed or name is no treatment.
		case d.Task != "":
			ofTasks = appendOnce(ofTasks, d.Cause())
		case d.Arm == "" || d.Arm == arm:
			ofArm = appendOnce(ofArm, d.Cause())
		}
	}
	return append(ofArm, ofTasks...)
}

func appendOnce[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
