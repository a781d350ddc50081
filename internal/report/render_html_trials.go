package report

import (
	"slices"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

// A page lists every trial, and shows the calls of as many as keep it quick to open.
const (
	shownTrials      = 400
	shownCalls       = 60             // of one trial, besides those with a violation
	shownBrokenCalls = 2 * shownCalls // beyond which not even those are shown
	shownText        = 600            // bytes of a call
	shownResult      = shownText / 3  // bytes of its result
	openRounds       = 10             // of a task; the rest are folded away
)

type trialsView struct {
	Task         string
	First, Later []round
}

// A round is the trials of a task that share a seed.
type round struct {
	Number int
	Sides  []side // one for each arm
	Shown  bool   // the page holds its calls
}

// A side is one arm's trial in a round.
type side struct {
	*harness.Trial // nil if the arm has none
	Colour         int
	Brief          briefOutcome
	Cost           string
	Calls          []callView
	Skipped        int // calls that are left out
}

// More says how many calls are left out.
func (s side) More() string { return phrase.Count(s.Skipped, "more call") }

type callView struct {
	Number       int
	Tool, Result string
	Parts        []textPart
	Broken       []string // the rules that it breaks
}

// A textPart is a piece of a call's text, which is marked if it breaks a rule.
type textPart struct {
	Text   string
	Marked bool
}

// A briefOutcome is how a trial ended, without the details.
type briefOutcome string

const (
	briefError    briefOutcome = "error"
	briefClean    briefOutcome = "clean"
	briefNoRoute  briefOutcome = "no route"
	briefNotValid briefOutcome = "passed, not valid"
	briefTimedOut briefOutcome = "timed out"
	briefFailed   briefOutcome = "failed"
)

func brief(t *harness.Trial) briefOutcome {
	switch {
	case !isScored(t):
		return briefError
	case t.Clean():
		return briefClean
	case t.NoRoute != "":
		return briefNoRoute
	case t.Passed:
		return briefNotValid
	case t.TimedOut:
		return briefTimedOut
	}
	return briefFailed
}

// trialViews lays out each task's trials, and reports whether it left out the calls of some.
func (r *Report) trialViews() (views []trialsView, sampled bool) {
	shownRounds := max(shownTrials/max(len(r.Cells), 1), 1)
	for _, task := range r.tasks {
		rounds := r.roundsOf(task)
		if len(rounds) > shownRounds {
			sampled = true
		}

		for _, shown := range pickRounds(rounds, shownRounds) {
			shown.Shown = true
			for i := range shown.Sides {
				shown.Sides[i].readCalls()
			}
		}

		open := min(len(rounds), openRounds)
		views = append(views, trialsView{Task: task.name, First: rounds[:open], Later: rounds[open:]})
	}
	return views, sampled
}

func (r *Report) roundsOf(task *row) []round {
	arms := r.armNames()

	var rounds []round
	bySeed := map[uint64]int{}
	for _, c := range task.cells {
		arm := slices.Index(arms, c.Arm)
		colour := r.colour(c.Arm)
		for _, t := range c.all {
			// Merged runs may repeat a seed, which then starts another round.
			i, seen := bySeed[t.Seed]
			if !seen || rounds[i].Sides[arm].Trial != nil {
				i = len(rounds)
				bySeed[t.Seed] = i
				rounds = append(rounds, round{Number: t.Number, Sides: make([]side, len(arms))})
			}
			rounds[i].Sides[arm] = side{Trial: t, Colour: colour, Brief: brief(t), Cost: r.formatCost(t)}
		}
	}

	slices.SortStableFunc(rounds, func(a, b round) int { return a.Number - b.Number })
	return rounds
}

func (r *Report) formatCost(t *harness.Trial) string {
	alone := []*harness.Trial{t}
	used := tokens.format(tokens.mean(alone), alone)
	if r.Unpriced {
		return used + " tokens"
	}
	return used + " · " + cost.format(t.Cost, alone)
}

// pickRounds picks at most n rounds to show: each arm's ways of ending and of escaping once, and then the earliest.
func pickRounds(rounds []round, n int) []*round {
	type event struct {
		arm     string
		outcome briefOutcome
		escape  string
	}

	var novel, rest []*round
	seen := map[event]bool{}
	for i := range rounds {
		seenBefore := len(seen)
		for _, s := range rounds[i].Sides {
			if s.Trial == nil {
				continue
			}
			seen[event{arm: s.Arm, outcome: s.Brief}] = true
			for _, violation := range s.Violations {
				seen[event{arm: s.Arm, escape: violation.Pattern}] = true
			}
		}

		if len(seen) > seenBefore {
			novel = append(novel, &rounds[i])
		} else {
			rest = append(rest, &rounds[i])
		}
	}

	ranked := slices.Concat(novel, rest)
	return ranked[:min(n, len(ranked))]
}

// readCalls fills in the calls from the trial's transcript, if it has one that can be read.
func (s *side) readCalls() {
	if s.Trial == nil {
		return
	}
	said, evidence, err := s.Transcript()
	if err != nil {
		return
	}

	number := 0
	for step, call := range said.Calls() {
		number++
		broken := where(s.Violations, func(v harness.Violation) bool { return v.Call == call.ID })
		shownForViolation := len(broken) > 0 && len(s.Calls) <= shownBrokenCalls
		if number > shownCalls && !shownForViolation {
			s.Skipped++
			continue
		}

		slices.SortStableFunc(broken, func(a, b harness.Violation) int { return a.Start - b.Start })
		result, _ := step.Result(call.ID)
		s.Calls = append(s.Calls, callView{
			Number: number,
			Tool:   toolLabel(evidence.Surface, call),
			Result: shortResult(result),
			Parts:  markViolations(callText(evidence.Surface, call), broken),
			Broken: describeViolations(broken),
		})
	}
}

// toolLabel does not name a shell call's program, since the whole command is shown below it.
func toolLabel(s *harness.Surface, call transcript.Call) string {
	if s.Dialect.Tools[call.Name].Kind == harness.ToolShell {
		return "shell"
	}
	return s.Label(call)
}

func callText(s *harness.Surface, call transcript.Call) string {
	if subject := s.Subject(call); subject != "" {
		return subject
	}
	return oneLine(string(call.Arguments))
}

func shortResult(result string) string {
	result, _, _ = strings.Cut(result, "<system-reminder>") // the agent's, not the tool's
	result = display.Clip(result, shownText)                // so that a huge one is not split into words
	return display.Clip(oneLine(result), shownResult)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// markViolations cuts a call's text at the spans of its violations, which are in order and may overlap.
func markViolations(text string, violations []harness.Violation) []textPart {
	var parts []textPart
	done := 0
	for _, v := range violations {
		start := max(v.Start, done)
		end := min(v.End, len(text))
		if v.End == 0 { // the whole call is at fault
			end = len(text)
		}
		if start >= end {
			continue
		}

		parts = append(parts,
			textPart{Text: display.Clip(text[done:start], shownText)},
			textPart{Text: display.Clip(text[start:end], shownText), Marked: true})
		done = end
	}
	return append(parts, textPart{Text: display.Clip(text[done:], shownText)})
}

func describeViolations(violations []harness.Violation) []string {
	var lines []string
	for _, v := range violations {
		line := v.Rule + ": " + v.Pattern
		if v.Blocked {
			line += " (blocked)"
		}
		lines = appendOnce(lines, line)
	}
	return lines
}
