package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"sync"

	"toolfit/internal/model/conversation"
	"toolfit/internal/support/page"
	"toolfit/internal/support/phrase"
)

//go:embed report.html
var pageText string

var pageTemplate = sync.OnceValue(func() *template.Template { return page.New(conversation.Templates, pageText) })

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
	IsFirst    bool

	Tasks []taskView
	Total taskView
	Scale page.Scale

	RatioChart ratioChart
	RatioHeads []string
	RatioNotes []string
	Undecided  []string

	Basis       page.Blocks
	SkillTables page.Blocks
	CauseTables page.Blocks
	Troubles    page.Blocks
	OtherTables page.Blocks

	Trials     []trialsView
	TrialsNote string

	link     TrialsLink           // nil if the page holds the trials itself
	landings map[[2]string]string // the id that each task's and arm's link leads to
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

// TrialsLink returns the address of a driver's trials of a task on an arm. An empty name stands for all.
type TrialsLink func(r *Report, task, arm string) string

func (m *Matrix) writeHTML(w io.Writer) error { return pageTemplate().Execute(w, m.view(nil)) }

// Page returns the report as a part of a served page, which leads to the trials and does not hold them.
func (m *Matrix) Page(link TrialsLink) (template.HTML, error) {
	return page.Part(pageTemplate(), "main", m.view(link))
}

// Title says in one sentence what the trials come to.
func (m *Matrix) Title() string {
	if r := m.single(); r != nil {
		return r.Title()
	}
	return m.Agreement.Headline()
}

func (m *Matrix) view(link TrialsLink) *matrixView {
	view := &matrixView{Experiment: m.Reports[0].Experiment, About: m.about(), Headline: m.Title()}
	m.writeSideBySide(&view.SideBySide)
	m.writeEnd(&view.End)

	for i, r := range m.Reports {
		id := fmt.Sprintf("driver%d-", i+1)
		if m.single() != nil {
			id = ""
		}
		view.Drivers = append(view.Drivers, newPageView(r, m.nameOf(r), id, link))
	}
	view.Drivers[0].IsFirst = true
	return view
}

func newPageView(r *Report, driver, id string, link TrialsLink) *pageView {
	groups := r.ratioGroups()
	v := &pageView{
		Report:     r,
		About:      r.about(),
		Driver:     driver,
		ID:         id,
		Scale:      tokenScale(r.Cells),
		link:       link,
		RatioChart: r.ratioChart(groups),
		RatioHeads: r.ratioHeads(),
		RatioNotes: shorten(r.describeGaps()),
		Undecided:  describeUndecided(groups),
	}
	if r.Scripted {
		v.Note = scriptedNote
	}

	if link == nil {
		v.layOutTrials()
	}
	v.Total = v.taskView(&row{cells: r.Arms}, Advice{})
	for i, task := range r.tasks {
		v.Tasks = append(v.Tasks, v.taskView(task, r.Advice[i]))
	}

	r.writeWeighed(&v.Basis)
	r.writeTriggers(&v.SkillTables)
	r.writeJudging(&v.SkillTables)
	r.writeCauses(&v.CauseTables)
	r.writePeaks(&v.OtherTables)
	r.writeCostWithFailures(&v.OtherTables)
	r.writeTroubles(&v.Troubles)
	return v
}

// Link returns the address of a task's trials on an arm, or on all arms for "".
func (v *pageView) Link(task, arm string) string {
	if v.link != nil {
		return v.link(v.Report, task, arm)
	}
	return "#" + cmp.Or(v.landings[[2]string{task, arm}], v.anchor(task))
}

func (v *pageView) anchor(task string) string { return fmt.Sprintf("%strials-%x", v.ID, task) }

// HasConversations reports whether the page holds any.
func (v *pageView) HasConversations() bool { return len(v.landings) > 0 }

// A pageLink is an entry of the contents.
type pageLink struct{ Label, URL string }

