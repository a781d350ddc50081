package page

import (
	"fmt"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestNoBarIsASliver(t *testing.T) {
	for _, c := range []struct {
		values      []float64
		logarithmic bool
	}{
		{[]float64{1100, 2190}, false},
		{[]float64{0.01, 0.2}, false},
		{[]float64{3200, 60_000, 2_470_000}, true},
		{[]float64{1000, 1e6}, true},
	} {
		scale := NewScale(c.values)
		Equal(t, fmt.Sprint(c.values), scale.Logarithmic, c.logarithmic)
		for _, value := range c.values {
			if place := scale.Place(value); place < 0.03 || place > 1 {
				t.Errorf("%v is at %v among %v", value, place, c.values)
			}
		}
	}
}
