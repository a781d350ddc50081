package report

import (
	"math"
	"slices"

	"toolfit/internal/support/page"
	"toolfit/internal/support/phrase"
)

// chartedMetrics are those whose ratios are drawn. The rest are only written out.
var chartedMetrics = []Metric{tokens, cost}

// A ratioChart is a forest plot: each ratio is a dot on the line of its interval.
type ratioChart struct {
	Sections []ratioSection
	Ticks    []page.Tick
	Unit     float64 // where a ratio of 1 is
}

// A ratioSection holds the ratios of one task, or overall ones.
type ratioSection struct {
	Name  string
	Total bool
	Rows  []ratioRow
}

type ratioRow struct {
	Arms    string
	Colour  int
	Marks   []ratioMark
	Figures []figure
}

type ratioMark struct {
	Dollars        bool
	At, From, Span float64
}

func (r *Report) ratioChart(groups []ratioGroup) ratioChart {
	axis := newRatioAxis(slices.Concat(groups...))
	chart := ratioChart{Ticks: axis.ticks(), Unit: axis.place(1)}

	for i, group := range groups {
		if i == 0 || !group.sharesTitle(groups[i-1]) {
			chart.Sections = append(chart.Sections, ratioSection{Name: group.title(), Total: group.isOverall()})
		}

		section := &chart.Sections[len(chart.Sections)-1]
		section.Rows = append(section.Rows, ratioRow{
			Arms:    group.arms(),
			Colour:  r.Colour(group[0].Arm),
			Marks:   axis.marks(group),
			Figures: group.figures(r.metrics()),
		})
	}
	return chart
}

// A ratioAxis is logarithmic, so that half and double are equally far from 1.
// Its ends are powers of two, and low and high are their exponents.
type ratioAxis struct{ low, high float64 }

// newRatioAxis returns an axis that reaches at least from 1 to 2.
func newRatioAxis(ratios []Ratio) ratioAxis {
	// An interval from two trials can be so wide that it is better cut off, at this factor from its ratio.
	const maxReach = 4

	axis := ratioAxis{low: 0, high: 1}
	for _, ratio := range ratios {
		if !slices.Contains(chartedMetrics, ratio.Metric) {
			continue
		}

		from, to := ratio.bounds()
		from = max(from, ratio.Value/maxReach)
		to = min(to, ratio.Value*maxReach)
		axis.low = min(axis.low, math.Floor(math.Log2(from)))
		axis.high = max(axis.high, math.Ceil(math.Log2(to)))
	}
	return axis
}

// place returns where a value lies, from 0 to 1.
func (a ratioAxis) place(value float64) float64 {
	share := (math.Log2(value) - a.low) / (a.high - a.low)
	return min(max(share, 0), 1)
}

func (a ratioAxis) ticks() []page.Tick {
	const maxSteps = 5 // more labels would run into one another

	var ticks []page.Tick
	step := math.Ceil((a.high - a.low) / maxSteps)
	for power := math.Ceil(a.low/step) * step; power <= a.high; power += step {
		label := phrase.Number(math.Exp2(power)) + "x"
		if power < 0 {
			label = "1/" + phrase.Number(math.Exp2(-power))
		}
		ticks = append(ticks, page.Tick{At: a.place(math.Exp2(power)), Label: label})
	}
	return ticks
}

func (a ratioAxis) marks(group ratioGroup) []ratioMark {
	var marks []ratioMark
	for _, m := range chartedMetrics {
		ratio, ok := group.find(m)
		if !ok {
			continue
		}

		from, to := ratio.bounds()
		marks = append(marks, ratioMark{
			Dollars: m == cost,
			At:      a.place(ratio.Value),
			From:    a.place(from),
			Span:    a.place(to) - a.place(from),
		})
	}
	return marks
}

// bounds returns the ends of the interval, or the value twice if there is none.
func (r Ratio) bounds() (low, high float64) {
	if r.Low == nil {
		return r.Value, r.Value
	}
	return *r.Low, *r.High
}
