package page

import (
	"fmt"
	"math"
	"slices"
)

// A Tick is a labelled place on an axis, as a share of its length.
type Tick struct {
	At    float64
	Label string
}

// Axis returns a round end for an axis that starts at 0 and must reach top, and its ticks.
func Axis(top float64) (end float64, ticks []Tick) {
	const minSteps, maxSteps = 4, 5

	// The step is 1, 2 or 5 times a power of ten.
	step := math.Pow(10, math.Floor(math.Log10(max(top, minSteps)/minSteps)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor*maxSteps >= top {
			step *= factor
			break
		}
	}

	end = max(math.Ceil(top/step), 1) * step
	for value := 0.0; value <= end; value += step {
		ticks = append(ticks, Tick{At: value / end, Label: short(value)})
	}
	return end, ticks
}

func short(value float64) string {
	switch {
	case value >= 1e6:
		return fmt.Sprintf("%gM", value/1e6)
	case value >= 1e3:
		return fmt.Sprintf("%gk", value/1e3)
	}
	return fmt.Sprint(value)
}

// A Scale places values along a bar's track.
type Scale struct {
	// Logarithmic is set where the values differ so much that the small ones would be slivers.
	Logarithmic bool
	Ticks       []Tick

	low, high float64 // the ends, or their logarithms
}

// NewScale returns one that holds all the values.
func NewScale(values []float64) Scale {
	const maxSpread = 30 // on a plain scale, the shortest bar is then still a few pixels long

	values = slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return !(value > 0) })
	if len(values) == 0 {
		values = []float64{1}
	}
	least := slices.Min(values)
	most := slices.Max(values)

	var s Scale
	switch {
	case most > maxSpread*least:
		s = Scale{Logarithmic: true, low: math.Floor(math.Log10(least / 2)), high: math.Ceil(math.Log10(most))}
		for power := s.low; power <= s.high; power++ {
			s.Ticks = append(s.Ticks, Tick{At: s.Place(math.Pow(10, power)), Label: short(math.Pow(10, power))})
		}
	case most < 10: // an axis counts whole things
		s.high = most
	default:
		s.high, s.Ticks = Axis(most)
	}
	return s
}

// Place returns how far along a value lies. It is above 1 for one that runs off the scale.
func (s Scale) Place(value float64) float64 {
	if s.Logarithmic {
		value = math.Log10(value)
	}
	return max(0, (value-s.low)/(s.high-s.low))
}
