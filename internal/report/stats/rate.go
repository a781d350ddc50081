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

// Reaches reports whether the share is at least a floor. One that is exactly there does not miss it for rounding.
func (r Rate) Reaches(floor float64) bool { return r.Of > 0 && r.Share() >= floor-ratioRounding }

// Above reports whether r is higher than other beyond noise, by Newcombe's interval.
func (r Rate) Above(other Rate) bool {
	low, _ := r.Wilson()
	_, high := other.Wilson()
	noise := math.Hypot(r.Share()-low, high-other.Share())
	return r.Share()-other.Share() > noise
}

// After returns the rate after more tries, if its share held.
func (r Rate) After(more int) Rate {
	of := r.Of + more
	return Rate{Hits: int(math.Round(r.Share() * float64(of))), Of: of}
}
