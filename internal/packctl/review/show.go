package review

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/support/display"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// PageSize is about the most bytes of one page.
const PageSize = 4000

const (
	maxLine        = PageSize/utf8.UTFMax - 1 // characters, so that any line fits on a page with its line break
	maxHint        = 200                      // characters of the keys that an error offers
	maxDifferences = 5                        // of an object that is not asked for by name
)

// Select returns the items that "", KIND or KIND/KEY names. A title can stand for a key.
func (r *Report) Select(what string) ([]*Item, error) {
	kind, key, hasKey := strings.Cut(what, "/")

	var items []*Item
	var kinds, keys []string // to suggest, if nothing is found
	for _, item := range r.Items {
		kinds = append(kinds, item.Kind)
		if what != "" && !strings.EqualFold(item.Kind, kind) {
			continue
		}
		keys = append(keys, item.Key)
		if !hasKey || item.Key == key || item.Title == key {
			items = append(items, item)
		}
	}

	switch {
	case len(items) > 0 || what == "":
		return items, nil
	case len(keys) == 0:
		hint := suggest.Clause(kind, slices.Compact(kinds))
		return nil, usererror.Errorf("plan %s has nothing of the kind %q; %s", r.Plan, kind, hint)
	}
	hint := display.Clip(suggest.Clause(key, keys), maxHint)
	return nil, usererror.Errorf("plan %s has no %s; %s", r.Plan, what, hint)
}

// Show returns one page about the items that Select finds, counted from 1.
// Without a kind it leaves out those that are simply missing or unchanged.
func (r *Report) Show(what string, page int) (string, error) {
	items, err := r.Select(what)
	if err != nil {
		return "", err
	}

	var lines []string
	if what == "" {
		lines = r.overview()
	} else {
		byName := strings.Contains(what, "/")
		for _, item := range items {
			lines = append(lines, item.lines(byName)...)
		}
	}

	return pageOf(r.Plan, lines, page)
}

func pageOf(hash string, lines []string, page int) (string, error) {
	pages := paginate(lines)
	if page < 1 || page > len(pages) {
		return "", usererror.Errorf("there is no page %d; the last is %d", page, len(pages))
	}
	return fmt.Sprintf("Plan %s, page %d of %d\n%s", hash, page, len(pages), pages[page-1]), nil
}

// overview has the blocks, the notes, and the items that are not routine.
func (r *Report) overview() []string {
	lines := slices.Concat(r.Blocks, r.Notes)
	routine := 0
	for _, item := range r.Items {
		if item.isRoutine() {
			routine++
		} else {
			lines = append(lines, item.lines(false)...)
		}
	}

	if routine > 0 {
		lines = append(lines, fmt.Sprintf("%d more are missing or unchanged; name a kind to list them.", routine))
	}
	return lines
}

// isRoutine reports whether an item is simply missing or unchanged, and nothing has gone wrong with it.
func (i *Item) isRoutine() bool {
	simple := i.Action == plan.Create || i.Action == plan.Unchanged
	wentWell := i.Outcome == NoOutcome || i.Outcome == Done
	return simple && wentWell && i.Question == nil && !i.Drift
}

// paginate returns at least one page, even if it is empty.
func paginate(lines []string) (pages []string) {
	var page strings.Builder
	for _, line := range lines {
		line = display.Clip(display.Line(line), maxLine) + "\n"
		if page.Len()+len(line) > PageSize {
			pages = append(pages, page.String())
			page.Reset()
		}
		page.WriteString(line)
	}
	return append(pages, page.String())
}

// lines describes an item. Only in full does it have all differences, and a new object's values.
func (i *Item) lines(full bool) []string {
	head := fmt.Sprintf("%s: %s", i.label(), i.Action)
	for _, remark := range []string{string(i.Outcome), i.Why} {
		if remark != "" {
			head += "; " + remark
		}
	}
	return slices.Concat([]string{head}, i.questionLines(), i.fieldLines(full))
}

func (i *Item) questionLines() []string {
	q := i.Question
	if q == nil {
		return nil
	}

	answer := "chosen: " + string(q.Choice)
	if q.Choice == plan.Undecided {
		answer = "choose " + strings.Join(plan.Words(q.Choices), " | ")
	}
	return []string{"  " + withDetail(string(q.Reason), q.Detail), "  " + answer}
}

func (i *Item) fieldLines(full bool) (lines []string) {
	for n, f := range i.Fields {
		if !f.isDifference() {
			if full {
				lines = append(lines, fmt.Sprintf("  %s: %s", f.Path, f.Pack))
			}
			continue
		}

		if n == maxDifferences && !full {
			return append(lines, fmt.Sprintf("  and %d more fields; name the object to see them", len(i.Fields)-n))
		}
		lines = append(lines, "  "+f.describe())
	}
	return lines
}