// Contents lists the sections that the page has.
func (v *pageView) Contents() (links []pageLink) {
	hasTasks := !v.OnlyTriggers()
	add := func(present bool, id, label string) {
		if present {
			links = append(links, pageLink{Label: label, URL: "#" + v.ID + id})
		}
	}

	add(len(v.Tasks) > 1, "advice", "Task by task")
	add(hasTasks, "cost", "Cost")
	add(hasTasks, "success", "Success")
	add(hasTasks, "ratios", "Ratios")
	add(len(v.SkillTables) > 0, "skills", "Skills and judges")
	add(len(v.CauseTables) > 0, "causes", "Where the tokens went")
	add(len(v.Escapes) > 0, "escapes", "Escapes")
	add(len(v.Troubles) > 0, "troubles", "What to fix")
	add(len(v.Caveats) > 0, "caveats", "Caveats")
	add(len(v.Trials) > 0, "trials", "Trials")
	if v.link != nil {
		links = append(links, pageLink{Label: "All trials", URL: v.link(v.Report, "", "")})
	}
	return links
}

// A term is one of our words, with its meaning.
type term struct{ Word, Meaning string }

// Terms explains the words that the page uses.
func (v *pageView) Terms() []term {
	terms := []term{
		{"Surface", "is how the agent reaches a tool, such as a CLI or an MCP server."},
		{"Arm", "is one surface, as this experiment sets it up."},
		{"Trial", "is one attempt at one task on one arm."},
		{"Passed", "means that the task's check found the right end state."},
		{"Valid", "means that every call stayed inside the surface. A call that did not is an escape."},
		{"Clean", "means passed and valid."},
		{"Error", "is trouble that was not the model's doing. It counts in no figure."},
	}
	if v.Scripted {
		return append(terms, term{"Scripted", "means that a written solution played the model."})
	}
	return append(terms, term{"Fits",
		fmt.Sprintf("means that an arm succeeds in at least %s of its trials, and costs least for a %s, beyond noise.",
			phrase.Percent(v.Rule.Floor), v.Rule.result())})
}

// Colour returns the number of an arm's colour in the style sheet. It keeps 0, which is grey, for the baseline.
func (r *Report) Colour(arm string) int {
	const colours = 7 // besides grey

	coloured := where(r.armNames(), func(name string) bool { return name != baselineArm })
	i := slices.Index(coloured, arm)
	if i < 0 {
		return 0
	}
	return 1 + i%colours
}

// tokenScale goes by the clean means: an arm with no clean trial may cost so much that the others could not be told apart beside it.
func tokenScale(cells []*Cell) page.Scale {
	const maxStretch = 1.5 // a plain scale still grows by this much to hold such an arm

	var clean, notClean []float64
	for _, c := range cells {
		if c.Clean > 0 {
			clean = append(clean, *c.MeanCleanTokens)
		} else if c.MeanTokens != nil {
			notClean = append(notClean, *c.MeanTokens)
		}
	}

	scale := page.NewScale(clean)
	switch {
	case len(clean) == 0 || scale.Logarithmic:
		return page.NewScale(append(clean, notClean...))
	case len(notClean) > 0 && slices.Max(notClean) < maxStretch*slices.Max(clean):
		return page.NewScale([]float64{max(slices.Max(clean), slices.Max(notClean))})
	}
	return scale
}

func (v *pageView) taskView(task *row, advice Advice) taskView {
	view := taskView{Name: task.name, Advice: advice}
	for _, arm := range v.armNames() {
		cell := v.cellView(task.cell(arm), v.Scale)
		cell.Link = v.Link(task.name, arm)
		view.Cells = append(view.Cells, cell)
	}
	return view
}

func (r *Report) cellView(c *Cell, scale page.Scale) cellView {
	if c == nil {
		return cellView{}
	}

	beside := cost
	if r.Unpriced {
		beside = seconds
	}
	view := cellView{
		Cell:   c,
		Colour: r.Colour(c.Arm),
		Label:  c.label(),
		Tokens: tokens.formatMean(c),
		Beside: beside.formatMean(c),
		Scored: len(c.scored),
	}
	if len(c.scored) == 0 {
		return view
	}

	if c.Clean > 0 {
		view.Length = scale.Place(*c.MeanCleanTokens)
	} else {
		view.Length = scale.Place(*c.MeanTokens)
	}
	view.CleanShare = c.CleanRate.Value
	view.Escaped = c.PassRate.Value - c.CleanRate.Value
	view.PassRange = c.PassRate.interval()
	view.CleanRange = c.CleanRate.interval()
	return view
}
