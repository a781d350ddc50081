// Package student has the quantiles of Student's t.
package student

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Quantile returns the t for a two-sided interval that misses so often.
func Quantile(freedom, miss float64) float64 {
	x := mathext.InvRegIncBeta(freedom/2, 0.5, miss)
	return math.Sqrt(freedom * (1 - x) / x)
}
