package profile

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"toolfit/internal/support/page"
	"toolfit/internal/support/phrase"
)

//go:embed profile.html
var pageText string

var pageTemplate = sync.OnceValue(func() *template.Template { return page.New(pageText) })

const (
	// chartColumns are about as many as a screen can tell apart, and outlineColumns as many in a row of the list.
	chartColumns   = 500
	outlineColumns = 32
	// A page has room for more than a terminal.
	findingsOnPage = 30
	filesOnPage    = 2000
)

// A LogLink returns the address of a place in a log, or of the log itself for the place 0.
type LogLink func(path string, place int) string

// A pageView is what profile.html is filled from.
type pageView struct {
	*Profile
	contextChart
	Shown []findingView
	Logs  []logView
	// These say what the lists leave out.
	MoreFindings, MoreLogs string
	// These are the sections that are the same as in a terminal.
	Asked, Replayed, Rest page.Blocks
	Timeline              *timelineChart
}

type findingView struct {
	*Finding
	Number int
	Link   string      // "" if it leads nowhere
	Others []placeView // in further logs
}

type placeView struct{ Label, Link string }

type logView struct {
	*File
	ID, Link                  string
	Outline                   string // the points of an SVG line
	Requests, Tokens, Dollars string
}

// WriteHTML writes a profile as a page.
func (p *Profile) WriteHTML(out io.Writer) error { return pageTemplate().Execute(out, p.view(nil)) }

// Page returns the profile as a part of a served page, which leads to the logs' steps.
func (p *Profile) Page(link LogLink) (template.HTML, error) {
	return page.Part(pageTemplate(), "main", p.view(link))
}

func (p *Profile) view(link LogLink) pageView {
	v := pageView{Profile: p}
	rowOf := map[string]string{}
	if len(p.Files) > 1 {
		for i, file := range p.Files[:min(len(p.Files), filesOnPage)] {
			row := newLogView(file, fmt.Sprint("log-", i+1))
			if link != nil {
				row.Link = link(file.Path, 0)
			}
			rowOf[file.Path] = "#" + row.ID
			v.Logs = append(v.Logs, row)
		}
		v.MoreLogs = more(len(p.Files)-len(v.Logs), "log")
	}

	for i, finding := range p.Findings[:min(len(p.Findings), findingsOnPage)] {
		shown := findingView{Finding: finding, Number: i + 1, Link: rowOf[finding.Path]}
		if link != nil {
			shown.Link = link(finding.Path, finding.Place)
		}
		for _, other := range finding.Occurrences {
			place := placeView{Label: fmt.Sprintf("%s, %s (%s)", other.Path, other.Where, Dollars(other.Cost)), Link: rowOf[other.Path]}
			if link != nil {
				place.Link = link(other.Path, other.Place)
			}
			shown.Others = append(shown.Others, place)
		}
		v.Shown = append(v.Shown, shown)
	}
	v.MoreFindings = more(len(p.Findings)-len(v.Shown), "finding")

	v.contextChart = p.chart(v.Shown)
	v.Timeline = p.timelineChart()
	p.writeGroups(&v.Asked)
	p.writeChange(&v.Asked)
	p.writeSavings(&v.Replayed)
	p.writeNotes(&v.Rest)
	return v
}

func more(count int, noun string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("This page leaves out %s that cost less. `toolfit profile --format json` has them.", phrase.Count(count, noun))
}

func newLogView(file *File, id string) logView {
	t := file.Totals
	row := logView{File: file, ID: id, Requests: phrase.Number(t.Requests), Tokens: number(t.Tokens), Dollars: t.dollars("unknown")}
	if len(file.outline) < 2 {
		return row
	}

	peak := float64(slices.Max(file.outline))
	for i, tokens := range file.outline {
		row.Outline += fmt.Sprintf("%d,%.0f ", 100*i/(len(file.outline)-1), 100-100*float64(tokens)/peak)
	}
	return row
}

// A timelineChart has a bar for each period. Its coordinates are percentages from the top left.
type timelineChart struct {
	Text          string
	Bars          []timelineBar
	Levels, Dates []page.Tick
}

