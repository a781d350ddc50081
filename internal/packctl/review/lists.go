package review

import (
	"cmp"
	"fmt"
	"strings"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/support/display"
)

// countByKind counts items that are sorted by kind, as in "flows 3, roles 1".
func countByKind(items []*Item) string {
	var counts []string
	for len(items) > 0 {
		n := 1
		for n < len(items) && items[n].Kind == items[0].Kind {
			n++
		}
		counts = append(counts, fmt.Sprintf("%s %d", items[0].Kind, n))
		items = items[n:]
	}
	return strings.Join(counts, ", ")
}

// questions has a line for each open question, or for each group of like ones if there are many.
func (r *Report) questions(b budget) (lines []string) {
	open := r.withAction(plan.Open)
	for _, group := range groupQuestions(open, len(open) > b.lines) {
		first := group[0]
		q := first.Question
		choices := strings.Join(plan.Words(q.Choices), "|")

		if len(group) > 1 {
			lines = append(lines, fmt.Sprintf("%d %s, %s: %s", len(group), first.Kind, q.Reason, choices))
			continue
		}
		line := fmt.Sprintf("%s, %s: %s", first.label(), q.Reason, choices)
		if hint, ok := first.questionHint(); ok {
			line += "; " + hint
		}
		lines = append(lines, line)
	}
	return lines
}

// groupQuestions groups items by name or, if alike is set, by kind, reason and choices.
func groupQuestions(items []*Item, alike bool) (groups [][]*Item) {
	type key struct {
		kind, object string
		reason       plan.Reason
		choices      string
	}

	index := map[key]int{}
	for _, item := range items {
		k := key{kind: item.Kind, object: item.Key}
		if alike {
			q := item.Question
			k = key{kind: item.Kind, reason: q.Reason, choices: strings.Join(plan.Words(q.Choices), " ")}
		}

		i, seen := index[k]
		if !seen {
			i = len(groups)
			index[k] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// questionHint returns what helps most to answer an item's question, if its reason and choices do not say it all.
func (i *Item) questionHint() (hint string, ok bool) {
	q := i.Question
	switch q.Reason {
	case plan.Ambiguous, plan.Deleted: // the choices say the rest
		return "", false
	case plan.Gone:
		return q.Detail, i.ownedByParent
	case plan.Foreign:
		return "differs in " + i.paths(isWritten), len(i.Fields) > 0
	case plan.Conflict:
		return "in " + i.paths(isConflict), true
	case plan.Edited:
		if !i.ownedByParent {
			return "differs in " + i.paths(isEdited), true
		}
	}
	return q.Detail, true
}

// details has a line for each item with an action, but for those that go with another.
func (r *Report) details(action plan.Action) (lines []string) {
	for _, item := range r.withAction(action) {
		if item.carried {
			continue
		}

		detail := item.Why
		if action == plan.Update {
			detail = cmp.Or(item.paths(isWritten), item.Why)
		} else if q := item.Question; q != nil {
			detail = cmp.Or(q.Detail, string(q.Reason))
		}
		lines = append(lines, withDetail(item.label(), detail))
	}
	return lines
}

// editsThatStay has a line for each item with edits on the target that a deploy leaves in place.
func (r *Report) editsThatStay() (lines []string) {
	for _, item := range r.Items {
		settled := item.Action == plan.Update || item.Action == plan.Unchanged || item.Action == plan.Release
		if paths := item.paths(stays); settled && paths != "" {
			lines = append(lines, withDetail(item.label(), paths))
		}
	}
	return lines
}

// mismatches has a line for each item that reads back otherwise than it was written.
func (r *Report) mismatches() (lines []string) {
	const width = 60 // of each of the two values, so that both fit on the line

	for _, item := range r.withOutcome(Differs) {
		detail := item.Why
		if len(item.Fields) > 0 {
			f := item.Fields[0]
			detail = fmt.Sprintf("%s is %s, not %s", f.Path, display.Clip(f.Target, width), display.Clip(f.Pack, width))
		}
		if len(item.Fields) > 1 {
			detail += fmt.Sprintf(", and %d more", len(item.Fields)-1)
		}
		lines = append(lines, item.label()+": "+detail)
	}
	return lines
}

// counts counts the items by action. After a run, it counts only what was written.
func (r *Report) counts() map[plan.Action]int {
	counts := map[plan.Action]int{}
	for _, item := range r.Items {
		if r.Run == nil || item.Outcome == Done || item.Outcome == Differs {
			counts[item.Action]++
		}
	}
	return counts
}
