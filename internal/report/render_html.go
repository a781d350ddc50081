package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"sync"

	"toolfit/internal/support/page"
)

//go:embed report.html
var pageText string

var pageTemplate = sync.OnceValue(func() *template.Template { return page.New(pageText) })

// A matrixView is what report.html shows: each driver's report, under a summary if there are several.
type matrixView struct {
	Experiment, About, Headline string
	SideBySide, End             page.Blocks
	Drivers                     []*pageView
}

// A pageView is a report laid out for report.html. Places on a chart are shares of its width.
type pageView struct {
	*Report
	About, Note string
	// Driver and ID are empty for a lone report. The ids of its sections start with ID.
	Driver, ID string

	Tasks      []taskView
	Total      taskView
	TokenTicks []page.Tick

	RatioChart ratioChart
	RatioHeads []string
	RatioNotes []string
	Undecided  []string

	Basis       page.Blocks
	SkillTables page.Blocks
	CauseTables page.Blocks
	OtherTables page.Blocks

	Trials  []trialsView
	Sampled bool // the page leaves out the calls of some trials
}

type taskView struct {
	Name   string
	Advice Advice
	Cells  []cellView // one for each arm
}

type cellView struct {
	*Cell         // nil where the arm did not run the task
	Link   string // to its trials
	Colour int
	Label  string
	Tokens string
	Beside string  // the dollars, or the time where there is no price
	Length float64 // of the bar; above 1 if it runs off the chart
	Scored int

	CleanShare, Escaped   float64
	PassRange, CleanRange string
}

func (m *Matrix) writeHTML(w io.Writer) error {
	view := &matrixView{Experiment: m.Reports[0].Experiment, About: m.about(), Headline: m.Agreement.Headline()}
	m.writeSideBySide(&view.SideBySide)
	m.writeEnd(&view.End)

	for i, r := range m.Reports {
		id := fmt.Sprintf("driver%d-", i+1)
		if m.single() != nil {
			id = ""
			view.Headline = r.Headline()
		}
		view.Drivers = append(view.Drivers, newPageView(r, m.nameOf(r), id))
	}
	return pageTemplate().Execute(w, view)
}

func newPageView(r *Report, driver, id string) *pageView {
	groups := r.ratioGroups()
	axisEnd, ticks := page.Axis(longestBar(r.Cells))
	v := &pageView{
		Report:     r,
		About:      r.about(),
		Driver:     driver,
		ID:         id,
		TokenTicks: ticks,
		RatioChart: r.ratioChart(groups),
		RatioHeads: r.ratioHeads(),
		RatioNotes: shorten(r.describeGaps()),
		Undecided:  describeUndecided(groups),
	}
	if r.Scripted {
		v.Note = scriptedNote
	}

	v.Total = v.taskView(&row{cells: r.Arms}, Advice{}, axisEnd)
	for i, task := range r.tasks {
		v.Tasks = append(v.Tasks, v.taskView(task, r.Advice[i], axisEnd))
	}
	v.Trials, v.Sampled = r.trialViews()

	r.writeWeighed(&v.Basis)
	r.writeTriggers(&v.SkillTables)
	r.writeJudging(&v.SkillTables)
	r.writeCauses(&v.CauseTables)
	r.writePeaks(&v.OtherTables)
	r.writeCostWithFailures(&v.OtherTables)
	r.writeTroubles(&v.OtherTables)
	return v
}

// Anchor returns the id of a task's trials.
func (v *pageView) Anchor(task string) string { return fmt.Sprintf("%strials-%x", v.ID, task) }

// colour returns the number of an arm's colour in the style sheet. It keeps 0, which is grey, for the baseline.
func (r *Report) colour(arm string) int {
	const colours = 7 // besides grey

	coloured := where(r.armNames(), func(name string) bool { return name != baselineArm })
	i := slices.Index(coloured, arm)
	if i < 0 {
		return 0
	}
	return 1 + i%colours
}

// longestBar returns the tokens that the chart of costs must reach. It goes by the clean means:
// an arm with no clean trial may cost so much that the others could not be told apart beside it.
func longestBar(cells []*Cell) float64 {
	const maxStretch = 1.5 // the axis still grows by this much to hold such an arm

	var clean, notClean float64
	for _, c := range cells {
		if c.Clean > 0 {
			clean = max(clean, *c.MeanCleanTokens)
		} else if c.MeanTokens != nil {
			notClean = max(notClean, *c.MeanTokens)
		}
	}

	if clean == 0 || notClean < maxStretch*clean {
		return max(clean, notClean)
	}
	return clean
}

func (v *pageView) taskView(task *row, advice Advice, axisEnd float64) taskView {
	view := taskView{Name: task.name, Advice: advice}
	for _, arm := range v.armNames() {
		cell := v.cellView(task.cell(arm), axisEnd)
		cell.Link = v.Anchor(task.name)
		view.Cells = append(view.Cells, cell)
	}
	return view
}

func (r *Report) cellView(c *Cell, axisEnd float64) cellView {
	if c == nil {
		return cellView{}
	}

	beside := cost
	if r.Unpriced {
		beside = seconds
	}
	view := cellView{
		Cell:   c,
		Colour: r.colour(c.Arm),
		Label:  c.label(),
		Tokens: tokens.formatMean(c),
		Beside: beside.formatMean(c),
		Scored: len(c.scored),
	}
	if len(c.scored) == 0 {
		return view
	}

	if c.Clean > 0 {
		view.Length = *c.MeanCleanTokens / axisEnd
	} else {
		view.Length = *c.MeanTokens / axisEnd
	}
	view.CleanShare = c.CleanRate.Value
	view.Escaped = c.PassRate.Value - c.CleanRate.Value
	view.PassRange = c.PassRate.interval()
	view.CleanRange = c.CleanRate.interval()
	return view
}
