// Package review turns a plan into what people and models read: a summary of
// bounded size, and a full report in a private file that can be paged through.
package review

import (
	"strings"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/target"
	"toolfit/internal/support/display"
)

// Format is the version of report files.
const Format = 1

// A Report is all that is known of a plan, with no secret in it.
type Report struct {
	Format     int        `json:"format"`
	Plan       string     `json:"plan"`
	Uninstall  bool       `json:"uninstall"`
	Rollback   bool       `json:"rollback,omitempty"`
	Downgrade  bool       `json:"downgrade,omitempty"`
	Pack       string     `json:"pack"`
	Version    string     `json:"version"`
	Target     string     `json:"target"`
	URL        string     `json:"url"`
	Production bool       `json:"production"`
	Installed  string     `json:"installed,omitempty"` // the version that the target had
	HasWork    bool       `json:"has_work,omitempty"`  // carrying it out would write, even if only stamps or the ledger
	Blocks     []string   `json:"blocks,omitempty"`
	Notes      []string   `json:"notes,omitempty"`
	Run        *Run       `json:"run,omitempty"`
	Items      []*Item    `json:"objects"` // one for each of the plan's steps, in their order
	Basis      plan.Basis `json:"basis"`

	Path string `json:"-"`
}

// A Run is what came of carrying a plan out.
type Run struct {
	Error    string `json:"error,omitempty"`
	Requests int    `json:"writes"`
	Journal  string `json:"journal"`
}

// An Outcome is what became of an item that was to be written. Its value is stored in reports.
type Outcome string

// The outcomes.
const (
	NoOutcome Outcome = "" // there was nothing to write, or no run
	Done      Outcome = "done"
	Failed    Outcome = "failed"
	NotSent   Outcome = "not sent"
	Differs   Outcome = "differs" // it was written, and reads back otherwise
)

// An Item is one object's part of the plan.
type Item struct {
	Kind     string         `json:"kind"`
	Key      string         `json:"key"`
	Title    string         `json:"title,omitempty"`
	Action   plan.Action    `json:"action"`
	Why      string         `json:"why,omitempty"`
	Question *plan.Question `json:"question,omitempty"`
	Fields   []Field        `json:"fields,omitempty"`
	Outcome  Outcome        `json:"outcome,omitempty"`
	Drift    bool           `json:"drift,omitempty"`   // it was edited or deleted on the target
	Restamp  bool           `json:"restamp,omitempty"` // it is unchanged, but its stamp is moved or renewed

	// Only a summary needs these, and they are not stored.
	carried       bool // another object's delete takes it along
	ownedByParent bool // it has no stamp of its own
}

// New returns a plan's report.
func New(p *plan.Plan, t *target.Target, redact func(string) string) *Report {
	r := &Report{
		Format:     Format,
		Plan:       p.Hash,
		Uninstall:  p.Uninstall,
		Rollback:   p.Back != nil,
		Downgrade:  p.IsDowngrade(),
		Pack:       p.Pack.Name,
		Version:    p.Pack.Version,
		Target:     t.Name,
		URL:        t.URL,
		Production: t.IsProduction(),
		Installed:  p.Installed(),
		HasWork:    p.HasWork(),
		Basis:      p.Basis,
	}

	for _, block := range p.Blocks {
		r.Blocks = append(r.Blocks, redact(block.Text))
	}
	for _, note := range p.Notes {
		r.Notes = append(r.Notes, redact(note))
	}
	for _, s := range p.Steps {
		r.Items = append(r.Items, newItem(s, redact))
	}
	return r
}

func newItem(s *plan.Step, redact func(string) string) *Item {
	item := &Item{
		Kind:          s.Kind.Name,
		Key:           s.Key,
		Title:         redact(s.Title()),
		Action:        s.Action,
		Why:           s.Why,
		Question:      s.Question,
		Fields:        fields(s, redact),
		Drift:         s.Drifted,
		Restamp:       s.Restamp,
		carried:       s.With != nil,
		ownedByParent: s.OwnedByParent(),
	}

	switch {
	case item.carried:
		item.Why = "it goes with " + s.With.Name().String()
	case s.Action == plan.Update && s.Stamp == nil && !s.Kind.Single && s.Earlier == nil:
		item.Why = "it is adopted"
	}
	return item
}

// The most characters of an item's name, and of a title or a path, that a line shows.
const (
	maxName  = 120
	maxTitle = 40
	maxPath  = 40
)

func (i *Item) name() string { return i.Kind + "/" + i.Key }

// label is the item's name, and what people call it.
func (i *Item) label() string {
	name := display.Clip(i.name(), maxName)
	if i.Title == "" {
		return name
	}
	return name + " (" + display.Clip(i.Title, maxTitle) + ")"
}

// paths names the first few of the item's fields that are picked.
func (i *Item) paths(picked func(Field) bool) string {
	const shown = 3

	var paths []string
	for _, f := range i.Fields {
		switch {
		case !picked(f):
		case len(paths) == shown:
			return strings.Join(append(paths, "…"), ", ")
		default:
			paths = append(paths, display.Clip(f.Path, maxPath))
		}
	}
	return strings.Join(paths, ", ")
}

func isWritten(f Field) bool { return !f.Stays }

func stays(f Field) bool { return f.Stays }

func isEdited(f Field) bool { return f.Changed != merge.InPack }

func isConflict(f Field) bool { return f.Changed == merge.Both }

// withDetail puts a colon and the detail after a text, if there is a detail.
func withDetail(text, detail string) string { return strings.TrimSuffix(text+": "+detail, ": ") }

// Count returns the number of items with an action.
func (r *Report) Count(action plan.Action) (n int) {
	for _, item := range r.Items {
		if item.Action == action {
			n++
		}
	}
	return n
}

// Drift returns the number of objects that were edited or deleted on the target.
func (r *Report) Drift() int { return len(r.with(func(i *Item) bool { return i.Drift })) }

func (r *Report) restamps() int { return len(r.with(func(i *Item) bool { return i.Restamp })) }

func (r *Report) with(picked func(*Item) bool) (items []*Item) {
	for _, item := range r.Items {
		if picked(item) {
			items = append(items, item)
		}
	}
	return items
}

func (r *Report) withAction(action plan.Action) []*Item {
	return r.with(func(i *Item) bool { return i.Action == action })
}

func (r *Report) withOutcome(outcome Outcome) []*Item {
	return r.with(func(i *Item) bool { return i.Outcome == outcome })
}

// Succeeded reports whether a run wrote everything, and it all read back as written.
func (r *Report) Succeeded() bool { return r.Run.Error == "" && len(r.withOutcome(Differs)) == 0 }
