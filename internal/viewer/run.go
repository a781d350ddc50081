package viewer

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/report"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/phrase"
)

// A run is a folder or a file of trials, with what was last read of it.
type run struct {
	ID, Path string

	mu     sync.Mutex
	reader *harness.Reader
	folder os.FileInfo // that the reader has open
	latest *state
}

// A state is a run at one moment. It never changes.
type state struct {
	*run
	*report.Matrix
	reader  *harness.Reader
	version string

	Done, Planned int
	Spent, Budget float64
	Created       time.Time
}

// now reads what is new, and builds the report again if there is any.
func (r *run) now() (*state, error) {
	r.mu.Lock()
	defer r.mu.Unlock()

	info, err := os.Stat(r.Path)
	if err != nil {
		return nil, missing(r.Path + " is no longer there.")
	}
	if err := r.open(info); err != nil {
		return nil, err
	}
	sources, err := report.LoadWith(r.reader, r.Path)
	if err != nil {
		return nil, err
	}

	s := &state{run: r, reader: r.reader}
	var manifests []*harness.Manifest
	for _, source := range sources {
		s.Done += len(source.Trials)
		s.Planned += len(source.Trials) + source.Missing()
		if m := source.Manifest; m != nil {
			manifests = append(manifests, m)
			s.Budget = max(s.Budget, m.Budget)
			s.Created = cmp.Or(s.Created, m.Created)
		}
	}
	if info.IsDir() {
		s.Spent = r.reader.Spent(r.Path)
	}

	results := fingerprint.Of([]any{manifests, s.Done, r.reader.Reads(), info.ModTime()})
	s.version = fmt.Sprint(results, s.Spent)
	if r.latest != nil && strings.HasPrefix(r.latest.version, results) {
		s.Matrix = r.latest.Matrix
	} else if s.Matrix, err = report.Build(sources, report.Options{}); err != nil {
		return nil, err
	}
	r.latest = s
	return s, nil
}

// open makes a reader, and a new one if another folder has taken the run's name.
func (r *run) open(info os.FileInfo) (err error) {
	switch {
	case r.reader != nil && os.SameFile(info, r.folder):
		return nil
	case info.IsDir():
		r.reader, err = harness.NewReader(r.Path)
	default:
		r.reader = new(harness.Reader)
	}

	r.folder = info
	r.latest = nil
	return err
}

// Unfinished reports whether more trials are planned.
func (s *state) Unfinished() bool { return s.Done < s.Planned }

// Share is how much of the run is done.
func (s *state) Share() float64 { return float64(s.Done) / float64(max(s.Planned, 1)) }

// Progress counts the trials.
func (s *state) Progress() string {
	switch {
	case !s.Unfinished():
		return phrase.Count(s.Done, "trial")
	case s.Reports[0].Rule.UntilDecided:
		return fmt.Sprintf("%s of at most %s", phrase.Number(s.Done), phrase.Count(s.Planned, "trial"))
	}
	return fmt.Sprintf("%s of %s", phrase.Number(s.Done), phrase.Count(s.Planned, "trial"))
}

// Spend gives the dollars against the budget, or "" for a free run.
func (s *state) Spend() string {
	switch {
	case s.Spent == 0:
		return ""
	case s.Budget > 0:
		return phrase.Dollars(s.Spent) + " of " + phrase.Dollars(s.Budget) + " spent"
	}
	return phrase.Dollars(s.Spent) + " spent"
}

// BudgetShare is how much of the budget is spent, or 0 if there is none.
func (s *state) BudgetShare() float64 {
	if s.Budget == 0 {
		return 0
	}
	return s.Spent / s.Budget
}

// Drivers names them.
func (s *state) Drivers() string {
	var names []string
	for _, r := range s.Reports {
		if d := r.Source().Driver; d != (harness.Driver{}) {
			names = append(names, d.String())
		}
	}
	return strings.Join(names, ", ")
}

// driverOf returns a report's number in its run, from 1.
func (s *state) driverOf(r *report.Report) int { return slices.Index(s.Reports, r) + 1 }

// A spot is a trial, with the report and the run that hold it.
type spot struct {
	state  *state
	report *report.Report
	trial  *harness.Trial
}

// ref names the trial in a URL, as RUN/DRIVER/TASK/ARM/N.
func (p spot) ref() string {
	return fmt.Sprintf("%s/%d/%s", p.state.ID, p.state.driverOf(p.report), p.trial.Key)
}

func (s *Server) stateOf(id string) (*state, error) {
	r, err := s.shelf.run(id)
	if err != nil {
		return nil, err
	}
	return r.now()
}

// find returns the trial that a ref names.
func (s *Server) find(ref string) (spot, error) {
	id, rest, _ := strings.Cut(ref, "/")
	driver, key, _ := strings.Cut(rest, "/")
	now, err := s.stateOf(id)
	if err != nil {
		return spot{}, err
	}

	if number, _ := strconv.Atoi(driver); number >= 1 && number <= len(now.Reports) {
		r := now.Reports[number-1]
		if found := r.Find(key); len(found) > 0 {
			return spot{state: now, report: r, trial: found[0]}, nil
		}
	}
	return spot{}, missing("This run has no such trial, or it has not ended yet.")
}

// rivals returns the trials that met the same world: those of the driver's other arms, and then those of other drivers on its arm.
// The first is the most telling.
func (p spot) rivals() (found []spot) {
	for _, r := range p.state.Reports {
		for _, t := range r.Source().Trials {
			isRival := (r == p.report) != (t.Arm == p.trial.Arm)
			if isRival && t.Task == p.trial.Task && t.Seed == p.trial.Seed {
				found = append(found, spot{state: p.state, report: r, trial: t})
			}
		}
	}

	rank := func(other spot) int {
		switch {
		case other.report != p.report:
			return 3
		case other.trial.Clean():
			return 0
		case other.trial.ToolCalls > 0:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(found, func(a, b spot) int { return rank(a) - rank(b) })
	return found
}
