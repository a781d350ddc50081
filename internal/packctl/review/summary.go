package review

import (
	"cmp"
	"fmt"
	"strings"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

// Summary returns the plan, or what came of it, in at most MaxSummary bytes. Next says how to go on.
func (r *Report) Summary(next string) string {
	return fit(func(b budget) string {
		out := &strings.Builder{}
		r.writeHeading(out, b)
		if r.Run != nil {
			r.writeRun(out, b)
		} else {
			r.writePlan(out, b)
		}
		if next != "" {
			fmt.Fprintln(out, b.doubled().clip(next))
		}
		return out.String()
	})
}

func (r *Report) writeHeading(out *strings.Builder, b budget) {
	const maxWidth = 80 // of each of the three names that share the line
	b.width = min(b.width, maxWidth)

	verb := "Pack"
	switch {
	case r.Uninstall:
		verb = "Uninstall"
	case r.Rollback && r.Version == "":
		verb = "Roll back"
	case r.Rollback:
		verb = "Roll back to"
	}
	production := "not production"
	if r.Production {
		production = "PRODUCTION"
	}

	pack := b.clip(strings.TrimSpace(r.Pack + " " + r.Version))
	address := b.clip(cmp.Or(r.URL, "by MCP"))
	fmt.Fprintf(out, "%s %s on %s (%s, %s)\n", verb, pack, b.clip(r.Target), address, production)
}

func (r *Report) writePlan(out *strings.Builder, b budget) {
	counts := r.counts()
	fmt.Fprintf(out, "Plan %s: %d to create, %d to update, %d to delete, %d unchanged, %d to decide\n",
		r.Plan, counts[plan.Create], counts[plan.Update], counts[plan.Delete], counts[plan.Unchanged], counts[plan.Open])

	switch {
	case r.Downgrade && !r.Rollback:
		fmt.Fprintf(out, "This is a downgrade: the target has version %s.\n", b.clip(r.Installed))
	case r.Installed != "" && r.Installed != r.Version:
		fmt.Fprintf(out, "The target has version %s.\n", b.clip(r.Installed))
	}
	r.writeActions(out, b)
	b.section(out, "Drift, which stays as the target has it:", r.editsThatStay())
	b.section(out, "A person must decide:", r.questions(b))
	b.section(out, "It cannot be carried out:", r.Blocks)
	b.section(out, "Note:", r.Notes)
}

// writeActions counts the objects of each action by kind, and for some actions names the first few.
func (r *Report) writeActions(out *strings.Builder, b budget) {
	const maxNamed = 5 // fewer than a list's lines, which leaves the room to the questions
	few := budget{lines: min(b.lines, maxNamed), width: b.width}

	rows := []struct {
		label  string
		action plan.Action
		named  bool
	}{
		{label: "Missing", action: plan.Create},
		{label: "To update", action: plan.Update, named: true},
		{label: "To delete", action: plan.Delete, named: !r.Uninstall},
		{label: "To lose only the stamp", action: plan.Release},
		{label: "Reused as they are", action: plan.Reuse},
		{label: "Skipped", action: plan.Skip},
		{label: "Left as they are", action: plan.Keep, named: true},
	}
	for _, row := range rows {
		items := r.with(func(i *Item) bool { return i.Action == row.action && !i.goesBack() })
		if len(items) == 0 {
			continue
		}
		fmt.Fprintf(out, "%s: %s\n", row.label, b.clip(countByKind(items)))
		if row.named && few.lines > 1 {
			fmt.Fprintf(out, "  %s\n", strings.Join(few.list(r.details(row.action)), "\n  "))
		}
	}

	if items := r.with((*Item).goesBack); len(items) > 0 {
		fmt.Fprintf(out, "To get their earlier values back: %s\n", b.clip(countByKind(items)))
	}
}

// goesBack reports whether the item is a single object, such as the settings, whose fields the pack lets go of.
func (i *Item) goesBack() bool { return i.Action == plan.Release && len(i.Fields) > 0 }

func (r *Report) writeRun(out *strings.Builder, b budget) {
	counts := r.counts()
	fmt.Fprintf(out, "Plan %s: %d created, %d updated, %d deleted, %d unchanged, in %s\n",
		r.Plan, counts[plan.Create], counts[plan.Update], counts[plan.Delete],
		r.Count(plan.Unchanged), phrase.Count(r.Run.Requests, "write"))
	wentBack := r.with(func(i *Item) bool { return i.goesBack() && i.Outcome == Done })
	if released := counts[plan.Release] - len(wentBack); released > 0 {
		fmt.Fprintf(out, "Lost only the stamp: %d\n", released)
	}
	if len(wentBack) > 0 {
		fmt.Fprintf(out, "Got their earlier values back: %s\n", b.clip(countByKind(wentBack)))
	}
	if n := r.restamps(); n > 0 && r.Run.Error == "" {
		fmt.Fprintf(out, "Stamps moved or renewed: %d\n", n)
	}
	if r.Uninstall {
		b.section(out, "Left as they are:", r.details(plan.Keep))
	}

	if r.Rollback {
		b.section(out, "Note:", r.Notes)
	}

	if r.Run.Error != "" {
		r.writeStop(out, b)
	}
	b.section(out, "Written, but the target reads back otherwise:", r.mismatches())
	if r.Succeeded() && r.Run.Requests > 0 {
		fmt.Fprintln(out, "All of it reads back as planned.")
	}
}

// writeStop says why a run stopped, and how far it got.
func (r *Report) writeStop(out *strings.Builder, b budget) {
	count := func(label string, outcome Outcome) {
		if items := r.withOutcome(outcome); len(items) > 0 {
			fmt.Fprintf(out, "%s: %s\n", label, b.clip(countByKind(items)))
		}
	}

	fmt.Fprintf(out, "Stopped: %s\n", display.Line(b.doubled().abridge(r.Run.Error)))
	count("Done", Done)
	count("In the failed request", Failed)
	count("Not sent", NotSent)
	fmt.Fprintf(out, "Journal: %s\n", b.clip(r.Run.Journal))
}

// jsonSummary is the summary for programs.
type jsonSummary struct {
	Plan       string   `json:"plan"`
	Create     int      `json:"create"`
	Update     int      `json:"update"`
	Delete     int      `json:"delete"`
	Unchanged  int      `json:"unchanged"`
	Decisions  int      `json:"decisions"`
	Report     string   `json:"report"`
	Target     string   `json:"target"`
	Production bool     `json:"production"`
	Downgrade  bool     `json:"downgrade,omitempty"`
	Release    int      `json:"release,omitempty"`
	Reuse      int      `json:"reuse,omitempty"`
	Skip       int      `json:"skip,omitempty"`
	Keep       int      `json:"keep,omitempty"`
	Drift      int      `json:"drift,omitempty"`
	Restamp    int      `json:"restamp,omitempty"`
	Questions  []string `json:"questions,omitempty"`
	Blocks     []string `json:"blocks,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	Writes     *int     `json:"writes,omitempty"` // nil before a run
	Failed     int      `json:"failed,omitempty"`
	NotSent    int      `json:"not_sent,omitempty"`
	Differs    []string `json:"differs,omitempty"`
	Error      string   `json:"error,omitempty"`
	Journal    string   `json:"journal,omitempty"`
}

// JSON returns the summary for programs, in at most MaxSummary bytes. After a run, the counts are of what was done.
func (r *Report) JSON() string {
	return fit(func(b budget) string { return string(value.Indent(r.jsonSummary(b), " ")) })
}

func (r *Report) jsonSummary(b budget) jsonSummary {
	counts := r.counts()
	s := jsonSummary{
		Plan:       r.Plan,
		Create:     counts[plan.Create],
		Update:     counts[plan.Update],
		Delete:     counts[plan.Delete],
		Unchanged:  r.Count(plan.Unchanged),
		Decisions:  r.Count(plan.Open),
		Report:     r.Path,
		Target:     b.clip(r.Target),
		Production: r.Production,
		Downgrade:  r.Downgrade,
		Release:    counts[plan.Release],
		Reuse:      r.Count(plan.Reuse),
		Skip:       r.Count(plan.Skip),
		Keep:       r.Count(plan.Keep),
		Drift:      r.Drift(),
		Restamp:    r.restamps(),
		Questions:  b.list(r.questions(b)),
		Blocks:     b.list(r.Blocks),
		Notes:      b.list(r.Notes),
		Failed:     len(r.withOutcome(Failed)),
		NotSent:    len(r.withOutcome(NotSent)),
		Differs:    b.list(r.mismatches()),
	}

	if r.Run != nil {
		s.Writes = &r.Run.Requests
		s.Error = b.doubled().abridge(r.Run.Error)
		s.Journal = r.Run.Journal
	}
	return s
}
