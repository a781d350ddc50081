package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/support/phrase"
)

// Summary returns the plan, or what came of it, in at most MaxSummary bytes. Next says how to go on.
func (r *Rollout) Summary(next string) string {
	return fit(func(b budget) string {
		out := &strings.Builder{}
		r.write(out, b)
		if next != "" {
			fmt.Fprintln(out, b.doubled().clip(next))
		}
		return out.String()
	})
}

func (r *Rollout) write(out *strings.Builder, b budget) {
	production := "none is production"
	if n := len(r.With(func(p *Part) bool { return p.Production })); n > 0 {
		production = fmt.Sprintf("%d PRODUCTION", n)
	}
	pack := b.clip(strings.TrimSpace(r.Pack + " " + r.Version))
	fmt.Fprintf(out, "Pack %s on %s (%s)\n", pack, phrase.Count(len(r.Targets), "target"), production)

	if r.Ran {
		r.writeRun(out, b)
	} else {
		r.writePlan(out, b)
	}
	b.section(out, "Left out, since they could not be planned:", b.gather(r.With((*Part).IsLeftOut), errorOf))
}

func errorOf(p *Part) []string { return []string{p.Error} }

func (r *Rollout) writePlan(out *strings.Builder, b budget) {
	total := r.Total()
	fmt.Fprintf(out, "Plan %s: %d to create, %d to update, %d to delete, %d unchanged, %d to decide\n",
		r.Plan, total.Create, total.Update, total.Delete, total.Unchanged, total.Decisions)

	var lines []string
	for _, group := range r.groups() {
		lines = append(lines, b.names(group)+": "+group[0].describe())
	}
	b.section(out, "Targets whose plans are alike, with the counts for each:", lines)

	if parts := r.With(func(p *Part) bool { return p.Destroy > 0 }); len(parts) > 0 {
		fmt.Fprintf(out, "It destroys data, or others' objects, on %s.\n", b.clip(b.names(parts)))
	}
	if parts := r.With(func(p *Part) bool { return p.Downgrade }); len(parts) > 0 {
		fmt.Fprintf(out, "This is a downgrade on %s.\n", b.clip(b.names(parts)))
	}
	b.section(out, "A person must decide:", b.gather(r.Targets, func(p *Part) []string { return p.Questions }))
	b.section(out, "It cannot be carried out:", b.gather(r.Targets, func(p *Part) []string { return p.Blocks }))
	b.section(out, "Note:", b.gather(r.Targets, func(p *Part) []string { return p.Notes }))
}

func (r *Rollout) writeRun(out *strings.Builder, b budget) {
	done := r.With(func(p *Part) bool { return p.Stage == Finished && p.Wrote })
	earlier := r.With(func(p *Part) bool { return p.Stage == Finished && !p.Wrote })
	idle := r.With(func(p *Part) bool { return !p.HasWork && !p.IsLeftOut() })
	failed := r.With(func(p *Part) bool { return p.IsPending() && p.Error != "" })
	waiting := r.With(func(p *Part) bool { return p.IsPending() && p.Error == "" })

	fmt.Fprintf(out, "Plan %s: %d deployed, %d done earlier, %d with nothing to do, %d failed, %d waiting\n",
		r.Plan, len(done), len(earlier), len(idle), len(failed), len(waiting))
	b.section(out, "Stopped at:", b.doubled().gather(failed, errorOf))
	if len(waiting) > 0 {
		fmt.Fprintf(out, "Waiting: %s\n", b.clip(b.names(waiting)))
	}
}

// groups returns the targets whose plans are alike, the largest group first.
func (r *Rollout) groups() (groups [][]*Part) {
	index := map[string]int{}
	for _, part := range r.Targets {
		if part.IsLeftOut() {
			continue
		}
		if _, seen := index[part.Shape]; !seen {
			index[part.Shape] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[part.Shape]] = append(groups[index[part.Shape]], part)
	}

	slices.SortStableFunc(groups, func(a, b []*Part) int { return cmp.Compare(len(b), len(a)) })
	return groups
}

func (p *Part) describe() string {
	var facts []string
	if p.Installed != "" {
		facts = append(facts, "at "+p.Installed)
	}
	for _, count := range []struct {
		n    int
		what string
	}{{p.Create, "to create"}, {p.Update, "to update"}, {p.Delete, "to delete"}, {p.Drift, "drifted"}, {p.Decisions, "to decide"}} {
		if count.n > 0 {
			facts = append(facts, fmt.Sprint(count.n, " ", count.what))
		}
	}

	switch {
	case len(p.Blocks) > 0:
		facts = append(facts, "blocked")
	case !p.HasWork && p.Decisions == 0:
		facts = append(facts, "nothing to do")
	case p.Create+p.Update+p.Delete+p.Decisions == 0:
		facts = append(facts, "only ledgers and stamps change")
	}
	return strings.Join(facts, ", ")
}

// names lists as many targets as the budget has lines, and counts the others.
func (b budget) names(parts []*Part) string {
	shown := min(len(parts), max(1, b.lines))
	text := strings.Join(Names(parts[:shown]), ", ")
	if shown < len(parts) {
		text += fmt.Sprintf(" and %d more", len(parts)-shown)
	}
	return text
}

// gather returns each different line of the parts once, after the targets that have it.
func (b budget) gather(parts []*Part, linesOf func(*Part) []string) (lines []string) {
	having := map[string][]*Part{}
	for _, part := range parts {
		for _, line := range linesOf(part) {
			if having[line] == nil {
				lines = append(lines, line)
			}
			having[line] = append(having[line], part)
		}
	}

	for i, line := range lines {
		lines[i] = b.names(having[line]) + ": " + line
	}
	return lines
}

// A rolloutJSON is what programs read of a rollout. Its counts are those that were planned.
type rolloutJSON struct {
	Plan    string `json:"plan"`
	Pack    string `json:"pack"`
	Version string `json:"version"`
	Counts
	Production bool    `json:"production"`
	Downgrade  bool    `json:"downgrade,omitempty"`
	Targets    []*Part `json:"targets"`
}

// JSON returns the value that programs read.
func (r *Rollout) JSON() any {
	j := rolloutJSON{Plan: r.Plan, Pack: r.Pack, Version: r.Version, Counts: r.Total(), Targets: r.Targets}
	for _, part := range r.Targets {
		j.Production = j.Production || part.Production
		j.Downgrade = j.Downgrade || part.Downgrade
	}
	return j
}
