package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/harness"
)

// This file finds what an arm's author could fix.

// A Mistake is one thing that went wrong in several of an arm's failed trials.
type Mistake struct {
	Kind MistakeKind
	Tool string // for a MistakeOfTool
	Text string // from the first such trial
	// Trials counts those that have it, Of the failed ones.
	Trials, Of int
}

// A MistakeKind says what a Mistake's text is.
type MistakeKind int

// The kinds. Of two that are as common, the earlier says more of the cause.
const (
	MistakeOfEscape MistakeKind = iota + 1 // how the trial left its surface
	MistakeOfEnding                        // how it ended, where its check cannot see that
	MistakeOfTool                          // a tool's error
	MistakeOfCheck                         // a check that failed
)

// commonestMistake returns nil unless more than half of the trials have one in common.
func commonestMistake(failed []*harness.Trial, rule Rule) *Mistake {
	var all []*Mistake
	byKind := map[Mistake]*Mistake{}
	for _, t := range failed {
		counted := map[Mistake]bool{}
		for _, mistake := range mistakesOf(t, rule) {
			kind := mistake
			kind.Text = harness.MessageKind(mistake.Text)
			if byKind[kind] == nil {
				byKind[kind] = &mistake
				all = append(all, &mistake)
			}
			if !counted[kind] {
				counted[kind] = true
				byKind[kind].Trials++
			}
		}
	}
	if len(all) == 0 {
		return nil
	}

	commonest := slices.MinFunc(all, func(a, b *Mistake) int { return cmp.Or(b.Trials-a.Trials, cmp.Compare(a.Kind, b.Kind)) })
	commonest.Of = len(failed)
	if 2*commonest.Trials <= commonest.Of {
		return nil
	}
	return commonest
}

func mistakesOf(t *harness.Trial, rule Rule) (all []Mistake) {
	for _, v := range t.Violations {
		if !v.Blocked && rule.Success == harness.SuccessClean {
			all = append(all, Mistake{Kind: MistakeOfEscape, Text: v.Pattern})
		}
	}
	if t.Passed {
		return all
	}

	if t.Ending.Kind.Fails() {
		all = append(all, Mistake{Kind: MistakeOfEnding, Text: t.Ending.Kind.Describe()})
	}
	for _, tool := range slices.Sorted(maps.Keys(t.Tools)) {
		for _, message := range t.Tools[tool].Messages {
			all = append(all, Mistake{Kind: MistakeOfTool, Tool: tool, Text: message.Text})
		}
	}
	for _, failure := range t.Failures {
		all = append(all, Mistake{Kind: MistakeOfCheck, Text: harness.ShortMessage(failure)})
	}
	return all
}

// A messageTally adds up messages by their kind. Its zero value is empty.
type messageTally struct {
	messages []harness.Message
	place    map[string]int // of each kind in messages
}

func (t *messageTally) add(m harness.Message) {
	kind := harness.MessageKind(m.Text)
	if place, seen := t.place[kind]; seen {
		t.messages[place].Count += m.Count
		return
	}

	if t.place == nil {
		t.place = map[string]int{}
	}
	t.place[kind] = len(t.messages)
	t.messages = append(t.messages, m)
}

func (t *messageTally) commonestFirst() []harness.Message {
	return slices.SortedStableFunc(slices.Values(t.messages), func(a, b harness.Message) int { return b.Count - a.Count })
}

// A FailedCheck is one thing that a task's check found wrong on an arm.
type FailedCheck struct {
	Task    string `json:"task"`
	Arm     string `json:"arm"`
	Message string `json:"message"` // from the first such trial
	Trials  int    `json:"trials"`
	Of      int    `json:"of"`
}

// findFailedChecks returns the commonest first. The baseline is there to fail them.
func findFailedChecks(cells []*Cell) []*FailedCheck {
	checks := []*FailedCheck{}
	for _, c := range where(cells, func(c *Cell) bool { return c.Arm != baselineArm }) {
		var tally messageTally
		for _, t := range c.scored {
			var ofTrial messageTally // it counts once, however many rows it got wrong
			for _, failure := range t.Failures {
				ofTrial.add(harness.Message{Text: harness.ShortMessage(failure)})
			}
			for _, message := range ofTrial.messages {
				tally.add(harness.Message{Text: message.Text, Count: 1})
			}
		}

		for _, message := range tally.messages {
			checks = append(checks, &FailedCheck{Task: c.Task, Arm: c.Arm, Message: message.Text, Trials: message.Count, Of: len(c.scored)})
		}
	}

	slices.SortStableFunc(checks, func(a, b *FailedCheck) int { return b.Trials - a.Trials })
	return checks
}

// Unused is what an arm offers and no trial used: the tools of one server, or its skills.
type Unused struct {
	Arm    string   `json:"arm"`
	Server string   `json:"server,omitempty"`
	Tools  []string `json:"tools,omitempty"`
	// Offered counts all the server's tools. Tokens is the size of the unused ones' definitions.
	Offered int      `json:"offered,omitempty"`
	Tokens  int64    `json:"tokens,omitempty"`
	Skills  []string `json:"skills,omitempty"`
	// OnDemand is set if a request carries a tool's tokens only once the model has loaded it.
	OnDemand bool `json:"on_demand,omitempty"`
}

// findUnused needs the manifest, which says what was offered.
func findUnused(source *Source) []*Unused {
	all := []*Unused{}
	if source.Manifest == nil {
		return all
	}

	for _, arm := range source.Manifest.Arms {
		trials := where(source.Trials, func(t *harness.Trial) bool { return t.Arm == arm.Name && isScored(t) })
		if len(trials) == 0 || slices.ContainsFunc(trials, hidesCalls) {
			continue
		}

		all = append(all, unusedTools(arm, trials)...)
		skills := where(trials[0].UnusedSkills, func(skill string) bool {
			return !slices.ContainsFunc(trials, func(t *harness.Trial) bool { return !slices.Contains(t.UnusedSkills, skill) })
		})
		if len(skills) > 0 {
			all = append(all, &Unused{Arm: arm.Name, Skills: skills})
		}
	}
	return all
}

// hidesCalls reports whether a trial made calls that its record does not name.
func hidesCalls(t *harness.Trial) bool { return t.Unknown || t.ToolCalls > 0 && t.Tools == nil }

func unusedTools(arm *harness.Arm, trials []*harness.Trial) (all []*Unused) {
	called := map[string]bool{}
	for _, t := range trials {
		for label := range t.Tools {
			called[label] = true
		}
	}

	for _, name := range slices.Sorted(maps.Keys(arm.Servers)) {
		catalog := arm.Servers[name]
		if catalog.Command != "" { // its calls are shell commands
			continue
		}

		server, _, _ := strings.Cut(name, " for ") // the catalog of one task
		unused := &Unused{Arm: arm.Name, Server: name, Offered: len(catalog.Tools), OnDemand: arm.ToolSearch}
		for _, tool := range slices.Sorted(maps.Keys(catalog.Tools)) {
			if !called[harness.ToolLabel(server, tool)] {
				unused.Tools = append(unused.Tools, tool)
				unused.Tokens += catalog.Tools[tool].Tokens
			}
		}
		if len(unused.Tools) > 0 {
			all = append(all, unused)
		}
	}
	return all
}
