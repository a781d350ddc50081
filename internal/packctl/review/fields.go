package review

import (
	"unicode/utf8"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/display"
)

// A Field is a difference, or a value of an object that is to be created. Its values are JSON, clipped.
type Field struct {
	Path   string `json:"path"`
	Target string `json:"target,omitempty"` // only a difference has one
	Pack   string `json:"pack"`
}

func (f Field) isDifference() bool { return f.Target != "" }

const (
	hidden    = "(secret)"
	maxValue  = 160 // characters of a value that are shown
	maxFields = 500 // of one object
)

// fields returns a step's differences, and all values of an object that is new.
func fields(s *plan.Step, redact func(string) string) []Field {
	all := Differences(s, redact)

	if s.Action == plan.Create && !s.Replace {
		for _, unit := range value.Units(s.Want.Body, nil) {
			text := hidden
			if !s.Want.Secret.Touch(unit.Path) {
				text = display.Clip(redact(string(value.Encode(unit.Value))), maxValue)
			}
			all = append(all, Field{Path: unit.Path.String(), Pack: text})
		}
	}

	if len(all) > maxFields {
		return append(all[:maxFields], Field{Path: "…", Pack: "more fields, which only the pack's files show"})
	}
	return all
}

// Differences returns a step's changes. Of two long values it shows the place where they part.
func Differences(s *plan.Step, redact func(string) string) (fields []Field) {
	for _, c := range s.Changes {
		f := Field{Path: c.Path.String(), Target: hidden, Pack: hidden}
		if !c.Secret {
			from := redact(string(value.Encode(c.From)))
			to := redact(string(value.Encode(c.To)))
			f.Target, f.Pack = excerpts(from, to)
		}
		fields = append(fields, f)
	}
	return fields
}

// excerpts clips two texts so that their first difference stays in view.
func excerpts(a, b string) (string, string) {
	const (
		longestCommon = maxValue / 2 // a longer common start would crowd out the difference
		context       = maxValue / 4 // how much of such a start is kept
	)

	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}

	if common > longestCommon {
		start := common - context
		for !utf8.RuneStart(a[start]) {
			start--
		}
		a = "…" + a[start:]
		b = "…" + b[start:]
	}
	return display.Clip(a, maxValue), display.Clip(b, maxValue)
}
