// Package score turns what a trial left behind into its verdict and its cost.
// It reads no file and starts no program, so a stored trial can be scored again.
package score

import (
	"slices"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/world"
	"toolfit/internal/model/transcript"
)

// Judge applies today's rules of validity. A call that the guard refused never
// ran, and is counted apart: the arm did hold.
func Judge(t *transcript.Transcript, evidence record.Evidence) record.Verdict {
	violations := append(evidence.Surface.Judge(t), refusedWrites(evidence.World)...)

	var outside, hidden bool
	blockedCalls := map[string]bool{}
	for _, violation := range violations {
		switch {
		case violation.Blocked:
			blockedCalls[violation.Call] = true
		case violation.Rule == surface.RuleHidden:
			hidden = true
		default:
			outside = true
		}
	}

	return record.Verdict{
		Valid:      !outside && !hidden,
		Unknown:    hidden && !outside,
		Blocked:    len(blockedCalls),
		Violations: violations,
	}
}

// refusedWrites returns a violation for each request that the world refused to a read-only credential.
func refusedWrites(events []world.Event) (violations []surface.Violation) {
	for _, event := range events {
		violation := surface.Violation{
			Rule:    surface.RuleRefusedWrite,
			Text:    event.Method + " " + event.Path,
			Pattern: "a write with a read-only credential",
		}
		if event.Refused && !slices.Contains(violations, violation) {
			violations = append(violations, violation)
		}
	}
	return violations
}

// Unsupported returns what the agent asked of a stand-in that lacks it.
func Unsupported(events []world.Event) (lacking []string) {
	for _, event := range events {
		if event.Unsupported != "" && !slices.Contains(lacking, event.Unsupported) {
			lacking = append(lacking, event.Unsupported)
		}
	}
	return lacking
}

// An Unwrap takes off what an agent puts around the result of some kind of
// tool, and says whether the call worked. The agent's own word for that is ok.
type Unwrap func(kind, result string, ok bool) (text string, worked bool)

// ToolUse is how a trial's calls went.
type ToolUse struct {
	Calls  int
	ByTool map[string]record.ToolUses
	// LastError names the last call that failed, and what it said.
	LastError string
}

// Tools counts each tool's calls and errors. A call that was blocked, or never answered, is no error of its tool.
func Tools(t *transcript.Transcript, s *surface.Surface, unwrap Unwrap) ToolUse {
	use := ToolUse{ByTool: map[string]record.ToolUses{}}
	for step, call := range t.Calls() {
		name := s.Label(call)
		uses := use.ByTool[name]
		uses.Calls++
		use.Calls++

		result, answered := step.Result(call.ID)
		text, worked := unwrap(s.Dialect.Tools[call.Name].Kind, result, !slices.Contains(step.Extra.Failed, call.ID))
		if answered && !worked && !slices.Contains(step.Extra.Blocked, call.ID) {
			uses.Errors++
			uses.Messages = uses.Messages.With(text)
			use.LastError = name + ": " + text
		}
		use.ByTool[name] = uses
	}
	return use
}
