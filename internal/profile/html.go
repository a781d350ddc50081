package profile

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"toolfit/internal/support/page"
)

//go:embed profile.html
var pageText string

var pageTemplate = sync.OnceValue(func() *template.Template { return page.New(pageText) })

// A pageView is what profile.html is filled from.
type pageView struct {
	*Profile
	contextChart
	Rest page.Blocks // the sections that are the same as in a terminal
}

// WriteHTML writes a profile as a page.
func (p *Profile) WriteHTML(out io.Writer) error {
	view := pageView{Profile: p, contextChart: p.chart()}
	p.writeFiles(&view.Rest)
	p.writeNotes(&view.Rest)
	return pageTemplate().Execute(out, view)
}

// A contextChart draws the context, request by request. Its coordinates are percentages from the top left.
type contextChart struct {
	Curve   string      // the points of an SVG polygon
	Drops   []float64   // where the compactions are
	Levels  []page.Tick // of tokens
	Numbers []page.Tick // of requests
}

// chartColumns are about as many as a screen can tell apart.
const chartColumns = 500

func (p *Profile) chart() contextChart {
	if !p.hasGrowth() {
		return contextChart{}
	}

	requests := float64(len(p.Context))
	top, levels := page.Axis(float64(p.peakContext()))
	end, numbers := page.Axis(requests)
	columns := p.columns(chartColumns)
	x := func(column int) float64 { return 100 * float64(column+1) / float64(len(columns)) * requests / end }

	var curve strings.Builder
	var drops []float64
	fmt.Fprintf(&curve, "%.2f,100", x(0))
	for i, column := range columns {
		fmt.Fprintf(&curve, " %.2f,%.2f", x(i), 100-100*float64(column.Tokens)/top)
		if column.Compacted {
			drops = append(drops, x(i))
		}
	}
	fmt.Fprintf(&curve, " %.2f,100", x(len(columns)-1))
	return contextChart{Curve: curve.String(), Drops: drops, Levels: levels, Numbers: numbers}
}
