package report

import (
	"cmp"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/support/display"
)

// The lengths at which a quoted command and a quoted error are cut off.
const (
	maxExample = 120
	maxMessage = 400
)

// An Escape is one way in which an arm's trials of a task left the surface.
type Escape struct {
	Task    string `json:"task"`
	Arm     string `json:"arm"`
	Pattern string `json:"pattern"`
	Rule    string `json:"rule"`
	Blocked bool   `json:"blocked"` // the guard refused it, so the trials stayed valid
	Trials  int    `json:"trials"`
	Of      int    `json:"of"`
	Example string `json:"example"` // the offending span, from the first such trial
}

// findEscapes returns the escapes with the largest share of their cell's trials first.
func findEscapes(cells []*Cell) []*Escape {
	escapes := []*Escape{}
	for _, c := range cells {
		escapes = append(escapes, escapesOf(c)...)
	}

	slices.SortStableFunc(escapes, func(a, b *Escape) int {
		byShare := b.Trials*a.Of - a.Trials*b.Of
		return cmp.Or(byShare, b.Trials-a.Trials)
	})
	return escapes
}

func escapesOf(c *Cell) []*Escape {
	type escapeKey struct {
		pattern, rule string
		blocked       bool
	}

	var escapes []*Escape
	byKey := map[escapeKey]*Escape{}
	for _, t := range c.scored {
		counted := map[escapeKey]bool{} // a trial counts once, however often it escapes in the same way
		for _, v := range t.Violations {
			key := escapeKey{pattern: v.Pattern, rule: v.Rule, blocked: v.Blocked}
			if byKey[key] == nil {
				byKey[key] = &Escape{
					Task:    c.Task,
					Arm:     c.Arm,
					Pattern: v.Pattern,
					Rule:    v.Rule,
					Blocked: v.Blocked,
					Of:      len(c.scored),
					Example: display.Clip(v.Text, maxExample),
				}
				escapes = append(escapes, byKey[key])
			}
			if !counted[key] {
				counted[key] = true
				byKey[key].Trials++
			}
		}
	}
	return escapes
}

// A Tool is how one tool fared in an arm.
type Tool struct {
	Arm       string  `json:"arm"`
	Name      string  `json:"tool"`
	Calls     int     `json:"calls"`
	Errors    int     `json:"errors"`
	ErrorRate float64 `json:"error_rate"`
	// Messages are what the errors said, the commonest first.
	Messages []harness.Message `json:"messages,omitempty"`

	tally messageTally
}

func countTools(arms []*Cell) []*Tool {
	tools := []*Tool{}
	for _, arm := range arms {
		tools = append(tools, toolsOf(arm)...)
	}
	return tools
}

// toolsOf returns an arm's tools, those with the most errors first.
func toolsOf(arm *Cell) []*Tool {
	var tools []*Tool
	byName := map[string]*Tool{}
	for _, t := range arm.scored {
		for name, uses := range t.Tools {
			tool := byName[name]
			if tool == nil {
				tool = &Tool{Arm: arm.Arm, Name: name}
				byName[name] = tool
				tools = append(tools, tool)
			}
			tool.Calls += uses.Calls
			tool.Errors += uses.Errors
			for _, message := range uses.Messages {
				tool.tally.add(message)
			}
		}
	}

	for _, tool := range tools {
		tool.ErrorRate = float64(tool.Errors) / float64(max(tool.Calls, 1))
		tool.Messages = tool.tally.commonestFirst()
	}
	slices.SortFunc(tools, func(a, b *Tool) int {
		return cmp.Or(b.Errors-a.Errors, b.Calls-a.Calls, cmp.Compare(a.Name, b.Name))
	})
	return tools
}

// A Fault is one error that an arm's trials ended in.
type Fault struct {
	Arm     string `json:"arm"`
	Message string `json:"message"`
	Trials  int    `json:"trials"`
}

// listErrors returns the commonest errors first.
func listErrors(arms []*Cell) []*Fault {
	faults := []*Fault{}
	for _, arm := range arms {
		byMessage := map[string]*Fault{}
		for _, t := range arm.all {
			if isScored(t) {
				continue
			}

			message := display.Clip(t.Error, maxMessage)
			if byMessage[message] == nil {
				byMessage[message] = &Fault{Arm: arm.Arm, Message: message}
				faults = append(faults, byMessage[message])
			}
			byMessage[message].Trials++
		}
	}

	slices.SortStableFunc(faults, func(a, b *Fault) int { return b.Trials - a.Trials })
	return faults
}
