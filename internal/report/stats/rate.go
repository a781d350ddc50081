package stats

import "math"

// A Rate is so many hits in so many tries.
type Rate struct{ Hits, Of int }

// Share returns the hits as a share of the tries, and 0 if there were none.
func (r Rate) Share() float64 { return float64(r.Hits) / float64(max(r.Of, 1)) }

// Wilson returns the 95% Wilson score interval.
func (r Rate) Wilson() (low, high float64) { return wilson(r.Share(), float64(r.Of)) }

// wilson returns the interval for a share p of n tries.
func wilson(p, n float64) (low, high float64) {
	if n == 0 {
		return 0, 1
	}

	centre := p + z*z/(2*n)
	halfWidth := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	scale := 1 + z*z/n
	low = (centre - halfWidth) / scale
	high = (centre + halfWidth) / scale

	// Rounding would leave these a little off.
	if p == 0 {
		low = 0
	}
	if p == 1 {
		high = 1
	}
	return low, high
}

// Above reports whether r is higher than other beyond noise, by Newcombe's interval.
func (r Rate) Above(other Rate) bool { return r.aboveAfter(other, 0) }

// aboveAfter is Above after more tries of each, if both shares held.
func (r Rate) aboveAfter(other Rate, more int) bool {
	low, _ := wilson(r.Share(), float64(r.Of+more))
	_, high := wilson(other.Share(), float64(other.Of+more))
	noise := math.Hypot(r.Share()-low, high-other.Share())
	return r.Share()-other.Share() > noise
}

// MoreToTell returns about how many more tries of each would show r to be
// higher, if both shares held. It is 0 if that is more than MaxMore.
func (r Rate) MoreToTell(other Rate) int {
	for more := 1; more <= MaxMore; more++ {
		if r.aboveAfter(other, more) {
			return more
		}
	}
	return 0
}
