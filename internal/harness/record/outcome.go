package record

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/surface"
	"toolfit/internal/support/display"
)

// maxViolation is how much of an offending span an outcome repeats.
const maxViolation = 80

// Outcome says in a line how a trial ended, and why if that was not clean.
func (t *Trial) Outcome() string {
	if t.Error != "" {
		return "error: " + display.Squeeze(t.Error)
	}

	parts := []string{t.endState()}
	if !t.Valid {
		parts = append(parts, t.whyNotValid())
	}
	if slices.Contains(cause.Unseen, t.Ending.Kind) && !t.Ending.Kind.Fails() {
		parts = append(parts, t.Ending.Sentence())
	}

	// A record that was stored without its cause has only these.
	if t.TimedOut && t.Ending.Kind == "" {
		parts = append(parts, "timed out")
	}
	if t.Capped && t.Ending.Kind == "" {
		parts = append(parts, "stopped at the token cap")
	}

	if t.NotJudged > 0 {
		parts = append(parts, "not judged")
	}
	if t.Blocked > 0 {
		parts = append(parts, fmt.Sprintf("%d blocked", t.Blocked))
	}
	return strings.Join(append(parts, t.Notes...), "; ")
}

func (t *Trial) endState() string {
	switch {
	case t.Clean():
		return "clean"
	case t.Passed:
		return "passed"
	case t.Ending.Kind.Fails():
		return "failed: " + t.Ending.Sentence()
	case t.NoRoute != "":
		return "no route: " + t.NoRoute
	case len(t.Failures) > 0:
		return "failed: " + t.Failures[0]
	}
	return "failed"
}

func (t *Trial) whyNotValid() string {
	if t.Unknown {
		return "validity unknown"
	}
	for _, v := range t.Violations {
		if !v.Blocked && v.Rule != surface.RuleHidden {
			return fmt.Sprintf("not valid (%s: %s)", v.Rule, display.Clip(v.Text, maxViolation))
		}
	}
	return "not valid"
}