type timelineBar struct {
	X, Y, Width, Height float64
	Title               string
}

// timelineChart returns nil for logs of one day. It goes by dollars, unless a model has no price.
func (p *Profile) timelineChart() *timelineChart {
	const maxBars, cents = 120, 100

	periods, days := p.timeline(maxBars)
	if periods == nil {
		return nil
	}
	value := func(one period) float64 {
		if p.Totals.Cost == nil {
			return one.tokens
		}
		return one.dollars * cents
	}

	c := &timelineChart{Text: describeTimeline(periods, days)}
	var top float64
	top, c.Levels = page.Axis(value(slices.MaxFunc(periods, func(a, b period) int { return cmp.Compare(value(a), value(b)) })))
	for i, level := range c.Levels {
		if p.Totals.Cost != nil {
			c.Levels[i].Label = fmt.Sprintf("$%g", math.Round(level.At*top)/cents)
		}
	}

	width := 100 / float64(len(periods))
	for i, one := range periods {
		height := 100 * value(one) / top
		title := one.first.Format(time.DateOnly) + ": " + one.describe()
		c.Bars = append(c.Bars, timelineBar{X: (float64(i) + 0.1) * width, Y: 100 - height, Width: 0.8 * width, Height: height, Title: title})
		if i%(len(periods)/4+1) == 0 {
			c.Dates = append(c.Dates, page.Tick{At: (float64(i) + 0.5) * width / 100, Label: one.first.Format("2 Jan")})
		}
	}
	return c
}

// A contextChart draws the context, request by request. Its coordinates are percentages from the top left.
type contextChart struct {
	Curve, Area string      // the points of an SVG line, and of the polygon under it
	Drops       []float64   // where the compactions are
	Pins        []pin       // where the findings are
	Levels      []page.Tick // of tokens
	Numbers     []page.Tick // of requests
}

// A pin marks a finding's first request. Left and Bottom are shares of the chart.
type pin struct {
	Number       int
	Kind         string
	Left, Bottom float64
	From, Width  float64 // of all its requests
}

func (p *Profile) chart(findings []findingView) contextChart {
	if !p.hasGrowth() {
		return contextChart{}
	}

	var c contextChart
	var top, end float64
	requests := float64(len(p.Context))
	top, c.Levels = page.Axis(float64(p.peakContext()))
	end, c.Numbers = page.Axis(requests)
	columns := thin(p.Context, chartColumns)
	x := func(column int) float64 { return 100 * float64(column+1) / float64(len(columns)) * requests / end }

	var curve strings.Builder
	for i, column := range columns {
		fmt.Fprintf(&curve, " %.2f,%.2f", x(i), 100-100*float64(column.Tokens)/top)
		if column.Compacted {
			c.Drops = append(c.Drops, x(i))
		}
	}
	c.Curve = strings.TrimSpace(curve.String())
	c.Area = fmt.Sprintf("%.2f,100 %s %.2f,100", x(0), c.Curve, x(len(columns)-1))

	for _, finding := range findings[:min(len(findings), shownFindings)] {
		first := p.requestAt(finding.Place)
		left := float64(first+1) / end
		c.addPin(pin{
			Number: finding.Number, Kind: finding.Kind, Left: left, Bottom: float64(p.Context[first].Tokens) / top,
			From: 100 * left, Width: 100 * float64(p.requestAt(finding.Last)-first) / end,
		})
	}
	return c
}

// requestAt returns the index of the last request at or before a place.
func (p *Profile) requestAt(place int) int {
	return max(sort.Search(len(p.Context), func(i int) bool { return p.Context[i].Place > place })-1, 0)
}

// addPin moves a pin up or down until it covers no other, even on a phone.
func (c *contextChart) addPin(next pin) {
	const width, height = 0.09, 0.14

	step := height
	if next.Bottom > 0.5 {
		step = -height
	}
	covers := func(other pin) bool {
		return math.Abs(other.Left-next.Left) < width && math.Abs(other.Bottom-next.Bottom) < height*0.99
	}
	for slices.ContainsFunc(c.Pins, covers) {
		next.Bottom += step
	}
	c.Pins = append(c.Pins, next)
}
