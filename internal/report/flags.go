package report

import (
	"errors"
	"strconv"
	"strings"
)

// maxShare is above any rise that a user would allow. It keeps out infinity.
const maxShare = 1e6

// A Share is a flag's value, written like 0.8 or 80%.
type Share struct {
	Value float64
	Given bool
}

// Set refuses a bare number above 1: "10" could mean a tenth or ten times.
func (s *Share) Set(text string) error {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseFloat(number, 64)
	if isPercent {
		value /= 100
	}

	inRange := value >= 0 && value < maxShare // which NaN is not
	ambiguous := !isPercent && value > 1
	if err != nil || !inRange || ambiguous {
		return errors.New("write it like 80% or 0.8")
	}

	*s = Share{Value: value, Given: true}
	return nil
}

func (s *Share) String() string {
	const digits = 6 // few enough to hide the rounding error of the multiplication

	if !s.Given {
		return ""
	}
	return strconv.FormatFloat(s.Value*100, 'g', digits, 64) + "%"
}

// Type names the flag's value in help.
func (*Share) Type() string { return "SHARE" }

// Floors are the clean rates that arms must reach. The one for "" holds for
// every other arm but baseline, which is there to fail.
type Floors map[string]*Share

// Set reads "80%" or "arm=80%".
func (f *Floors) Set(text string) error {
	arm := ""
	share := text
	if at := strings.LastIndex(text, "="); at >= 0 {
		arm = text[:at]
		share = text[at+1:]
	}

	floor := new(Share)
	if err := floor.Set(share); err != nil || floor.Value > 1 {
		return errors.New("write it like 80%, or like mcp=80% for one arm")
	}

	if *f == nil {
		*f = Floors{}
	}
	(*f)[arm] = floor
	return nil
}

func (*Floors) String() string { return "" }

// Type names the flag's value in help.
func (*Floors) Type() string { return "[ARM=]SHARE" }

// Arms returns the arms that have floors of their own.
func (f Floors) Arms() []string {
	var arms []string
	for arm := range f {
		if arm != "" {
			arms = append(arms, arm)
		}
	}
	return arms
}

// floorOf returns the floor that holds for an arm, or nil.
func (f Floors) floorOf(arm string) *Share {
	if f[arm] == nil && arm != baselineArm {
		return f[""]
	}
	return f[arm]
}
