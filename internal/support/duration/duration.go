// Package duration reads a length of time as users write it.
package duration

import (
	"fmt"
	"time"

	"github.com/tidwall/gjson"
)

// Parse reads a positive time like "90s" or "5m". A bare number is seconds.
func Parse(value any) (time.Duration, error) {
	text := fmt.Sprint(value)
	if isNumber := gjson.Valid(text); isNumber {
		text += "s"
	}

	length, err := time.ParseDuration(text)
	if err != nil || length <= 0 {
		return 0, fmt.Errorf("%q is not a length of time; write it like 90s or 5m", fmt.Sprint(value))
	}
	return length, nil
}
