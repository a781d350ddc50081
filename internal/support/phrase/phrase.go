// Package phrase writes numbers and lists as they stand in a sentence or a table.
package phrase

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Number writes the nearest whole number, with commas between its thousands.
func Number[N int | int64 | float64](n N) string {
	rounded := math.Round(float64(n))
	text := strconv.FormatFloat(math.Abs(rounded), 'f', 0, 64)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}

	if rounded < 0 {
		return "-" + text
	}
	return text
}

// Dollars keeps enough digits to tell small amounts apart.
func Dollars(amount float64) string {
	switch {
	case amount >= 1000:
		return "$" + Number(amount)
	case amount >= 1 || amount == 0:
		return fmt.Sprintf("$%.2f", amount)
	case amount >= 0.01:
		return fmt.Sprintf("$%.3f", amount)
	case amount >= 0.00005:
		return fmt.Sprintf("$%.4f", amount)
	}
	return "<$0.0001"
}

// Percent writes a share, never rounded to none or all if it is not.
func Percent(share float64) string {
	const roundingError = 1e-9

	percent := math.Round(share * 100)
	switch {
	case percent == 0 && share > roundingError:
		return "<1%"
	case percent == 100 && share < 1-roundingError:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", math.Abs(percent))
}

// Count writes a number with its noun.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Series joins words as a sentence would.
func Series(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// Roughly writes a time in its largest unit, like "40 s", "12 min" or "2.5 h".
func Roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}

// ShortSeries is a Series of the first n words, which ends in a count of the others.
func ShortSeries(words []string, n int) string {
	if len(words) > n {
		words = append(words[:n:n], fmt.Sprintf("%d more", len(words)-n))
	}
	return Series(words)
}
