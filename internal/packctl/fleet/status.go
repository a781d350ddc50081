package fleet

import (
	"context"
	"slices"
	"time"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/plan"
)

// A Status says which targets have which packs.
type Status struct {
	Rows []*Row `json:"targets"`

	hasPack bool
}

// A Row is one pack on one target, or a target that has none.
type Row struct {
	Target    string     `json:"target"`
	Pack      string     `json:"pack,omitempty"`
	Version   string     `json:"version,omitempty"`
	State     State      `json:"state"`
	Drift     int        `json:"drift"`
	Decisions *int       `json:"decisions,omitempty"` // known only with a pack
	Deploying *Deploying `json:"deploying,omitempty"`
	Error     string     `json:"error,omitempty"`
}

// Deploying says who holds a target's lease.
type Deploying struct {
	Who   string    `json:"who"`
	Since time.Time `json:"since"`
	To    string    `json:"to"`
}

// A State is how a target stands to a pack. Programs read its value.
type State string

// The states.
const (
	Current      State = "up to date"
	Behind       State = "behind"
	Ahead        State = "ahead"
	Differs      State = "differs" // it has the pack's version, and a deploy would still write
	Unfinished   State = "unfinished"
	NotInstalled State = "not installed"
	Empty        State = "no packs"
	Unreachable  State = "unreachable"
)

// IsWell reports whether no target is behind, has drifted, or could not be asked.
func (s *Status) IsWell() bool {
	return !slices.ContainsFunc(s.Rows, func(r *Row) bool {
		return r.Drift > 0 || !slices.Contains([]State{Current, Ahead, Empty}, r.State)
	})
}

// Status asks every target. If the job has no pack it lists all that are there, and the platform may name theirs.
func (f Fleet) Status(ctx context.Context, platformName string) (*Status, error) {
	s := &Status{hasPack: f.Job.Pack != ""}
	if s.hasPack {
		if _, err := f.checkInputs(); err != nil {
			return nil, err
		}
	}

	rows := make([][]*Row, len(f.Members))
	f.each(func(i int, m Member, job packctl.Job) {
		var found *packctl.Finding
		var err error
		if s.hasPack {
			found, err = job.Look(ctx)
		} else {
			found, err = job.Survey(ctx, platformName)
		}
		rows[i] = rowsOf(m.Name, found, err)
	})

	s.Rows = slices.Concat(rows...)
	if !s.hasPack {
		markBehindTheHighest(s.Rows)
	}
	return s, ctx.Err()
}

func rowsOf(name string, found *packctl.Finding, err error) (rows []*Row) {
	if err != nil {
		return []*Row{{Target: name, State: Unreachable, Error: err.Error()}}
	}

	base := Row{Target: name, Pack: found.Pack, State: Empty}
	if found.Pack != "" {
		base.State = NotInstalled
		base.Decisions = new(found.Decisions)
	}
	if held := found.Holder; held != nil {
		base.Deploying = &Deploying{Who: held.Holder, Since: held.Since, To: held.Purpose}
	}
	if len(found.Packs) == 0 {
		return []*Row{&base}
	}

	for _, installed := range found.Packs {
		row := base
		row.Pack = installed.Pack
		row.Version = installed.Version
		row.Drift = installed.Drift
		row.State = stateOf(installed, found)
		rows = append(rows, &row)
	}
	return rows
}

func stateOf(installed plan.Installation, found *packctl.Finding) State {
	switch {
	case installed.Unfinished:
		return Unfinished
	case found.Pack == "":
		return Current
	case pack.IsOlder(found.Version, installed.Version):
		return Ahead
	case installed.Version != found.Version && (installed.Version != "" || found.HasWork):
		return Behind
	case found.HasWork:
		return Differs
	}
	return Current
}

// markBehindTheHighest holds each row against the highest version of its pack on any target.
func markBehindTheHighest(rows []*Row) {
	highest := map[string]string{}
	for _, r := range rows {
		if highest[r.Pack] == "" || pack.IsOlder(highest[r.Pack], r.Version) {
			highest[r.Pack] = r.Version
		}
	}

	for _, r := range rows {
		isUnknown := r.Version == "" && highest[r.Pack] != "" // so an earlier packctl has installed it
		if r.State == Current && (isUnknown || pack.IsOlder(r.Version, highest[r.Pack])) {
			r.State = Behind
		}
	}
}
