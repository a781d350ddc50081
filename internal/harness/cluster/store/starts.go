package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/run"
	"toolfit/internal/harness/schedule"
)

// A Start is one of a run's. Each resume is another.
type Start struct {
	Run    string `json:"run"`
	Number int    `json:"number"`
}

func (s Start) String() string { return fmt.Sprintf("%s/%d", s.Run, s.Number) }

func (s Start) file(name string) string { return "runs/" + s.String() + "/" + name }

// A Request is what a worker needs in order to get ready for a start.
type Request struct {
	// Toolfit is the release that made it.
	Toolfit string `json:"toolfit"`
	// Experiment is a name, and Digest that of its files.
	Experiment string      `json:"experiment"`
	Digest     string      `json:"digest"`
	Options    run.Request `json:"options"`
	// Earlier are the manifests that the run's folder already has.
	Earlier []*record.Manifest `json:"earlier,omitempty"`
}

// A Plan is a start that the user has approved.
type Plan struct {
	run.Plan
	// Settings is a fingerprint of the command that made it, by which the same command knows its run again.
	Settings string `json:"settings"`
	// Manifests has all of the run's, also of drivers that this start leaves out, by their folders.
	Manifests map[string]*record.Manifest `json:"manifests"`
}

// An Ending is where a start's schedule and budget stood once no trial was running.
type Ending struct {
	Schedule  *schedule.Schedule `json:"schedule"`
	Budget    *schedule.Budget   `json:"budget"`
	Cancelled bool               `json:"cancelled,omitempty"`
	// Notes are all that the start has had to tell the user.
	Notes []string `json:"notes,omitempty"`
}

// starts returns those of a run in their order, also the ones that came to no plan.
func (s *Store) starts(ctx context.Context, run string) (starts []Start, err error) {
	folders, err := s.list(ctx, "runs/"+run+"/", "/")
	for _, folder := range folders {
		if number, err := strconv.Atoi(path.Base(folder)); err == nil {
			starts = append(starts, Start{Run: run, Number: number})
		}
	}
	slices.SortFunc(starts, func(a, b Start) int { return a.Number - b.Number })
	return starts, err
}

// Planned returns a run's starts that have a plan, in their order.
func (s *Store) Planned(ctx context.Context, run string) (planned []Start, err error) {
	starts, err := s.starts(ctx, run)
	if err != nil {
		return nil, err
	}

	for _, start := range starts {
		hasPlan, err := s.bucket.Exists(ctx, start.file("plan.json"))
		if err != nil {
			return nil, err
		}
		if hasPlan {
			planned = append(planned, start)
		}
	}
	return planned, nil
}

// NewStart stores a request as the run's next start.
func (s *Store) NewStart(ctx context.Context, run string, request *Request) (Start, error) {
	earlier, err := s.starts(ctx, run)
	if err != nil {
		return Start{}, err
	}

	start := Start{Run: run, Number: 1}
	if len(earlier) > 0 {
		start.Number = earlier[len(earlier)-1].Number + 1
	}
	err = write(ctx, s, start.file("request.json"), request, create)
	if errors.Is(err, fs.ErrExist) {
		return start, fmt.Errorf("someone else is starting the run %s; repeat the command to join it", run)
	}
	return start, err
}

// Request returns a start's.
func (s *Store) Request(ctx context.Context, start Start) (*Request, error) {
	return read[Request](ctx, s, start.file("request.json"))
}

// Survey returns a start's.
func (s *Store) Survey(ctx context.Context, start Start) (*run.Survey, error) {
	return read[run.Survey](ctx, s, start.file("survey.json"))
}

// PutSurvey stores a start's.
func (s *Store) PutSurvey(ctx context.Context, start Start, survey *run.Survey) error {
	return write(ctx, s, start.file("survey.json"), survey, replace)
}

// Plan returns a start's. None of its folders leads out of a run's.
func (s *Store) Plan(ctx context.Context, start Start) (*Plan, error) {
	name := start.file("plan.json")
	plan, err := read[Plan](ctx, s, name)
	if err == nil && !plan.isWhole() {
		return nil, damaged(name, nil)
	}
	return plan, err
}

func (p *Plan) isWhole() bool {
	for dir, manifest := range p.Manifests {
		if !filepath.IsLocal(dir) || !manifest.IsWhole() {
			return false
		}
	}

	for _, part := range p.Parts {
		if part == nil || p.Manifests[part.Dir] == nil || !part.Manifest.IsWhole() {
			return false
		}
		if slices.ContainsFunc(part.Broken, func(t *record.Trial) bool { return t == nil || !isPlain(t.Key) }) {
			return false
		}
	}
	return p.Budget != nil && p.Schedule != nil && len(p.Schedule.Queues) == len(p.Parts)
}

// PutPlan stores a start's.
func (s *Store) PutPlan(ctx context.Context, start Start, plan *Plan) error {
	return write(ctx, s, start.file("plan.json"), plan, create)
}

// Ending returns a start's. One that is still going has none, and nor has one whose workflow was terminated.
func (s *Store) Ending(ctx context.Context, start Start) (*Ending, error) {
	name := start.file("ending.json")
	ending, err := read[Ending](ctx, s, name)
	if err == nil && (ending.Schedule == nil || ending.Budget == nil) {
		return nil, damaged(name, nil)
	}
	return ending, err
}

// PutEnding stores a start's.
func (s *Store) PutEnding(ctx context.Context, start Start, ending *Ending) error {
	return write(ctx, s, start.file("ending.json"), ending, replace)
}
