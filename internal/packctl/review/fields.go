package review

import (
	"fmt"
	"unicode/utf8"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/display"
)

// A Field is a difference, or a value of an object that is to be created. Its values are JSON, clipped.
type Field struct {
	Path    string     `json:"path"`
	Target  string     `json:"target,omitempty"` // only a difference has one
	Pack    string     `json:"pack"`
	Changed merge.Side `json:"changed,omitempty"` // which side has changed it, if that is known
	Unset   bool       `json:"unset,omitempty"`   // the pack does not set it, and Pack is what it goes back to
	Stays   bool       `json:"stays,omitempty"`   // the plan leaves the target's value in place
}

func (f Field) isDifference() bool { return f.Target != "" }

// sideWords has what people read for each side.
var sideWords = map[merge.Side]string{
	merge.InPack:   "changed in the pack",
	merge.OnTarget: "edited on the target",
	merge.Both:     "changed on both sides",
}

// describe returns a difference as a line of text.
func (f Field) describe() string {
	label := "pack"
	if f.Unset {
		label = "not in the pack, so"
	}
	line := fmt.Sprintf("%s: target %s, %s %s", f.Path, f.Target, label, f.Pack)

	switch {
	case f.Stays:
		return fmt.Sprintf("%s (%s; the target's value stays)", line, sideWords[f.Changed])
	case f.Changed != "":
		return fmt.Sprintf("%s (%s)", line, sideWords[f.Changed])
	}
	return line
}

const (
	hidden    = "(secret)"
	unknown   = "(a value that is not known)"
	maxValue  = 160 // characters of a value that are shown
	maxFields = 500 // of one object
)

// fields returns a step's differences, and all values of an object that is new.
func fields(s *plan.Step, redact func(string) string) []Field {
	all := Differences(s.Changes, redact)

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

// Differences returns changes as a report has them. Of two long values it shows the place where they part.
func Differences(changes []plan.Change, redact func(string) string) (fields []Field) {
	for _, c := range changes {
		f := Field{Path: c.Path.String(), Target: hidden, Pack: hidden, Changed: c.Side, Unset: c.Unset, Stays: c.Held || c.Unknown}
		if !c.Secret {
			from := redact(string(value.Encode(c.From)))
			to := redact(string(value.Encode(c.To)))
			f.Target, f.Pack = excerpts(from, to)
		}
		if c.Unknown {
			f.Pack = unknown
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
