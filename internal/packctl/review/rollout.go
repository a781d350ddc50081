package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/usererror"
)

// RolloutFormat is the version of the file that holds a Rollout.
const RolloutFormat = 1

// A Rollout is one plan for several targets, and how far it has come.
type Rollout struct {
	Format  int     `json:"format"`
	Plan    string  `json:"plan"`
	Pack    string  `json:"pack"`
	Version string  `json:"version"`
	Targets []*Part `json:"targets"` // by name

	Ran bool `json:"-"` // it has just been deployed, and not only planned
}

// A Part is one target's part of a rollout.
type Part struct {
	Target     string `json:"target"`
	Plan       string `json:"plan,omitempty"` // "" if the target could not be planned
	Installed  string `json:"installed,omitempty"`
	Production bool   `json:"production"`
	Downgrade  bool   `json:"downgrade,omitempty"`
	HasWork    bool   `json:"has_work,omitempty"`
	Counts

	Shape     string   `json:"shape,omitempty"` // the same for plans that are alike
	Questions []string `json:"questions,omitempty"`
	Blocks    []string `json:"blocks,omitempty"`
	Notes     []string `json:"notes,omitempty"`

	Stage Stage  `json:"stage,omitempty"`
	Error string `json:"error,omitempty"` // of the planning, or of the latest try

	Wrote bool `json:"-"` // in the run that has just ended
}

// Counts are numbers of objects.
type Counts struct {
	Create    int `json:"create"`
	Update    int `json:"update"`
	Delete    int `json:"delete"`
	Unchanged int `json:"unchanged"`
	Decisions int `json:"decisions"`
	Drift     int `json:"drift,omitempty"`
	Destroy   int `json:"destroy,omitempty"` // the deletes and updates that were decided with destroy
}

func (c *Counts) add(more Counts) {
	c.Create += more.Create
	c.Update += more.Update
	c.Delete += more.Delete
	c.Unchanged += more.Unchanged
	c.Decisions += more.Decisions
	c.Drift += more.Drift
	c.Destroy += more.Destroy
}

// A Stage is how far a target has come. Its value is stored.
type Stage string

// The stages.
const (
	Waiting  Stage = ""
	Started  Stage = "started" // something may have been written
	Finished Stage = "done"
)

// Part returns the report's part in a rollout.
func (r *Report) Part() *Part {
	part := &Part{
		Target:     r.Target,
		Plan:       r.Plan,
		Installed:  r.Installed,
		Production: r.Production,
		Downgrade:  r.Downgrade,
		HasWork:    r.HasWork,
		Counts: Counts{
			Create:    r.Count(plan.Create),
			Update:    r.Count(plan.Update),
			Delete:    r.Count(plan.Delete),
			Unchanged: r.Count(plan.Unchanged),
			Decisions: r.Count(plan.Open),
			Drift:     r.Drift(),
			Destroy:   len(r.with((*Item).destroys)),
		},
		Questions: r.questions(budgets[0]),
		Blocks:    r.Blocks,
		Notes:     r.Notes,
	}

	shape := []any{r.Installed, r.HasWork, r.Blocks}
	for _, item := range r.Items {
		shape = append(shape, item.name(), item.Action, item.Drift, item.answer())
	}
	part.Shape = fingerprint.Of(shape)
	return part
}

// answer returns the item's question and choice, without their details.
func (i *Item) answer() string {
	if i.Question == nil {
		return ""
	}
	return fmt.Sprint(i.Question.Reason, "=", i.Question.Choice)
}

func (i *Item) destroys() bool { return i.Question != nil && i.Question.Choice == plan.ChooseDestroy }

// Seal sets the hash, which covers each target's name and plan.
func (r *Rollout) Seal() {
	var plans []string
	for _, part := range r.Targets {
		plans = append(plans, part.Target, part.Plan)
	}
	r.Plan = fingerprint.Of(plans)
}

// With returns the parts that are picked.
func (r *Rollout) With(picked func(*Part) bool) (parts []*Part) {
	for _, part := range r.Targets {
		if picked(part) {
			parts = append(parts, part)
		}
	}
	return parts
}

// Total adds up the targets' counts.
func (r *Rollout) Total() (total Counts) {
	for _, part := range r.Targets {
		total.add(part.Counts)
	}
	return total
}

// Succeeded reports whether every target could be planned and, after a run, is done.
func (r *Rollout) Succeeded() bool {
	return len(r.With((*Part).IsLeftOut)) == 0 && (!r.Ran || len(r.With((*Part).IsPending)) == 0)
}

// IsLeftOut reports whether the target could not be planned.
func (p *Part) IsLeftOut() bool { return p.Plan == "" }

// IsPending reports whether there is still something to write to the target.
func (p *Part) IsPending() bool { return p.HasWork && p.Stage != Finished }

// Names returns the names of the parts' targets.
func Names(parts []*Part) (names []string) {
	for _, part := range parts {
		names = append(names, part.Target)
	}
	return names
}

func (s Store) rollouts() string { return filepath.Join(string(s), "rollouts") }

// SaveRollout writes a rollout, with how far it has come.
func (s Store) SaveRollout(r *Rollout) error {
	err := os.MkdirAll(s.rollouts(), 0o700)
	if err == nil {
		err = maybe.WriteFile(filepath.Join(s.rollouts(), r.Plan+".json"), value.Indent(r, " "), 0o600)
	}
	if err != nil {
		return fmt.Errorf("the plan cannot be saved; PACKCTL_STATE names another folder for it: %w", err)
	}

	prune(s.rollouts())
	return nil
}

// LoadRollout returns nil if there is none with this hash. Without a hash, it returns the latest unless a report is newer.
func (s Store) LoadRollout(hash string) (*Rollout, error) {
	path := filepath.Join(s.rollouts(), hash+".json")
	if hash == "" {
		latest := newestFirst(s.rollouts(), s.reports())
		if len(latest) == 0 || filepath.Dir(latest[0]) != s.rollouts() {
			return nil, nil
		}
		path = latest[0]
	} else if !Hash.MatchString(hash) {
		return nil, nil
	}

	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	r := &Rollout{}
	if err := json.Unmarshal(data, r); err != nil || r.Format != RolloutFormat {
		return nil, usererror.At(path, 0, "not a plan that this packctl reads; run discover again")
	}
	return r, nil
}
